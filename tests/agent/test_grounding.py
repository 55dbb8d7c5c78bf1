import pytest

from sayso import Message
from sayso.agent.grounding import with_real_paths
from sayso.testing import call


@pytest.mark.parametrize(
    ("said", "written", "meant"),
    [
        ("Read the list", "/made/up/docs/list.md", "docs/list.md"),
        ("What is in docs?", "/docs", "docs"),
        ("Pack it into all.zip.", "/made/up/Downloads/all.zip", "all.zip"),
        ("Copy list.md to spare", "/spare/list.md", "spare/list.md"),
        ("Read /made/up/docs/list.md", "/made/up/docs/list.md", "/made/up/docs/list.md"),
        ("Save it as new.md", "/usr/new.md", "/usr/new.md"),
        ("Read it", "/made/up/other.md", "/made/up/other.md"),
        ("Read list.md", "/made/../list.md", "/made/../list.md"),
        ("List it", "/", "/"),
        ("Save it", ".\\docs\\new.md", "docs/new.md"),
        ("Save it", "odd\\name.md", "odd\\name.md"),
    ],
)
def test_only_a_folder_that_the_model_made_up_is_dropped(tmp_path, said, written, meant):
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs/list.md").touch()
    repaired = with_real_paths(call("tool", path=written, content=written), tmp_path, [Message("user", said)])
    assert repaired == call("tool", path=meant, content=written)


async def test_the_request_shows_the_repaired_path(gateway, owner):
    (gateway.workspace / "draft.txt").touch()
    gateway.model.will(call("delete_file", path="/path/to/draft.txt"))
    await owner.say("Delete draft.txt")
    assert "Details: draft.txt" in owner.texts[-1]


async def test_the_model_is_told_which_named_files_exist_unless_a_guest_asks(gateway, owner):
    (gateway.workspace / "todo.txt").touch()
    (gateway.workspace.parent / "beside.txt").touch()
    text = "Compare todo.txt, gone.txt and ../beside.txt."
    await owner.say(text)
    assert gateway.model.last.endswith(f"UTC] [Existing files, content not shown: todo.txt]\n{text}")
    await gateway.user("guest").say(text)
    assert gateway.model.last.endswith(f"UTC]\n{text}")
