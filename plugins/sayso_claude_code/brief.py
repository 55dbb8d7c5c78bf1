"""From a call's arguments to the text that Claude Code gets. Pure."""

import re
import tomllib
from collections.abc import Sequence
from functools import cache
from importlib.resources import files

from pydantic import BaseModel

from sayso_claude_code.access import Access

_STRUCTURE = re.compile(
    r"<(?=[\s/]*(?:task|files|error|context|constraints|system-reminder)\b)", re.IGNORECASE
)


class Template(BaseModel, frozen=True):
    aliases: tuple[str, ...] = ()
    approach: str = ""
    rules: tuple[str, ...] = ()
    read_only: bool = False

    def narrow(self, access: Access) -> Access:
        return "read" if self.read_only else access


class _Catalogue(BaseModel, frozen=True):
    rules: tuple[str, ...]
    access: dict[Access, str]
    intents: dict[str, Template]


def template_for(intent: str) -> Template:
    wanted, intents = "_".join(re.findall("[a-z]+", intent.lower())), _catalogue().intents
    return next((it for name, it in intents.items() if wanted in (name, *it.aliases)), intents["freeform"])


def write_brief(
    template: Template, access: Access, *, task: str, paths: Sequence[str], error: str, context: str
) -> str:
    rules = [*template.rules, _catalogue().access[access], *_catalogue().rules]
    sections = {
        "task": f"{task.strip()}\n\n{template.approach}",
        "files": "\n".join(paths),
        "error": error,
        "context": context,
        "constraints": "\n".join(f"- {rule}" for rule in rules),
    }
    return "\n\n".join(
        f"<{name}>\n{_STRUCTURE.sub('&lt;', text.strip())}\n</{name}>"
        for name, text in sections.items()
        if text.strip()
    )


@cache
def _catalogue() -> _Catalogue:
    text = (files("sayso_claude_code") / "templates.toml").read_text("utf-8")
    return _Catalogue.model_validate(tomllib.loads(text))
