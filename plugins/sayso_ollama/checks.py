"""The plugin's parts of `sayso doctor` and `sayso setup`."""

from ollama import AsyncClient

from sayso import Finding, Interview, ModelError, ModelSettings, SaysoError
from sayso_ollama.choosing import DEFAULT, LAST_RESORT
from sayso_ollama.model import abilities_of
from sayso_ollama.server import (
    PATIENCE,
    Abilities,
    address,
    client_options,
    explained,
    is_local,
    names_in,
    short_name,
)
from sayso_ollama.settings import say

LEAST_CONTEXT = 4096  # tokens: the instructions, the tools, one long result and an answer


async def check(settings: ModelSettings) -> list[Finding]:
    url, name = address(settings), settings.name
    try:
        installed = await _installed(settings)
        server = Finding("ok", say("server_answers", url=url))
        if short_name(name) not in installed:
            return [server, Finding("error", say("model_missing", name=name), _fetch(settings))]
        with explained(settings):
            async with AsyncClient(**client_options(settings, timeout=PATIENCE)) as client:
                able = await abilities_of(client, name)
    except ModelError as error:
        fix = "sayso model --start" if error.transient and is_local(settings) else say("fix_server")
        return [Finding("error", error.reason, fix)]
    return [server, _about_model(name, able), _about_context(settings.context, able)]


async def setup(interview: Interview) -> None:
    installed: list[str] = []

    async def check_url(url: str) -> None:
        if not url.startswith(("http://", "https://")):
            raise SaysoError(say("not_a_url"))
        installed[:] = await _installed(interview.core.model.model_copy(update={"url": url.rstrip("/")}))

    async def check_name(name: str) -> None:
        if installed and short_name(name) not in installed:
            raise SaysoError(say("not_among", name=name, names=", ".join(installed)))

    await interview.ask("model.url", say("ask_url"), default=interview.value("model.url"), check=check_url)
    name = interview.value("model.name")
    interview.tell(say("installed", names=", ".join(installed)) if installed else say("none_installed"))
    if installed or name != DEFAULT:  # Saving the default would keep `sayso model` from picking what fits.
        default = name if short_name(name) in installed or not installed else installed[0]
        await interview.ask("model.name", say("ask_name"), default=default, check=check_name)


async def _installed(settings: ModelSettings) -> list[str]:
    with explained(settings):
        async with AsyncClient(**client_options(settings, timeout=PATIENCE)) as client:
            return names_in(await client.list())


def _fetch(settings: ModelSettings) -> str:
    return f"sayso model {settings.name}" if "name" in settings.model_fields_set else "sayso model"


def _about_model(name: str, able: Abilities) -> Finding:
    better = f"sayso model {DEFAULT}"
    if not able.chat:
        return Finding("error", say("model_cannot_chat", name=name), better)
    if short_name(name) == LAST_RESORT:
        return Finding("warning", say("model_last_resort", name=name), better)
    if not able.tools:
        return Finding("warning", say("model_without_tools", name=name), better)
    return Finding("ok", say("ready", name=name))


def _about_context(setting: int, able: Abilities) -> Finding:
    tokens = able.context_within(setting)
    if tokens < LEAST_CONTEXT:
        fix = say("fix_context", least=LEAST_CONTEXT) if tokens == setting else f"sayso model {DEFAULT}"
        return Finding("warning", say("context_small", tokens=tokens), fix)
    return Finding("ok", say("context" if tokens == setting else "context_capped", tokens=tokens))
