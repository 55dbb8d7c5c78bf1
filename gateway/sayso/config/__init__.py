"""The configuration: its keys, where it comes from, and how it is written back."""

from sayso.config.schema import Config
from sayso.config.sources import Sources, default_file

__all__ = ["Config", "Sources", "default_file"]
