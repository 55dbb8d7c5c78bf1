from contextlib import suppress
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayso import ToolError
from sayso_localops.arithmetic import evaluate


async def test_three_receipts_are_added_up_into_a_csv_unasked(desk):
    total = await desk.use("calculate", expression="12.10 + 7.20 + 0.70")
    await desk.use("append_file", path="costs.csv", content=f"May,{total}")
    assert (desk / "costs.csv").read_text() == "May,20.00\n"


@pytest.mark.parametrize(
    ("expression", "result"),
    [
        ("0.1 + 0.2", "0.3"),
        ("2^100", str(2**100)),
        ("-2 ** 2", "-4"),
        ("1 / 8", "0.125"),
        ("2 / 3", "0.66666666666666666667 (rounded)"),
        ("1 / 3 * 3", "1 (rounded)"),
        ("round(2.675, 2)", "2.68"),
        ("round(10 / 3, 2) * 3", "9.99"),
        ("1 / 3 + round(1.5)", "2.3333333333333333333 (rounded)"),
        ("-7 // 2", "-4"),
        ("-7 % 3", "2"),
        ("15% of 80", "12.00"),
        ("200 * (1 + 19%)", "238.00"),
        ("12,50 € + 3 × 1,99 € =", "18.47"),
        ("1.234,56 − 0,125", "1234.435"),
        ("$1,234.56 + 1,000,000", "1001234.56"),
        ("3x4 + 007", "19"),
        ("sum([1.5, 2, 3]) + max(1, 2) + mean(2, 4)", "11.5"),
        ("sqrt(144) + min(1,2)", "13"),
        ("1e3 + 1", "1001"),
        ("0 * -1", "0"),
        ("+".join(["1.01"] * 300), "303.00"),
    ],
)
def test_arithmetic_is_exact_and_says_when_it_is_not(expression, result):
    assert evaluate(expression) == result


@pytest.mark.parametrize(
    ("expression", "cause"),
    [
        ("1 / 0", "divides by zero"),
        ("0 / 0", "no result"),
        ("0 ^ -1", "divides by zero"),
        ("sqrt(-1)", "no result"),
        ("9^9^9^9", "beyond 10"),
        ("1e999999999", "beyond 10"),
        ("1,234 + 1", "1,234 is ambiguous"),
        ("sum(12,50, 3,20)", "with a point"),
        ("200 + 19%", "percentage of what"),
        ("1 234", "no arithmetic"),
        ("__import__('os').getpid()", "no arithmetic"),
        ("(1).real", "no arithmetic"),
        ("(" * 900 + "1" + ")" * 900, "no arithmetic"),
        ("1+" * 2000, "longer than"),
        ("", "no arithmetic"),
    ],
)
def test_what_is_unclear_unbounded_or_code_is_refused_with_its_cause(expression, cause):
    with pytest.raises(ToolError, match=cause):
        evaluate(expression)


@given(st.lists(st.decimals(-(10**9), 10**9, places=2), min_size=3, max_size=3))
def test_sums_and_products_agree_with_fractions(numbers):
    a, b, c = numbers
    assert Fraction(evaluate(f"{a} + {b} * ({c})")) == Fraction(a) + Fraction(b) * Fraction(c)


@given(
    st.lists(st.sampled_from([*"0123456789.,+-*/%^()[] e", "round(", "sqrt(", "mean(", "min("])).map("".join)
)
def test_any_input_gives_a_number_or_an_explanation(expression):
    with suppress(ToolError):
        Fraction(evaluate(expression).removesuffix(" (rounded)"))
