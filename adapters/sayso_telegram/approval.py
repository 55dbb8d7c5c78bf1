"""A request as MarkdownV2 with buttons. Its values never pass through a Markdown converter."""

from collections.abc import Sequence

from aiogram import md
from aiogram.types import InlineKeyboardButton, InlineKeyboardMarkup

from sayso import Field, Part, Press, Request, lay_out
from sayso_telegram.markup import fits_literally

_STYLES = ("success", "danger", None)


def format_approval(request: Request) -> Sequence[Part]:
    return lay_out(request, _card, fits=fits_literally)


def keyboard(part: Part) -> InlineKeyboardMarkup | None:
    """Yes and no share a row. A third choice has a longer label, and a row of its own."""
    buttons = [
        InlineKeyboardButton(text=choice.label, callback_data=f"{part.code}:{choice.key}", style=style)
        for choice, style in zip(part.choices, _STYLES, strict=False)
    ]
    rows = [row for row in (buttons[:2], buttons[2:]) if row]
    return InlineKeyboardMarkup(inline_keyboard=rows) if rows else None


def press_in(data: str) -> Press | None:
    code, _, choice = data.partition(":")
    return Press(code, choice) if code and choice else None


def _card(request: Request) -> Part:
    """What the reader sees is `request.plain()`, character for character, so that is what is measured."""
    blocks = [
        f"*{md.quote(request.title)}* {md.quote(f'[#{request.code}]')}",
        "\n".join(map(_line, request.fields)),
        request.outcome and f"*{md.quote(request.outcome)}*",
    ]
    native = "\n\n".join(filter(None, blocks))
    return Part(request.plain(), native=native, code=request.code, choices=request.choices)


def _line(field: Field) -> str:
    label, is_block = f"*{md.quote(field.label)}:*", "\n" in field.value
    if not (field.code or field.diff):
        return label + ("\n" if is_block else " ") + md.quote(field.value)
    code = field.value.replace("\\", "\\\\").replace("`", "\\`")
    return f"{label}\n```{'diff' if field.diff else ''}\n{code}```" if is_block else f"{label} `{code}`"
