import subprocess
import sys
import tomllib

import pytest
from typer.testing import CliRunner

from sayso import SaysoError
from sayso.cli import application
from sayso_scaffold.package import Package


@pytest.fixture
def new_adapter(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: CliRunner().invoke(application(), ["new-adapter", *arguments])


def python(*arguments, cwd):
    return subprocess.run([sys.executable, *arguments], cwd=cwd, capture_output=True, text=True, check=False)


def test_the_package_works_and_is_tidy_as_generated(new_adapter, tmp_path):
    """tests/examples installs one, and runs the whole suite on it."""
    assert new_adapter("rocket-chat").exit_code == 0
    folder = tmp_path / "sayso-rocket-chat"
    sample = "approving or failure or redelivered or stranger"
    # Without --basetemp, this pytest would stop to delete the temporary folders of earlier runs.
    tested = python("-m", "pytest", "-q", "-k", sample, f"--basetemp={tmp_path / 'inner'}", cwd=folder)
    assert tested.returncode == 0, tested.stdout
    assert "4 passed" in tested.stdout
    for check in ["check"], ["format", "--check"]:
        linted = python("-m", "ruff", *check, cwd=folder)
        assert linted.returncode == 0, linted.stdout


@pytest.mark.parametrize(
    ("written", "distribution", "platform"),
    [
        ("Matrix", "sayso-matrix", "matrix"),
        ("sayso-xmpp", "sayso-xmpp", "xmpp"),
        ("rocket-chat", "sayso-rocket-chat", "rocket_chat"),
        ("class", "sayso-class", "class"),
    ],
)
def test_any_fair_name_gives_valid_files(written, distribution, platform):
    files = {str(path): text for path, text in Package.named(written).files().items()}
    project = tomllib.loads(files["pyproject.toml"])["project"]
    assert project["name"] == distribution
    assert project["entry-points"]["sayso"] == {platform: f"sayso_{platform}"}
    assert f'name = "{platform}"' in files[f"src/sayso_{platform}/adapter.py"]
    for path in (path for path in files if path.endswith(".py")):
        compile(files[path], path, "exec")


@pytest.mark.parametrize(
    "name", ["", "9chat", "my chat", "../up", "a--b", "a-", "grüße", 'a"b', "a\n", "x" * 41]
)
def test_a_bad_name_is_refused(name):
    with pytest.raises(SaysoError, match="cannot name an adapter"):
        Package.named(name)


def test_the_name_of_an_installed_plugin_is_refused(new_adapter, tmp_path):
    done = new_adapter("telegram")
    assert (done.exit_code, list(tmp_path.iterdir())) == (1, [])
    assert "already a plugin called telegram" in done.stderr


def test_an_empty_folder_is_used_and_a_used_one_is_left_alone(new_adapter, tmp_path):
    assert new_adapter("one", "--dir", str(tmp_path)).exit_code == 0
    done = new_adapter("two", "--dir", str(tmp_path))
    assert done.exit_code == 1
    assert f"{tmp_path} already exists" in done.stderr
    assert "sayso-one" in (tmp_path / "pyproject.toml").read_text()
