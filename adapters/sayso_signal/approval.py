"""Requests as plain, numbered text. Pure."""

from collections.abc import Sequence

from sayso import Part, Request, lay_out, numbered
from sayso_signal.markup import fits_literally


def format_approval(request: Request) -> Sequence[Part]:
    """Nothing is styled, since the service takes its markers out even from code."""
    return lay_out(request, numbered, fits=fits_literally)
