"""How each gateway is pointed at the stand-ins. Whatever is not set here is its default."""

import json
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import yaml
from uv import find_uv_bin

from tests.process import ROOT, SAYSO, Installed
from tests.servers.ollama import MODEL

USERS = range(1001, 1501)
SCRATCH = ROOT / ".cache" / "rivals"
PACKAGES = {
    "nanobot": ["nanobot-ai==0.3.5", "python-telegram-bot[socks,webhooks]", "socksio", "python-socks<3"],
    "hermes": ["hermes-agent[messaging]==0.19.0"],
}
VOCABULARY = "litellm==1.80.0"
"""nanobot counts tokens with a vocabulary that it would download. This package holds a copy."""

NANOBOT_LAUNCHER = """
import sys
from telegram.ext import Application
from nanobot.cli.entry import main

root, builder = sys.argv.pop(), Application.builder
Application.builder = lambda: builder().base_url(f"{root}/bot").base_file_url(f"{root}/file/bot")
main()
"""
"""nanobot has no setting for the Bot API's address."""

Launch = tuple[list[str | Path], dict[str, str]]
"""A command and its environment."""
Contestant = Callable[[Path, str, str, str], Launch]
"""Gets its empty home, the bot's token, and the addresses of Telegram and the model."""


def floor(home: Path, token: str, telegram: str, model: str) -> Launch:
    return [sys.executable, Path(__file__).with_name("floor.py"), token, telegram, model], {}


def sayso(home: Path, token: str, telegram: str, model: str) -> Launch:
    config = {
        "model": {"url": model, "parallel": 8},
        "adapters": {"telegram": {"token": token, "api_url": telegram, "allow": list(USERS)}},
    }
    return [SAYSO, "run", "--config", Installed(home, config).config_file], {}


def nanobot(home: Path, token: str, telegram: str, model: str) -> Launch:
    config = {
        "agents": {"defaults": {"provider": "ollama", "model": MODEL}},
        "providers": {"ollama": {"apiBase": f"{model}/v1"}},
        "channels": {"telegram": {"enabled": True, "token": token, "allowFrom": list(map(str, USERS))}},
    }
    _write(home / ".nanobot" / "config.json", json.dumps(config))
    command = [SCRATCH / "nanobot/bin/python", "-c", NANOBOT_LAUNCHER, "gateway", telegram]
    return command, {"TIKTOKEN_CACHE_DIR": str(SCRATCH / "vocabulary/litellm/litellm_core_utils/tokenizers")}


def hermes(home: Path, token: str, telegram: str, model: str) -> Launch:
    addresses = {"base_url": f"{telegram}/bot", "base_file_url": f"{telegram}/file/bot"}
    config = {
        "model": {"provider": "custom", "default": MODEL, "base_url": f"{model}/v1"},
        "platforms": {"telegram": {"enabled": True, "extra": addresses}},
        "model_catalog": {"enabled": False},  # This and the next would download things.
        "security": {"allow_lazy_installs": False, "tirith_enabled": False},
    }
    _write(home / ".hermes" / "config.yaml", yaml.safe_dump(config))
    return [SCRATCH / "hermes/bin/hermes", "gateway", "run"], {
        "TELEGRAM_BOT_TOKEN": token,
        "TELEGRAM_ALLOWED_USERS": ",".join(map(str, USERS)),
        "TELEGRAM_HOME_CHANNEL": str(USERS[0]),
        "HERMES_TELEGRAM_DISABLE_FALLBACK_IPS": "1",
    }


def install_rivals() -> None:
    """Each into an environment of its own, compiled as Sayso's is."""

    def uv(*arguments: str | Path) -> None:
        subprocess.run([find_uv_bin(), "--quiet", "--no-config", *arguments], check=True)

    for name, packages in PACKAGES.items():
        uv("venv", "--allow-existing", "--python", sys.executable, SCRATCH / name)
        uv("pip", "install", "--compile-bytecode", "--python", SCRATCH / name, *packages)
    uv(
        "pip",
        "install",
        "--no-deps",
        "--python",
        sys.executable,
        "--target",
        SCRATCH / "vocabulary",
        VOCABULARY,
    )


def _write(file: Path, text: str) -> None:
    file.parent.mkdir()
    file.write_text(text)
