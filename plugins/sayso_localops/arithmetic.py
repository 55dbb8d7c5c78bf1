"""calculate: decimal arithmetic. The expression is parsed and never run, and its cost is bounded."""

import ast
import decimal
import operator
import re
from collections.abc import Callable, Mapping
from decimal import ROUND_HALF_UP, Decimal

from sayso import Effects, ToolContext, ToolError, tool

LONGEST = 2000
DIGITS = 200
SHOWN_DIGITS = 20  # of a result that is not exact
LARGEST_EXPONENT = 999

USAGE = "Use numbers, + - * / // % ^, brackets, and sum, mean, min, max, abs, sqrt or round(x, places)."

_SPELLINGS = str.maketrans({"×": "*", "·": "*", "÷": "/", "−": "-", "^": "**"} | dict.fromkeys("€$£¥", " "))
_PLAIN = r"(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?"
_WITH_COMMAS = r"\d[\d.]*,[\d.,]*\d"
_PERCENT = r"\s*%(?!\s*(?:[\d.(]|-\d))"  # otherwise it is the remainder


def _floor_divide(a: Decimal, b: Decimal) -> Decimal:
    """Decimal's own rounds towards zero."""
    return a // b - (1 if a % b and (a < 0) != (b < 0) else 0)


def _sum(*numbers: Decimal) -> Decimal:
    return sum(numbers, Decimal(0))


def _mean(*numbers: Decimal) -> Decimal:
    return _sum(*numbers) / len(numbers)


def _round(number: Decimal, places: Decimal = Decimal(0)) -> Decimal:
    """Half up, as on a receipt."""
    return number.quantize(Decimal(1).scaleb(-places), ROUND_HALF_UP)


_OPERATORS: dict[type[ast.AST], Callable[..., Decimal]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: _floor_divide,
    ast.Mod: lambda a, b: a - b * _floor_divide(a, b),
    ast.Pow: operator.pow,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
_FUNCTIONS: dict[str, Callable[..., Decimal]] = {
    "sum": _sum,
    "mean": _mean,
    "min": lambda first, *rest: min([first, *rest]),
    "max": lambda first, *rest: max([first, *rest]),
    "abs": abs,
    "sqrt": lambda number: number.sqrt(),
}


@tool(lambda scope, expression: Effects(), read_only=True)
async def calculate(context: ToolContext, expression: str) -> str:
    """Work out arithmetic exactly, such as 12.50 + 3 * 4.99 or round(80 * 19%, 2)."""
    return evaluate(expression)


def evaluate(expression: str) -> str:
    if len(expression) > LONGEST:
        raise ToolError(f"The expression is longer than {LONGEST} characters. Work it out in parts.")
    traps = [decimal.DivisionByZero, decimal.InvalidOperation, decimal.Overflow, decimal.Underflow]
    limits = decimal.Context(DIGITS, ROUND_HALF_UP, -LARGEST_EXPONENT, LARGEST_EXPONENT, traps=traps)
    with decimal.localcontext(limits) as context:
        try:
            source, numbers = _with_named_numbers(expression)
            result = +_value(ast.parse(source, mode="eval").body, numbers)
            if not result.is_finite():
                raise ZeroDivisionError
            if not context.flags[decimal.Inexact]:
                return f"{result:f}"
            context.prec = SHOWN_DIGITS
            result = result.normalize()
        except ZeroDivisionError:
            raise ToolError("That divides by zero.") from None
        except (decimal.Overflow, decimal.Underflow):
            raise ToolError(f"A number is beyond 10^{LARGEST_EXPONENT} or 10^-{LARGEST_EXPONENT}.") from None
        except decimal.InvalidOperation:
            raise ToolError("That has no result among the real numbers.") from None
        except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
            raise ToolError(f"That is no arithmetic that I can read. {USAGE}") from None
    notation = "f" if abs(result.adjusted()) < SHOWN_DIGITS else "e"
    return f"{result:{notation}} (rounded)"


def _with_named_numbers(expression: str) -> tuple[str, dict[str, Decimal]]:
    """Python's parser gets names in place of the numbers, which it would turn into floats."""
    text = " ".join(expression.lower().translate(_SPELLINGS).split()).rstrip("=? ")
    text = re.sub(r"\bof\b|(?<=[\d )])x(?=[\d (])", "*", text)
    if re.search(r"[^\w .,+\-*/%()\[\]]|_", text):
        raise ValueError(text)
    has_function = bool(re.search(r"[a-z] ?\(", text))
    if has_function and ", " in text and re.search(r"\d,\d", text):
        raise ToolError("In a function, a comma separates numbers. Write decimals with a point: 12.50.")
    numbers: dict[str, Decimal] = {}

    def name(found: re.Match[str]) -> str:
        key = f"_{'percent' if found[2] else 'number'}{len(numbers)}"
        numbers[key] = _number(found[1]).scaleb(-2 if found[2] else 0)
        return f" {key} "

    number = _PLAIN if has_function else f"{_WITH_COMMAS}|{_PLAIN}"
    return re.sub(f"({number})({_PERCENT})?", name, text).strip(), numbers


def _number(written: str) -> Decimal:
    """As receipts in English or German have it, where that can be told."""
    if "," not in written:
        return Decimal(written)
    if not re.fullmatch(r"[1-9]\d{0,2},\d{3}", written):
        if re.fullmatch(r"\d{1,3}(,\d{3})+(\.\d+)?", written) and not written.startswith("0"):
            return Decimal(written.replace(",", ""))
        if re.fullmatch(r"(\d+|\d{1,3}(\.\d{3})+),\d+", written):
            return Decimal(written.replace(".", "").replace(",", "."))
    raise ToolError(f"{written} is ambiguous. Write it with a decimal point and no thousands separator.")


def _value(node: ast.expr, numbers: Mapping[str, Decimal]) -> Decimal:
    match node:
        case ast.Name(name) if name in numbers:
            return numbers[name]
        case ast.UnaryOp(sign, operand) if type(sign) in _OPERATORS:
            return _OPERATORS[type(sign)](_value(operand, numbers))
        case ast.BinOp(left, sign, right) if type(sign) in _OPERATORS:
            a, b = _value(left, numbers), _value(right, numbers)
            adds_a_percentage = isinstance(sign, ast.Add | ast.Sub) and _is_percent(right)
            if adds_a_percentage and not (_is_percent(left) or a == 1):
                raise ToolError("A percentage of what? Write it out, as in 200 * (1 + 19%).")
            return _OPERATORS[type(sign)](a, b)
        case ast.Call(ast.Name("round"), arguments, []):
            with decimal.localcontext():  # What is rounded on request counts as exact.
                return _round(*(_value(it, numbers) for it in arguments))
        case ast.Call(ast.Name(name), [ast.List(arguments)] | arguments, []) if name in _FUNCTIONS:
            return _FUNCTIONS[name](*(_value(it, numbers) for it in arguments))
    raise ValueError(node)


def _is_percent(node: ast.expr) -> bool:
    return isinstance(node, ast.Name) and node.id.startswith("_percent")
