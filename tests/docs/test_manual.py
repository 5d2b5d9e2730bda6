"""The README's examples run, the reference is up to date, and the manual's links lead somewhere."""

import re
import runpy
import shlex
import sys

import openpyxl
import polars as pl
import pytest

from support.workspace import ROOT

README = (ROOT / "README.md").read_text()
PAGES = [
    str(page.relative_to(ROOT))
    for pattern in ("README.md", "CHANGELOG.md", "[bds]*/*.md", "data/annotations/*.md")
    for page in sorted(ROOT.glob(pattern))
]


def fill_in(sheet):
    book = openpyxl.load_workbook(sheet)
    labels = ["precise", "imprecise", "relevant", "contradiction", "irrelevant"]
    for number, row in enumerate(book.active.iter_rows(min_row=2)):
        row[-1].value = labels[number % 5]
    book.save(sheet)


def test_the_examples_run_in_order(finished, tmp_path):
    workspace = finished[0].copy_to(tmp_path, without=("cache",))
    lines = re.findall(r"^(?:    |\$ )(parasure .*)", README.replace("\\\n", ""), re.MULTILINE)
    assert len(lines) >= 9
    for command in (shlex.split(line, comments=True) for line in lines):
        workspace.run(*command)
        if command[1] == "sample":
            fill_in(workspace.path / command[-1])
    (code,) = re.findall(r"```python\n(.*?)```", README, re.DOTALL)
    workspace.run(sys.executable, "-c", code)
    assert pl.read_csv(workspace.path / "scored.csv").height == 12
    assert (workspace.path / "clean.txt").read_text().count("platform four") == 1
    for name in ("scored.html", "kept.csv", "models/mine/manifest.json"):
        assert (workspace.path / name).exists()


def test_the_reference_is_what_the_code_says():
    reference = runpy.run_path(str(ROOT / "scripts/write_reference.py"))["reference"]
    committed = (ROOT / "docs/reference.md").read_text(encoding="utf-8")
    assert committed == reference(), "Run `make docs`."


def test_the_manual_has_at_most_twelve_pages():
    assert len(list((ROOT / "docs").rglob("*.md"))) <= 12


@pytest.mark.parametrize("page", PAGES)
def test_each_link_leads_to_a_file_and_a_heading(page):
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", (ROOT / page).read_text()):
        name, _, anchor = link.partition("#")
        target = (ROOT / page).parent / name if name else ROOT / page
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"^#+ (.+)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
