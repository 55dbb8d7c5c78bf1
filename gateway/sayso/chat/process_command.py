"""/ps, with which a person lists, reads and stops their background commands."""

from collections.abc import Iterator

from sayso.agent import process_tools, waking
from sayso.api.items import Item, ItemAction
from sayso.api.text import code_block
from sayso.api.tools import Scope
from sayso.chat.commands import Reply, Slash, as_lines, within_sight
from sayso.gate.background import Background
from sayso.screening import Redactor
from sayso.store import Db, processes
from sayso.store.processes import Process
from sayso.wording import say


def process_command(background: Background, redactor: Redactor) -> Slash:
    def run(db: Db, scope: Scope, rest: str) -> Reply:
        live, theirs = processes.live(db, scope.conversation), _theirs(db, scope)
        match rest.lower().split():
            case [number] if number in theirs:
                output = process_tools.latest_output(background, theirs[number], scope.person.language)
                return code_block(redactor.own(output))
            case ["stop" | "stopp", number] if process := theirs.get(number):
                waking.stop(db, process)  # This reports the stop in the chat that started the command.
                return "" if process in live else say("process_stopped", id=process.id, call=process.label)
            case ["stop" | "stopp", "all" | "alle"] if live:
                for each in live:
                    waking.stop(db, each)
                return ""
            case ["stop" | "stopp"]:
                rest = ""
        unknown = say("process_unknown", which=rest.strip()[:40]) if rest.strip() else ""
        return as_lines(scope, unknown, process_tools.listing(db, scope), say("ps_usage") if live else "")

    def items(db: Db, scope: Scope) -> Iterator[Item]:
        for number, process in _theirs(db, scope).items():
            run = background.run_of(process.call)
            notes = {"process_provisional": run and run.is_trial, "process_no_sandbox": process.unconfined}
            yield Item(
                number,
                redactor.own(f"#{number} {process.label}"),
                tuple(say(key) for key, holds in notes.items() if holds),
                mark=say(f"process_is_{process.state}"),
                time=process.started_at,
                output=redactor.own(run.output())[-process_tools.LATEST :] if run else "",
                actions=(ItemAction(say("action_stop"), f"/ps stop {number}"),),
            )

    return Slash.of_core("ps", run, at_once=True, items=items)


def _theirs(db: Db, scope: Scope) -> dict[str, Process]:
    """The person's background commands, by number. A private chat also shows those started in other chats."""
    own = {it.id for it in within_sight(db, scope)}
    return {str(it.id): it for it in processes.live(db) if it.conversation in own}
