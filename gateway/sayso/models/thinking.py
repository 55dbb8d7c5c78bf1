"""Keeps a model's thinking, where it comes inside the answer, from being shown or kept."""

import re

_OPENING = re.compile(r"\s*<(think|thinking)>")
_ORPHANED_END = re.compile(r"(?:\A|\n)[ \t]*</think(?:ing)?>[ \t]*\n")


def without_thinking(text: str) -> str:
    """The answer that follows the thinking. `text` may stop anywhere, even inside a tag."""
    if opening := _OPENING.match(text):
        return without_thinking(text.partition(f"</{opening[1]}>")[2])
    if "<thinking>".startswith(text.strip()):
        return ""
    orphan = _ORPHANED_END.search(text)  # Some templates open the block themselves.
    if orphan and "<think" not in text[: orphan.start()]:
        return text[orphan.end() :].lstrip()
    return text.lstrip()
