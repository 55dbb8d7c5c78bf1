"""Makes text unable to pass for something else."""

import re

import regex

_OUR_TAGS = "tool_output|model_response|quoted|forwarded|call"
_STRUCTURE = re.compile(
    rf"<(?=\s*/?\s*(?:{_OUR_TAGS}|tool_call|tool_response|(?:start|end)_of_turn)\b|[|｜]\w+[|｜]>)",
    re.IGNORECASE,
)
_UNSEEN = regex.compile(r"[[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]--[ \n\t]]", regex.VERSION1)


def defuse(text: str) -> str:
    """Spoil the tags that Sayso and chat templates give meaning to, and leave all else as it is."""
    return _STRUCTURE.sub("&lt;", text)


def enclose(tag: str, text: str) -> str:
    """Wrap data for a model. Nothing in `text` can close the tag."""
    return f"<{tag}>\n{defuse(text)}\n</{tag}>"


def visible(text: str) -> str:
    """Spell out the characters that show as nothing or reorder their neighbours, as `⟨U+202E⟩`."""
    return _UNSEEN.sub(lambda found: f"⟨U+{ord(found[0]):04X}⟩", text)
