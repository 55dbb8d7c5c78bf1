from types import SimpleNamespace

import pytest

from sayso import ConfigError
from sayso_telegram import sayso_manifest
from sayso_telegram.settings import TelegramSettings
from tests.interview import Interview

MANIFEST = sayso_manifest()


def plugin(server, **more):
    return SimpleNamespace(settings=TelegramSettings(**server.config(**more)["adapters"]["telegram"]))


async def test_setup_asks_again_until_telegram_accepts_the_token(server):
    interview = Interview("@my_bot", "123:wrong", f" {server.token}\n", known={"api_url": server.url})
    await MANIFEST.setup(interview)
    (steps, _, success), (shape, refusal) = interview.told, interview.refused
    assert "/newbot" in steps
    assert "not a token" in shape
    assert "does not accept" in refusal
    assert "@sayso_test_bot" in success
    assert TelegramSettings(**interview.saved).token.get_secret_value() == server.token


async def test_doctor_names_the_bot_and_does_not_disturb_its_polling(server):
    (finding,) = await MANIFEST.check(plugin(server))
    assert (finding.state, "@sayso_test_bot" in str(finding.text)) == ("ok", True)
    assert server.calls["getUpdates"] == 0


async def test_doctor_explains_why_mentions_do_not_arrive(server):
    server.privacy_mode = True
    assert "admin" in str((await MANIFEST.check(plugin(server)))[-1].text)


async def test_doctor_gives_each_fault_its_fix(server):
    async def fix(**settings):
        (error,) = [it for it in await MANIFEST.check(plugin(server, **settings)) if it.state == "error"]
        assert server.token not in f"{error.text} {error.fix}"
        return str(error.fix)

    assert "@BotFather" in await fix(token="123:wrong")
    assert "api_url" in await fix(api_url=f"{server.url}/elsewhere")
    server.fail("getMe", "drop")
    assert "internet connection" in await fix()
    server.webhook = "https://example.org/hook"
    assert "deleteWebhook" in await fix()


async def test_the_pairing_link_opens_the_bot_with_the_code(server):
    assert (
        await MANIFEST.pairing_link(plugin(server), "ab3dk7mn")
        == "https://t.me/sayso_test_bot?start=ab3dk7mn"
    )


@pytest.mark.parametrize(
    ("wrong", "hint"), [({"allow": ["@mira"]}, "numeric"), ({"token": "my secret"}, "@BotFather")]
)
async def test_a_config_mistake_is_explained(server, start, wrong, hint):
    with pytest.raises(ConfigError, match=hint) as caught:
        await start(server.config(**wrong))
    assert "my secret" not in str(caught.value)
