"""A real `sayso run` from outside, beside the floor and, with --rivals, beside nanobot and Hermes Agent."""

import asyncio
import json
import os
import shutil
import sys
from pathlib import Path
from statistics import median
from typing import Annotated, Any

import psutil
import typer
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from scripts.benchmarks import contestants
from scripts.benchmarks.contestants import USERS, Contestant
from scripts.benchmarks.stage import OWNER, Stage, staged

IDLE = float(os.environ.get("BENCH_IDLE", "60"))
TOKENIZER_OF = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
OUTAGE = 10
AFTERMATH = 30  # seconds in which an answer may still come after a kill or an outage


async def measure(contestant: Contestant, tokenizer: Tokenizer) -> dict[str, float]:
    async with staged(contestant) as stage:
        await stage.start_and_answer()  # A first start also sets up its files.
        start = median([await _restart(stage) for _ in range(3)])
        await asyncio.sleep(IDLE)
        memory = stage.memory()
        delay = median([await stage.delay() for _ in range(40)])
        await stage.seconds_for(USERS[:50])  # Now these chats are known.
        return {
            "Delay added to a message, median ms": delay,
            "Answers a second, 50 chats": await stage.rate(50),
            "Start to first answer, s": start,
            "Idle memory, MiB": memory,
            'Prompt for "hello", tokens': len(tokenizer.encode(_text_of(stage.model.first)).ids),
            "Answered of 5 through an outage": await _through_outage(stage),
            "Answered of 30 through kill -9": await _through_kill(stage),
        }


async def _restart(stage: Stage) -> float:
    await asyncio.sleep(1)  # so that the last update has been confirmed
    await stage.stop()
    return await stage.start_and_answer()


async def _through_outage(stage: Stage) -> int:
    async def outage() -> None:
        await asyncio.sleep(0.9)
        stage.telegram.fail("*", 500, times=100_000)
        await asyncio.sleep(OUTAGE)
        stage.telegram.recover()

    stage.model.seconds = 1
    return len(await stage.answers(USERS[:5], patience=AFTERMATH, meanwhile=outage))


async def _through_kill(stage: Stage) -> int:
    async def kill() -> None:
        await asyncio.sleep(0.5)
        await stage.stop(kill=True)
        await stage.start()

    await stage.seconds_for(OWNER)  # It is listening again.
    return len(await stage.answers(USERS[5:35], patience=AFTERMATH, meanwhile=kill))


def _text_of(request: dict[str, Any]) -> str:
    contents = (it["content"] for it in request["messages"])
    return "\n".join(
        it if isinstance(it, str) else json.dumps(it) for it in [*contents, request.get("tools") or ""]
    )


def main(
    rivals: Annotated[
        bool, typer.Option(help="Install nanobot and Hermes Agent, and measure them too.")
    ] = False,
    tokenizer: Annotated[Path | None, typer.Option(help="A tokenizer.json, in place of SmolLM2's.")] = None,
) -> None:
    tokenizer = tokenizer or Path(hf_hub_download(TOKENIZER_OF, "tokenizer.json"))
    if set(psutil.net_if_addrs()) != {"lo"} and (bwrap := shutil.which("bwrap")):
        if rivals:
            contestants.install_rivals()
        isolated = [bwrap, "--dev-bind", "/", "/", "--unshare-net", "--die-with-parent"]
        os.execv(bwrap, [*isolated, *sys.orig_argv, "--tokenizer", str(tokenizer)])
    if rivals and set(psutil.net_if_addrs()) != {"lo"}:
        raise typer.BadParameter("rivals run only in a network namespace, which needs Linux and bubblewrap")
    entered = [contestants.floor, contestants.sayso, *[contestants.nanobot, contestants.hermes] * rivals]
    results = [asyncio.run(measure(it, Tokenizer.from_file(str(tokenizer)))) for it in entered]
    print(f"{'':40}", *(f"{it.__name__:>9}" for it in entered))
    for figure in results[0]:
        print(f"{figure:40}", *(f"{it[figure]:9.1f}" for it in results))


if __name__ == "__main__":
    typer.run(main)
