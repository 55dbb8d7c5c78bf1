import os

import pytest

from sayso import ConfigError
from sayso.app.installation import Installation
from sayso.config import Sources
from sayso.registry import Registry
from tests.process import ROOT, sayso

CONFIG = 'workspace = "Größe"\n[adapters.telegram]\nallow = [1001, "1002"]\n'


def load(file, **environment):
    return Installation.load(Sources.read(file, environment), Registry())


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_files_saved_by_notepad_load(tmp_path, codec):
    (tmp_path / "config.toml").write_text(CONFIG, codec, newline="\r\n")
    (tmp_path / "sayso.env").write_text("SAYSO_ADAPTERS__TELEGRAM__TOKEN=123:abc\n", codec, newline="\r\n")
    loaded = load(tmp_path / "config.toml")
    telegram = loaded.adapter_settings["telegram"]
    assert loaded.config.workspace == tmp_path / "Größe"
    assert (telegram.allow, telegram.token.get_secret_value()) == (("1001", "1002"), "123:abc")


def test_any_key_can_come_from_the_environment_which_beats_the_files(tmp_path):
    (tmp_path / "config.toml").write_text(CONFIG + 'token = "1:file"')
    variables = {
        "ADAPTERS__TELEGRAM__TOKEN": "1:env",
        "ADAPTERS__TELEGRAM__GUESTS": "[7, 8]",
        "MODEL__CONTEXT": "4096",
    }
    loaded = load(tmp_path / "config.toml", **{f"SAYSO_{name}": it for name, it in variables.items()})
    telegram = loaded.adapter_settings["telegram"]
    assert (telegram.token.get_secret_value(), telegram.guests, loaded.config.model.context) == (
        "1:env",
        ("7", "8"),
        4096,
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("workspce = 'a'", "there is no key workspce. Did you mean workspace?"),
        ("[gate]\nchain = 'refuse'", "there is no key gate.chain. Did you mean chains?"),
        ("[adapters.telgram]", "there is no key adapters.telgram. Did you mean telegram?"),
        ("[adapters.telegram]\ntoken = '1:a'\nalow = []", "adapters.telegram.alow. Did you mean allow?"),
        ("[adapters.telegram]", "adapters.telegram.token is missing"),
        ("[people.me]\nrol = 'owner'", "people.me.rol. Did you mean role?"),
        ("timezone = 'Berlin'", "timezone: 'Berlin' is not a time zone"),
        ("[model]\ncontext = 'big'", "model.context: Input should be a valid integer"),
        ("workspace = '~nobody-here'", "did you mean ~/nobody-here?"),
        ("workspace = ''", "workspace: is empty"),
        ("language = de", "is not valid TOML"),
    ],
)
def test_a_mistake_names_the_file_and_the_key(tmp_path, text, message):
    (file := tmp_path / "config.toml").write_text(text)
    with pytest.raises(ConfigError) as raised:
        load(file)
    assert str(file) in str(raised.value)
    assert message in str(raised.value)


def test_a_mistake_exits_2_without_a_traceback(tmp_path):
    (file := tmp_path / "config.toml").write_text("workspce = 'a'")
    ran = sayso("run", "--config", file)
    assert (ran.returncode, ran.stdout, len(ran.stderr.splitlines())) == (2, "", 1)


def test_the_example_config_loads():
    assert set(load(ROOT / "config/example.toml").adapter_settings) == {
        "telegram",
        "whatsapp",
        "signal",
        "terminal",
    }


def test_a_terminal_that_knows_only_ascii_still_gets_its_answer():
    ran = sayso("classify", "ls", env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert (ran.returncode, ran.stdout[:2]) == (0, "L0")
