"""Whether a sed or awk program does more than print. What cannot be read counts as more."""

import re

_DELIMITED = r"(?:\\.|\[\^?\]?(?:\[:\w+:\]|[^\]\n])*\]|(?!(?P={0}))[^\\\n])*+(?P={0})"
_REPLACEMENT = r"(?:\\[\s\S]|(?!(?P={0}))[^\\])*+(?P={0})"


def _address(group: str) -> str:
    return rf"(?:[+~]?\d+(?:~\d+)?|\$|(?:(?=/)|\\)(?P<{group}>[^\n\\]){_DELIMITED.format(group)}[IM]*)"


_SED_COMMAND = re.compile(
    rf"""[\s;]*+ (?:{_address("a")} (?:\s*,\s*{_address("b")})?)? [ \t!]*+
    (?: s(?P<s>[^\n\\]) {_DELIMITED.format("s")} {_REPLACEMENT.format("s")} [gpiImM\d]*+ (?=[ \t]*(?:[;\n}}\#]|$))
      | y(?P<y>[^\n\\]) {_REPLACEMENT.format("y")} {_REPLACEMENT.format("y")}
      | [aic] (?:\\[\s\S]|[^\\\n])*+ \\?
      | \#[^\n]*+
      | [:btT] [ \t]*\w*+
      | [qQlL] [ \t]*\d*+
      | [{{}}=dDgGhHnNpPxzF]
    ) [\s;]*+""",
    re.VERBOSE,
)
_AWK_STRING = re.compile(r'"(?:[^"\\\n]|\\.)*"')
_AWK_ALWAYS = re.compile(r"system|getline|ENVIRON|ARGV|@")
_AWK_OUTPUT = re.compile(r"\bprintf?\b(?:[^;{}\n]|(?<=[,\\])\s*\n)*(?:>|(?<!\|)\|(?!\|))")


def sed_only_prints(script: str) -> bool:
    """It has none of the commands and flags that read, write or run: r, R, w, W and e."""
    position, end = 0, len(script.rstrip())
    while position < end:
        if not (found := _SED_COMMAND.match(script, position)):
            return False
        position = found.end()
    return True


def awk_only_prints(program: str) -> bool:
    """A quotation mark inside a regex could hide code in what looks like a string, so then none is taken out."""
    hiding = re.search(r'/[^/\n]*"[^/\n]*/', program) or "#" in program
    code = program if hiding else _AWK_STRING.sub('""', program)
    return not (
        _AWK_ALWAYS.search(code)
        or _AWK_OUTPUT.search(code)
        or _AWK_OUTPUT.search(_AWK_STRING.sub('""', program))
    )
