"""The `sayso` command."""

import sys
from io import TextIOWrapper

import typer

from sayso.cli import audit, backup, classify, doctor, image, pair, plan, plugins, run, service, setup, status
from sayso.cli.builder import Builder
from sayso.registry import Registry

DEFAULT_COMMAND = "chat"


def application() -> typer.Typer:
    registry = Registry()
    builder = Builder(registry)
    for module in run, setup, pair, status, doctor, classify, image, plan, audit, plugins, service, backup:
        module.add_commands(builder.for_core())
    for it in registry.installed:
        if it.module:
            registry.call(it, "sayso_cli", cli=builder.for_plugin(it))
    return builder.build()


def main() -> None:
    if isinstance(sys.stdout, TextIOWrapper):  # A terminal that lacks a character is no reason to fail.
        sys.stdout.reconfigure(errors="backslashreplace")
    arguments = sys.argv[1:]
    if not arguments or arguments[0].startswith("--config"):
        arguments.insert(0, DEFAULT_COMMAND)
    application()(arguments, prog_name="sayso")
