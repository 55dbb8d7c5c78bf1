"""Signal, through signal-cli-rest-api."""

from sayso import Adapter, Finding, Interview, Manifest, Plugin, hookimpl
from sayso_signal.settings import SignalSettings, say


@hookimpl
def sayso_manifest() -> Manifest:
    return Manifest(
        say("summary"),
        section="adapters.signal",
        settings=SignalSettings,
        opt_in=True,
        setup=_setup,
        check=_check,
    )


@hookimpl
def sayso_adapters(plugin: Plugin[SignalSettings]) -> list[Adapter]:
    from sayso_signal.adapter import SignalAdapter

    return [SignalAdapter(plugin.settings, plugin.folder)]


async def _setup(interview: Interview) -> None:
    from sayso_signal.onboarding import setup

    await setup(interview)


async def _check(plugin: Plugin[SignalSettings]) -> list[Finding]:
    from sayso_signal.onboarding import check

    return await check(plugin.settings)
