"""The core's own wording."""

from sayso.api.wording import Wording, choose_language

__all__ = ["choose_language", "say"]

say = Wording("sayso")
