"""Takes secrets out of text: Sayso's own by value, others by their shape."""

import re
from collections.abc import Iterable, Iterator
from urllib.parse import quote

from pydantic import BaseModel, SecretStr

MASK = "[redacted]"
SHORTEST = 6  # Masking a shorter value would riddle ordinary text.

_TOKENS = re.compile(
    r"""-----BEGIN\ [A-Z ]*PRIVATE\ KEY-----[\s\S]*?(?:-----END\ [A-Z ]*PRIVATE\ KEY-----|\Z)
    | (?<!\d)\d{5,12}(?::|%3A)[\w-]{30,}
    | \b(?:sk|pk|rk)[-_][\w-]{20,} | \bgh[pousr]_\w{20,} | \bgithub_pat_\w{20,} | \bglpat-[\w-]{20,}
    | \bxox[abprs]-[\w-]{10,} | \bA[KS]IA[A-Z0-9]{16}\b | \bAIza[\w-]{30,} | \bhf_\w{30,} | \bEAA\w{40,}
    | \beyJ[\w-]{10,}\.[\w-]{10,}\.[\w-]{10,}""",
    re.VERBOSE,
)
_LABELLED = re.compile(
    r"""( (?:pass(?:word|wd|wort)|secret|token|api[_-]?key|(?:access|private|secret)[_-]?key)\w{0,20}
          (?:\\?["'])?\s{0,3}[=:]\s{0,3}(?:\\?["'])?
        | \s(?:-u|--user)[ =]?["']?[\w.@-]{1,64}: | \b(?:mysql\w*|mariadb|sshpass)\b[^\n;|]{0,200}?\s-p\s?
        | --(?:password|token|secret|api-key)\s
        | \b(?:bearer|authorization:\ basic)\s
        | ://[^\s/:@]{1,64}:(?=[^\s/@]{1,128}@)
    ) [^\s"'\\@&,;]+""",
    re.VERBOSE | re.IGNORECASE,
)


class Redactor:
    def __init__(self, secrets: Iterable[str] = ()) -> None:
        spellings = {form for it in secrets if len(it) >= SHORTEST for form in (it, quote(it, safe=""))}
        self._known = sorted(spellings, key=len, reverse=True)

    def own(self, text: str) -> str:
        """Without Sayso's own secrets. This is for chats and prompts, where the person's data must stay whole."""
        for secret in self._known:
            text = text.replace(secret, MASK)
        return text

    def all(self, text: str) -> str:
        """Without anything that looks like a secret. This is for logs and the audit."""
        return _LABELLED.sub(rf"\1{MASK}", _TOKENS.sub(MASK, self.own(text)))


def secrets_in(value: object) -> Iterator[str]:
    """The `SecretStr` values anywhere in some settings."""
    match value:
        case SecretStr():
            yield value.get_secret_value()
        case BaseModel():
            yield from secrets_in(dict(value))
        case dict():
            yield from secrets_in(list(value.values()))
        case list() | tuple():
            for item in value:
                yield from secrets_in(item)
