"""Parasure as a guest in someone's process: a new one, a notebook's, and that of the examples."""

import doctest
import json
import subprocess
import sys

import nbformat
import polars as pl
import pytest
from nbclient import NotebookClient

import parasure
from parasure.common.calls import FUNCTIONS
from support.workspace import ROOT

SETTINGS = """
import csv, gc, json, logging, os, random, sys, warnings
import numpy, openpyxl, polars, sentence_transformers, torch, transformers
from transformers import logging as their_log
import parasure
for name in parasure.__all__:  # libraries may set what they like as they are imported
    getattr(parasure, name)
import parasure.reports.scored_page, parasure.explain.grounded, scipy.stats, joblib

def settings():
    return {
        "environment": dict(os.environ),
        "warnings": [repr(warnings.filters), repr(warnings.formatwarning)],
        "logging": [logging.root.level, repr(logging.root.handlers), logging.root.manager.disable],
        "transformers": [their_log.get_verbosity(), their_log.is_progress_bar_enabled()],
        "torch": [torch.get_num_threads(), torch.is_grad_enabled()],
        "random": [repr(random.getstate()), repr(numpy.random.get_state())],
        "others": [csv.field_size_limit(), gc.get_threshold(), gc.get_freeze_count(), os.getcwd()],
    }

before = settings()
model, pairs = sys.argv[1], [("It rains, a lot.", "It pours.")]
for name in ("pairs.csv", "pairs.xlsx"):
    parasure.sample(pairs, name)
    scored = parasure.score(name, model=model, explain=True)
parasure.report(scored, model=model)
parasure.compare(*pairs[0], model=parasure.Scorer.load(model))
parasure.deduplicate(pairs[0], model=model)
print(json.dumps([before, settings()]))
"""


def python(*arguments, **options):
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_importing_parasure_imports_no_library():
    code = "import sys; old = {*sys.modules}; import parasure; print(*{*sys.modules} - old)"
    imported = {name.partition(".")[0] for name in python("-c", code).split()}
    assert imported - sys.stdlib_module_names == {"parasure"}


@pytest.mark.slow
def test_the_functions_change_no_setting_of_the_process(bundle_folder, tmp_path):
    before, after = json.loads(python("-c", SETTINGS, bundle_folder, cwd=tmp_path))
    assert after == before


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_docstrings_example_gives_what_it_shows(name, with_general, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"parasure": parasure, "pl": pl}
    example = doctest.DocTestParser().get_doctest(
        getattr(parasure, name).__doc__, names, name, None, 0
    )
    assert doctest.DocTestRunner().run(example) == (0, len(example.examples))


def test_the_notebook_removes_more_with_a_sheet_and_few_wrongly(with_general, tmp_path):
    (tmp_path / "docs").mkdir()
    (tmp_path / "data").symlink_to(ROOT / "data")
    notebook = nbformat.read(ROOT / "docs/deduplicate.ipynb", 4)
    check = """
        wrong = [topic[a] != topic[b] for a, b in result.removed.select("text", "kept_text").rows()]
        by_default = parasure.deduplicate(texts).removed.height
        print(len(texts), len(clean), len(wrong), sum(wrong), by_default)
    """
    notebook.cells.append(nbformat.v4.new_code_cell(check))
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path / "docs"}}).execute()
    texts, kept, removed, wrong, by_default = map(int, notebook.cells[-1].outputs[-1].text.split())
    assert kept + removed == texts
    assert removed > by_default > 0
    assert wrong <= 0.1 * removed
    assert "Warning" not in str([cell.get("outputs") for cell in notebook.cells])
    assert "<mark>" in notebook.cells[1].outputs[-1].data["text/html"]
    assert not list((tmp_path / "docs").iterdir())
