"""Imports aiogram without building the validators of its hundreds of models, most of which Sayso never meets.

That takes most of aiogram's start-up time and memory away. It leans on aiogram's internals, so a
version that the tests have not run with is imported in the ordinary way.
"""

import sys
from importlib import import_module
from importlib.metadata import version
from typing import Any

from pydantic import BaseModel

TESTED = frozenset({"3.31.0"})

_ROOTS = {"aiogram.client.context_controller.BotContextController", "aiogram.methods.base.Response"}
_namespace: dict[str, Any] = {}


def import_aiogram() -> None:
    """Call it before anything else imports aiogram; afterwards it does nothing."""
    if "aiogram" in sys.modules or version("aiogram") not in TESTED:
        return
    hook = "__pydantic_init_subclass__"
    original = vars(BaseModel)[hook]
    setattr(BaseModel, hook, classmethod(_defer_if_root))
    try:
        import_module("aiogram")
    finally:
        setattr(BaseModel, hook, original)


def _defer_if_root(model: type[BaseModel], /, **_: Any) -> None:
    """Every aiogram model inherits from one of two roots, so nobody else's models are touched."""
    if f"{model.__module__}.{model.__qualname__}" in _ROOTS:
        model.model_config["defer_build"] = True
        model.model_rebuild = classmethod(_rebuild_on_demand)  # type: ignore[method-assign, assignment]


def _rebuild_on_demand(
    model: type[BaseModel], /, *, _types_namespace: dict[str, Any] | None = None, **options: Any
) -> Any:
    """aiogram asks for each model with the names that they refer to; pydantic asks at first use, without."""
    if _types_namespace is not None:
        if not _namespace:
            _namespace.update(_types_namespace)
        return None
    return vars(BaseModel)["model_rebuild"].__func__(model, _types_namespace=_namespace, **options)
