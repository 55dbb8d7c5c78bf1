"""The time to build a mission's observation at 1,000 steps, finding the ready ones included."""

import random
from statistics import median
from timeit import repeat

from sayso.config.schema import MissionSettings
from sayso.missions.graph import Graph
from sayso.missions.observation import observe
from sayso.models import estimate_tokens
from sayso.store.missions import Mission, Progress, Step

chance = random.Random(1)
STEPS = [
    Step(
        f"step-{number}",
        "Do a thing that takes a sentence to describe, and then check it " * 3,
        tuple(f"step-{earlier}" for earlier in chance.sample(range(number), min(number, 3))),
        state=chance.choices(["done", "pending", "running", "failed"], [50, 45, 2, 3])[0],
        error="Traceback (most recent call last) " * 40,
    )
    for number in range(1000)
]
MISSION = Mission(id=1, conversation=1, title="A large job", state="running", taint=0, progress="{}")


def build() -> str:
    return observe(
        MISSION, Graph(STEPS, Progress(decisions=("retry agent_id='step-1'",) * 9), MissionSettings()), 60
    )


if __name__ == "__main__":
    print(
        f"median {median(repeat(build, number=1, repeat=500)) * 1000:.2f} ms, about {estimate_tokens(build())} tokens"
    )
