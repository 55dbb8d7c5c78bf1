"""A scripted stand-in for the Claude Code CLI, as strict about flags and protocol as the real one.

    claude_cli.py FOLDER FLAG...

It takes its steps from `FOLDER/steps.json`, and appends what it is given to `FOLDER/log.jsonl`. A step is
`[TOOL, input]`, or the name of a method of `Cli` with its arguments.
"""

import argparse
import json
import os
import subprocess
import sys
import uuid
from pathlib import Path

UNASKED = {"Read", "Glob", "Grep"}  # unless a rule says otherwise


def read_flags(argv):
    parser = argparse.ArgumentParser(allow_abbrev=False)
    for flag in "-p", "--verbose":
        parser.add_argument(flag, action="store_true", required=True)
    for flag in "--strict-mcp-config", "--disable-slash-commands":
        parser.add_argument(flag, action="store_true")
    for flag in "--input-format", "--output-format":
        parser.add_argument(flag, choices=["stream-json"], required=True)
    parser.add_argument("--permission-prompt-tool", choices=["stdio"], required=True)
    parser.add_argument("--permission-mode", choices=["default", "manual"])
    parser.add_argument("--settings", type=json.loads, default={})
    parser.add_argument("--max-turns", type=int)
    parser.add_argument("--max-budget-usd", type=float)
    for flag in "--tools", "--setting-sources", "--model", "--resume":
        parser.add_argument(flag)
    return parser.parse_args(argv)


def emit(kind, **fields):
    print(json.dumps({"type": kind, **fields}), flush=True)


def receive():
    return json.loads(sys.stdin.readline() or sys.exit(1))


class Cli:
    def __init__(self, folder, flags):
        self.folder, self.flags = folder, flags
        self.session = flags.resume or str(uuid.uuid4())

    def log(self, kind, **fields):
        with (self.folder / "log.jsonl").open("a") as log:
            print(json.dumps({"kind": kind, **fields}), file=log)

    def main(self):
        hello = receive()
        assert hello["request"]["subtype"] == "initialize"
        emit("control_response", response={"subtype": "success", "request_id": hello["request_id"]})
        brief = receive()["message"]["content"]
        details = {"flags": vars(self.flags), "env": dict(os.environ), "session": self.session}
        self.log("launch", brief=brief, pid=os.getpid(), **details)
        saved = self.folder / f"{self.session}.session"
        if self.flags.resume and not saved.exists():
            errors = [f"No conversation found with session ID: {self.session}"]
            self.finish(
                {"subtype": "error_during_execution", "is_error": True, "result": None, "errors": errors}
            )
        saved.touch()
        emit("system", subtype="init", session_id=self.session)
        for name, *arguments in json.loads((self.folder / "steps.json").read_text()):
            if name.islower():
                getattr(self, name)(*arguments)
            else:
                self.together([name, *arguments])
        self.finish({})

    def ask(self, tool, given):
        use = f"toolu_{uuid.uuid4().hex}"
        emit(
            "assistant", message={"content": [{"type": "tool_use", "id": use, "name": tool, "input": given}]}
        )
        request = {"subtype": "can_use_tool", "tool_name": tool, "input": given, "tool_use_id": use}
        emit("control_request", request_id=f"for-{use}", request=request)
        return use

    def together(self, *calls):
        asking = self.flags.settings.get("permissions", {}).get("ask", [])
        waiting = {}
        for tool, given in calls:
            if tool in UNASKED and tool not in asking:
                self.unasked(tool, given)
            else:
                waiting[self.ask(tool, given)] = tool
        while waiting:
            response = receive()["response"]
            use, answer = response["request_id"].removeprefix("for-"), response["response"]
            tool = waiting.pop(use)
            self.log("answer", tool=tool, **answer)
            allowed = answer["behavior"] == "allow"
            self.give_result(use, failed=not (allowed and perform(tool, answer["updatedInput"])))

    def unasked(self, tool, given):
        self.give_result("toolu_unasked", failed=not perform(tool, given))

    def give_result(self, use, *, failed):
        emit("user", message={"content": [{"type": "tool_result", "tool_use_id": use, "is_error": failed}]})

    def withdraw(self, tool, given):
        use = self.ask(tool, given)
        self.wait_for("go")
        emit("control_cancel_request", request_id=f"for-{use}")
        self.give_result(use, failed=True)

    def request(self, subtype):
        emit("control_request", request_id="other", request={"subtype": subtype})
        self.log("answer", **receive()["response"])

    def wait_for(self, pipe):
        (self.folder / pipe).read_text()

    def say(self, text):
        emit("assistant", message={"content": [{"type": "text", "text": text}]})

    def noise(self, size):
        print("not JSON\n[1]\n" + json.dumps({"type": "new_kind", "data": "x" * size}), flush=True)
        print("x" * size, file=sys.stderr, flush=True)

    def crash(self, complaint, code):
        print(complaint, file=sys.stderr)
        sys.exit(code)

    def finish(self, fields):
        usual = {"subtype": "success", "is_error": False, "result": "All done.", "total_cost_usd": 0.25}
        emit("result", session_id=self.session, **usual | fields)
        sys.stdin.read()
        sys.exit(fields.get("is_error", 0))


def perform(tool, given):
    """Whether it worked."""
    if tool == "Bash":
        shell = [prefix] if (prefix := os.environ.get("CLAUDE_CODE_SHELL_PREFIX")) else ["bash", "-c"]
        quiet = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.DEVNULL)
        return subprocess.call([*shell, given["command"]], start_new_session=True, **quiet) == 0
    if tool in ("Edit", "Write"):
        file = Path(given["file_path"])
        file.parent.mkdir(parents=True, exist_ok=True)
        edited = tool == "Edit" and file.read_text().replace(given["old_string"], given["new_string"], 1)
        file.write_text(edited or given["content"])
    return tool != "Read" or Path(given["file_path"]).is_file()


if __name__ == "__main__":
    Cli(Path(sys.argv[1]), read_flags(sys.argv[2:])).main()
