"""The plugin's parts of `sayso doctor` and `sayso setup`."""

from contextlib import suppress

from pydantic import SecretStr

from sayso import Finding, Interview, ModelError, ModelSettings, SaysoError
from sayso_openai.server import (
    NeedsKey,
    Served,
    address,
    connect,
    context_of,
    explained,
    find,
    models_of,
    say,
)

PATIENCE = 10  # seconds
LEAST_CONTEXT = 4096  # tokens: the instructions, the tools, one long result and an answer


async def check(settings: ModelSettings) -> list[Finding]:
    try:
        with explained(settings):
            async with connect(settings, timeout=PATIENCE) as client:
                models = await models_of(client)
                served = find(settings.name, models)
                limit = await context_of(client, served) if served else None
    except ModelError as error:
        return [Finding("error", error.reason, say("fix_server"))]
    server = Finding("ok", say("server_answers", url=address(settings)))
    if not served:
        fix = say("fix_name", names=_names(models)) if models else say("none_served")
        return [server, Finding("error", say("model_missing", name=settings.name), fix)]
    return [server, Finding("ok", say("ready", name=served.id)), _about_context(settings.context, limit)]


async def setup(interview: Interview) -> None:
    settings = interview.core.model
    models: list[Served] | None = None

    async def look(**changes: object) -> None:
        nonlocal settings, models
        settings = settings.model_copy(update=changes)
        with explained(settings):
            async with connect(settings, timeout=PATIENCE) as client:
                models = await models_of(client)

    async def check_url(url: str) -> None:
        if not url.startswith(("http://", "https://")):
            raise SaysoError(say("not_a_url"))
        with suppress(NeedsKey):
            await look(url=url)

    async def check_name(name: str) -> None:
        if models and not find(name, models):
            raise SaysoError(say("fix_name", names=_names(models)))

    await interview.ask("model.url", say("ask_url"), default=interview.value("model.url"), check=check_url)
    if models is None:
        await interview.ask("model.api_key", say("ask_key"), check=lambda key: look(api_key=SecretStr(key)))
    interview.tell(say("served", names=_names(models)) if models else say("none_served"))
    name = interview.value("model.name")
    default = (find(name, models) or models[0]).id if models else name
    await interview.ask("model.name", say("ask_name"), default=default, check=check_name)


def _names(models: list[Served]) -> str:
    return ", ".join(it.id for it in models)


def _about_context(setting: int, limit: int | None) -> Finding:
    tokens = min(setting, limit or setting)
    if tokens < LEAST_CONTEXT:
        fix = say("fix_context" if tokens == setting else "fix_server_context", least=LEAST_CONTEXT)
        return Finding("warning", say("context_small", tokens=tokens), fix)
    if not limit:
        return Finding("warning", say("context_unknown"), say("fix_unknown_context", tokens=tokens))
    return Finding("ok", say("context" if tokens == setting else "context_capped", tokens=tokens))
