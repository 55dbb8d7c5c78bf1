"""Telegram's rules for the text of a message, written from the Bot API's documentation."""

import re
from urllib.parse import urlsplit

LONGEST = 4096
RESERVED = set("_*[]()~`>#+-=|{}.!")
SPANS = {"||": "spoiler", "__": "underline", "*": "bold", "_": "italic", "~": "strikethrough"}
KINDS = {*SPANS.values(), "code", "pre", "text_link", "blockquote", "expandable_blockquote"}

_TOKEN = re.compile(
    r"""\\(?P<escaped>[\x01-\x7e])
    | ```(?:(?P<language>[^\s`\\]*)\n)?(?P<pre>(?:\\.|[^`\\])*)```
    | `(?!``)(?P<code>(?:\\.|[^`\\])*)`
    | \]\((?P<url>(?:\\.|[^)\\])*)\)
    | (?P<span>\|\||__|[*_~\[])
    | (?P<quote>^>)
    | (?P<text>[^\W_]+|.)""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)


class Refusal(Exception):
    """An answer of `"ok": false`."""

    def __init__(self, description, status=400, **parameters):
        self.description = f"Bad Request: {description}" if status == 400 else description
        self.status = status
        self.parameters = parameters


def units(text):
    return len(text.encode("utf-16-le")) // 2


def covered(text, entity):
    start = 2 * entity["offset"]
    return text.encode("utf-16-le")[start : start + 2 * entity["length"]].decode("utf-16-le")


def read_text(fields):
    """What the reader of a call's `text` sees, and its entities."""
    text, mode, entities = fields.get("text", ""), fields.get("parse_mode"), fields.get("entities") or []
    if mode == "MarkdownV2":
        text, entities = parse_markdown_v2(text)
    elif mode:
        raise Refusal("unsupported parse_mode")
    if not text.strip():
        raise Refusal("message text is empty")
    if units(text) > LONGEST:
        raise Refusal("message is too long")
    for entity in entities:
        _check(text, entity)
    return text, entities[:100]


def parse_markdown_v2(source):
    text, entities, opened = "", [], []

    def add(kind, start, **more):
        if units(text) > start:
            entities.append({"type": kind, "offset": start, "length": units(text) - start, **more})

    for token in _TOKEN.finditer(source):
        kind, value = token.lastgroup, token[token.lastgroup]
        if kind in ("pre", "code"):
            start = units(text)
            text += _unescaped(value)
            add(kind, start, **({"language": token["language"]} if token["language"] else {}))
        elif kind == "url" and opened and opened[-1][0] == "[":
            add("text_link", opened.pop()[1], url=_unescaped(value))
        elif kind == "span" and opened and opened[-1][0] == value != "[":
            add(SPANS[value], opened.pop()[1])
        elif kind == "span":
            opened.append((value, units(text)))
        elif kind == "url" or (kind == "text" and value in RESERVED):
            raise Refusal(f"can't parse entities: Character '{token[0][0]}' is reserved and must be escaped")
        elif kind != "quote":
            text += value
    if opened:
        raise Refusal(f"can't parse entities: Can't find end of the entity that '{opened[-1][0]}' starts")
    return text, entities


def entities_typed_in(text):
    """The commands and mentions that Telegram marks in a person's message."""
    return [
        {"type": it.lastgroup, "offset": units(text[: it.start()]), "length": len(it[0])}
        for it in re.finditer(
            r"(?<!\S)(?:(?P<bot_command>/\w+(?:@\w+)?)|(?P<mention>@\w{4,}))", text, re.ASCII
        )
    ]


def _unescaped(text):
    return re.sub(r"\\([\x01-\x7e])", r"\1", text)


def _check(text, entity):
    if entity.get("type") not in KINDS:
        raise Refusal("can't parse entities: Unsupported type specified")
    if entity["offset"] < 0 or entity["length"] <= 0 or entity["offset"] + entity["length"] > units(text):
        raise Refusal("can't parse entities: the entity ends after the end of the text")
    try:
        covered(text, entity)
    except UnicodeDecodeError:
        raise Refusal("can't parse entities: the entity is in the middle of a UTF-16 symbol") from None
    address = urlsplit(entity.get("url", ""))
    if entity["type"] == "text_link" and not (address.scheme in ("http", "https") and "." in address.netloc):
        raise Refusal(f"entity URL '{entity.get('url')}' is invalid: Wrong HTTP URL")
