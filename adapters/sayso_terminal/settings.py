"""The section `adapters.terminal`."""

from pathlib import Path

from sayso import AdapterSettings, Wording

say = Wording("sayso_terminal")

ACCOUNT = "local"
"""Whoever can open the socket, which is the system user that Sayso runs as."""
MAIN_CHAT = "main"
HISTORY_FILE = "history"


class TerminalSettings(AdapterSettings):
    allow: tuple[str, ...] = (ACCOUNT,)
    downloads: Path | None = None
    """Where files from the agent go. By default, `sayso` in the user's download folder."""
    history: bool = True
    """Keep typed lines from one run to the next."""
