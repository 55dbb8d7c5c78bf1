import pytest
import yaml

from sayso import SaysoError
from sayso_signal.onboarding import check, setup
from sayso_signal.settings import SERVICE_URL, SignalSettings
from tests.process import ROOT, free_port
from tests.servers.signal import LINK, NUMBER


class Interview:
    """Tries each key's answers in turn. Each QR code is scanned by the next of `phones`, if any."""

    def __init__(self, server, phones=(), **answers):
        self.server, self.phones, self.answers = server, list(phones), answers
        self.values, self.told, self.refused, self.codes = {}, [], [], []

    async def ask(self, key, question, *, default="", check=None):
        self.tell(question)
        for answer in self.answers.get(key, [default]):
            try:
                await check(answer)
            except SaysoError as error:
                self.refused.append(str(error))
            else:
                self.values[key] = answer
                return answer
        raise AssertionError(self.refused)

    def tell(self, words):
        self.told.append(str(words))

    def show_qr(self, data):
        self.codes.append(data)
        self.server.linked += filter(None, [self.phones.pop(0)])


async def test_setup_checks_each_answer_and_links_by_qr_code(server, monkeypatch):
    monkeypatch.setattr("sayso_signal.onboarding.LINK_TIMEOUT", 1)
    monkeypatch.setattr("sayso_signal.onboarding.LINK_POLL", 0.02)
    server.linked = []
    interview = Interview(
        server,
        phones=[None, "+12025550111", NUMBER],
        api_url=["localhost", f"http://127.0.0.1:{free_port()}", server.url + "/"],
        number=["0100", NUMBER, NUMBER, "+1 202 555 0100"],
        personal=["perhaps", "Ja"],
    )
    await setup(interview)
    reasons = ["such as", "does not answer", "country code", "not scanned", "+12025550111", "yes or no"]
    assert all(reason in said for reason, said in zip(reasons, interview.refused, strict=True))
    assert interview.codes == [LINK] * 3
    settings = SignalSettings(**interview.values)
    assert (settings.number, settings.only_note_to_self) == (NUMBER, True)
    assert "Note to Self" in interview.told[-1]
    assert {it.state for it in await check(settings)} == {"ok"}


async def test_setup_offers_the_account_that_the_service_has(server):
    await setup(interview := Interview(server, api_url=[server.url]))
    assert (interview.values["number"], interview.codes) == (NUMBER, [])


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
