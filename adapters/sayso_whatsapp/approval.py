"""Requests as messages with reply buttons. Pure."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from pywa.types.callback import Button

from sayso import Field, Part, Press, Request, lay_out, utf16_length
from sayso_whatsapp.markup import LONGEST_BUTTON_TEXT, LONGEST_TEXT, literal, monospace

LONGEST_LABEL = 20


def format_approval(request: Request) -> Sequence[Part]:
    """What does not fit beside the buttons goes ahead, in fixed width."""
    *ahead, card = lay_out(
        request,
        _card,
        fits=lambda text: utf16_length(monospace(text)) <= LONGEST_TEXT,
        card_fits=lambda text: utf16_length(text) <= LONGEST_BUTTON_TEXT,
    )
    return [
        *(replace(part, native=monospace(part.text)) for part in ahead if part.file or part.text.strip()),
        card,
    ]


def with_buttons(body: str, part: Part) -> dict[str, Any]:
    """An interactive message. Each button names its request, so a late press can answer no other."""
    buttons = [Button(_shortened(it.label), f"{part.code}:{it.key}").to_dict() for it in part.choices]
    return {"type": "button", "body": {"text": body}, "action": {"buttons": buttons}}


def press(button_id: str) -> Press:
    code, _, choice = button_id.rpartition(":")
    return Press(code, choice)


def _card(request: Request) -> Part:
    heading = f"{request.title} [#{request.code}]"
    blocks = [
        literal(heading) if set(heading) & set("*_~`\n") else f"*{request.title}* [#{request.code}]",
        "\n".join(map(_line, request.fields)),
        literal(request.outcome),
    ]
    markup = "\n\n".join(filter(None, blocks))
    return Part(markup, native=markup, code=request.code, choices=request.choices)


def _line(field: Field) -> str:
    value = monospace(field.value) if field.code else literal(field.value)
    return field.label + (":\n" if "\n" in value else ": ") + value


def _shortened(label: str) -> str:
    while utf16_length(label) > LONGEST_LABEL:
        label = label.removesuffix("…")[:-1] + "…"
    return label
