import re

from tests.process import ROOT


def test_the_tutorial_s_code_is_the_example():
    doc = (ROOT / "docs/writing-an-adapter.md").read_text()
    tutorial = doc.partition("## An adapter for IRC")[2].partition("\n## ")[0]
    blocks = re.findall(r"^```python\n(.*?)^```$", tutorial, re.DOTALL | re.MULTILINE)
    example = (ROOT / "examples/sayso-irc/sayso_irc.py").read_text()
    assert _lines("".join(blocks)) == _lines(example)


def _lines(code):
    return [line for line in code.splitlines() if line]
