"""Hands coding tasks to the Claude Code CLI, whose own calls come back through the gate."""

from sayso import Agent, Finding, Manifest, Plugin, Tool, Wording, hookimpl
from sayso_claude_code.settings import ClaudeCodeSettings

say = Wording(__name__)

MIGRATIONS = (
    """CREATE TABLE claude_code_sessions (
        person TEXT NOT NULL,
        conversation INTEGER NOT NULL,
        epoch INTEGER NOT NULL,
        folder TEXT NOT NULL,
        session TEXT NOT NULL,
        used_at REAL NOT NULL,
        PRIMARY KEY (person, conversation, epoch, folder)
    )""",
)

CODER = Agent(
    "coder",
    "Writes, fixes, reviews and tests code with Claude Code",
    "Hand the step to claude_code in one call, with a task that is clear without this conversation. "
    "Use access=full only if it must run commands. Then report what it did.",
    tools=("claude_code", "read_file", "list_dir", "search"),
)


@hookimpl
def sayso_manifest() -> Manifest:
    return Manifest(
        say("summary"),
        section="tools.claude_code",
        settings=ClaudeCodeSettings,
        migrations=MIGRATIONS,
        check=_check,
    )


@hookimpl
def sayso_tools(plugin: Plugin[ClaudeCodeSettings]) -> list[Tool]:
    if not (program := plugin.settings.program()):
        return []
    from sayso_claude_code.tool import claude_code_tool

    return [claude_code_tool(plugin, program)]


@hookimpl
def sayso_agents(plugin: Plugin[ClaudeCodeSettings]) -> list[Agent]:
    return [CODER] if plugin.settings.program() else []


async def _check(plugin: Plugin[ClaudeCodeSettings]) -> list[Finding]:
    settings = plugin.settings
    if not settings.enabled:
        return []
    if program := settings.program():
        return [Finding("ok", say("check_found", program=program))]
    if "command" in settings.model_fields_set:
        return [Finding("error", say("check_wrong", command=settings.command), say("check_wrong_fix"))]
    return [Finding("ok", say("check_absent"))]
