"""Tells the formats apart by content, and finds a plan among sentences."""

import re
from itertools import islice
from textwrap import dedent

from sayso.api.text import decode_text, file_size, unix_lines
from sayso.missions.plans.markdown_plan import Outline, outline, steps_in
from sayso.missions.plans.plan import LARGEST, MOST_STEPS, Plan, link
from sayso.missions.plans.yaml_plan import read_yaml

_FLAGS = re.IGNORECASE | re.MULTILINE
_OPENING = re.compile(r"\s*^---[ \t]*\n", re.MULTILINE)
_CLOSING = re.compile(r"^(?:---|\.\.\.)[ \t]*$", re.MULTILINE)
_PREAMBLE = re.compile(r"(?:[ \t]*(?:#.*|%YAML.*|---[ \t]*)?\n)*+")
_KEY = re.compile(r"""["']?[\w-]+["']?[ \t]*:(?:\s|$)""")
_TITLE = re.compile(r"""^["']?(?:title|titel|plan)["']?[ \t]*:""", _FLAGS)
_STEPS = re.compile(r"""^["']?(?:steps|schritte)["']?[ \t]*:(?!\s*(?:\d+[.)]|[-*] \[[ x]\]))""", _FLAGS)
_SURELY_YAML = re.compile(r"^title:|^ *- +\{?(?:id|task|run):", _FLAGS)
_STEP_LINE = re.compile(r"^(?:\d+[.)]|[-*+]|#+) ", _FLAGS)
_PROSE = re.compile(r"^(?:#{1,6} |\d+[.)] |[-*] \[[ x]\] |[^\s#:-][^:\n]*$)", _FLAGS)


def check_bytes(data: bytes) -> Plan:
    if len(data) > LARGEST:
        return _refused("plan_too_large", limit=file_size(LARGEST))
    decoded = decode_text(data)
    return check(decoded[0]) if decoded else _refused("plan_not_text_file")


def check(text: str) -> Plan:
    if len(text.encode(errors="replace")) > LARGEST:
        return _refused("plan_too_large", limit=file_size(LARGEST))
    text = dedent(unix_lines(text.removeprefix("\ufeff")).replace("\xa0", " "))
    return _read(text, 0, unwrap=True) if text.strip() else _refused("plan_empty")


def _read(text: str, offset: int, *, unwrap: bool, title: str = "") -> Plan:
    """`offset` lines come before `text`, and `title` stands in if it has none."""
    if opening := _OPENING.match(text):
        return _after_dashes(text, opening.end(), offset, title)
    as_yaml = _yaml(text, offset, title) if _is_yaml(text) else None
    if as_yaml and not (as_yaml.errors and text.lstrip().startswith("# ") and not _SURELY_YAML.search(text)):
        return as_yaml
    document = outline(_bounded(text))
    plan = Plan("markdown", text.strip(), document.headings[0].text if document.headings else title)
    plan.written = steps_in(document, offset, titled=False)
    plan = (unwrap and _in_a_fence(document, plan)) or link(plan, offset + 1)
    return plan if not as_yaml or plan.can_run else as_yaml


def _bounded(text: str) -> str:
    """Parsing is slow, so a text that has too many steps in its first part is not read on."""
    beyond = next(islice(_STEP_LINE.finditer(text), 2 * MOST_STEPS, None), None)
    start = text[: beyond.start()] if beyond else text
    return start if beyond and len(steps_in(outline(start), 0, titled=False)) > MOST_STEPS else text


def _is_yaml(text: str) -> bool:
    preamble = _PREAMBLE.match(text)
    body = text[preamble.end() if preamble else 0 :]
    return body.startswith("{") or bool(
        _KEY.match(body) and (_TITLE.search(body) or _STEPS.search(body)) and not _is_fenced(body)
    )


def _is_fenced(body: str) -> bool:
    """A sentence with a colon, followed by a plan in a code block."""
    key = _TITLE.search(body) or _STEPS.search(body)
    fence = re.search(r"^(?:```|~~~)", body, re.MULTILINE)
    return bool(
        fence and (not key or fence.start() < key.start() or not _STEPS.search(body, 0, fence.start()))
    )


def _yaml(text: str, offset: int, title: str) -> Plan:
    plan = Plan("yaml", text.strip())
    if not read_yaml(plan, text, offset):
        return plan
    plan.title = plan.title or title
    return link(plan, offset + 1)


def _after_dashes(text: str, start: int, offset: int, title: str) -> Plan:
    """`---` opens either a YAML document or front matter."""
    closing = _CLOSING.search(text, start)
    head, body = (text[start : closing.start()], text[closing.end() :]) if closing else (text[start:], "")
    first_key = _TITLE.search(head)
    if not body.strip() and (
        _STEPS.search(head) or (not closing and not _PROSE.search(head, first_key.end() if first_key else 0))
    ):
        return _yaml(text, offset, title)
    plan = Plan("markdown_frontmatter", body.strip())
    if not closing:
        plan.content = head.strip()
        plan.fail(offset + text.count("\n", 0, start), "plan_unclosed_front_matter")
        return plan
    if not read_yaml(plan, head, offset + text.count("\n", 0, start)):
        return plan
    document = outline(_bounded(body))
    plan.written = plan.written or steps_in(
        document, offset + text.count("\n", 0, closing.end()), titled=bool(plan.title)
    )
    plan.title = plan.title or (document.headings[0].text if document.headings else title)
    return link(plan, offset + 1)


def _in_a_fence(document: Outline, outer: Plan) -> Plan | None:
    """In a document that is a plan of its own, under a top heading, a later code block is only an example."""
    is_document = document.headings and document.headings[0].level == 1 and outer.written
    if is_document and document.fences and outer.written[0].line <= document.fences[0][0]:
        return None
    for line, language, fenced in document.fences[:20]:
        content = dedent(fenced)
        is_yaml = language in ("", "yaml", "yml", "json", "plan") and _is_yaml(content)
        if is_yaml or language in ("", "markdown", "md", "plan"):
            inner = _read(content, line + 1, unwrap=False, title=outer.title if is_yaml else "")
            planned = (
                inner.can_run
                or (is_yaml and bool(_STEPS.search(content)))
                or (not outer.title and inner.title)
            )
            if planned and (not outer.written or not outer.title or (is_yaml and _TITLE.search(content))):
                return inner
    return None


def _refused(key: str, **values: object) -> Plan:
    plan = Plan("markdown", "")
    plan.fail(1, key, **values)
    return plan
