import pytest

from tests.promises.surface import PINNED, broken, surface


async def test_no_released_name_is_gone_and_every_new_one_is_pinned():
    pinned, present = set(PINNED.read_text().splitlines()), await surface()
    assert broken(pinned, present) == [], "Programs written against an earlier release would break."
    assert present - pinned == set(), "If these are meant to last, run: python -m tests.promises.surface"


@pytest.mark.parametrize(
    ("now", "breaks"),
    [
        ("f(a, b?, c?, =key?)", False),
        ("f(a?, b?, =more?, =key?)", False),
        ("g(a, b?, =key?)", True),
        ("f async(a, b?, =key?)", True),
        ("f(a, b, =key?)", True),
        ("f(a, c?, b?, =key?)", True),
        ("f(a, b?)", True),
        ("f(a, b?, =key?, =more)", True),
    ],
)
def test_only_an_optional_addition_is_no_break(now, breaks):
    assert bool(broken({"f(a, b?, =key?)"}, {now})) == breaks
