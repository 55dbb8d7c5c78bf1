import asyncio

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayso import ToolSchema
from sayso.agent.account import is_unfounded
from sayso.agent.recovery import recover
from sayso.models import Answer
from sayso.models.slots import Slots
from sayso.testing import call

TOOLS = [
    ToolSchema("read_file", "", {"properties": {"path": {"type": "string"}}, "required": ["path"]}),
    ToolSchema("head", "", {"properties": {"path": {"type": "string"}, "lines": {"type": "integer"}}}),
]
JSON = '{"name": "read_file", "arguments": {"path": "a.txt"}}'


@pytest.mark.parametrize(
    "text",
    [
        JSON,
        JSON + "}",
        JSON + "\n<",
        JSON[:-1],
        f"[{JSON}]",
        f"```json\n{JSON}\n```",
        f"Let me look.\n```\n{JSON}\n```",
        f"Sure. <tool_call>\n{JSON}\n</tool_call> One moment.",
        JSON.replace('"', "'"),
        JSON.replace("read_file", "ReadFile").replace("path", "file_path"),
        JSON.replace("read_file", "read_files").replace("arguments", "parameters"),
        '{"type": "function", "function": {"name": "read_file", "arguments": "{\\"path\\": \\"a.txt\\"}"}}',
        '{"tool": "read_file", "path": "a.txt"}',
        'read_file("a.txt")',
        "```python\nread_file(path='a.txt')\n```",
    ],
)
def test_a_call_written_as_text_is_recovered(text):
    assert recover(Answer(text), TOOLS).calls == (call("read_file", path="a.txt"),)


@pytest.mark.parametrize(
    "text",
    [
        '{"name": "my-app", "version": "1.0"}',
        f"A call looks like {JSON} in this format.",
        "Use read_file(path) for that.",
    ],
)
def test_an_answer_that_only_contains_json_stays_an_answer(text):
    assert recover(Answer(text), TOOLS) == Answer(text)


def test_values_get_the_types_that_the_tool_wants():
    assert recover(Answer("", (call("head", path=7, lines="5"),)), TOOLS).calls == (
        call("head", path="7", lines=5),
    )


def test_an_optional_value_that_is_left_blank_is_left_out():
    assert recover(Answer("", (call("head", path="", lines=""),)), TOOLS).calls == (call("head", path=""),)


@given(
    st.lists(
        st.sampled_from(
            [
                "{",
                "}",
                "[",
                "]",
                '"name"',
                '"arguments"',
                '"function"',
                '"tool_calls"',
                ":",
                ",",
                '"head"',
                "head(",
                ")",
                "1",
                "'",
                "```",
                "<tool_call>",
                "\0",
                "null",
            ]
        ),
        max_size=25,
    )
)
def test_nothing_but_a_named_call_comes_out_of_any_text(pieces):
    found = recover(Answer("".join(pieces)), TOOLS)
    assert all(it.name in "".join(pieces) and isinstance(it.arguments, dict) for it in found.calls)


@pytest.mark.parametrize(
    "text",
    [
        "Shall I delete the file?",
        "I have not deleted a.txt.",
        "I added the numbers: 12.",
        "The file was created in 2020.",
    ],
)
def test_ordinary_answers_are_not_taken_for_claims(text):
    assert not is_unfounded(text, [])


async def test_people_get_the_model_in_order_and_ahead_of_background_work():
    slots, served = Slots(1), []

    async def ask(name):
        async with slots.hold(background=name == "job"):
            served.append(name)

    async with slots.hold(background=False):
        tasks = [asyncio.create_task(ask(name)) for name in ("job", "first", "gone", "second")]
        await asyncio.sleep(0)
        tasks[2].cancel()
    await asyncio.wait(tasks)
    assert served == ["first", "second", "job"]
