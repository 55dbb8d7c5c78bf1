"""The agent's loop: consult the model, make its calls, and go round again until it answers.

The loop keeps nothing in memory. Each step reads the turn's stored calls to see what comes next, so the same
code carries on after an approval and after a restart.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from sayso.agent import account, claims, giving_up, helper, limits, promises, quiet, reporting, waking
from sayso.agent.history import Transcript
from sayso.agent.previews import Previews
from sayso.agent.prompting import Prompter
from sayso.api.errors import ModelError
from sayso.api.text import Markdown, code_block
from sayso.api.tools import Scope
from sayso.api.wording import Words, render
from sayso.config.schema import AgentSettings
from sayso.gate.gate import Gate
from sayso.gate.output import shorten
from sayso.gate.records import ensure_running, summary
from sayso.models import Answer, ModelClient, takeover_notice
from sayso.screening import Redactor
from sayso.store import (
    Db,
    Store,
    conversations,
    helpers,
    outbox,
    processes,
    requests,
    runs,
    spoken,
    transcript,
)
from sayso.store.conversations import Conversation
from sayso.store.transcript import Call, Ending, KeptState, Outcome, Taint, Turn
from sayso.wording import say

ENDED_BY: dict[Outcome | None, str] = {"expired": "turn_expired", "interrupted": "turn_interrupted"}


class Planner(Protocol):
    """Checks the model's answers in planning mode, and offers to run the plan in one."""

    def objection(self, answer: str) -> str | None: ...

    def propose(self, db: Db, conversation: Conversation, answer: str) -> None: ...


@dataclass
class Turns:
    """Moves any conversation's open turn on by one step at a time, and says its last words when it ends."""

    settings: AgentSettings
    store: Store
    gate: Gate
    prompter: Prompter
    redactor: Redactor
    planner: Planner
    previews: Previews

    async def step(
        self, scope: Scope, turn: Turn, on_text: Callable[[str], None], is_overtaken: Callable[[], bool]
    ) -> None:
        """Advance an open turn that is not waiting for its person: make a call, consult the model or end the turn."""
        db = self.store.db
        conversation = speaker = conversations.get(db, turn.conversation)
        everything = [call for call in transcript.calls_of(db, turn.id) if call.entry]
        if asking := everything and helper.call_in_hand(db, turn):
            if not (begun := helpers.of_call(db, conversation, asking)):
                return await self.store.write(helper.begin, conversation, asking)
            speaker = begun
        calls = everything and helpers.calls_in(db, turn.id, speaker.id)
        done, all_done = _done_since_steered(turn, calls), _done_since_steered(turn, everything)
        overtaken = (it for it in everything if it.state != "done" and (it.entry or 0) < turn.steered_by)
        pending = next((call for call in calls if call.state != "done"), None)
        if dropped := next(overtaken, None):
            await self.gate.abandon(turn.conversation, dropped, "skipped")
        elif done and (key := ENDED_BY.get(done[-1].outcome)):
            resumable = (tool := self.gate.toolbox.find(done[-1].tool)) and tool.output == "model"
            words = say(key, call=summary(done[-1].tool, done[-1].arguments))
            await self.end(turn, "failed", say("turn_resumable", problem=words) if resumable else words)
        elif done and done[-1].outcome == "withdrawn":
            await self.end(turn, "stopped", "")
        elif pending and self._gives_up(turn, pending):
            await self._give_up(turn, pending)
        elif pending and (why := self._limit_before(pending, all_done, done)):
            await self.end(turn, "failed", why)
        elif pending:
            await self._abandon_orphans(turn)
            await self.gate.advance(scope, turn, pending, is_overtaken)
        elif turn.direct:
            await self.store.write(self._conclude_direct, turn, done[-1])
        elif turn.budget and turn.tokens >= turn.budget:
            await self.end(turn, "failed", say("limit_tokens", count=turn.budget))
        elif why := limits.before_model(done, self.settings):
            await self.end(turn, "failed", why)
        elif not asking and waking.has_news(db, turn):
            await self.store.write(waking.bring_news, turn)
        elif quiet.is_time_to_recall(db, conversation):
            await self.store.write(quiet.recall, turn.conversation, turn.id)
        else:
            with self.previews.while_writing(turn.conversation):
                await self._consult_model(scope, turn, conversation, speaker, everything, on_text)
        return None

    def listens(self, turn: Turn) -> bool:
        """Whether a new message from the person may join the turn now, rather than after its next step.

        A turn that has made no call yet does not listen, since it may be about to answer. Nor does one with a
        call that was cut off or is not approved: that has to be recorded first, and may end the turn.
        """
        calls = [call for call in transcript.calls_of(self.store.db, turn.id) if call.entry]
        ends = any(call.outcome in (*ENDED_BY, "withdrawn") for call in _done_since_steered(turn, calls))
        if turn.direct or not calls or ends:
            return False
        return all(call.state in ("new", "done") or self._is_approved(call) for call in calls)

    def _limit_before(self, call: Call, done: list[Call], own: list[Call]) -> Words | None:
        """The limit that this call would exceed, if any.

        A background command is stored as two calls: one starts it, and its heir brings in the result. So the
        first one's result is ignored, and the heir does not count as a repetition.
        """
        commands = processes.in_turn(self.store.db, call.turn)
        starts, heirs = {it.call for it in commands}, {it.heir for it in commands}
        done = [it.model_copy(update={"result": ""}) if it.id in starts else it for it in done]
        return limits.before_call(done, [it for it in own if it.id not in heirs], call, self.settings)

    def _is_approved(self, call: Call) -> bool:
        request = requests.get(self.store.db, call.request or "") if call.state == "asking" else None
        return bool(request and request.state == "answered" and request.choice != "deny")

    async def end(self, turn: Turn, ending: Ending, explanation: Words) -> None:
        """End a turn early. Each call still gets a result, so that the transcript stays whole."""
        await self.store.write(requests.close_in, turn.conversation, "withdrawn")
        cut_off: Outcome = "stopped" if ending == "stopped" else "interrupted"
        for call in transcript.calls_of(self.store.db, turn.id):
            if call.state != "done":
                await self.gate.abandon(
                    turn.conversation, call, cut_off if call.state == "started" else "skipped"
                )
        await self.store.write(self._conclude, turn, ending, explanation)

    def _gives_up(self, turn: Turn, call: Call) -> bool:
        return (
            call.tool == giving_up.give_up.name
            and conversations.get(self.store.db, turn.conversation).agent is not None
        )

    async def _give_up(self, turn: Turn, call: Call) -> None:
        """End a mission's step whose agent has given up.

        It is one transaction, so that a crash cannot leave the call done and its turn open.
        """

        def give_up(db: Db) -> None:
            for it in transcript.calls_of(db, turn.id):
                if it.state != "done":
                    outcome: Outcome = "ok" if it.id == call.id else "skipped"
                    transcript.mark_done(db, it, outcome, "", Taint.NONE, changed=False)
            reason = self.redactor.own(str(call.arguments.get("reason") or "").strip())
            self._conclude(db, turn, "failed", reason or say("gave_up"))

        await self.store.write(give_up)

    async def _abandon_orphans(self, turn: Turn) -> None:
        """Close the calls that another program, such as Claude Code, left open when Sayso last stopped."""
        for call in transcript.calls_of(self.store.db, turn.id):
            if call.entry is None and call.state != "done":
                await self.gate.abandon(
                    turn.conversation, call, "interrupted" if call.state == "started" else "skipped"
                )

    async def _consult_model(
        self,
        scope: Scope,
        turn: Turn,
        conversation: Conversation,
        speaker: Conversation,
        done: list[Call],
        on_text: Callable[[str], None],
    ) -> None:
        is_helper = speaker.id != conversation.id
        planning = conversation.mode == "plan" and not is_helper
        doubted = scope.person.role != "guest" and not conversation.read_only
        may_give_up = conversation.agent is not None and not is_helper

        def context() -> Transcript:
            """Read only when an answer looks suspect, which few do."""
            return transcript.context(self.store.db, speaker)

        def objection(text: str) -> str | None:
            if planning:
                return self.planner.objection(text)
            if doubted and (promise := promises.unkept(text, done, context)):
                return promise.correction
            if doubted and claims.doubtful(text, done, context):
                return claims.CORRECTION
            return giving_up.objection(text, context()) if may_give_up else None

        def preview(text: str) -> None:
            if not is_helper:
                self.previews.note(conversation.id, text)
                on_text(text)

        try:
            model = self._model_for(conversation, turn)
        except ModelError as error:
            return await self.end(turn, "failed", say("model_failed", problem=error.reason))
        try:
            answer = await self.prompter.answer(model, scope, speaker.id, [objection], preview)
        except ModelError as error:
            on_text("")
            await self.store.write(self.previews.keep, conversation)
            return await self._fall_back_or_fail(conversation, turn, model, error)
        on_text("")
        if may_give_up:
            answer = giving_up.recover(answer, context())
        warning = promises.warning(answer.text, done, context) if doubted and not answer.calls else ""
        state = KeptState(model.identity, answer.state) if answer.state else None
        return await self.store.write(self._record, turn, speaker, answer, state, warning=warning)

    def _model_for(self, conversation: Conversation, turn: Turn) -> ModelClient:
        """Once the fallback has taken a turn over, it finishes it. The next turn tries the chosen model again."""
        chosen = self.prompter.models.named(conversation.model)
        return (turn.fell_back and self.prompter.models.fallback(chosen)) or chosen

    async def _fall_back_or_fail(
        self, conversation: Conversation, turn: Turn, failed: ModelClient, error: ModelError
    ) -> None:
        if turn.fell_back or not (fallback := self.prompter.models.fallback(failed)):
            return await self.end(turn, "failed", say("model_failed", problem=error.reason))

        def hand_over(db: Db) -> None:
            ensure_running(db, turn.id)
            transcript.fall_back(db, turn.id)
            outbox.tell(db, conversation, takeover_notice(failed, fallback, error))

        return await self.store.write(hand_over)

    def _record(
        self,
        db: Db,
        turn: Turn,
        speaker: Conversation,
        answer: Answer,
        state: KeptState | None,
        *,
        warning: str,
    ) -> None:
        ensure_running(db, turn.id)
        conversation = conversations.get(db, turn.conversation)
        transcript.note_answer(db, turn, answer.tokens)
        text = self.redactor.own(answer.text)
        if answer.calls:
            self.previews.note(conversation.id, text if speaker.id == conversation.id else "")
            self.previews.keep(db, conversation)
            entry = transcript.add_entry(db, speaker.id, turn.id, "assistant", text, state=state)
            for call in answer.calls:
                transcript.add_call(db, turn.id, entry, call)
            return
        if warning:
            text += "\n\n" + render(say(warning), conversation.language)
        calls = transcript.calls_of(db, turn.id)
        if asking := calls and helper.call_in_hand(db, turn):
            helpers.hand_back(db, speaker, asking, shorten(text, self.settings.max_output))
            return
        denied = account.was_held_back(calls)
        self._conclude(db, turn, "failed" if denied else "done", Markdown(text), state=state)
        if conversation.mode == "plan":
            self.planner.propose(db, conversation, text)

    def _conclude_direct(self, db: Db, turn: Turn, call: Call) -> None:
        """End a turn that made one call without the model, as /run does, by showing that call's result.

        If the call was refused or denied, the person has already been told.
        """
        language = conversations.get(db, turn.conversation).language
        shown: Words = (
            call.result
            if self.gate.toolbox.is_private(call.tool)
            else code_block(call.result or render(say("no_output"), language))
        )
        silent = call.outcome in ("refused", "denied") and not turn.quiet
        if call.outcome == "ok" and not call.result and runs.last(db, turn.conversation):
            silent = True
        ending: Ending = "done" if call.outcome == "ok" else "failed"
        self._conclude(db, turn, ending, "" if silent else call.result if turn.quiet else shown, keep=False)

    def _conclude(
        self,
        db: Db,
        turn: Turn,
        ending: Ending,
        words: Words,
        *,
        keep: bool = True,
        state: KeptState | None = None,
    ) -> None:
        if transcript.get_turn(db, turn.id).state != "open":
            return
        conversation = conversations.get(db, turn.conversation)
        text = render(words, conversation.language)
        if text and keep:
            transcript.add_entry(db, conversation.id, turn.id, "assistant", text, state=state)
        if not turn.quiet:
            calls = [
                it for it in transcript.calls_of(db, turn.id) if not self.gate.toolbox.is_private(it.tool)
            ]
            if ending == "done" and not turn.direct:
                report = quiet.conclude(db, conversation, text, calls)
                words = words if report == text else Markdown(report)
            taint = transcript.taint_of_context(db, conversation) if conversation.background else 0
            closing = account.closing(db, calls, self.gate.territory, conversation.language)
            for message in (said := [it for it in (closing, words) if it]):
                asked_at = turn.received_at if message is said[-1] and not turn.errand else None
                outbox.tell(db, conversation, message, reply_to=turn.reply_to, taint=taint, asked_at=asked_at)
            spoken.repeat_aloud(db, conversation, turn.id, words, turn.reply_to)
            if conversation.background and text and words:
                reporting.let_the_chat_know(db, conversation, text)
        transcript.end_turn(db, turn, ending, text)


def _done_since_steered(turn: Turn, calls: list[Call]) -> list[Call]:
    """The finished calls that were made after the person last wrote into this turn.

    Only these can end the turn by how they went. Whatever came before, the person has asked it to go on.
    """
    return [call for call in calls if call.state == "done" and (call.entry or 0) > turn.steered_by]
