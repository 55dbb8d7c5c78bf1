"""The browser. `tool` and `service` run in Sayso; `worker`, `tab` and `proxy` in a process without secrets."""

import shutil
from importlib.util import find_spec
from pathlib import Path

from sayso_internet.settings import InternetSettings

CHROMIUMS = (
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
)


def is_available(settings: InternetSettings) -> bool:
    return settings.browser and has_playwright() and bool(find_chromium(settings))


def has_playwright() -> bool:
    return find_spec("playwright") is not None


def find_chromium(settings: InternetSettings) -> str | None:
    names = [str(Path(settings.chromium).expanduser())] if settings.chromium else CHROMIUMS
    return next((str(Path(path).absolute()) for path in map(shutil.which, names) if path), None)
