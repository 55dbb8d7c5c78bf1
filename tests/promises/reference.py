"""Makes docs/api.md from the signatures and docstrings of the public names.

`python -m tests.promises.reference` writes it. The source is read, because at run time a field has no docstring.
"""

import ast
import inspect
import re
from functools import cache
from importlib import import_module
from itertools import zip_longest

import sayso.testing
from tests.process import ROOT
from tests.promises.surface import GROUPS

PAGE = ROOT / "docs/api.md"
SOURCES = ("sayso.api", "sayso.sdk", "sayso.testing")
OPENING = """# Plugin API

This page is made from the code by `python -m tests.promises.reference`, so change the docstrings, not the page.
[Plugins](plugins.md) shows the API in use. Every name in `sayso.sdk` can also be imported from `sayso` itself."""


def page():
    modules = [*GROUPS, sayso.testing]
    rows = [f"| [`{it.__name__}`](#{it.__name__.replace('.', '')}) | {summary(it)} |" for it in modules]
    blocks = [OPENING, "\n".join(["| Module | Is |", "|---|---|", *rows])]
    blocks += ["## Hooks", *describe(*definition("sayso.api.hooks", "Hooks"))[1:]]
    for module in modules:
        blocks += [f"## {module.__name__}", *inspect.getdoc(module).split("\n\n")[1:]]
        for name in module.__all__:
            blocks += [f"### {name}", *describe(*definition(module.__name__, name))]
    blocks += ["## Other types", "The signatures above name these, but they are not meant to be imported."]
    for name, module in sorted(unexported(modules).items()):
        blocks += [f"### {name}", *describe(*definition(module, name))]
    return "\n\n".join(filter(None, blocks)) + "\n"


def unexported(modules):
    """The API's own types that the signatures name, directly or through one another, each with its module."""
    exported = {name: home(it.__name__, name) for it in modules for name in it.__all__}
    exported["Hooks"] = "sayso.api.hooks"
    found, pending = {}, list(exported.items())
    for name, module in pending:
        for used in re.findall(r"\b[A-Z][a-z]\w+", " ".join(signatures(definition(module, name)[0]))):
            where = home(module, used)
            if where and used not in exported | found:
                found[used] = where
                pending.append((used, where))
    return found


def summary(module):
    return inspect.getdoc(module).partition("\n")[0]


@cache
def statements(module):
    return ast.parse(inspect.getsource(import_module(module))).body


def home(module, name):
    """The module of the API that defines a name, found by following the imports. None if it is defined elsewhere."""
    for node in statements(module):
        if isinstance(node, ast.ImportFrom) and name in [it.name for it in node.names]:
            return home(node.module, name) if node.module.startswith(SOURCES) else None
    return module if any(it == name for it, *_ in definitions(statements(module))) else None


def definition(module, name):
    """The statement that defines a name, and its docstring."""
    return next((node, text) for it, node, text in definitions(statements(home(module, name))) if it == name)


def definitions(body):
    """The name, the statement and the docstring of all that a module or a class defines."""
    for node, following in zip_longest(body, body[1:]):
        match node:
            case ast.ClassDef() | ast.FunctionDef() | ast.AsyncFunctionDef():
                yield node.name, node, ast.get_docstring(node) or ""
            case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
                yield name, node, docstring_in(following)


def members(node):
    """The public members of a class, each with its docstring. Attributes count if `__init__` annotates them."""
    for name, member, text in definitions(node.body if isinstance(node, ast.ClassDef) else []):
        if name in ("__init__", "__call__") or not name.startswith(("_", "model_", "test_")):
            yield member, text
        if name == "__init__":
            for it, following in zip_longest(member.body, member.body[1:]):
                match it:
                    case ast.AnnAssign(target=ast.Attribute(attr=attribute)) if attribute[0] != "_":
                        yield ast.AnnAssign(ast.Name(attribute), it.annotation, None), docstring_in(following)


def docstring_in(statement):
    return ast.get_docstring(ast.Module([statement])) or ""


def describe(node, text):
    lines = (
        f"- `{signature(member)}`" + (f": {' '.join(as_markdown(its).split())}" if its else "")
        for member, its in members(node)
    )
    return [f"`{signature(node)}`", as_markdown(text), "\n".join(lines)]


def signatures(node):
    return [signature(node), *(signature(member) for member, _ in members(node))]


def signature(node):
    match node:
        case ast.ClassDef(name=name, bases=bases):
            return f"class {name}({', '.join(map(ast.unparse, bases))})".removesuffix("()")
        case ast.FunctionDef() | ast.AsyncFunctionDef():
            return function_signature(node)
        case ast.AnnAssign(target=target, annotation=annotation, value=value):
            return f"{target.id}: {ast.unparse(annotation)}{default(value)}"
    return ast.unparse(node)


def function_signature(node):
    decorators = [ast.unparse(it) for it in node.decorator_list]
    returns = ast.unparse(node.returns) if node.returns else "None"
    if {"property", "cached_property"} & set(decorators):
        return f"{node.name}: {returns}"
    marks = [f"@{it} " for it in decorators if it.endswith(("classmethod", "contextmanager"))]
    marks += ["async "] * isinstance(node, ast.AsyncFunctionDef)
    parameters = re.sub(r"^(self|cls)\b(, /)?(, )?", "", ast.unparse(node.args))
    return f"{''.join(marks)}{node.name}({parameters}) -> {returns}"


def default(value):
    """A field's default, without the `field(...)` or `Field(...)` around it."""
    if isinstance(value, ast.Call) and ast.unparse(value.func).lower() == "field":
        options = {it.arg: it.value for it in value.keywords}
        if factory := options.get("default_factory"):
            return f" = {ast.unparse(factory.body if isinstance(factory, ast.Lambda) else ast.Call(factory, [], []))}"
        value = value.args[0] if value.args else options.get("default")
    return f" = {ast.unparse(value)}" if value else ""


def as_markdown(text):
    """Outside backticks, a docstring's stars and angle brackets are meant literally."""
    return re.sub(r"(`[^`]*`)|[*<]", lambda found: found[1] or f"\\{found[0]}", text)


if __name__ == "__main__":
    PAGE.write_text(page())
