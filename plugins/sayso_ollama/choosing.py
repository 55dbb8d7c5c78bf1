"""The models that Sayso picks from when the owner names none. Pure."""

from collections.abc import Collection

GB = 1024**3

QWEN3 = {"qwen3:8b": 11 * GB, "qwen3:4b-instruct": 7 * GB, "qwen3:1.7b": 5 * GB, "qwen3:0.6b": 0}
"""Best first, each with the memory for its weights, the default context and the rest of the system."""

DEFAULT = next(iter(QWEN3))
LAST_RESORT = "sayso-smollm2"


def fitting(memory: int | None) -> list[str]:
    """The Qwen3 models that fit, best first. Another machine's memory is unknown, and taken to be enough."""
    return [name for name, needed in QWEN3.items() if memory is None or needed <= memory]


def without_registry(memory: int | None, installed: Collection[str]) -> str:
    return next((name for name in fitting(memory) if name in installed), LAST_RESORT)
