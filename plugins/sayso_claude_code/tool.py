"""The tool `claude_code`."""

import asyncio
from dataclasses import replace

from sayso import Effects, Plugin, Result, Scope, Tool, ToolContext, ToolError, tool
from sayso_claude_code import say
from sayso_claude_code.access import LEVELS, Access
from sayso_claude_code.brief import template_for, write_brief
from sayso_claude_code.changes import Journal
from sayso_claude_code.continuity import Continuity
from sayso_claude_code.launch import Launch
from sayso_claude_code.report import Report
from sayso_claude_code.run import Run
from sayso_claude_code.settings import ClaudeCodeSettings


def claude_code_tool(plugin: Plugin[ClaudeCodeSettings], program: str) -> Tool:
    settings = plugin.settings

    def effects(scope: Scope, task: str, intent: str | None, access: Access | None, **_: object) -> Effects:
        if not task.strip():
            raise ToolError("The task is empty. Say what Claude Code is to do.")
        if not settings.program():
            raise ToolError(say("check_wrong", command=program))
        access = template_for(intent or "").narrow(access or "edit")
        return Effects(
            LEVELS[access],
            say(f"why_{access}"),
            reads=(scope.folder,),
            preview=say("preview", scope=say(f"why_{access}"), dollars=f"{settings.max_budget_usd:g}"),
            consent=say("why_consent"),
        )

    @tool(effects, output="model", timeout=settings.timeout)
    async def claude_code(
        call: ToolContext,
        task: str,
        intent: str | None = None,
        access: Access | None = None,
        files: list[str] | str | None = None,
        error: str | None = None,
        context: str | None = None,
    ) -> Result:
        """Hand a coding task to Claude Code; a follow-up continues it. intent: fix, refactor, feature, review,
        test, debugging or docs. access: read, edit (default) or full (also runs commands, such as tests).
        """
        template = template_for(intent or "")
        access = template.narrow(access or "edit")
        paths = [files] if isinstance(files, str) else files or []
        brief = write_brief(
            template, access, task=task, paths=paths, error=error or "", context=context or ""
        )
        continuity = Continuity(plugin.database, call.scope, settings.session_ttl)
        launch = Launch(program, settings, access, resume=continuity.session())
        return await _delegate(call, launch, continuity, brief)

    return claude_code


async def _delegate(context: ToolContext, launch: Launch, continuity: Continuity, brief: str) -> Result:
    journal = Journal(context.scope, context.files)
    outcome = await Run(context, launch, journal, continuity).perform(brief)
    began_anew = bool(launch.resume) and outcome.found_no_conversation
    if began_anew:
        await continuity.forget()
        launch = replace(launch, resume=None)
        outcome = await Run(context, launch, journal, continuity).perform(brief)
    report = Report(launch, outcome, await asyncio.to_thread(journal.changes), began_anew)
    if report.diff_is_long:
        await context.send_file("changes.diff", f"{report.diff}\n".encode())
    return report.result(context.scope.person.language)
