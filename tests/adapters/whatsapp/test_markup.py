import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayso import Choice, Field, NeedsOperator, Request, RetryLater, Undeliverable, spans, utf16_length
from sayso_whatsapp.approval import format_approval, with_buttons
from sayso_whatsapp.failures import failure
from sayso_whatsapp.markup import from_markdown, literal, monospace
from sayso_whatsapp.updates import read_updates
from tests.servers.whatsapp import PHONE_ID, as_read

awkward = st.lists(st.sampled_from([*"ab1ü *_~`>-.\n\\", "```", "**", "🚀", " a "]), max_size=25).map("".join)


@pytest.mark.parametrize(
    ("markdown", "markup"),
    [
        ("**bold**, *italic*, ~~gone~~ and `code`", "*bold*, _italic_, ~gone~ and `code`"),
        ("**a *b* c**", "*a _b_ c*"),
        ("# Title\ntext", "*Title*\n\ntext"),
        ("- a\n  - b\n\n3. c", "• a\n   • b\n\n3. c"),
        ("> said", "> said"),
        ("The answer:\n\n42.", "The answer:\n\n42. "),
        ("1. ```\n   ls\n   ```", "1. \n```ls```"),
        (
            "[docs](https://example.org/a_b) <https://example.org>",
            "docs (https://example.org/a_b) https://example.org",
        ),
        ("```python\n  x = *a*\n```", "```  x = *a*```"),
        ("|a|bb|\n|-|-|\n|ccc|d|", "```a    bb\n───  ──\nccc  d```"),
        ("2 * 3 * 4 and snake_case_name", "2 * 3 * 4 and snake_case_name"),
        (r"\*not bold\*", "```*not bold*```"),
        ("*.py are **these**", "*.py are these"),
        ("un**believ**able", "unbelievable"),
        ("[only]: https://example.org", "[only]: https://example.org"),
    ],
)
def test_markdown_becomes_whatsapps_markup(markdown, markup):
    assert from_markdown(markdown) == markup


def test_ordinary_text_is_sent_as_it_is():
    text = "Use read_file or list_dir on *.txt in ~/notes.\n1. Then rest."
    assert literal(text) == text


@given(awkward)
def test_literal_text_is_read_as_it_was_written(text):
    assert as_read(literal(text)) == text
    assert as_read(monospace(text)) == text


@given(awkward)
def test_no_character_of_a_reply_is_lost_to_the_markup(markdown):
    def visible(text):
        return re.sub("[>┃]", ">", re.sub("[-*•]", "*", text))

    meant = "".join(span.text for span in spans(markdown))
    assert visible(as_read(from_markdown(markdown))) == visible(meant if meant.strip() else markdown)


@given(
    st.lists(st.tuples(awkward.filter(str.strip), st.integers(1, 300), st.booleans()), min_size=1, max_size=4)
)
def test_a_request_of_any_size_stays_within_every_limit_and_hides_nothing(values):
    fields = tuple(Field(f"F{n}", text * times, code) for n, (text, times, code) in enumerate(values))
    choices = (Choice("approve", "Approve"), Choice("deny", "🚀 A label that is far too long"))
    *ahead, card = format_approval(Request("abcd", "Approval required", fields, choices, "see above"))
    assert utf16_length(card.native) <= 1024
    assert all(utf16_length(part.native) <= 4096 for part in ahead)
    assert all(utf16_length(it["reply"]["title"]) <= 20 for it in with_buttons("", card)["action"]["buttons"])
    seen = "".join(part.file.text if part.file else as_read(part.native) for part in [*ahead, card])
    assert all(field.value.rstrip() in seen for field in fields)


@pytest.mark.parametrize(
    ("kind", "codes"),
    [
        (RetryLater, [131047, 131056, 130429, 4, 80007, 1, 2, 131000, 131016, 131057, 133004, 502]),
        (NeedsOperator, [0, 190, 3, 10, 200, 299, 131005, 131042, 368, 131031, 131048]),
        (Undeliverable, [100, 131008, 131009, 131026, 131030, 131051, 131052, 131053]),
    ],
)
def test_metas_error_codes_have_their_kinds(kind, codes):
    assert [code for code in codes if not isinstance(failure(code, "title"), kind)] == []


def test_a_voice_note_from_a_contact_without_a_user_id_is_read():
    message = {
        "from": "12025550143",
        "id": "a",
        "timestamp": "9",
        "type": "audio",
        "audio": {"id": "7", "voice": True},
    }
    value = {
        "metadata": {"phone_number_id": PHONE_ID},
        "contacts": [{"wa_id": "12025550143"}],
        "messages": [message],
    }
    [read] = read_updates(
        {"entry": [{"changes": [{"field": "messages", "value": value}]}]}, PHONE_ID
    ).messages
    assert (read.sender.id, read.sent_at, read.attachments[0].voice) == ("+12025550143", 9, True)
