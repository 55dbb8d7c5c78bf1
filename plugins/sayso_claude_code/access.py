"""The three scopes."""

from typing import Literal

from sayso import Level

Access = Literal["read", "edit", "full"]

LEVELS: dict[Access, Level] = {"read": Level.L0, "edit": Level.L1, "full": Level.L2}

_READING = ("Read", "Glob", "Grep")
_CHANGING = (*_READING, "Edit", "Write", "Bash")
TOOLS: dict[Access, tuple[str, ...]] = {"read": _READING, "edit": _CHANGING, "full": _CHANGING}

_PLAIN_SYNTAX = {
    *("program", "list", "pipeline", "command", "command_name", "comment"),
    *("word", "number", "string", "string_content", "raw_string", "concatenation"),
}


def is_only_git(command: str) -> bool:
    """Whether it is git commands alone, with no redirection, substitution or variable."""
    import tree_sitter_bash
    from tree_sitter import Language, Parser

    root = Parser(Language(tree_sitter_bash.language())).parse(command.encode(errors="replace")).root_node
    nodes, programs = [root], set()
    while nodes:
        node = nodes.pop()
        if node.type not in _PLAIN_SYNTAX:
            return False
        if node.type == "command_name":
            programs.add(node.text)
        nodes += node.named_children
    return programs == {b"git"} and not root.has_error
