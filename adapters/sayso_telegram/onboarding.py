"""Telegram's part of `sayso setup`, `sayso doctor` and `sayso pair`. None of it polls, so Sayso may be running."""

from urllib.parse import quote

from aiogram.methods import GetMe, GetWebhookInfo

from sayso import Finding, Interview, NeedsOperator, SaysoError, SendError
from sayso_telegram.client import Client
from sayso_telegram.settings import API_URL, TelegramSettings, is_token, say


async def setup(interview: Interview) -> None:
    async def try_token(answer: str) -> None:
        if not is_token(token := answer.strip()):
            raise SaysoError(say("not_a_token"))
        client = Client(token, (interview.value("api_url") or API_URL).rstrip("/"))
        interview.tell(say("connected", name=(await client.call(GetMe())).username))
        if (await client.call(GetWebhookInfo())).url:
            interview.tell(say("webhook_set"))

    interview.tell(say("setup_steps"))
    await interview.ask("token", say("ask_token"), check=try_token)


async def check(settings: TelegramSettings) -> list[Finding]:
    client = _client(settings)
    try:
        me, webhook = await client.call(GetMe()), await client.call(GetWebhookInfo())
    except NeedsOperator as error:
        return [Finding("error", say("no_access"), error.reason)]
    except SendError as error:
        return [Finding("error", error.reason, say("fix_connection"))]
    findings = [Finding("ok", say("connected", name=me.username))]
    if webhook.url:
        findings.append(Finding("error", say("cannot_receive"), say("webhook_set")))
    if me.can_join_groups and not me.can_read_all_group_messages:
        findings.append(Finding("ok", say("privacy_mode", name=me.username)))
    return findings


async def pairing_link(settings: TelegramSettings, code: str) -> str:
    me = await _client(settings).call(GetMe())
    return f"https://t.me/{me.username}?start={quote(code)}"


def _client(settings: TelegramSettings) -> Client:
    return Client(settings.token.get_secret_value(), settings.api_url)
