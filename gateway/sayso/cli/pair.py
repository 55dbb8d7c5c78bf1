"""`sayso pair`, and listing and removing the people that it let in."""

import asyncio
import sys
import time
from contextlib import AsyncExitStack, suppress
from typing import Annotated

import typer

from sayso.api.errors import AlreadyRunning, ConfigError, SaysoError
from sayso.api.messages import Role
from sayso.api.plugins import Cli
from sayso.cli import prompts
from sayso.cli.session import CliSession
from sayso.registry import describe
from sayso.store import Db, Store, erasing, members, presence
from sayso.wording import say

ROLES: tuple[Role, ...] = ("owner", "user", "guest")
LINK_TIMEOUT = 15


def add_commands(cli: Cli) -> None:
    cli.command("pair")(pair)
    cli.command("pair list")(show)
    cli.command("pair remove")(remove)


async def pair(
    session: CliSession,
    role: Annotated[
        Role | None, typer.Option(help="A user gets a shell on this machine; a guest only chats.")
    ] = None,
    wait: Annotated[
        bool | None, typer.Option("--wait/--no-wait", help="For the code; by default in a terminal.")
    ] = None,
) -> None:
    """Let someone in with a one-time code."""
    installation = session.installation
    if not any(it.is_platform for it in installation.registry.active):
        raise SaysoError(say("pair_no_platform"))
    if not role and not sys.stdin.isatty():
        raise ConfigError(say("pair_needs_role"))
    role = role or ROLES[await prompts.choose(session, say("pair_who"), [say(f"role_{it}") for it in ROLES])]
    with session.store() as store:
        code = await store.write_or_fail(members.invite, role)
    session.say(say(f"role_{role}"))
    session.say(
        say("pair_code", code=f"{code[:4]}-{code[4:]}".upper(), minutes=members.INVITATION_LIFETIME // 60)
    )
    await _show_links(session, code)
    if not (sys.stdin.isatty() if wait is None else wait):
        return
    async with AsyncExitStack() as stack:
        try:
            parts = await stack.enter_async_context(session.gateway())
        except AlreadyRunning:
            parts = None
            stack.enter_context(session.store())
        session.say(say("pair_waiting"))
        member = await _wait_for(installation.store, code)
        session.say(
            say("pair_done", name=prompts.harmless(member.name) or member.account, account=member.account)
        )
        if parts:
            session.say(say("status_stopped"))


def show(session: CliSession) -> None:
    """List everyone who is allowed in, and those whose work waits because they cannot be served."""
    with session.store() as store:
        paired, away = members.everyone(store.db), presence.away(store.db)
    for account, role in session.parts.people.listed.items():
        session.say(say("member_configured", account=account, role=role))
    for member in paired:
        session.say(
            say("member_paired", account=member.account, role=member.role, name=prompts.harmless(member.name))
        )
    for person, platform in away:
        session.say(say("member_away", person=person, platform=platform))


async def remove(
    session: CliSession, account: Annotated[str, typer.Argument(help="As the list shows it.")]
) -> None:
    """Shut out a person who is paired or no longer in the config, and end their open requests, grants and jobs."""
    if account in session.parts.people.listed or account in session.installation.config.people:
        raise SaysoError(say("member_is_configured", account=account, file=session.config_file))
    with session.store() as store:
        if not await store.write_or_fail(_remove, account):
            raise SaysoError(say("member_unknown", account=account))
    session.say(say("member_removed", account=account))


def _remove(db: Db, account: str) -> bool:
    is_away = any(person == account for person, _ in presence.away(db))
    if removed := members.remove(db, account) or is_away:
        erasing.end_access(db, account)
    return removed


async def _show_links(session: CliSession, code: str) -> None:
    for it in session.registry.active:
        if it.manifest.pairing_help:
            session.say(it.manifest.pairing_help)
        if it.manifest.pairing_link and it.plugin and not it.missing:
            try:
                async with asyncio.timeout(LINK_TIMEOUT):
                    link = await it.manifest.pairing_link(it.plugin, code)
            except Exception as error:
                session.complain(say("health_broken", name=it.name, problem=describe(error)))
            else:
                session.say(f"{it.name}: {link}")
                prompts.show_qr(link)


async def _wait_for(store: Store, code: str) -> members.Member:
    """The gateway may be another process, so there is no event to wait for."""
    deadline = time.time() + members.INVITATION_LIFETIME
    with suppress(asyncio.CancelledError):
        while time.time() < deadline:
            if member := members.redeemed_by(store.db, code):
                return member
            await asyncio.sleep(0.2)
    raise SaysoError(say("pair_nobody"))
