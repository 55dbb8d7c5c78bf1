"""Which actions a guided model's next step may take. Pure.

A small model follows a schema far better than an instruction. A request that is not understood rules little out,
and the model may always answer once a call has not worked or Sayso has corrected one of its steps.
"""

import re
from collections.abc import Sequence
from pathlib import PurePath

from sayso.agent import agenda, clauses, matching
from sayso.agent.choices import Choices
from sayso.agent.guidebook import rule
from sayso.agent.referents import is_nameless, is_text
from sayso.agent.unfolding import Wish
from sayso.agent.wishes import Wording
from sayso.api.steps import REPLY

_LOOKING_AT_FILES = {"read_file", "search", "list_dir"}
_TAKING_A_TEXT = ("write", "edit", "remind", "sum")
_TAKING_A_FILE = ("send", "move", "rename", "delete")


def barred(choices: Choices) -> set[str]:
    """The actions that the next step may not take. `REPLY` is among them while a call is clearly missing.

    A tool that the person or a result names stays available, unless `only_choice` demands another.
    """
    wording, wish = choices.wording, choices.wish
    progress, offered = wording.progress, set(wording.offered)
    if not (progress.messages and wording.is_legible):
        return set()
    if only := only_choice(wording):
        return {REPLY, *offered} - only
    unwanted = _seldom(wording) | _tempting(wording)
    if wish.tools and not (wording.starts_unknown and not progress.results):
        preparing = set(wish.first) - {it.name for it in progress.made}
        unwanted = (unwanted | _rivals(wording, wish)) - choices.fitting_tools - preparing
    else:
        unwanted |= _changing(wording) if wording.is_understood and not wording.loose_end else set()
        unwanted -= {name for it in wording.wishes for name in it.tools}
    unwanted = {name for name in unwanted if not re.search(rf"\b{name}\b", progress.told)}
    return unwanted | ({REPLY} if choices.is_certain else set())


def only_choice(wording: Wording) -> set[str]:
    """The tools of which one has to be called now, or none if the model is free to choose."""
    if wording.progress.has_met_trouble:
        return set()
    wish = agenda.due(wording)
    needed = _first_look(wording), _look_up(wording), {"calculate"} if wish and wish.kind == "sum" else set()
    return next(filter(None, (it & set(wording.offered) for it in needed)), set())


def _first_look(wording: Wording) -> set[str]:
    progress = wording.progress
    if not progress.results and wording.has(rule("about_reminders")):
        return {"cron"}
    if (
        [it.name for it in progress.made] == ["mail_search"]
        and wording.only_asks
        and wording.has(rule("in_a_mail"))
    ):
        return {"mail_read"} if "id=" in progress.results[-1].content else set()
    is_first = bool(wording.clauses) and not (progress.results or progress.files or progress.has_attachment)
    return {name for name, words in rule("first_look").items() if is_first and wording.has(words)}


def _look_up(wording: Wording) -> set[str]:
    """The tools of which one must fetch facts first, or the model would make up what a file or earlier chat says."""
    progress, wish = wording.progress, agenda.due(wording)
    if not _still_needs_facts(wording, wish):
        return set()
    if progress.has_attachment:
        asks_beyond_it = progress.unread and wording.only_asks and wording.has(rule("elsewhere"))
        return {"read_file"} if asks_beyond_it else set()
    if _is_answered_by_memories(wording, wish):
        return set()
    looks_back = wording.has(rule("looking_back")) and not (progress.files or progress.memories)
    places = {"read_file"} if progress.unread else set()
    places |= {"recall"} if progress.points_to_the_past or looks_back else set()
    if not wish or wish.kind == "sum":
        return _sources_of_an_answer(wording, places, is_a_sum=bool(wish))
    return _sources_of_an_action(wording, places, wish)


def _still_needs_facts(wording: Wording, wish: Wish | None) -> bool:
    """Whether what is due rests on facts, and the model has not looked for them yet."""
    progress = wording.progress
    nameless = [it for it in progress.unread if is_nameless(it)]
    needs_facts = wish.kind in _TAKING_A_TEXT if wish else bool(wording.questions)
    needs_facts |= bool(wish and wish.kind in _TAKING_A_FILE and _is_one_of(nameless, wording))
    has_read_in_vain = progress.files != progress.texts and not progress.fitting_reads
    has_more_to_read = (progress.unread and wording.has(rule("several"))) or (nameless and has_read_in_vain)
    has_looked = any(it.name in rule("looking") for it in progress.made) and not has_more_to_read
    return needs_facts and not (has_looked or progress.is_follow_up or wording.has(rule("other_sources")))


def _sources_of_an_answer(wording: Wording, places: set[str], *, is_a_sum: bool) -> set[str]:
    """Where to look for a question or a sum. `places` are the tools that have something to find."""
    progress = wording.progress
    if not (places or progress.files or progress.memories) and wording.has(rule("personal")):
        return {"read_file", "recall"}
    is_open = not progress.files or wording.has(rule("looking_back")) or wording.has(rule("a_document"))
    likeliest = set(matching.named(progress.request, [*progress.texts, *progress.unread]))
    is_open |= bool(likeliest) and likeliest.isdisjoint(progress.texts)
    return places if is_open or is_a_sum else set()


def _sources_of_an_action(wording: Wording, places: set[str], wish: Wish) -> set[str]:
    """Where to look before any other wish is fulfilled."""
    progress = wording.progress
    is_named = any(PurePath(it).name.lower() in progress.request for it in progress.unread if not is_text(it))
    if wish.kind in _TAKING_A_FILE or is_named:
        return {"read_file"}
    if wish.kind == "write" and _lacks_a_source(wording, wish):
        return places or {"read_file", "recall"}
    return places if wording.has(rule("referring")) or (wish.kind == "edit" and not progress.files) else set()


def _is_answered_by_memories(wording: Wording, wish: Wish | None) -> bool:
    """Whether the memories that came along seem to be all that a question or a sum needs."""
    progress = wording.progress
    if wish:
        return wish.kind == "sum" and matching.cover(progress.memories, progress.request)
    looks_back = wording.has(rule("looking_back")) and not progress.points_to_the_past
    return bool(progress.memories and looks_back) or matching.cover(progress.memories, progress.request)


def _is_one_of(nameless: Sequence[str], wording: Wording) -> bool:
    """Whether the request picks out a file such as `scan0042.pdf` by its content, so that only reading can find it."""
    progress = wording.progress
    is_named = any(PurePath(it).stem.lower() in progress.request for it in nameless)
    is_in_doubt = len(nameless) > 1 or (nameless and progress.files != progress.texts)
    return bool(is_in_doubt) and wording.has(rule("one_of_them")) and not is_named


def _lacks_a_source(wording: Wording, wish: Wish) -> bool:
    """Whether the wish refers to something such as "the booking code" that nothing in the prompt supplies."""
    progress = wording.progress
    targets = matching.named(clauses.destination(wish.words), progress.files)
    has_a_source = progress.memories or progress.made or set(progress.files) - set(targets)
    is_given = re.search(r'[\d:"]', wish.words) or len(wording.clauses) > 1
    return bool(re.search(rule("definite"), wish.words.lower())) and not (has_a_source or is_given)


def _rivals(wording: Wording, wish: Wish) -> set[str]:
    """The tools that must wait while a wish is due. `cron` need not if the request says "daily", "later" or such."""
    if wish.kind == "account":
        return set(wording.offered) - set(rule("looking"))
    may_be_a_job = wish.kind != "remind" and wording.has(rule("rhythm"))
    return _changing(wording) | (set() if may_be_a_job else {"cron"})


def _changing(wording: Wording) -> set[str]:
    is_technical = wording.progress.has_met_trouble or wording.has(rule("technical"))
    return set(rule("changing")) | (set() if is_technical else {"shell_exec"})


def _seldom(wording: Wording) -> set[str]:
    said = f"{wording.progress.just_before} {wording.progress.request}"
    return {name for name, words in rule("seldom").items() if not re.search(words, said)}


def _tempting(wording: Wording) -> set[str]:
    """The steps that a small model takes only because it can."""
    progress, tempting = wording.progress, set[str]()
    if progress.has_met_trouble:
        return tempting
    if (agenda.due(wording) or wording.questions) and not wording.has(rule("technical")):
        tempting |= _aimless(wording)
    if not (wording.wishes or wording.has(rule("asking")) or progress.invites_a_change):
        # The model would put a piece of news into whichever file there is.
        is_about_a_line = any(matching.best_lines(progress.request, it) for it in progress.texts.values())
        is_an_entry = matching.named(progress.request, progress.files) and not wording.is_a_statement
        may_be_an_edit = wording.has(rule("changed")) or (is_an_entry and not wording.questions)
        tempting |= set() if is_about_a_line and may_be_an_edit else {"edit_file"}
        tempting |= {"write_file"} if is_an_entry else {"write_file", "append_file"}
    if wording.is_a_statement and not wording.has(rule("technical")):
        tempting |= {"shell_exec"} if wording.has(rule("asking")) else {"shell_exec", "send_file"}
    if (progress.files or progress.has_attachment) and not wording.has(rule("technical")):
        tempting |= {"shell_exec"} if wording.questions else set()
    if "read_more(" not in progress.opening + progress.told and not progress.is_follow_up:
        tempting.add("read_more")
    if progress.results:
        return tempting
    if not progress.is_follow_up:
        tempting |= {name for name, words in rule("after_a_search").items() if wording.has(words)}
    if progress.has_attachment and not wording.has(rule("elsewhere")):
        tempting |= {*_LOOKING_AT_FILES, "recall"}  # The model would look for it among the files.
    return tempting


def _aimless(wording: Wording) -> set[str]:
    """The tools for browsing to bar once the model has its facts. It would open more files, and go by the last."""
    progress = wording.progress
    if not (progress.texts or (progress.memories and wording.has(rule("looking_back")))):
        return set()
    is_covered = progress.memories or any(
        matching.best_lines(progress.request, it) for it in progress.texts.values()
    )
    may_lack_a_fact = wording.only_asks and not (is_covered or progress.results)
    return {"list_dir", "search"} | (set() if progress.unread or may_lack_a_fact else {"read_file"})
