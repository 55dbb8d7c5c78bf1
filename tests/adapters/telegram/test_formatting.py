import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayso_telegram.markup import fits, render
from tests.servers.telegram_api import Sent
from tests.servers.telegram_text import Refusal, parse_markdown_v2, read_text, units


def shown(markdown):
    rendered = render(markdown)
    entities = [it.model_dump(exclude_none=True) for it in rendered.entities]
    return Sent(1, 1, None, *read_text({"text": rendered.text, "entities": entities}))


def test_markdown_becomes_formatting():
    message = shown(
        "# 🚀 Plan\n\n**bold**, *slanted*, ~~gone~~, `x_1`\n\n- one\n- two\n\n> said\n\n```py\nb\n```"
    )
    assert message.text == "🚀 Plan\n\nbold, slanted, gone, x_1\n\n• one\n• two\n\nsaid\n\nb"
    assert message.styled("bold") == ["🚀 Plan", "bold"]
    kinds = "italic", "strikethrough", "code", "blockquote", "pre"
    assert [message.styled(kind) for kind in kinds] == [["slanted"], ["gone"], ["x_1"], ["said"], ["b"]]
    assert message.entities[-1]["language"] == "py"


@pytest.mark.parametrize(
    "text",
    [
        "rm __init__.py a || b || c <file>",
        "Use List<String> or Map<K, V>.",
        "<div>\nsome words\n</div>",
        "<!-- a note -->",
        "Set $HOME and $PATH, for $5 or $6.",
        "2*3*4 = 24",
        "a**2 + b**2",
        "src/*/test/*.py",
        "from ~/a:~/b, or ~5 to ~7",
        "snake_case_name and *.txt and *.md",
        "<tg-spoiler>not hidden</tg-spoiler>",
        "[1]: https://example.org/source",
        "| command |\n|---|\n| `ls | wc` |",
        "```\n```",
        "42.",
        "Bye\n~~~the end~~~",
    ],
)
def test_what_only_looks_like_markup_stays(text):
    assert shown(text).text == text


@pytest.mark.parametrize(
    ("markdown", "text", "addresses"),
    [
        ("[docs](https://example.org/a_(b))", "docs", ["https://example.org/a_(b)"]),
        ("[the file](src/app.py)", "the file (src/app.py)", []),
        ("[local](http://localhost:8000)", "local (http://localhost:8000)", []),
        ("[you](tg://user?id=1)", "you (tg://user?id=1)", []),
        ("![plot](https://example.org/p.png)", "plot (https://example.org/p.png)", []),
        ("See [](https://example.org)", "See  (https://example.org)", []),
        ("<https://example.org> <a@example.org>", "https://example.org a@example.org", []),
    ],
)
def test_no_link_loses_its_address(markdown, text, addresses):
    message = shown(markdown)
    assert (message.text, [it["url"] for it in message.entities]) == (text, addresses)


def test_a_table_is_aligned_and_keeps_its_links():
    message = shown("|name|n|\n|-|-|\n|[a](https://a.org)|1|\n|b<br>c|22|")
    assert message.styled("pre") == [message.text]
    assert message.text.split("\n")[2:] == ["a (https://a.org) | 1 ", "b c               | 22"]


def test_a_code_block_in_a_list_starts_on_its_own_line():
    message = shown("1. Run:\n   ```sh\n   ls\n   ```\n   and look\n2. Done")
    assert message.text == "1. Run:\nls\nand look\n2. Done"


def test_what_grows_or_has_too_many_links_does_not_fit():
    assert not fits("|a|b|\n|-|-|\n|" + "x" * 300 + "|y|\n" + "|1|2|\n" * 20)
    assert not fits("[a](https://example.org) " * 101)
    assert fits("[a](https://example.org) " * 100)
    assert fits("🚀" * 2048)
    assert not fits("🚀" * 2048 + "a")


def test_links_come_before_styles_where_telegram_takes_no_more_entities():
    message = shown("**a** " * 150 + "[last](https://example.org)")
    assert (message.text, message.styled("text_link")) == ("a " * 150 + "last", ["last"])


async def test_a_long_table_is_a_table_in_every_part(server, gateway, see):
    rows = "".join(f"|{number}|{'x' * (number % 40)}|\n" for number in range(150))
    gateway.model.will(f"|n|name|\n|-|-|\n{rows}|last|row|")
    server.write("table")
    await see("last")
    assert len(server.sent) > 1
    assert all(it.styled("pre") == [it.text] for it in server.sent)
    assert re.findall(r"\d+", "\n".join(server.texts())) == [str(number) for number in range(150)]


PIECES = [
    *"*_`~[]()<>|#\\$!&\n\t ",
    "**",
    "__",
    "~~",
    "```\n",
    "\n\n",
    "- ",
    "> ",
    "|-|\n",
    "🚀",
    "ü",
    "](http://a.org)",
]


@given(st.lists(st.sampled_from(PIECES) | st.none(), max_size=40))
def test_any_markdown_is_accepted_and_keeps_its_words(pieces):
    markdown = "start\n\n" + "".join(piece or f"word{index}x" for index, piece in enumerate(pieces))
    message = shown(markdown)
    everything = message.text + repr(message.entities)
    assert [word for word in re.findall(r"word\d+x", markdown) if word not in everything] == []


async def test_a_code_block_across_a_split_is_code_in_every_part(server, gateway, see):
    lines = [f"a_{number} = b_{number} * c[{number}] * 2" for number in range(220)]
    gateway.model.will("```python\n" + "\n".join(lines) + "\n```")
    server.write("code")
    await see(lines[-1])
    assert len(server.sent) == 2
    assert [line for it in server.sent for line in it.styled("pre")[0].split("\n")] == lines


async def test_emoji_are_counted_in_utf_16_and_rejoin(server, gateway, see):
    gateway.model.will("🚀" * 3000 + "!")
    server.write("rockets")
    await see("!")
    assert "".join(server.texts()) == "🚀" * 3000 + "!"
    assert [units(it) <= 4096 for it in server.texts()] == [True, True]


async def test_a_long_list_of_links_keeps_every_address(server, gateway, see):
    addresses = [f"https://a.org/{number}" for number in range(130)]
    gateway.model.will("\n".join(f"[a]({it})" for it in addresses) + "\nend")
    server.write("links")
    await see("end")
    assert [entity["url"] for it in server.sent for entity in it.entities] == addresses
    assert not any(it.link_preview for it in server.sent)


async def test_a_part_refused_for_its_markup_is_resent_as_plain_text(server, gateway, see):
    server.fail("sendMessage", 400)
    gateway.model.will("**Important**")
    server.write("hello")
    assert (await see("Important")).text == "**Important**"


@pytest.mark.parametrize("source", ["1.5", "a-b", "*open", "`open", "```open`", "[a]", "a > b"])
def test_the_stand_in_rejects_bad_markdown_v2(source):
    with pytest.raises(Refusal, match="can't parse entities"):
        parse_markdown_v2(source)


@pytest.mark.parametrize(
    "fields",
    [
        {"text": " \n"},
        {"text": "🚀" * 2049},
        {"text": "🚀", "entities": [{"type": "bold", "offset": 0, "length": 1}]},
        {"text": "a", "entities": [{"type": "bold", "offset": 0, "length": 2}]},
        {"text": "a", "entities": [{"type": "text_link", "offset": 0, "length": 1, "url": "a.py"}]},
    ],
)
def test_the_stand_in_rejects_bad_text(fields):
    with pytest.raises(Refusal):
        read_text(fields)
