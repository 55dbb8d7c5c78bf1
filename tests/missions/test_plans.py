import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayso.missions.plans import check, check_bytes
from tests.process import ROOT, sayso

YAML = """title: Release notes
steps:
  - {id: log, task: List the changes, run: git log --oneline -30}
  - {id: tests, task: Run the tests, run: npm test, depends_on: []}
  - {id: notes, task: Write NOTES.md für both, depends_on: [log, tests]}
"""
GRAPH = {"log": (), "tests": (), "notes": ("log", "tests")}


def tasks(text):
    plan = check(text)
    assert plan.errors == []
    return plan.format, plan.title, [step.task for step in plan.steps]


@pytest.mark.parametrize(
    "text",
    [
        YAML,
        f"---\n{YAML}",
        f"---\n{YAML}---\n",
        f"# My plan\n\n{YAML}",
        f"# My plan\n---\n{YAML}",
        f"Here is the plan:\n\n```yaml\n{YAML}```\n\nShall I start?",
        f"Plan:\n```\n{YAML}```\n1. First the log.\n2. Then the tests.",
        f"## What I found\n1. a log\n2. tests\n\n```yaml\n{YAML}```",
        f"## Proposal\n\n```yml\n{YAML}```",
        YAML.replace("title", "Title").replace("steps", "STEPS").replace("depends_on", "Depends-On"),
        "".join(f"    {line}\n" for line in YAML.splitlines()),
    ],
)
@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_yaml_is_read_as_people_and_models_write_it(text, codec):
    plan = check_bytes(text.replace("\n", "\r\n").encode(codec))
    assert (plan.format, plan.title, plan.errors) == ("yaml", "Release notes", [])
    assert {step.id: step.depends_on for step in plan.steps} == GRAPH
    assert plan.steps[2].task == "Write NOTES.md für both"


def test_bare_strings_are_steps_that_follow_each_other():
    plan = check(
        "title: 2026\nsteps:\n- no\n- Then: test it\n- {run: true, retries: 2, params: {n: 5, v: '1'}}"
    )
    assert [(it.id, it.task, it.depends_on) for it in plan.steps] == [
        ("1", "no", ()),
        ("2", "Then: test it", ("1",)),
        ("3", "true", ("2",)),
    ]
    assert (plan.title, plan.steps[2].retries, plan.steps[2].params) == ("2026", 2, {"n": 5, "v": "1"})


@pytest.mark.parametrize(
    "body",
    [
        "1. one\n2. two\n",
        "Steps:\n1) one\n2) two\n",
        "## Overview\ntext\n## Steps\n### one\n### two\n## Notes\n",
        "## Prerequisites\n1. a\n## Plan\n1. one\n2. two\n\nNotes:\n- no\n## Risks\n1. b\n",
        "Goal: move\n\nPlan:\n\n1. one\n2. two\n",
        "Steps:\n- one\n- two\n",
        "- [ ] one\n- [ ] two\n",
        "## one\n## two\n",
        "## Notes\n1. not this\n## Steps\n- one\n- two\n",
        "```sh\n# a comment\n1. not a step\n```\n1. one\n2. two\n",
        "1. one\n2. two\n\n```yaml\ntitle: Example\nsteps: [x]\n```\n",
    ],
)
def test_markdown_steps_are_a_list_a_checklist_or_the_subheadings(body):
    assert tasks(f"# Tidy up\n\n{body}") == ("markdown", "Tidy up", ["one", "two"])
    assert tasks(f"---\nTitle: Tidy up\n---\n{body}") == ("markdown_frontmatter", "Tidy up", ["one", "two"])


def test_a_markdown_plan_in_a_fence_between_sentences():
    assert tasks("Sure.\n````markdown\n# T\n1. one\n````\nOK?") == ("markdown", "T", ["one"])


def test_a_step_keeps_what_stands_below_it():
    assert tasks("# T\n## Step 1: a\n1. x\n## Step 2: b\ntext")[2] == ["Step 1: a\n1. x", "Step 2: b\ntext"]
    assert tasks("# T\n## a\n## b\n1. x\n## c")[2] == ["a", "b\n1. x", "c"]
    assert tasks("# T\n1. a\n   - detail\n2. b")[2] == ["a\n- detail", "b"]


def test_prose_with_a_title_is_valid_but_cannot_run():
    plan = check("# Ideas\n\nSome day.")
    assert (plan.errors, plan.can_run) == ([], False)
    assert "no steps" in str(plan.warnings[0])


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("title: T\nsteps:\n- {task: x, run: cut -d, -f1 a.csv}", "line 3: a comma ends"),
        ("title: T\nsteps:\n- task: ü\n  run: ! grep x", "line 4: run must be text"),
        ("# T\n" + "1. a\n" * 200_000, "too many steps"),
        (" \n", "line 1: the plan is empty"),
        ("steps: [a]", "line 1: the plan has no title"),
        ("```\n# only code\n```\nwords", "no steps|no title"),
        ("title: T\nsteps:\n  - a\n - b: [", "line 4: broken YAML"),
        ("Intro\n```yaml\ntitle: T\nsteps:\n\t- a\n```", "line 5: broken YAML"),
        ("---\ntitle: T\n\n# Heading\n1. a", "line 1: unclosed front matter"),
        (
            "title: T\nsteps:\n- {id: a, task: x}\n- {id: a, task: y}",
            'line 4: duplicate id "a", first used in line 3',
        ),
        ("title: T\nsteps:\n- {task: x, depends_on: z}", 'line 3: step "1" has the unknown dependency "z"'),
        (
            "title: T\nsteps:\n- {id: a, task: x, depends_on: c}\n- {id: b, task: y}\n- {id: c, task: z}",
            "line 3: dependency cycle: a → c → b → a",
        ),
        ("title: T\nsteps:\n- {id: a}", "line 3: this step has no task"),
        ("title: T\nsteps:\n- {task: a, retries: -1}", "line 3: retries must be"),
        ("title: T\nsteps:\n" + "- a\n" * 1001, "line 1003: the plan has too many steps"),
        ("# T\n" + "x" * 1024 * 1024, "too large"),
        ("title: T\nsteps: " + "[" * 100_000, "nested too deeply|nesting depth"),
        ("title: T\nsteps:\n- &a {task: x, params: {me: *a}}", "aliases"),
        (
            "title: T\na0: &a0 [x]\n"
            + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(12))
            + "steps: [{task: t, params: {p: *a12}}]",
            "aliases",
        ),
    ],
    ids=lambda it: it[:40],
)
def test_each_error_names_its_line_and_cause(text, error):
    plan = check(text)
    assert not plan.can_run
    assert any(wanted in str(it) for it in plan.errors + plan.warnings for wanted in error.split("|"))


def test_every_error_is_reported_at_once():
    plan = check("steps:\n- {id: a, task: x, depends_on: a}\n- {id: b, task: y, depends_on: q}\n- {id: b}")
    assert len(plan.errors) == 5


PIECES = [
    "title:",
    "steps:",
    "- ",
    "\n",
    "  ",
    "---\n",
    "# ",
    "1. ",
    "```",
    "yaml",
    "{",
    "}",
    "[",
    "]",
    "id: a",
    "task: x",
    ",",
    "&a ",
    "*a",
    "<<: ",
    "depends_on: ",
    "params: ",
    "\0",
    "é",
    "[x] ",
]


@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_any_text_is_a_plan_or_has_an_explanation(text):
    plan = check(text)
    assert plan.can_run or (all(map(str, plan.errors + plan.warnings)) and (plan.errors or plan.warnings))


@pytest.mark.parametrize("file", sorted((ROOT / "config/plans").iterdir()), ids=lambda file: file.name)
def test_the_example_plans_can_run(file):
    assert check_bytes(file.read_bytes()).can_run


def test_the_command_prints_json_and_exits_1_for_an_invalid_plan(tmp_path):
    (file := tmp_path / "plan").write_text(YAML)
    ran = sayso("plan", "check", file, "--json")
    found = json.loads(ran.stdout)
    assert (ran.returncode, found["is_valid"], found["content"]) == (0, True, YAML.strip())
    assert found["steps"][2]["depends_on"] == ["log", "tests"]
    file.write_text("steps: [a]")
    ran = sayso("plan", "check", file)
    assert ran.returncode == 1
    assert "line 1: the plan has no title" in ran.stderr
