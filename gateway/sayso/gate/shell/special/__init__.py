"""What a table cannot say about a program. Each rule adds to an `Invocation` that the table has filled in."""

from sayso.gate.shell.special import git, runners, utilities

RULES = utilities.RULES | runners.RULES | git.RULES
