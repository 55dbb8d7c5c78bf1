"""Inputs with which `scripts/fuzz` once broke a parser, and their kin."""

import json

import pytest

from sayso import ToolCall
from sayso.agent.recovery import recover
from sayso.missions.plans import check
from sayso.models import Answer
from sayso_whatsapp.updates import read_updates
from tests.fuzz import targets
from tests.servers.whatsapp import PHONE_ID, WhatsAppServer


@pytest.mark.parametrize("command", ["\0/*", "ls a\0b/*", "<", "cat <", "cat <<<", "ls 2>&"])
def test_any_command_gets_a_level_and_hides_no_other(command):
    targets.shell(command)


@pytest.mark.parametrize("text", ["# T\n## ", "# T\n1. \n2. b", "title: T\nsteps: [{id: a}]"])
def test_a_step_without_a_task_is_an_error_in_every_format(text):
    assert list(map(str, check(text).errors)) == ["line 2: this step has no task"]


@pytest.mark.parametrize(
    ("written", "arguments"),
    [
        ("1e999", {"options": "Infinity"}),
        ('{"a": NaN}', {"options": {"a": "NaN"}}),
        ('{"\\ud83d": 1}', {"options": {"?": 1}}),
        ("[" * 300 + "]" * 300, {}),
    ],
    ids=["infinity", "nan", "half a character", "deep"],
)
def test_a_call_can_always_be_stored_and_sent_back_as_json(written, arguments):
    text = f'{{"name": "sort", "arguments": {{"options": {written}}}}}'
    assert recover(Answer(text), targets.TOOLS).calls == (ToolCall("sort", arguments),)
    targets.recovery_of_calls(text)


@pytest.mark.parametrize(
    "odd", [{"id": ""}, {"timestamp": "-inf"}, {"timestamp": "NaN"}, {"timestamp": 1e30}]
)
def test_a_webhooks_odd_message_or_error_code_costs_no_other_message(odd):
    server = WhatsAppServer()
    person = server.account(143)
    messages = [
        server.message(person, "text", {"body": text}, **more) for text, more in [("a", odd), ("b", {})]
    ]
    body = server.webhook(server.change(person, *messages), server.status("sent", person, "9" * 5000))
    updates = read_updates(json.loads(body), PHONE_ID)
    assert ([it.text for it in updates.messages], len(updates.failures)) == (["b"], 1)
