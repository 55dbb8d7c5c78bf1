#!/usr/bin/env bash
# Claude Code starts each command in a session of its own, which ending the CLI's process group does not reach.
# So it runs them through this script, which leaves a watcher in that session. The watcher reads from a pipe
# that only Sayso holds open. When the run ends, however it ends, the watcher kills the command's group.

# Opening the pipe for writing first keeps the opening for reading from blocking.
exec 8<>"$TETHER_PIPE" 9<"$TETHER_PIPE" 8>&- || exit
( { read -r -u 9; kill -KILL 0; } <&- >&- 2>&- & )
unset TETHER_PIPE ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN CLAUDE_CODE_OAUTH_TOKEN
exec bash --norc -c "$1" 9<&-
