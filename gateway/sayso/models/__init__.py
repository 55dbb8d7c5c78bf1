"""Shares the model between conversations."""

from sayso.models.client import Answer, ModelClient
from sayso.models.tokens import estimate_tokens

__all__ = ["Answer", "ModelClient", "estimate_tokens"]
