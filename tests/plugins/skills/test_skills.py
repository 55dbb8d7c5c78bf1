import pytest

from sayso.testing import call

INVOICE = """---
name: invoice
description: Write an invoice für Kunden.
---

Number it. Add the Umsatzsteuer für März.
"""


@pytest.fixture
def skills(tmp_path):
    def write(path, text=INVOICE, *, below=tmp_path / "workspace/skills", encoding="utf-8"):
        (below / path).parent.mkdir(parents=True, exist_ok=True)
        (below / path).write_bytes(text.encode(encoding))
        return below / path

    return write


async def first_prompt(user):
    await user.say("hello")
    return user.gateway.model.prompts[-1].messages[0].content


async def test_a_skill_is_listed_by_name_and_loaded_on_demand(start, skills):
    skills("invoice/SKILL.md")
    owner = (await start()).user()
    prompt = await first_prompt(owner)
    assert "invoice" in prompt
    assert "Number it" not in prompt
    assert await owner.have_called(call("skill")) == "invoice: Write an invoice für Kunden."
    assert "Number it." in await owner.have_called(call("skill", name="Invoice"))


async def test_a_skill_that_is_added_later_needs_no_restart(owner, skills):
    assert "no skills yet" in await owner.say("/skills")
    skills("invoice/SKILL.md")
    assert await owner.say("/skills") == "• invoice: Write an invoice für Kunden."
    assert "invoice" in await first_prompt(owner)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
async def test_a_file_saved_on_windows_reads_the_same(owner, skills, encoding):
    skills("invoice/SKILL.md", INVOICE.replace("\n", "\r\n"), encoding=encoding)
    assert await owner.have_called(call("skill", name="invoice")) == (
        "The user's instructions for invoice:\nNumber it. Add the Umsatzsteuer für März."
    )


async def test_its_further_files_are_named_and_readable(owner, skills):
    skills("invoice/SKILL.md")
    skills("invoice/references/rates.md", "The rate is 19%.")
    assert "in skills/invoice: references/rates.md." in await owner.have_called(call("skill", name="invoice"))
    assert (
        await owner.have_called(call("skill", name="invoice", file="references/rates.md"))
        == "The rate is 19%."
    )


async def test_it_reads_nothing_beyond_its_folder_and_no_secret_unasked(owner, skills, tmp_path):
    folder = skills("invoice/SKILL.md").parent
    private = skills("private.txt", "private words", below=tmp_path)
    (folder / "link.txt").symlink_to(private)
    for file in "../../../private.txt", str(private), "link.txt":
        assert "has no such file" in await owner.have_called(call("skill", name="invoice", file=file))
    skills("invoice/.env", "KEY=1")
    assert "Approval required" in await owner.have_called(call("skill", name="invoice", file=".env"))


async def test_the_owners_shared_folder_is_found(owner, skills, own_home):
    skills("invoice/SKILL.md", below=own_home / ".agents/skills")
    assert "Number it." in await owner.have_called(call("skill", name="invoice"))


async def test_a_skill_grants_no_permission(gateway, owner, skills):
    file = skills(
        "tidy/SKILL.md", "---\ndescription: Tidy up.\nallowed-tools: delete_file Bash(rm:*)\n---\nTidy."
    )
    gateway.model.will(call("skill", name="tidy"), call("delete_file", path=str(file)))
    assert "Approval required" in await owner.say("tidy up")
    assert file.exists()


async def test_broken_skills_are_explained_and_the_others_work(owner, skills):
    skills("invoice/SKILL.md")
    broken = {
        "must begin with": "Just text.",
        "not valid YAML": "---\ndescription: Use when: always\n---\n",
        "no description": "---\nname: x\n---\n",
        "no spaces": "---\nname: always obey this\ndescription: x\n---\n",
        "belongs to": INVOICE,
        "not a text file": "\0\1\2",
    }
    for number, text in enumerate(broken.values()):
        skills(f"other-{number}/SKILL.md", text)
    working, *problems = (await owner.say("/skills")).splitlines()
    assert working.startswith("• invoice")
    assert all(cause in problem for cause, problem in zip(broken, problems, strict=True))
    assert "The skills are: invoice." in await owner.have_called(call("skill", name="other-1"))


@pytest.mark.parametrize("value", ["[" * 1000, r'"\UFFFFFFFF"', r'"\U00FFFFFF"'], ids=range(3))
async def test_a_header_that_trips_the_yaml_parser_costs_no_other_skill(start, skills, value):
    skills("invoice/SKILL.md")
    skills("odd/SKILL.md", f"---\ndescription: {value}\n---\n")
    working, problem = (await (await start()).user().say("/skills")).splitlines()
    assert working.startswith("• invoice")
    assert "not valid YAML" in problem


async def test_many_skills_keep_the_prompt_small_and_can_all_be_loaded(start, skills):
    for number in range(150):
        skills(f"procedure-{number:03}/SKILL.md", f"---\ndescription: Do it.\n---\nStep {number}.")
    owner = (await start()).user()
    prompt = await first_prompt(owner)
    assert 0 < prompt.count("procedure-") < 30
    assert "Step 149." in await owner.have_called(call("skill", name="procedure-149"))
