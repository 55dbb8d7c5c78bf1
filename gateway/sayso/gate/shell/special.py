"""What a table cannot say about a program. Each rule adds to an `Invocation` that the table has filled in."""

import os
import re
import shlex
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from sayso.api.tools import Level
from sayso.gate.shell import languages
from sayso.gate.shell.invocation import FED, Invocation
from sayso.gate.shell.programs import read_line

SYSTEM_PATH = re.compile(
    r"/(?:$|(?:etc|usr|s?bin|lib\w*|var|boot|dev|sys|proc|opt|run|srv|snap|System|Library|Applications|private)(?:/|$)|(?:root|home|Users)$)"
)
FIND_WITH_VALUE = re.compile(
    r"-(?:i?name|i?path|i?regex|i?lname|i?wholename|regextype|x?type|size|perm|user|group|[ug]id|[acm](?:time|min)|used"
    r"|m(?:ax|in)depth|links|inum|fstype|printf|newer[aBcm]t|context|D)"
)

RULES: dict[str, Callable[[Invocation], None]] = {}


def rule(function: Callable[[Invocation], None]) -> Callable[[Invocation], None]:
    RULES[function.__name__.removeprefix("_")] = function
    return function


@rule
def _rm(it: Invocation) -> None:
    if it.name == "rm" and it.line.given({"-r", "-R", "--recursive"}) and it.line.given({"-f", "--force"}):
        it.forbid("rm -rf", "rm_rf")


@rule
def _chmod(it: Invocation) -> None:
    dashed_mode = any(re.fullmatch(r"-[rwxXst]+", argument) for argument in it.arguments)
    if not it.line.given({"--reference"}) and not dashed_mode:
        del it.writes[:1]  # the mode or the owner
    for target in it.writes:
        path = it.setting.folder / target.replace("\0", "")
        if any(SYSTEM_PATH.match(form) for form in (os.path.normpath(path), os.path.realpath(path))):
            it.system_paths.append(path)


@rule
def _date(it: Invocation) -> None:
    it.reads = it.line.values_of(it.program.reads)
    if any(re.fullmatch(r"[\d.]{4,}", operand) for operand in it.line.operands):
        it.at_least(Level.L2, "system")


@rule
def _ip(it: Invocation) -> None:
    first, *more = it.line.operands or ["show"]
    if (more if it.name == "ifconfig" else first not in ("show", "list", "ls", "get")) or it.line.given(
        {"-b", "-f"}
    ):
        it.at_least(Level.L2, "system")


@rule
def _sed(it: Invocation) -> None:
    scripts = it.line.values_of({"-e", "--expression"}) or it.line.operands[:1]
    if scripts == [""] and it.line.given({"-i"}):  # BSD's way to ask for no backup
        scripts, it.writes = it.writes[:1], it.writes[1:]
    if not languages.sed_only_prints("\n".join(scripts)):
        it.at_least(Level.L2, "code")
        it.code = True


@rule
def _awk(it: Invocation) -> None:
    programs = it.line.values_of({"-e", "--source"}) or it.line.operands[:1]
    if not all(map(languages.awk_only_prints, programs)):
        it.at_least(Level.L2, "code")
        it.sweeps = True
        it.lines += re.findall(r'system\s*\(\s*"([^"\\]*)"\s*\)', "\n".join(programs))


@rule
def _jq(it: Invocation) -> None:
    """A filter can load files and read the environment."""
    it.sweeps = bool(
        re.search(r"(?i)\b(?:env|import|include|load\w*|eval)\b|--\w*file|-f\b", " ".join(it.arguments))
    )


@rule
def _fd(it: Invocation) -> None:
    for index, argument in enumerate(it.arguments):
        if argument in ("-x", "-X", "--exec", "--exec-batch"):
            it.commands += filter(None, [it.arguments[index + 1 :]])


@rule
def _find(it: Invocation) -> None:
    arguments, tops = iter(it.arguments), list[str]()
    it.reads = []
    for argument in arguments:
        if argument in ("-exec", "-execdir", "-ok", "-okdir"):
            command: list[str] = []
            while (word := next(arguments, ";")) != ";" and not (word == "+" and command[-1:] == [FED]):
                command.append(word.replace("{}", FED))
            it.commands += filter(None, [command])
        elif argument == "-delete":
            it.at_least(Level.L2, "deletes")
        elif argument in ("-fprint", "-fprint0", "-fprintf", "-fls"):
            it.at_least(Level.L2, "option_writes", option=argument)
            it.writes.append(next(arguments, ""))
        elif FIND_WITH_VALUE.fullmatch(argument):
            it.sought.append(next(arguments, ""))
        elif argument == "-files0-from":
            it.at_least(Level.L2, "unknown_word", word=argument)
        elif not argument.startswith("-") and argument not in ("!", "(", ")", ","):
            tops.append(argument)
    it.reads += tops or ["."]
    it.setting = replace(it.setting, piped=False, fed_names=True)


@rule
def _xargs(it: Invocation) -> None:
    marks = it.line.values_of({"-I", "-J", "--replace"}) or ["{}"] * bool(it.line.given({"-i", "--replace"}))
    command = it.line.operands or ["echo"]
    it.commands = [[word.replace(marks[0] or "{}", FED) for word in command] if marks else [*command, FED]]
    it.setting = replace(it.setting, piped=False, fed_names=it.setting.fed_names and not it.reads)


@rule
def _env(it: Invocation) -> None:
    words = it.line.operands[it.line.operands[:1] == ["-"] :]
    while words and "=" in words[0]:
        it.assignments.append(words.pop(0))
    it.commands = [words] if words else []
    for string in it.line.values_of({"-S", "--split-string"}):
        it.commands, it.lines = [], [f"env {string} {shlex.join(it.line.operands)}"]
        it.at_least(Level.L2, "option_changes", option="-S")
    for folder in it.line.values_of({"-C", "--chdir"}):
        _move_to(it, folder)
    if not it.commands and not it.lines:
        it.at_least(Level.L2, "environment")


@rule
def _line(it: Invocation) -> None:
    """Wrappers that hand their command, or some option's value, to a shell."""
    it.lines += it.line.values_of({"-c", "--command", "--call"})
    for first, *rest in it.commands:
        if first in ("-c", "--command"):
            it.lines += rest[:1]
        elif re.search(r"[\s;|&]", first):
            it.lines.append(" ".join([first, *rest]) if it.name != "trap" else first)
    if it.lines:
        it.commands, it.grantable = [], False


@rule
def _interpreter(it: Invocation) -> None:
    if it.arguments in (["--version"], ["-version"], ["-V"]) or (it.name, it.arguments) == ("node", ["-v"]):
        it.settle(Level.L0, "reads")
    elif it.setting.piped:
        it.forbid(f"| {it.name}", "piped_code")
    if it.line.given({"-c", "-e", "-E", "-m", "--eval", "--print", "-p"}):
        it.reads, it.scripts = it.reads + it.scripts, []
    if it.name in ("source", "."):
        it.grantable = False


@rule
def _python(it: Invocation) -> None:
    _interpreter(it)
    for module in it.line.values_of({"-m"})[:1]:
        stem = module.replace(".", "/")
        it.scripts += [f"{stem}.py", f"{stem}/__main__.py"] if stem and not stem.startswith("/") else []
        if module.partition(".")[0] in ("sayso", "pip"):
            it.commands.append([module.partition(".")[0], *it.line.operands])


@rule
def _shell(it: Invocation) -> None:
    arguments = [re.sub(r"^\+(?=[a-zA-Z]+$)", "-", argument) for argument in it.arguments]
    line = read_line(it.program, arguments, options_first=True)
    if line.given({"-c"}):
        it.reads, it.scripts, it.grantable = [], [], False
        it.lines += line.operands[:1]
        plain = all(
            name in ("-c", "-e", "-u", "-x", "-o", "--norc", "--noprofile") for name, _ in line.options
        )
        if plain and len(line.operands) == 1 and it.name in ("sh", "bash", "dash"):
            it.settle(Level.L0, "reads")
            it.code = False
        if it.setting.piped or (line.operands and FED in line.operands[0] and not it.setting.fed_names):
            it.forbid(f"| {it.name}", "piped_code")
        return
    _interpreter(it)
    if it.setting.document and not it.scripts:
        it.lines.append(it.setting.document.text)
    it.grantable = bool(it.scripts)
    it.name = " ".join([it.name, *it.scripts])  # A grant is for this script, never for the shell.


@rule
def _variables(it: Invocation) -> None:
    it.assignments += it.line.operands
    if not it.line.operands and not it.setting.assigns and it.name != "read":
        it.at_least(Level.L2, "environment")


@rule
def _set(it: Invocation) -> None:
    if not it.arguments or not all(
        re.fullmatch(r"[-+][euxvo]+|pipefail|errexit|nounset|xtrace", word) for word in it.arguments
    ):
        it.at_least(Level.L2, "environment")


@rule
def _cd(it: Invocation) -> None:
    """The caller follows it. A bare `cd` goes home, and `cd -` to who knows where."""
    it.reads = it.line.operands[:1] or [str(Path.home())]
    if re.fullmatch(r"[-+]\d*", it.reads[0]):
        it.at_least(Level.L2, "unknown_word", word=it.reads[0])


@rule
def _rsync(it: Invocation) -> None:
    if it.line.given({"-e", "--rsh"}) or any(re.match(r"[^/]+:", operand) for operand in it.line.operands):
        it.forbid("rsync host:", "network")


@rule
def _packages(it: Invocation) -> None:
    """Options before a subcommand must not hide one that runs a command."""
    if it.arguments in (["--version"], ["-V"], ["version"]) or (it.name, it.arguments) == ("npm", ["-v"]):
        it.settle(Level.L0, "reads")
    elif it.arguments != it.line.operands and it.line.operands[:1] in (["run"], ["exec"], ["dlx"]):
        it.commands.append([it.name, *it.arguments[it.arguments.index(it.line.operands[0]) :]])


@rule
def _tar(it: Invocation) -> None:
    bundled = it.arguments[0] if it.arguments and re.fullmatch(r"t[vzjJf]*", it.arguments[0]) else ""
    plain = all(name in ("-t", "--list", "-v", "-z", "-j", "-J", "-f") for name, _ in it.line.options)
    if plain and (bundled or it.line.given({"-t", "--list"})):
        it.settle(Level.L0, "reads")


@rule
def _container(it: Invocation) -> None:
    """These can run any command, or delete, by a word further down the line."""
    if {"run", "exec", "new", "new-session", "send-keys", "rm", "rmi", "prune", "delete", "destroy"} & set(
        it.line.operands
    ):
        it.grantable = False
    it.grantable &= bool(it.line.operands) and it.name not in ("psql", "mysql", "screen")


@rule
def _git(it: Invocation) -> None:
    """Its own options come first. Then the subcommand is classified by itself, in the folder that -C names."""
    line = read_line(it.program, it.arguments, options_first=True)
    it.reads, it.grantable = line.values_of(it.program.reads), False
    if line.operands and not line.options:  # a subcommand that the table does not have, perhaps an alias
        it.settle(Level.L2, "changes")
        it.reads += line.operands[1:]
        return
    it.settle(Level.L0, "reads")
    if option := line.given(it.program.risky):
        it.at_least(Level.L2, "option_changes", option=option)
    for setting in line.values_of({"-c", "--config-env"}):
        if setting.lower().startswith("alias."):
            it.forbid("alias", "hides")
        elif "push" in line.operands and re.match(r"remote\..*\.(?:push=\+|mirror)", setting.lower()):
            it.forbid("git push --force", "force_push")
    for folder in line.values_of({"-C"}):
        _move_to(it, folder)
    it.commands += [["git", *line.operands]] if line.operands else []


@rule
def _git_push(it: Invocation) -> None:
    forcing = {"-f", "--force", "--force-with-lease", "--force-if-includes", "--mirror"}
    if it.name == "git push" and (
        it.line.given(forcing) or any(word.startswith("+") for word in it.line.operands)
    ):
        it.forbid("git push --force", "force_push")
    if any(re.search(r"^:|://|@|::|^[./~]", word) for word in it.line.operands):
        it.grantable = False  # It deletes a branch, or talks to something else than a configured remote.


@rule
def _git_reset(it: Invocation) -> None:
    if it.line.given({"--hard"}):
        it.forbid("git reset --hard", "hard_reset")


@rule
def _git_config(it: Invocation) -> None:
    operands, it.grantable = it.line.operands, False
    asks = it.line.given({"--get", "--get-all", "--get-regexp", "--list", "-l"}) or operands[:1] in (
        ["get"],
        ["list"],
    )
    if (asks or (len(operands) == 1 and "." in operands[0])) and not it.line.given(it.program.risky):
        it.settle(Level.L0, "reads")
        it.sweeps = True
    elif any(operand.lower().startswith("alias.") for operand in operands):
        it.forbid("alias", "hides")


@rule
def _git_object(it: Invocation) -> None:
    """`HEAD:.env` names a file, and so may a bare hash."""
    it.reads += [
        name.rpartition(":")[2] for name in it.line.operands + it.line.values_of({"-L"}) if ":" in name
    ]
    if (
        it.name == "git cat-file"
        and not it.line.given({"-t", "-s", "-e"})
        and ":" not in "".join(it.line.operands)
    ):
        it.at_least(Level.L2, "unknown_word", word=" ".join(it.line.operands))


def _move_to(it: Invocation, folder: str) -> None:
    target = it.setting.folder / folder.replace("\0", "")
    it.reads.append(str(target))
    it.setting = replace(it.setting, folder=target)
