"""Shows the model the working folder, and the small files that a message is about.

They stand in the message's heading, and stay there so that the server's cache holds. A later heading has only what
has changed. None of it is stored, so it cannot reach a model that should not get it.
"""

import asyncio
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate

from cachetools import LRUCache

from sayso.agent import headings, matching, project_notes, spelling
from sayso.agent.history import Transcript
from sayso.api.tools import Scope
from sayso.gate.glancing import Glancing
from sayso.models import estimate_tokens
from sayso.screening import scan
from sayso.store.transcript import Entry

MOST_WALKED = 1000
MOST_OPENED = 200
MOST_LISTED, MOST_SHOWN = 60, 3
LARGEST = 2000  # bytes of a file that can come along
LISTING_TOKENS, TEXT_TOKENS = 400, 800
OF_THE_ROOM = 0.25
REMEMBERED_CHATS = 500


@dataclass(frozen=True)
class View:
    """What was seen when one message came."""

    listing: str
    texts: Mapping[str, str]
    unread: Sequence[str]
    """The files that match, but cannot come along."""


class Surroundings:
    """Looks once for each turn, and keeps each view as long as its message is in the context."""

    def __init__(self, glancing: Glancing) -> None:
        self._glancing = glancing
        self._views: LRUCache[tuple[int, int], dict[int, View]] = LRUCache(REMEMBERED_CHATS)

    async def look(self, opening: Entry, since: int, scope: Scope, room: int) -> Mapping[int, View]:
        """The views by the id of their message, from `since` on. That for a turn's `opening` is taken once.

        `room` is the tokens that all the entries may take.
        """
        earlier = self._views.get(key := (scope.conversation, scope.epoch), {})
        views = {entry: view for entry, view in earlier.items() if entry >= since}
        if opening.id not in views:
            views[opening.id] = await self._audited_view(opening, views.values(), scope, room)
        self._views[key] = views
        return views

    def names(self, scope: Scope, most: int, depth: int | None = None) -> list[str]:
        """The first paths as a model would write them, a folder's with a slash. It blocks."""
        return [scope.show(it) + "/" * it.is_dir() for it in self._glancing.paths(scope, most, depth)]

    def text_of(self, scope: Scope, name: str) -> str:
        """A file's text if it could come along, and otherwise nothing. It blocks."""
        text = (
            self._glancing.text(scope, path := scope.folder / name, LARGEST) if name.isprintable() else None
        )
        return text if text and self._glancing.admits(scope, path, text) else ""

    async def _audited_view(self, opening: Entry, earlier: Iterable[View], scope: Scope, room: int) -> View:
        words = matching.own_words(opening.content, has_outside_text=bool(opening.taint))
        shown = {name: text for view in earlier for name, text in view.texts.items()}
        by_content = not (opening.taint and matching.AN_ATTACHMENT.match(opening.content.partition("\n")[2]))
        view = await asyncio.to_thread(
            self._view, scope, words, shown, room * OF_THE_ROOM, by_content=by_content
        )
        await self._glancing.record(scope, [it for it in view.texts if view.texts[it] != shown.get(it)])
        return view

    def _view(
        self, scope: Scope, words: str, shown: Mapping[str, str], room: float, *, by_content: bool
    ) -> View:
        """A file that was `shown` and has changed since comes again, so that no follow-up rests on its old text.

        The words beside an attachment are mostly about that, so they should match names only.
        """
        names = self.names(scope, MOST_WALKED)
        if not (is_whole := len(names) < MOST_WALKED):
            names = list(dict.fromkeys([*self.names(scope, MOST_WALKED, depth=1), *names]))
        names.sort(key=lambda it: it.rstrip("/").count("/"))
        listing = _listing(names, min(LISTING_TOKENS, room / 2), is_whole=is_whole)
        files = {it: "" for it in names if not it.endswith("/") and it != project_notes.NAME}
        named = [it for it in spelling.paths_in(words) if os.path.isfile(scope.folder / it)]  # noqa: PTH113
        texts = self._texts(scope, [*named, *matching.scores(words, files), *shown, *files])
        scores = matching.scores(words, files | (texts if by_content else dict.fromkeys(texts, "")))
        # Beside a far likelier file that cannot come along, a model would answer from the one that it sees.
        least = (
            min(max((score for it, score in scores.items() if it not in texts), default=0), matching.IN_NAME)
            / 2
        )
        best = [it for it in list(scores)[:MOST_SHOWN] if scores[it] >= least and not scan(it)]
        changed = [it for it in shown if texts.get(it, shown[it]) != shown[it]]
        wanted = [it for it in dict.fromkeys([*best, *changed]) if it in texts][:MOST_SHOWN]
        admitted = [
            (it, texts[it]) for it in wanted if self._glancing.admits(scope, scope.folder / it, texts[it])
        ]
        left = min(TEXT_TOKENS, room - estimate_tokens(listing))
        chosen = dict(admitted[: _fitting((headings.content(*it) for it in admitted), left)])
        return View(listing, chosen, [it for it in best if it not in chosen])

    def _texts(self, scope: Scope, likeliest_first: Iterable[str]) -> dict[str, str]:
        paths = list(dict.fromkeys(scope.folder / it for it in likeliest_first))[:MOST_OPENED]
        read = {scope.show(it): self._glancing.text(scope, it, LARGEST) for it in paths}
        return {name: text for name, text in read.items() if text is not None}


def with_views(entries: Transcript, views: Mapping[int, View]) -> Transcript:
    """The entries with what was seen in their headings."""
    news = _news({it.id: views[it.id] for it, _ in entries if it.id in views})
    return [
        (it.model_copy(update={"content": it.content.replace("\n", f"{news[it.id]}\n", 1)}), calls)
        if news.get(it.id)
        else (it, calls)
        for it, calls in entries
    ]


def _news(views: Mapping[int, View]) -> dict[int, str]:
    """For each message, what its view adds to those before it."""
    news, listing, shown = {}, "", dict[str, str]()
    for entry, view in views.items():
        parts = [headings.listing(view.listing)] if view.listing != listing else []
        parts += [headings.unread(view.unread)] if view.unread else []
        parts += [
            headings.content(name, text) for name, text in view.texts.items() if shown.get(name) != text
        ]
        news[entry], listing = "".join(parts), view.listing
        shown |= view.texts
    return news


def _listing(names: Sequence[str], room: float, *, is_whole: bool) -> str:
    """Where there is no room for all, the upper levels come first."""
    parents = {it.rstrip("/").rpartition("/")[0] + "/" for it in names}
    leaves = [it for it in names if it not in parents]
    is_short = is_whole and _fitting(leaves[:MOST_LISTED], room) == len(leaves)
    listed = leaves if is_short else names[: _fitting(names[:MOST_LISTED], room)]
    return headings.joined(sorted(it for it in listed if not scan(it))) + ("" if is_short else ", and more")


def _fitting(texts: Iterable[str], room: float) -> int:
    return sum(total <= room for total in accumulate(map(estimate_tokens, texts)))
