import pytest
import yaml

from sayso_signal.onboarding import check, setup
from sayso_signal.settings import SERVICE_URL, SignalSettings
from tests.interview import Interview
from tests.process import ROOT, free_port
from tests.servers.signal import LINK, NUMBER


async def test_setup_checks_each_answer_and_links_by_qr_code(server, monkeypatch):
    monkeypatch.setattr("sayso_signal.onboarding.LINK_TIMEOUT", 1)
    monkeypatch.setattr("sayso_signal.onboarding.LINK_POLL", 0.02)
    server.linked = []
    interview = Interview(
        *("localhost", f"http://127.0.0.1:{free_port()}", server.url + "/"),
        *("0100", NUMBER, NUMBER, "+1 202 555 0100"),
        *("perhaps", "Ja"),
    )
    phones = [None, "+12025550111", NUMBER]

    def scan(code):
        interview.codes.append(code)
        server.linked += filter(None, [phones.pop(0)])

    interview.show_qr = scan
    await setup(interview)
    reasons = ["such as", "does not answer", "country code", "not scanned", "+12025550111", "yes or no"]
    assert all(reason in said for reason, said in zip(reasons, interview.refused, strict=True))
    assert interview.codes == [LINK] * 3
    settings = SignalSettings(**interview.saved)
    assert (settings.number, settings.only_note_to_self) == (NUMBER, True)
    assert "Note to Self" in interview.told[-1]
    assert {it.state for it in await check(settings)} == {"ok"}


async def test_setup_offers_the_account_that_the_service_has(server):
    await setup(interview := Interview(server.url, "", ""))
    assert (interview.saved["number"], interview.codes) == (NUMBER, [])


@pytest.mark.parametrize(
    ("about", "settings", "state", "words"),
    [
        ({"mode": "native"}, {}, "error", "MODE=json-rpc"),
        ({"version": "0.100"}, {}, "error", "0.101.0 or later"),
        ({}, {"number": "+12025550111"}, "error", "no account +12025550111"),
        ({}, {"allow": [NUMBER, "+12025550143"]}, "warning", "own number and other people"),
    ],
)
async def test_the_doctor_names_a_mistake_and_its_fix(server, about, settings, state, words):
    server.about |= about
    [found] = [it for it in await check(SignalSettings(**server.settings(**settings))) if it.state != "ok"]
    assert found.state == state
    assert words in str(found.text)
    assert str(found.fix)


def test_compose_has_the_service_where_sayso_looks_for_it_and_stops_it_first():
    service = yaml.safe_load((ROOT / "config/compose.yaml").read_text())["services"]["signal"]
    assert service["ports"] == [SERVICE_URL.removeprefix("http://") + ":8080"]
    assert (service["environment"]["MODE"], service["depends_on"]) == ("json-rpc", ["sayso"])
