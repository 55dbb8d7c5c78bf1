import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayso import spans
from sayso_signal.markup import from_markdown
from tests.servers.signal import as_read

awkward = st.lists(
    st.sampled_from([*"ab *_~`|\n\\", "**", "~~", "||", "`a`", "**b**", "🚀"]), max_size=20
).map("".join)


def read(markdown):
    rendered = from_markdown(markdown)
    return as_read(rendered.text) if rendered.styled else (rendered.text, ())


@pytest.mark.parametrize(
    ("markdown", "text", "styles"),
    [
        ("**a** *b* ~~c~~ `d`", "a b c d", [("bold", "a"), ("italic", "b"), ("strike", "c"), ("code", "d")]),
        ("# Title\n- item", "Title\n\n• item", [("bold", "Title")]),
        ("Run `rm ~/* || true`", "Run rm ~/* || true", [("code", "rm ~/* || true")]),
        ("```sh\necho `a`\nls **\n```", "echo `a`\nls **", [("code", "echo `a`\nls **")]),
        ("[docs](https://example.org/~me)", "docs (https://example.org/~me)", []),
        (r"`grep 'a\|b'`", r"grep 'a\|b'", []),
        (r"`C:\`", "C:\\", []),
    ],
)
def test_markdown_becomes_styled_text(markdown, text, styles):
    assert read(markdown) == (text, tuple(styles))


@given(awkward)
def test_no_character_of_a_reply_is_lost_to_the_styles(markdown):
    meant = "".join(span.text for span in spans(markdown))
    assert read(markdown)[0] == (meant if meant.strip() else markdown)
