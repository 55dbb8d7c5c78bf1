import signal

import pytest
from aiohttp import web
from pydantic import ValidationError

from sayso import Plugin
from sayso.testing import eventually
from sayso_web.onboarding import check, setup
from sayso_web.settings import WebSettings
from tests.adapters.web.visitor import Visitor
from tests.interview import Interview
from tests.process import Installed, free_port


@pytest.fixture
async def squatter(site):
    """Another program on the page's port."""
    await (runner := web.AppRunner(web.Application())).setup()
    await web.TCPSite(runner, "127.0.0.1", site.port).start()
    yield runner
    await runner.cleanup()


async def findings(**settings):
    return await check(Plugin("web", WebSettings(**settings), None, None))


async def test_sayso_web_says_how_to_turn_the_page_on_and_can_do_it(tmp_path):
    installed = Installed(tmp_path)
    off = await installed.command("web")
    assert (off.returncode, off.stdout) == (2, "")
    assert "[adapters.web]" in off.stderr
    assert (await installed.command("web", "--enable")).returncode == 0
    assert 'listen = "127.0.0.1:8765"' in installed.config_file.read_text()


async def test_a_link_from_sayso_web_signs_in_to_sayso_run_until_all_are_signed_out(tmp_path, site):
    async with (
        Installed(tmp_path, site.config | {"model": {"warm": False}}) as installed,
        Visitor(site) as visitor,
    ):
        await site.listening()
        link, *notes = (await installed.command("web")).stdout.splitlines()
        assert len(notes) == 1
        await visitor.sign_in(link)
        await visitor.post("/help")
        await visitor.see("/forget")
        assert "signed out: 1" in (await installed.command("web", "--sign-out")).stdout
        assert (await visitor.post("/help")).status == 401
        assert await installed.kill(signal.SIGTERM) == 0
    assert link.partition("=")[2] not in installed.log
    assert "Traceback" not in installed.log


async def test_no_link_is_made_that_would_lead_to_another_program(tmp_path, site, squatter):
    result = await Installed(tmp_path, site.config).command("web")
    assert (result.returncode, result.stdout) == (1, "")
    assert "already in use" in result.stderr


async def test_a_taken_port_is_reported_and_used_once_it_is_free(start, site, squatter):
    gateway = await start(site.config)
    problem = await eventually(
        lambda: "".join(it.problem for it in gateway.host.status().health if it.name == "web")
    )
    assert "adapters.web.listen" in problem
    await squatter.sites.pop().stop()
    await eventually(lambda: not any(it.problem for it in gateway.host.status().health if it.name == "web"))


async def test_doctor_tells_saysos_own_port_from_a_free_one(gateway, site):
    assert [str(it.text) for it in await findings(listen=site.port)] == [
        f"The web page is served at {site.url}"
    ]
    assert "will be served" in str((await findings(listen=free_port()))[0].text)


async def test_doctor_reports_a_taken_port_with_its_fix(site, squatter):
    (finding,) = await findings(listen=site.port)
    assert finding.state == "error"
    assert "free port" in str(finding.fix)


async def test_doctor_warns_of_a_page_on_the_network_without_encryption():
    listen = f"0.0.0.0:{free_port()}"
    assert [it.state for it in await findings(listen=listen)] == ["ok", "warning"]
    assert [it.state for it in await findings(listen=listen, url="https://sayso.example.test")] == ["ok"]


async def test_setup_asks_again_until_the_address_can_be_used(site, squatter):
    interview = Interview("http://localhost", f"127.0.0.1:{site.port}", free := f"127.0.0.1:{free_port()}")
    await setup(interview)
    assert interview.saved == {"listen": free}
    assert "not a host and a port" in interview.refused[0]
    assert "already in use" in interview.refused[1]
    assert "sayso web" in interview.told[-1]


@pytest.mark.parametrize(
    ("listen", "url"),
    [
        (9000, "http://127.0.0.1:9000"),
        (":9000", "http://127.0.0.1:9000"),
        (" LocalHost:9000 ", "http://localhost:9000"),
        ("0.0.0.0:9000", "http://127.0.0.1:9000"),
        ("[::]:9000", "http://[::1]:9000"),
    ],
)
def test_listen_is_understood_as_people_write_it(listen, url):
    assert WebSettings(listen=listen).base_url == url


@pytest.mark.parametrize(
    "wrong",
    [
        {"listen": "localhost"},
        {"listen": "localhost:99999"},
        {"url": "https://example.test/sayso"},
        {"allow": []},
        {"allow": ["a", "b"]},
        {"guests": ["a"]},
        {"metrics_token": "short"},
    ],
)
def test_a_wrong_setting_is_named(wrong):
    with pytest.raises(ValidationError) as caught:
        WebSettings(**wrong)
    assert [it["loc"] for it in caught.value.errors()] == [tuple(wrong)]
