"""What the model may decide. This one model gives the JSON Schema and validates the answer."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, RootModel


class _Reasoned(BaseModel):
    """What every decision about a mission carries."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)

    reasoning: str = Field(min_length=1)
    confidence: float = Field(ge=0, le=1)


class Execute(_Reasoned):
    action: Literal["execute_agent"]
    agent_id: str


class Skip(_Reasoned):
    action: Literal["skip_agent"]
    agent_id: str


class Modify(_Reasoned):
    action: Literal["modify_params"]
    agent_id: str
    params: dict[str, Any] = Field(min_length=1)


class Retry(_Reasoned):
    action: Literal["retry"]
    agent_id: str


class Spawn(_Reasoned):
    action: Literal["spawn_agent"]
    task: str = Field(min_length=1)
    run: str | None = None
    agent: str | None = None
    depends_on: list[str] = []


class Complete(_Reasoned):
    action: Literal["complete"]


Action = Execute | Skip | Modify | Retry | Spawn | Complete


class Decision(RootModel[Annotated[Action, Field(discriminator="action")]]):
    """The model's answer to what a mission should do next: one of the actions above."""


def describe(action: Action) -> str:
    """A decision in one line, with all that it would change."""
    facts = action.model_dump(exclude={"action", "reasoning", "confidence"}, exclude_defaults=True)
    return " ".join([action.action, *(f"{name}={value!r}" for name, value in facts.items())])
