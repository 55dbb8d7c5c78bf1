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
    from ftfy import guess_bytes

    try:
        text, codec = guess_bytes(data)
    except UnicodeDecodeError:
        return None
    return (
        None
        if "\0" in text
        else (text.removeprefix("\ufeff"), "utf-8-sig" if text[:1] == "\ufeff" else codec)
    )


def unix_lines(text: str) -> str:
    """With every line end as a line feed."""
    return text.replace("\r\n", "\n").replace("\r", "\n")


def utf16_length(text: str) -> int:
    """As Telegram and WhatsApp count: most emoji are two."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def file_size(size: float) -> str:
    """A number of bytes as people read it: `214 KB`, `1.5 MB`."""
    if size < 1024:
        return f"{size:.0f} B"
    if size < 1024**2:
        return f"{size / 1024:.0f} KB"
    return f"{size / 1024**2:.1f} MB" if size < 1024**3 else f"{size / 1024**3:.1f} GB"
