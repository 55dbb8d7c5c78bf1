"""Builds a conversation's next request, and gets a usable answer to it."""

import asyncio
import json
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial

from sayso.agent import guidance, helper, history, mending, project_notes, recovery, second_thoughts
from sayso.agent.briefings import Briefings
from sayso.agent.completing import completed
from sayso.agent.grounding import may_be_made_up, with_real_paths
from sayso.agent.progress import Progress
from sayso.agent.prompt import Offer, make_offer, system_prompt
from sayso.agent.summaries import Summaries
from sayso.agent.surroundings import Surroundings, with_views
from sayso.agent.window import Window, move_marks
from sayso.api.errors import ModelError
from sayso.api.models import Message, Prompt, ToolCall, ToolSchema
from sayso.api.steps import as_step
from sayso.api.tools import Effects, Scope
from sayso.api.wording import render
from sayso.config import Config
from sayso.gate.glancing import READER
from sayso.gate.toolbox import Toolbox
from sayso.models import Answer, ModelClient, Models, estimate_tokens
from sayso.screening import Redactor
from sayso.store import Store, compaction, conversations, outbox, transcript
from sayso.store.conversations import Conversation
from sayso.wording import say

FOR_THE_ANSWER = 0.2  # of the context
UNREADABLE_CALL = (
    'That call cannot be read. Write it again as valid JSON: {"name": "...", "arguments": {...}}'
)
CALL_ONLY_SHOWN = "That call did not run. If the user asked for it, write only the call now. If not, say no."
EMPTY_ANSWER = "Your answer was empty. Answer the user now."

Objection = Callable[[str], str | None]
"""Looks at a final answer and gives the correction to send back, if there is one."""


@dataclass(frozen=True)
class _Request:
    """A prompt, and how it is put to its model."""

    prompt: Prompt
    guided: bool
    sees_files: bool = False
    names: Sequence[str] | None = None
    """What the working folder holds, if a guided model is to choose its paths among that."""
    barred: Collection[str] = ()
    """The actions that a guided model may not take when it tries again after a correction."""
    futile: Collection[str] = ()

    @property
    def objections(self) -> list[Objection]:
        slips = (second_thoughts.about_idleness, second_thoughts.about_language) if self.guided else ()
        return [partial(it, messages=self.prompt.messages) for it in slips]

    def objection_to(self, call: ToolCall) -> str | None:
        return (
            second_thoughts.about_call(call, self.prompt.messages, self.names or ()) if self.guided else None
        )

    def corrected(self, answer: Answer, correction: str) -> "_Request":
        said = Message("assistant", answer.text, answer.calls, state=answer.state)
        told = Message("tool" if answer.calls else "user", f"[Sayso] {correction}")
        prompt = replace(self.prompt, messages=(*self.prompt.messages, said, told))
        offered = [it.name for it in prompt.tools + prompt.indexed]
        return replace(
            self, prompt=prompt, barred=second_thoughts.barred_by(correction, answer.calls, offered)
        )

    def as_sent(self) -> Prompt:
        return (
            guidance.step(self.prompt, self.names, self.barred, self.futile) if self.guided else self.prompt
        )


@dataclass
class Prompter:
    """Turns a conversation into a prompt, and the model's reply into an answer that the turn can act on."""

    config: Config
    store: Store
    models: Models
    toolbox: Toolbox
    redactor: Redactor
    summaries: Summaries
    briefings: Briefings
    surroundings: Surroundings

    async def answer(
        self,
        model: ModelClient,
        scope: Scope,
        speaker: int,
        objections: Sequence[Objection],
        on_text: Callable[[str], None],
    ) -> Answer:
        """Get the model's next answer. After a faulty one, which is not stored, it is corrected and asked once more.

        `speaker` is the conversation whose entries are shown: that of `scope`, or a helper's. Tokens are estimated
        where the server does not count them.
        """
        request = await self._request(model, scope, speaker)
        prompt, answer = request.prompt, await self._answer(model, request, scope, on_text)
        unusable = partial(_unusable, tools=self._recognised(prompt))
        checks: Sequence[Objection] = () if answer.calls else (unusable, *objections, *request.objections)
        if correction := next(filter(None, (check(answer.text) for check in checks)), None):
            request = request.corrected(answer, correction)
            prompt, answer = request.prompt, await self._answer(model, request, scope, on_text)
        elif not answer.calls and recovery.shows_a_call(answer.text, prompt.tools + prompt.indexed):
            second = await self._answer(
                model, request.corrected(answer, CALL_ONLY_SHOWN), scope, lambda _: None
            )
            answer = second if second.calls else answer
        if not answer.calls and unusable(answer.text):
            raise ModelError(say("model_unusable"))
        if not answer.calls:
            answer = replace(answer, text=_for_the_chat(answer.text, self._recognised(prompt), scope))
        tokens = answer.tokens or history.tokens_of(prompt.messages) + estimate_tokens(answer.text)
        return replace(answer, tokens=tokens)

    async def warm(self) -> None:
        """Load the model and have it read the start that all first requests share."""
        model = self.models.named()
        guided, offer = (
            await model.is_guided(),
            make_offer(self.toolbox, read_only=False, agent=None, loaded=()),
        )
        offer, additions = guidance.everyday(offer) if guided else offer, [self.config.agent.instructions]
        system = system_prompt(
            "write", yolo=False, guest=False, guided=guided, offer=offer, additions=additions
        )
        examples = guidance.examples(offer, await model.context()) if guided else []
        prompt = _with_tools(model, [Message("system", system), *examples, Message("user", "Hi")], offer)
        await model.answer(replace(_Request(prompt, guided).as_sent(), max_tokens=1), background=True)

    async def _answer(
        self, model: ModelClient, request: _Request, scope: Scope, on_text: Callable[[str], None]
    ) -> Answer:
        """Ask the model, and repair its calls.

        If a guided model's call looks like a mistake, the model is asked once more, and may then write any path.
        """
        prompt, answer = request.prompt, await self._ask(model, request, scope, on_text)
        if answer.calls and (why := request.objection_to(answer.calls[0])):
            answer = await self._ask(
                model, replace(request.corrected(answer, why), names=None), scope, on_text
            )
        calls = [await self._grounded(it, prompt, scope) for it in answer.calls]
        if request.guided:
            calls = [completed(it, Progress.of(prompt.messages)) for it in calls]
        if request.guided and request.sees_files:
            calls = [await asyncio.to_thread(self._mended, it, scope) for it in calls]
        return replace(answer, calls=tuple(calls))

    def _mended(self, call: ToolCall, scope: Scope) -> ToolCall:
        """Fit an edit to its file's lines. The model will see the new call, so only a file that it may see is used."""
        path = call.arguments.get("path")
        if call.name not in mending.TOOLS or not isinstance(path, str):
            return call
        return mending.mended(call, self.surroundings.text_of(scope, path))

    async def _ask(
        self, model: ModelClient, request: _Request, scope: Scope, on_text: Callable[[str], None]
    ) -> Answer:
        """A guided model's second call would rest on a result that it has not seen, so only its first counts."""
        preview = (lambda raw: on_text(guidance.preview(raw))) if request.guided else on_text
        answer = await model.answer(request.as_sent(), background=scope.background, on_text=preview)
        answer = recovery.recover(
            guidance.read(answer) if request.guided else answer, self._recognised(request.prompt)
        )
        return replace(answer, calls=answer.calls[:1]) if request.guided else answer

    def _recognised(self, prompt: Prompt) -> tuple[ToolSchema, ...]:
        """A call of a tool that is not on offer is still a call, for the gate to refuse."""
        offered = prompt.tools + prompt.indexed
        names = {tool.name for tool in offered}
        return offered and (*offered, *(tool.schema for tool in self.toolbox if tool.name not in names))

    async def _grounded(self, call: ToolCall, prompt: Prompt, scope: Scope) -> ToolCall:
        """Replace made-up paths with real ones. This runs the tool's `effects`, so the tool has to be on offer."""

        def effects(tried: ToolCall) -> Effects:
            tool, arguments = self.toolbox.check(tried.name, tried.arguments, by_person=False)
            return tool.effects(scope, **arguments)

        if not may_be_made_up(call) or all(it.name != call.name for it in prompt.tools + prompt.indexed):
            return call
        return await asyncio.to_thread(with_real_paths, call, scope, prompt.messages, effects)

    async def _request(self, model: ModelClient, scope: Scope, speaker: int) -> _Request:
        context, guided = await model.context(), scope.person.role != "guest" and await model.is_guided()
        usable, notes = int(context * (1 - FOR_THE_ANSWER)), await self._project_notes(scope, context)
        while True:
            conversation = conversations.get(self.store.db, scope.conversation)
            shown = conversation if speaker == conversation.id else conversations.get(self.store.db, speaker)
            offer = self._offer(scope, conversation, is_helper=shown is not conversation)
            offer = guidance.everyday(offer) if guided else offer
            start = [
                Message(
                    "system", self._system(scope, conversation, offer, notes, shown.digest, guided=guided)
                )
            ]
            start += guidance.examples(offer, context) if guided and conversation.mode != "plan" else []
            room = usable - history.tokens_of(start) - _cost_of_tools(offer, guided=guided)
            sees_files = _sees_files(model, scope, offer)
            if shown is conversation:
                window = await self._furnished_window(scope, conversation, room, with_files=sees_files)
            else:
                window = Window.read(self.store.db, shown)
            room -= guidance.overhead(window.entries, room) if guided else 0
            if marks := window.compaction(room):
                del window  # Many chats may wait for this write at once, and each would hold a full context.
                await self.store.write(move_marks, speaker, marks, room)
                self.summaries.lanes.wake(speaker)
            elif calls := window.lacks_copies(room):
                await self.store.write(compaction.keep_results, calls)
            else:
                break
        delegates = frozenset(tool.name for tool in self.toolbox if tool.output == "model") | {helper.NAME}
        fitted, was_cut = window.messages(room, delegates, model.identity)
        if was_cut and shown is conversation:
            key = f"cut:{window.entries[-1][0].turn}"
            await self.store.write(outbox.tell, conversation, say("message_shortened"), key=key)
        names = await self._choices(scope) if guided and sees_files else None
        prompt = _with_tools(model, [*start, *fitted], offer)
        return _Request(
            prompt, guided and bool(offer.all), sees_files, names, futile=guidance.futile_in(scope)
        )

    async def _furnished_window(
        self, scope: Scope, conversation: Conversation, room: int, *, with_files: bool
    ) -> Window:
        """The context, with the files and briefings that come along.

        It is read after all waiting, or every chat that is waiting would hold a full context.
        """
        db = self.store.db
        if not (opening := transcript.opening(db, conversation.id)):
            return Window.read(db, conversation)
        since = transcript.start_of_context(db, conversation)
        views = await self.surroundings.look(opening, since, scope, room) if with_files else {}
        await self.briefings.ask(opening, scope, room)
        window = Window.read(db, conversation)
        # Memories stand last, since a small model heeds what is near the message.
        return replace(window, entries=self.briefings.added_to(with_views(window.entries, views), scope))

    async def _choices(self, scope: Scope) -> list[str] | None:
        """The paths to choose from, or None if there are too many. Any step may add one, so they are not cached."""
        names = await asyncio.to_thread(self.surroundings.names, scope, guidance.MOST_CHOICES + 1)
        return names if len(names) <= guidance.MOST_CHOICES else None

    def _offer(self, scope: Scope, conversation: Conversation, *, is_helper: bool) -> Offer:
        tools = [] if scope.person.role == "guest" else list(self.toolbox)
        if is_helper:
            tools = [tool for tool in tools if tool.name != helper.NAME]
        return make_offer(
            tools, read_only=conversation.read_only, agent=conversation.agent, loaded=conversation.loaded
        )

    async def _project_notes(self, scope: Scope, context: int) -> str:
        if not project_notes.has_notes(scope):
            return ""
        notes = await asyncio.to_thread(project_notes.read_notes, scope, context)
        # Each run of a job has a new epoch, and a warning for each would be too many.
        key = f"notes:{scope.conversation}:{0 if scope.background else scope.epoch}"
        if notes.flagged and not outbox.has_key(self.store.db, key):
            conversation = conversations.get(self.store.db, scope.conversation)
            await self.store.write(outbox.tell, conversation, say("project_notes_left_out"), key=key)
        return self.redactor.own(notes.text)

    def _system(
        self, scope: Scope, conversation: Conversation, offer: Offer, notes: str, digest: str, *, guided: bool
    ) -> str:
        additions = [
            self.config.agent.instructions,
            notes,
            conversation.agent.prompt if conversation.agent else "",
            digest and f"Earlier in this chat, the user wrote:\n{digest}",
        ]
        mode, yolo, guest = conversation.mode, conversation.yolo, scope.person.role == "guest"
        return system_prompt(mode, yolo=yolo, guest=guest, guided=guided, offer=offer, additions=additions)


def _with_tools(model: ModelClient, messages: Sequence[Message], offer: Offer) -> Prompt:
    shown, indexed = (tuple(tool.schema for tool in tools) for tools in (offer.shown, offer.indexed))
    return Prompt(tuple(messages), shown, indexed, think=model.settings.think)


def _sees_files(model: ModelClient, scope: Scope, offer: Offer) -> bool:
    """Whether names and files may reach this model unasked. In a group, its answer could show them to others."""
    may_read = any(tool.name == READER for tool in offer.all)
    return may_read and model.settings.gets_files and not scope.address.chat.is_group


def _cost_of_tools(offer: Offer, *, guided: bool) -> int:
    if guided:
        return history.tokens_of(as_step(Prompt((), tuple(tool.schema for tool in offer.shown))).messages)
    return estimate_tokens(json.dumps([vars(tool.schema) for tool in offer.shown]))


def _for_the_chat(text: str, tools: Sequence[ToolSchema], scope: Scope) -> str:
    """Replace each call that is written out in an answer with a note, since it would look as if it had run."""
    language = scope.person.language
    return recovery.without_calls(text, tools, lambda name: render(say("call_not_run", tool=name), language))


def _unusable(text: str, tools: Sequence[ToolSchema]) -> str | None:
    if not text:
        return EMPTY_ANSWER
    return UNREADABLE_CALL if recovery.is_broken_call(text, tools) else None
