"""Every Python block of the manual runs: top to bottom, in one namespace per page."""

import re

import pytest

from tests.support.reference import ROOT

BLOCK = re.compile(r"^```python\n(.*?)^```$", re.DOTALL | re.MULTILINE)
PAGES = [
    page
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if BLOCK.search(page.read_text("utf-8"))
]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_code_runs_and_prints_the_text_shown(page, tmp_path, monkeypatch, capsys):
    """A `text` block straight after a Python block must be part of what that prints."""
    monkeypatch.chdir(tmp_path)
    source, namespace = page.read_text("utf-8"), {"__name__": "__docs__"}
    for block in BLOCK.finditer(source):
        lines_before = "\n" * source.count("\n", 0, block.start(1))
        exec(compile(lines_before + block[1], str(page), "exec"), namespace)  # noqa: S102
        printed = capsys.readouterr().out
        expected_block = re.match(r"\s*```text\n(.*?)```", source[block.end() :], re.DOTALL)
        if expected_block:
            assert " ".join(expected_block[1].split()) in " ".join(printed.split())
