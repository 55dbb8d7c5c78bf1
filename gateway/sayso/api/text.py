"""Text on its way in from files and out into Markdown."""

import re


class Markdown(str):
    """A string that is to be rendered as Markdown, where a plain `str` would be shown literally."""

    __slots__ = ()


def code_block(text: str, language: str = "") -> Markdown:
    """Fence `text` so that nothing in it can end the block."""
    fence = fence_for(text)
    return Markdown(f"{fence}{language}\n{text.rstrip()}\n{fence}")


def fence_for(text: str) -> str:
    return "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])


def decode_text(data: bytes) -> tuple[str, str] | None:
    """The text of a file as people save one, and the codec that writes it back; None if it is no text."""
    from charset_normalizer import from_bytes

    found = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], preemptive_behaviour=False).best()
    if found is None or "\0" in str(found):
        return None
    return str(found), "utf_8_sig" if found.bom and found.encoding == "utf_8" else found.encoding


def file_size(size: float) -> str:
    """A number of bytes as people read it: `214 KB`, `1.5 MB`."""
    if size < 1024:
        return f"{size:.0f} B"
    if size < 1024**2:
        return f"{size / 1024:.0f} KB"
    return f"{size / 1024**2:.1f} MB" if size < 1024**3 else f"{size / 1024**3:.1f} GB"
