"""Guides a small model with short tool descriptions, examples, a schema for each step and hints. Pure."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from sayso.agent import hints, narrowing
from sayso.agent.choices import Choices
from sayso.agent.guidebook import guidebook
from sayso.agent.history import Transcript
from sayso.agent.progress import Progress
from sayso.agent.prompt import LOADER, Offer
from sayso.agent.wishes import Wording
from sayso.api.models import Message, Prompt, ToolCall
from sayso.api.steps import REPLY, Step, as_step
from sayso.api.tools import Scope
from sayso.models import Answer
from sayso.screening import enclose

MOST_CHOICES = 120  # files and folders; in a larger workspace, the model may write any path
PER_MESSAGE = 14  # tokens that the JSON around an answer, or the hint after a message, may add
LEAST_CONTEXT = 4096  # tokens; below it, the examples would crowd out the chat


def everyday(offer: Offer) -> Offer:
    """The everyday tools come first, each with one plain line. No schemas are shown, so none need loading."""
    lines, tools = guidebook("guidance")["lines"], {it.name: it for it in offer.all}
    plain = [
        replace(tools[name], schema=replace(tools[name].schema, description=line))
        for name, line in lines.items()
        if name in tools
    ]
    shown = [it for it in offer.shown if it.name not in lines and it.name != LOADER]
    indexed = [it for it in offer.indexed if it.name not in lines]
    return Offer((*plain, *shown), (*indexed, *(it for it in offer.shown if it.name == LOADER)))


def examples(offer: Offer, context: int) -> list[Message]:
    if context < LEAST_CONTEXT or not offer.all:
        return []
    offered, messages = {it.name for it in offer.all}, list[Message]()
    for example in guidebook("guidance")["examples"]:
        calls = example.get("calls", ())
        if offered.issuperset(it["name"] for it in calls):
            messages.append(Message("user", example["message"]))
            for it in calls:
                messages.append(Message("assistant", "", (ToolCall(it["name"], it["arguments"]),)))
                messages.append(Message("tool", enclose("tool_output", it["result"]), tool=it["name"]))
            messages.append(Message("assistant", example["answer"]))
    return messages


def overhead(entries: Transcript, room: int) -> int:
    """The tokens that hints and JSON add to a transcript. It is capped, since a long one is about to be cut."""
    return min(PER_MESSAGE * sum(1 + len(calls) for _, calls in entries), room // 3)


def step(
    prompt: Prompt, names: Sequence[str] | None, barred: Collection[str] = (), futile: Collection[str] = ()
) -> Prompt:
    """The request for one step. `names` is all that the working folder holds, or None to leave paths free.

    The schema leaves out the `barred` actions. It also leaves out those that do not fit the person's request, unless
    `barred` already forces a call by ruling out a reply.
    A `futile` tool would refuse to run here, so it is never demanded.
    """
    usable = {it.name for it in prompt.tools + prompt.indexed} - set(futile)
    wording = Wording(Progress.of(prompt.messages), usable)
    choices = Choices.among(names, prompt.messages, wording)
    shown, indexed = (tuple(map(choices.applied_to, its)) for its in (prompt.tools, prompt.indexed))
    # Thinking without any randomness tends to go round in circles.
    temperature = None if prompt.think else 0
    messages = tuple(hints.added_to(prompt.messages, usable))
    prompt = replace(prompt, messages=messages, tools=shown, indexed=indexed, temperature=temperature)
    return as_step(prompt, barred if REPLY in barred else {*barred, *narrowing.barred(choices)})


def read(answer: Answer) -> Answer:
    """Turn a step's JSON into a call or a reply. A server may ignore the schema, so native calls and text count too."""
    said = Step(answer.text)
    if call := said.call:
        return replace(answer, text="", calls=(call, *answer.calls))
    if (reply := said.reply) is not None:
        return replace(answer, text=reply.strip())
    return replace(answer, text="") if said.is_malformed else answer


def preview(raw: str) -> str:
    return Step(raw).reply or ("" if raw.lstrip().startswith("{") else raw)


def futile_in(scope: Scope) -> set[str]:
    """The tools that would refuse to run here: memory is not used in a group, and a job cannot make jobs."""
    in_a_group = {"remember", "recall"} if scope.address.chat.is_group else set()
    return in_a_group | ({"remind"} if scope.background else set())
