"""/model, which lists the models and switches a conversation to one."""

from collections.abc import Iterator

from sayso.api.items import Item, ItemAction
from sayso.api.tools import Scope
from sayso.api.wording import Words
from sayso.chat.commands import Reply, Slash, as_lines
from sayso.config.schema import DEFAULT_MODEL
from sayso.models import ModelClient, Models
from sayso.store import Db, conversations, transcript
from sayso.wording import say


def model_command(models: Models) -> Slash:
    def run(db: Db, scope: Scope, rest: str) -> Reply:
        wanted = rest.strip().lower()
        if chosen := _find(models, wanted):
            # A typed command waits for the turn's end. A button does not, and would switch models in mid-turn.
            if transcript.open_turn(db, scope.conversation):
                return say("model_not_now")
            conversations.use_model(
                db, scope.conversation, "" if chosen.name == DEFAULT_MODEL else chosen.name
            )
            key = "model_switched" if chosen.settings.is_local else "model_switched_far"
            return say(key, model=chosen.settings.name, address=chosen.settings.address)
        current = conversations.get(db, scope.conversation).model or DEFAULT_MODEL
        lines: list[Words] = [say("model_unknown", name=rest.strip()[:80])] if wanted else []
        for number, it in enumerate(models, 1):
            key = "model_listed" if it.settings.is_local else "model_listed_far"
            mark = " ←" * (it.name == current)
            lines.append(say(key, number=number, name=it.name, model=it.settings.name, mark=mark))
        return as_lines(scope, *lines, say("model_usage"))

    def items(db: Db, scope: Scope) -> Iterator[Item]:
        here = conversations.find(db, scope.address, scope.person.id)
        for it in models:
            in_use, settings = it.name == ((here and here.model) or DEFAULT_MODEL), it.settings
            where = say("model_is_local" if settings.is_local else "model_is_far", address=settings.address)
            yield Item(
                it.name,
                f"{it.name}: {settings.name}",
                (where,),
                mark=say("model_in_use") if in_use else "",
                actions=() if in_use else (ItemAction(say("action_use"), f"/model {it.name}"),),
            )

    return Slash.of_core("model", run, items=items)


def _find(models: Models, wanted: str) -> ModelClient | None:
    """Find a model by its name or number, or else by its server's name for it, if only one model has that."""
    named = [it for number, it in enumerate(models, 1) if wanted in (it.name, str(number))]
    found = named or [it for it in models if wanted == it.settings.name.lower()]
    return found[0] if len(found) == 1 else None
