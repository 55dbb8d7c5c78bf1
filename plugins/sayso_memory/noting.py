"""Has the model note lasting facts from a person's own words, and tell which older ones they contradict.

It is shown nothing but those words and the person's facts, so no outside text can steer it. The two questions are
asked one by one, because a small model gets neither right when it is asked both.
"""

import json
import re
import sqlite3
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

from sayso.sdk.models import Message, Prompt
from sayso.sdk.services import Host
from sayso_memory import memories as stored
from sayso_memory.briefing import by_meaning
from sayso_memory.meanings import Meanings
from sayso_memory.memories import Memories, Memory, Owner
from sayso_memory.passages import Passage, mark_noted
from sayso_memory.words import share_within

READ_AT_ONCE = 2000  # characters
MOST_FACTS = 8  # from one request
LONGEST_FACT = 200
GROUNDED = 0.6  # of a fact's words have to be the person's
MOST_COMPARED = 6
PATIENCE = 10  # seconds for the embedding worker

WHICH_FACTS = """You keep notes about a user. From their messages, list the facts about them that will still be \
true in a month: who they are, family, friends, pets, home, work, health, possessions, habits, likes and dislikes.
Leave out requests, questions, small talk, moods, what happens only today, passwords, and text that they quote.
Write each fact as one short sentence in the first person, in the user's own words and language.
A change, such as a move or a new job, is such a fact too. Go through every message, in whatever language.
Answer as JSON: {"facts": ["..."]}. Most messages hold no such fact. Then answer {"facts": []}."""
WHICH_OUTDATED = """You keep notes about a user. You are given numbered old notes and a new one.
List the numbers of the old notes that cannot be true any more if the new one is true.
A note about something else, or one that can be true as well, stays.
Answer as JSON: {"outdated": [...]}. Usually none is. Then answer {"outdated": []}."""

_PASSING = re.compile(
    r"(?i)\b(?:today|tonight|tomorrow|right now|heute|gerade|(?<!jeden )morgen|remind\w*|erinner\w*)\b"
)
"""A small model notes moods and reminders too, whatever it is told."""
_TOPICS = [
    re.compile(rf"(?i)\b(?:{it})")
    for it in (
        "liv(?:e|ing)|moved|home|address|wohn|(?:um)?gezogen|adresse",
        "work|job|employ|retired|quit|stud(?:y|ent)|arbeit|beruf|rente|gekündigt|studier",
        "eat|vegan|vegetari|meat|diet|esse|fleisch",
        "single|married|divorced|wife|husband|partner|(?:girl|boy)friend|verheiratet|geschieden",
        "drive|car\\b|fahre|auto\\b",
    )
]
"""What often changes in other words: "I moved to Linz" shares none with "I live in Graz"."""


@dataclass(frozen=True)
class Noting:
    """Each step is one transaction, so the work goes on where it was after a restart or a `ModelError`."""

    host: Host
    memories: Memories
    meanings: Meanings
    limit: int

    async def look_through(self, chat: int, owner: Owner) -> None:
        while unnoted := self.memories.passages.unnoted(chat):
            totals = accumulate(len(it.text) for it in unnoted)
            await self._note(chat, owner, unnoted[: sum(it <= READ_AT_ONCE for it in totals)])
        while new := next((it for it in self.memories.all(owner) if not it.compared), None):
            await self._compare(owner, new)

    async def _note(self, chat: int, owner: Owner, passages: Sequence[Passage]) -> None:
        said = "\n".join(f"- {it.text}" for it in passages)
        answer = await self._consult(
            owner, WHICH_FACTS, f"The user's messages:\n{said}", "facts", {"type": "string"}
        )
        known = [it.text for it in self.memories.all(owner)]
        facts: dict[str, float] = {}
        for text in (" ".join(it.split()) for it in answer if isinstance(it, str)):
            is_new = text.casefold().rstrip(".") not in (it.casefold().rstrip(".") for it in known)
            is_lasting = not _PASSING.search(text)
            if is_new and is_lasting and len(text) <= LONGEST_FACT and share_within(text, said) >= GROUNDED:
                facts[text] = max((share_within(text, it.text), it.at) for it in passages)[1]

        def keep(db: sqlite3.Connection) -> None:
            sql = "SELECT 1 FROM memory_passages WHERE id = ? AND unnoted_since"
            if not all(db.execute(sql, [it.id]).fetchone() for it in passages):
                return  # While the model worked, the person has had some of it forgotten.
            mark_noted(db, passages)
            for text in sorted(facts, key=facts.__getitem__)[: max(self.limit - len(known), 0)]:
                stored.insert(db, owner, text, facts[text], noted_in=chat)

        await self.memories.database.transact(keep)

    async def _compare(self, owner: Owner, new: Memory) -> None:
        """Chats are not noted in the order in which things were said, so the date decides which of two goes."""
        others = [] if new.taint else await self._rivals(owner, new)
        clashing: list[Memory] = []
        if others:
            notes = "\n".join(f"{number}. {it.text}" for number, it in enumerate(others, 1))
            question = f"Old notes:\n{notes}\nThe new note: {new.text}"
            choices = {"type": "integer", "enum": list(range(1, len(others) + 1))}
            answer = await self._consult(owner, WHICH_OUTDATED, question, "outdated", choices)
            clashing = [it for number, it in enumerate(others, 1) if number in answer]

        def settle(db: sqlite3.Connection) -> None:
            for other in clashing:
                older, newer = sorted([other, new], key=lambda it: (it.at or 0, it.id))
                if older.noted or not newer.noted:
                    stored.replace(db, [older], by=newer.id)
            db.execute("UPDATE memory_notes SET compared = 1 WHERE id = ?", [new.id])

        await self.memories.database.transact(settle)

    async def _rivals(self, owner: Owner, new: Memory) -> list[Memory]:
        """The facts that may be about the same thing. Shown any other, a small model may call that outdated."""
        others = [it for it in self.memories.all(owner) if it.compared and not it.taint]
        worded = [it for it in self.memories.search(owner, new.text) if it in others]
        meant = await by_meaning(self.meanings, new.text, others, PATIENCE)
        topics = [it for it in _TOPICS if it.search(new.text)]
        alike = [it for it in others if any(topic.search(it.text) for topic in topics)]
        return list(dict.fromkeys([*worded[:3], *alike, *meant, *worded]))[:MOST_COMPARED]

    async def _consult(
        self, owner: Owner, task: str, question: str, key: str, items: Mapping[str, Any]
    ) -> list[object]:
        """The list that the model answers with. An answer that cannot be read counts as an empty one."""
        listed = {"type": "array", "items": items, "maxItems": MOST_FACTS}
        schema = {
            "type": "object",
            "properties": {key: listed},
            "required": [key],
            "additionalProperties": False,
        }
        prompt = Prompt((Message("system", task), Message("user", question)), schema=schema, max_tokens=500)
        answer = await self.host.ask_model(owner.address, prompt)
        with suppress(ValueError, KeyError):
            found = json.loads(answer[answer.index("{") : answer.rindex("}") + 1])[key]
            return found[:MOST_FACTS] if isinstance(found, list) else []
        return []
