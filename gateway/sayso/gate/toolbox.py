"""The tools that exist, and whether a call fits one."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from difflib import get_close_matches
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from sayso.api.errors import ToolError
from sayso.api.tools import Tool

log = logging.getLogger(__name__)


class InvalidCall(ToolError):
    """The message is a correction for the model."""


class Toolbox:
    def __init__(self) -> None:
        self._offers: dict[tuple[str, bool], Sequence[Tool]] = {}
        self._tools: dict[str, Tool] = {}
        self._private: dict[str, Tool] = {}

    def __iter__(self) -> Iterator[Tool]:
        """The tools that a model may call, in a stable order."""
        return iter(self._tools.values())

    def offer(self, owner: str, tools: Sequence[Tool], *, for_now: bool = False) -> None:
        """Add an owner's tools, or replace those that it offered `for_now`. A name stays with its first owner."""
        self._offers[owner, for_now] = [*([] if for_now else self._offers.get((owner, False), [])), *tools]
        self._tools, owners = {}, dict[str, str]()
        for (its_owner, _), offered in self._offers.items():
            for tool in offered:
                if owners.setdefault(tool.name, its_owner) == its_owner:
                    self._tools[tool.name] = tool
                else:
                    log.warning(
                        "The tool %s of %s is left out, because its name is taken.", tool.name, its_owner
                    )

    def keep_private(self, tool: Tool) -> None:
        """Add a tool that only a command can call."""
        self._private[tool.name] = tool

    def is_private(self, name: str) -> bool:
        """Such a tool words its own result, and is no change that a person need be told of."""
        return name in self._private

    def find(self, name: str) -> Tool | None:
        return self._tools.get(name)

    def check(
        self, name: str, arguments: Mapping[str, Any], *, by_person: bool
    ) -> tuple[Tool, dict[str, Any]]:
        """The tool and its arguments in their proper types. Raises `InvalidCall`."""
        tool = (by_person and self._private.get(name)) or self.find(name)
        if not tool:
            nearest = get_close_matches(name, list(self._tools), n=3, cutoff=0.4)
            hint = "; ".join(signature(self._tools[it]) for it in nearest)
            raise InvalidCall(
                f"There is no tool {name}." + (f" Call one of these instead: {hint}" if hint else "")
            )
        try:
            checked = dict(tool.arguments.model_validate(arguments)) if tool.arguments else dict(arguments)
            required = tool.schema.parameters.get("required", ())
            problems = [f"{it} is missing" for it in required if it not in checked]
        except ValidationError as invalid:
            checked, problems = {}, [_problem(error) for error in invalid.errors()]
        if problems:
            usage = f"Call it as {signature(tool)}. {tool.schema.description}"
            raise InvalidCall(f"Wrong arguments: {'; '.join(problems)}. {usage}".strip())
        return tool, checked


def signature(tool: Tool) -> str:
    """`search(pattern, path?)`"""
    parameters = tool.schema.parameters
    names = (
        name + "?" * (name not in parameters.get("required", ())) for name in parameters.get("properties", {})
    )
    return f"{tool.name}({', '.join(names)})"


def _problem(error: ErrorDetails) -> str:
    name = ".".join(map(str, error["loc"]))
    known = {"missing": f"{name} is missing", "extra_forbidden": f"there is no argument {name}"}
    return known.get(error["type"], f"{name}: {error['msg']}")
