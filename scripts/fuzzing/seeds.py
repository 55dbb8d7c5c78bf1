"""Where each fuzzer starts from, and the pieces that it splices in."""

import json
import tomllib
from collections.abc import Iterator
from typing import Any

from atheris import FuzzedDataProvider

from tests.process import ROOT
from tests.servers.whatsapp import WhatsAppServer

_LEVELS = tomllib.loads((ROOT / "tests/gate/levels.toml").read_text())

SEEDS = {
    "shell": [command for commands in _LEVELS.values() for command in commands],
    "markup": [
        "# w\n\n**w _w_ `w`** [w](https://a.test/w) ~~w~~ " * 3,
        "- w\n  1. w\n\n     ```py\n     w = 1\n     ```\n> w\n> - [x] w\n\n    w\n" * 2,
        "| w | w |\n|---|:-:|\n| `w` | *w* 🚀 |\n" + "| w | ![w](w) <b> |\n" * 5,
    ],
    "plans": [
        *(file.read_text() for file in (ROOT / "config/plans").iterdir()),
        "Here:\n```yaml\ntitle: T\nsteps:\n- &a {id: a, run: ls, params: {n: [1, 2.5]}}\n- {<<: *a, id: b}\n```",
        "---\ntitle: T\n---\n## Steps\n- [ ] a\n- [x] b\n### 1. c\n### 2. d\n",
    ],
    "recovery": [
        '<tool_call>{"name": "head", "arguments": {"path": "a", "lines": "5"}}</tool_call>',
        'So:\n```json\n{"tool_calls": [{"function": {"name": "sort", "arguments": "{\\"names\\": \\"a\\"}"}}]}\n```',
        "<think>a</think>{'tool': 'read-file', 'args': {'file': 1.5}}",
        'sort("a", 1, names=["b"], options={"c": None})',
    ],
    "webhook": [chr(kind) for kind in range(9)],
}
PIECES = {
    "shell": r"""; && || | |& & ( ) { } $( ${ $(( <( ` ' " $' \ < > >> 2>& <<E <<'E' <<< # * ~ = [[ ]] ¶E¶ \¶
        if then fi for do done case esac in cd env xargs find -exec sed awk git sh -c""",
    "markup": r"** * __ _ ~~ ` ``` ~~~ [ ]( ) ![ <br> < > | || \ # - 1. &amp; &#0; 🚀 é w ¶¶ ¶···· ¶-· ¶>·",
    "plans": """title: steps: id: task: run: params: depends_on: retries: --- ... ``` &a *a <<: !! ? | > [ ] { }
        ¶-· ¶·· ¶#· ¶##· ¶1.·""",
    "recovery": r"""{ } [ ] " ' : , null NaN 1e999 \ud83d "name" "arguments" "function" <tool_call> ``` head(""",
    "webhook": "",
}
"""Apart by white space. In a piece, ¶ is a line break and · a space."""

_ODD = [
    None,
    True,
    0,
    -1,
    1e30,
    "",
    "x",
    "NaN",
    "-inf",
    "²",
    "9" * 5000,
    "\ud83d",
    [],
    {},
    [[]],
    [{}],
    {"id": 1},
]
_CONTENTS = {
    "text": {"body": "a"},
    "image": {"id": "1", "caption": "a", "filename": "b", "voice": False},
    "reaction": {"emoji": "👍", "message_id": "a"},
    "location": {"name": "a", "address": "b", "latitude": 1, "longitude": 2},
    "interactive": {"type": "button_reply", "button_reply": {"id": "abcde:approve"}},
    "button": {"text": "a"},
    "edit": {"original_message_id": "a", "message": {"type": "text", "text": {"body": "b"}}},
}


def _webhook(kind: str) -> bytes:
    server = WhatsAppServer()
    person = server.account(143)
    message = server.message(person, kind, _CONTENTS[kind], context={"id": "a", "forwarded": True})
    return server.webhook(server.change(person, message), server.status("a", person, 131047))


_WEBHOOKS = list(map(_webhook, _CONTENTS))


def webhook_from(data: bytes) -> str:
    """A real webhook with a few of its values changed, since random bytes are hardly ever JSON."""
    choices = FuzzedDataProvider(data)
    body = json.loads(choices.PickValueInList(_WEBHOOKS))
    for _ in range(choices.ConsumeIntInRange(0, 5)):
        parent, key = choices.PickValueInList(places := list(_places(body)))
        other, its_key = choices.PickValueInList(places)
        match choices.ConsumeIntInRange(0, 3):
            case 0:
                parent[key] = json.loads(json.dumps(choices.PickValueInList(_ODD)))
            case 1:
                parent[key] = choices.ConsumeUnicode(8)
            case 2:
                parent[key] = json.loads(json.dumps(other[its_key]))
            case _:
                del parent[key]
                body.setdefault("entry", [])
    return json.dumps(body)


def _places(value: Any) -> Iterator[tuple[Any, Any]]:
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from _places(value[key])
