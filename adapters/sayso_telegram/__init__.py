"""Telegram, on aiogram."""

from sayso import Adapter, Finding, Interview, Manifest, Plugin, hookimpl
from sayso_telegram.deferred import import_aiogram
from sayso_telegram.settings import TelegramSettings, say


@hookimpl
def sayso_manifest() -> Manifest:
    return Manifest(
        say("summary"),
        section="adapters.telegram",
        settings=TelegramSettings,
        opt_in=True,
        setup=_setup,
        check=_check,
        pairing_link=_pairing_link,
    )


@hookimpl
def sayso_adapters(plugin: Plugin[TelegramSettings]) -> list[Adapter]:
    import_aiogram()
    from sayso_telegram.adapter import TelegramAdapter

    return [TelegramAdapter(plugin.settings)]


async def _setup(interview: Interview) -> None:
    import_aiogram()
    from sayso_telegram.onboarding import setup

    await setup(interview)


async def _check(plugin: Plugin[TelegramSettings]) -> list[Finding]:
    import_aiogram()
    from sayso_telegram.onboarding import check

    return await check(plugin.settings)


async def _pairing_link(plugin: Plugin[TelegramSettings], code: str) -> str:
    import_aiogram()
    from sayso_telegram.onboarding import pairing_link

    return await pairing_link(plugin.settings, code)
