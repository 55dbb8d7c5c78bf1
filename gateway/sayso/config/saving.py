"""Writes settings back without disturbing what a person wrote around them."""

from collections.abc import Mapping
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

import tomlkit
from dotenv import set_key

from sayso.config.sources import read_saved, variable_for


def save_values(file: Path, values: Mapping[str, object], *, template: str = "") -> None:
    """Set keys such as `model.name`. A file that does not exist yet starts as `template`."""
    document = tomlkit.parse(read_saved(file) or template)
    for key, value in values.items():
        *tables, name = key.split(".")
        table: Any = document
        for depth, inner in enumerate(tables, 1):
            if inner not in table:
                table[inner] = tomlkit.table(is_super_table=depth < len(tables))
            table = table[inner]
        table[name] = value
    _replace(file, tomlkit.dumps(document))


def save_secrets(file: Path, secrets: Mapping[str, str]) -> None:
    """Set keys as variables of an owner-only `sayso.env`."""
    _replace(file, read_saved(file))
    for key, secret in secrets.items():
        set_key(file, variable_for(key.split(".")), secret)


def _replace(file: Path, text: str) -> None:
    target = file.resolve()
    target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with NamedTemporaryFile("w", encoding="utf-8", dir=target.parent, delete=False) as draft:
        draft.write(text)
    Path(draft.name).replace(target)
