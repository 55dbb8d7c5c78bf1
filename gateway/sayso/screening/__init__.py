"""Looks at text on its way to a model, a person or a log."""

from sayso.screening.injection import scan
from sayso.screening.quoting import enclose, visible
from sayso.screening.secrets import Redactor

__all__ = ["Redactor", "enclose", "scan", "visible"]
