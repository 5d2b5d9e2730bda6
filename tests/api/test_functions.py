"""The functions of the top package, on data in memory and on files."""

import inspect
import json
import logging
import re
import tempfile
from pathlib import Path

import datasets
import numpy as np
import pandas as pd
import polars as pl
import pytest
from bs4 import BeautifulSoup

import parasure
from parasure import CalibrationWarning, DataWarning, DriftWarning, ParasureError
from parasure.common.calls import FUNCTIONS
from support.bundles import negations
from support.commands import invoke
from support.jobs import pairs_table

PAIRS = [("The gate is shut.", "The gate is closed."), ("=1+1", "NA"), ("007", None)]
TEXTS = ["The ferry leaves at noon.", "Bake the bread.", "The ferry leaves at noon.", "NA"]
TABLES = {
    "polars": lambda table: table,
    "lazy": pl.DataFrame.lazy,
    "pandas": pl.DataFrame.to_pandas,
    "arrow": pl.DataFrame.to_arrow,
    "datasets": lambda table: datasets.Dataset.from_dict(table.to_dict(as_series=False)),
    "records": pl.DataFrame.to_dicts,
}
LISTS = {
    "list": list,
    "generator": iter,
    "numpy": np.array,
    "polars series": pl.Series,
    "pandas series": pd.Series,
    "datasets column": lambda texts: datasets.Dataset.from_dict({"a": texts})["a"],
}


@pytest.fixture(autouse=True)
def leaves_nothing(tmp_path, monkeypatch):
    """Each test runs in an empty folder, and its calls must leave no temporary file."""
    for name in ("work", "temporary"):
        (tmp_path / name).mkdir()
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temporary"))
    yield
    assert not [path for path in (tmp_path / "temporary").rglob("*") if path.is_file()]


def labelled_rows(count):
    """Pairs that the small binary model gets right. Every other one is a paraphrase."""
    return [(*pair, not at % 2) for at, pair in enumerate(negations(300, count).pairs)]


@pytest.mark.parametrize("form", TABLES)
def test_each_kind_of_table_gives_the_rows_of_the_command(form, scorer, bundle_folder, capsys):
    table = pl.DataFrame(PAIRS, ["a", "b"], orient="row").with_columns(id=pl.Series([7, 8, 9]))
    scored = parasure.score(TABLES[form](table), model=scorer, columns=("a", "b"), explain=True)
    assert (list(Path().iterdir()), capsys.readouterr().out) == ([], "")
    table.write_parquet("in.parquet")
    flags = "--model", bundle_folder, "--columns", "a", "b", "--explain"
    invoke("score", "in.parquet", "-o", "out.parquet", *flags)
    assert scored.equals(pl.read_parquet("out.parquet"))
    assert scored["status"][2] == "rejected"


def test_a_list_of_pairs_a_path_and_the_scorer_agree(scorer, bundle_folder):
    expected = scorer.score(PAIRS)
    expected.select("sentence1", "sentence2").write_ndjson("pairs.jsonl")
    for given in (PAIRS, "pairs.jsonl", Path("pairs.jsonl"), [Path("pairs.jsonl")]):
        assert parasure.score(given, model=bundle_folder).equals(expected)
    assert parasure.score([], model=scorer).schema == expected.schema


def test_with_an_output_the_result_is_a_summary(scorer):
    summary = parasure.score(PAIRS, "out.csv", model=scorer, fail_on="rejected")
    assert (summary.output, summary.counts["rows"]) == ("out.csv", 3)
    assert summary.counts["failed"]["rows"] == 1
    assert [path.name for path in Path().iterdir()] == ["out.csv"]
    assert pl.read_csv("out.csv")["sentence1"][1] == "'=1+1"


@pytest.mark.parametrize("form", LISTS)
def test_each_kind_of_list_is_mined(form, scorer):
    pairs = parasure.mine(LISTS[form](TEXTS), model=scorer)
    assert pairs.select("position1", "position2", "similarity").rows() == [(0, 2, 1)]


def test_strings_in_a_list_are_texts_even_if_they_name_files(scorer):
    Path("a.txt").write_text("A secret.\nA secret.\n")
    assert parasure.mine(["a.txt", "a.txt"], model=scorer)["sentence1"].to_list() == ["a.txt"]
    assert parasure.mine([Path("a.txt")], model=scorer)["sentence1"].to_list() == ["A secret."]


def test_deduplicating_keeps_the_other_columns_and_accounts_for_each_row(scorer):
    table = pd.DataFrame(
        {"text": TEXTS, "price": [1.5, 2, 3, None]}, pd.Index(list("abcd"), name="id")
    )
    mined_here = parasure.deduplicate(table, model=scorer)
    from_pairs = parasure.deduplicate(table, pairs=parasure.mine(table, model=scorer))
    for result in (mined_here, from_pairs):
        assert result.kept.rows() == [("a", TEXTS[0], 1.5), ("b", TEXTS[1], 2), ("d", "NA", None)]
        assert result.removed.select("id", "reason", "kept_id").rows() == [("c", "identical", "a")]
        assert repr(result).startswith("Deduplicated: 3 kept (0 in doubt), 1 removed.")
    assert parasure.deduplicate(TEXTS, against=TEXTS[:1], model=scorer).kept.height == 2
    assert not list(Path().iterdir())


def test_leaks_are_found_in_memory(scorer):
    train = [{"id": "t1", "messages": [{"role": "user", "content": "the ferry leaves at noon"}]}]
    found = parasure.leaks(TEXTS[:2], train, model=scorer)
    assert found["verdict"].to_list() == ["copy", "clean"]
    assert found.select("train_file", "train_id").row(0) == ("`against`", "t1")


def test_a_sheet_is_drawn_labelled_and_used_without_a_file(small_bundle):
    rows = labelled_rows(120)
    scored = parasure.score([row[:2] for row in rows], model=small_bundle)
    sheet = parasure.sample(scored, rows=60)
    assert sheet.columns == ["sentence1", "sentence2", "row", "label"]
    sheet = sheet.with_columns(label=pl.col("row") % 2 == 0)
    chosen = parasure.select(scored, label="paraphrase", fdr=0.1, labelled=sheet.to_pandas())
    assert chosen.columns == scored.columns
    assert set(range(0, 120, 2)) <= set(chosen["row"])
    assert (chosen["row"] % 2).mean() <= 0.1

    calibrated = parasure.calibrate(sheet, model=small_bundle)
    assert sum(calibrated.bundle.record.rows.values()) == 60
    evaluation = parasure.evaluate(
        [rows[n] for n in range(120) if n not in sheet["row"]], model=calibrated
    )
    assert (evaluation.accuracy, evaluation.holds) == (1, True)
    assert evaluation.classes["rows"].sum() == 60
    assert "Model: calibrated in memory" in repr(evaluation)
    assert parasure.score(PAIRS, model=calibrated).height == 3
    assert not list(Path().iterdir())


def test_a_model_is_loaded_again_only_when_it_has_changed(small_bundle):
    def calibration_rows():
        return parasure.compare(*PAIRS[0], model="mine", explain=False)._bundle

    parasure.calibrate(labelled_rows(20), "mine", model=small_bundle)
    assert calibration_rows() is calibration_rows()
    parasure.calibrate(labelled_rows(30), "mine", model=small_bundle)
    assert sum(calibration_rows().record.rows.values()) == 30


def test_a_comparison_prints_as_the_command_does(scorer, bundle_folder):
    texts = "It costs $5, <b>not</b> $6.", "It costs $7."
    comparison = parasure.compare(*texts, model=bundle_folder)
    assert f"{comparison}\n" == invoke("compare", *texts, "--model", bundle_folder).stdout
    printed = invoke("compare", *texts, "--json", "--model", bundle_folder).stdout
    assert comparison.to_dict() == json.loads(printed)
    assert comparison.labels["label"][0] == comparison.prediction
    cell = BeautifulSoup(comparison._repr_html_(), "lxml")
    assert [item.text for item in cell.select(".mathjax_ignore li")] == list(texts)
    assert not cell.select("li b")


def test_a_document_is_a_path_and_two_names_are_refused(scorer):
    Path("old.md").write_text("The shop opens at nine.\n\nDogs are welcome.\n\nBring a bag.\n")
    Path("new.md").write_text("The shop opens at nine.\n\nDogs are welcome.\n")
    comparison = parasure.compare(Path("old.md"), Path("new.md"), "page.html", model=scorer)
    assert [(c["kind"], c["place1"]) for c in comparison.changes] == [("removed", "line 5")]
    assert "Bring a bag." in BeautifulSoup(comparison._repr_html_(), "lxml").table.text
    assert Path("page.html").exists()
    with pytest.raises(ParasureError, match=r"pathlib\.Path"):
        parasure.compare("old.md", "new.md", model=scorer)
    assert parasure.compare("old.md", "A name.", model=scorer).row["sentence1"] == "old.md"


def test_a_report_is_shown_in_a_frame_of_its_own(scorer):
    page = parasure.report(parasure.score([("<i>It</i> rains.", 'It "pours".')], model=scorer))
    frame = BeautifulSoup(page._repr_html_(), "lxml").iframe
    assert (frame["srcdoc"], frame["sandbox"]) == (page.html, ["allow-scripts"])
    assert "&lt;i&gt;" in page.html
    assert not list(Path().iterdir())


@pytest.mark.parametrize(
    ("function", "data", "arguments", "message"),
    [
        ("score", ["one text", "another"], {}, r"^`pairs`: Item 0 is 'one text', not two strings"),
        ("score", {"a": ["x"], "b": ["y"]}, {}, "A dict is no table"),
        ("score", [{"a": "x", "b": "y"}], {}, r"^`pairs`: Can't tell which .*position: `columns`"),
        ("score", "missing.csv", {}, "There is no file at missing.csv"),
        ("score", PAIRS, {"colums": (0, 1)}, "There is no argument 'colums'"),
        ("score", PAIRS, {"fail_on": "precise"}, "^`fail_on` needs an output"),
        ("score", PAIRS, {"significance": 5}, "significance"),
        ("score", PAIRS, {"output": "/dev/null/out.csv"}, "Can't use /dev/null"),
        ("mine", [1, 2], {}, "^`texts`: Item 0 is 1, not a string"),
        ("mine", [], {}, "^`texts` has no text"),
        ("mine", TEXTS, {"neighbours": 0}, "^`neighbours`: It should be greater"),
        ("mine", TEXTS, {"only": "copies"}, "^`only` is 'copies'"),
        ("deduplicate", TEXTS, {"pairs": pairs_table(2)}, "^`pairs` holds no mined pairs"),
        ("select", PAIRS, {"label": "precise"}, r"^`scored` has no results.*`parasure\.score`"),
        ("evaluate", [("a", "b", "maybe")], {}, "unknown labels: 'maybe'"),
        ("report", PAIRS, {"rows": 10**6}, "^`rows` is 1,000,000"),
        ("compare", "a text", {"second": None}, "The second text is None"),
    ],
)
def test_a_mistake_is_named_in_the_terms_of_python(function, data, arguments, message, scorer):
    with pytest.raises(ParasureError, match=message) as raised:
        getattr(parasure, function)(data, model=scorer, **arguments)
    assert not re.search("--|temporary|input.parquet", str(raised.value))


def test_doubts_are_warnings_at_the_callers_line_and_notices_are_logged(scorer, capsys, caplog):
    caplog.set_level(logging.INFO, "parasure")
    with pytest.warns(DataWarning, match="Not compared: 1 blank") as blank:
        parasure.mine([*TEXTS, " "], model=scorer)
    with pytest.warns(CalibrationWarning, match="calibration rows") as few:
        parasure.score(PAIRS, significance=0.001, model=scorer)
    assert {warning.filename for warning in (*blank, *few)} == {__file__}
    assert "`texts`: 4 texts, 3 distinct" in caplog.text
    assert "distinct" not in capsys.readouterr().err


def test_drift_is_a_warning(small_bundle):
    with pytest.warns(DriftWarning, match=r"`parasure\.sample`"):
        parasure.score(pairs_table(80), model=small_bundle)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_docstring_describes_each_argument_the_result_and_the_errors(name):
    function = getattr(parasure, name)
    text = inspect.getdoc(function)
    described = re.findall(r"^    \**(\w+): ", text.partition("Returns:")[0], re.MULTILINE)
    assert described == list(inspect.signature(function).parameters)
    assert re.findall(r"^(\w+):$", text, re.MULTILINE) == ["Args", "Returns", "Raises", "Example"]
    assert name in parasure.__all__
