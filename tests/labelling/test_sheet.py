from collections import Counter

import openpyxl
import polars as pl
import pytest
import xlsxwriter

from parasure import ParasureError
from parasure.common.labels import LABELS
from parasure.tables.labelled import read_labelled
from parasure.tables.reading import read_table
from parasure.tables.schemas import Reservoir
from support import bundles
from support.commands import invoke
from support.workspace import ROOT

TABLE = bundles.table_of(bundles.negations(0, 200)).rename({"label": "truth"})


@pytest.fixture
def source(tmp_path):
    TABLE.write_csv(tmp_path / "pairs.csv")
    return tmp_path / "pairs.csv"


def test_every_row_is_as_likely_in_any_place_whatever_the_chunks():
    table, firsts = pl.DataFrame({"n": range(10)}), Counter()
    for seed in range(500):
        whole, parts = Reservoir(3, seed), Reservoir(3, seed)
        whole.add(table)
        for part in (table[:0], table[:1], table[1:6], table[:0], table[6:]):
            parts.add(part)
        assert parts.sample.equals(whole.sample)
        firsts[whole.sample["n"][0]] += 1
    assert all(30 <= firsts[n] <= 70 for n in range(10))


@pytest.mark.parametrize("extension", ["csv", "xlsx", "jsonl"])
def test_a_sheet_has_the_rows_numbers_and_an_empty_label(extension, source, tmp_path):
    said = invoke("sample", source, "-o", tmp_path / f"a.{extension}", "-n", 50).stderr
    sheet = read_table(tmp_path / f"a.{extension}")
    rows = sheet["row"].cast(pl.Int64)
    assert sheet.select(TABLE.columns).equals(TABLE[rows])
    assert rows.n_unique() == 50
    assert not rows.is_sorted()
    assert not any(sheet["label"])
    assert "At significance 0.1, each class needs 9 labelled rows" in said


def test_the_seed_decides_the_sample(source, tmp_path):
    for name, seed in (("a", 0), ("b", 0), ("c", 1)):
        invoke("sample", source, "-o", tmp_path / f"{name}.csv", "-n", 20, "--seed", seed)
    a, b, c = ((tmp_path / f"{name}.csv").read_bytes() for name in "abc")
    assert a == b != c


def test_it_says_what_a_labels_own_significance_needs(source, tmp_path):
    flags = ["--significance", "0.05,contradiction=0.01"]
    said = invoke("sample", source, "-o", tmp_path / "a.csv", *flags).stderr
    assert "200 of 200 rows" in said
    assert "0.01, contradiction needs 99 labelled rows" in said
    assert "0.05, each other class needs 19 labelled rows" in said


def test_a_scored_file_gives_no_results_away_and_no_rejected_rows(small_bundle, tmp_path):
    blanked = pl.when(pl.int_range(200) % 10 > 0).then("sentence2")
    TABLE.with_columns(blanked).write_csv(tmp_path / "pairs.csv")
    invoke("score", tmp_path / "pairs.csv", "-o", tmp_path / "scored.csv", "--model", small_bundle)
    said = invoke("sample", tmp_path / "scored.csv", "-o", tmp_path / "sheet.csv").stderr
    sheet = pl.read_csv(tmp_path / "sheet.csv")
    assert sheet.columns == [*TABLE.columns, "row", "label"]
    assert sorted(sheet["row"]) == [n for n in range(200) if n % 10]
    assert "about 80 paraphrase, 100 not_paraphrase" in said


def test_a_formula_stays_text_in_the_sheet_and_comes_back_as_it_was(tmp_path):
    pl.DataFrame({"sentence1": ["=1+1"], "sentence2": ["-2 degrees"]}).write_csv(tmp_path / "a.csv")
    invoke("sample", tmp_path / "a.csv", "-o", tmp_path / "sheet.csv")
    sheet = pl.read_csv(tmp_path / "sheet.csv")
    assert sheet["sentence1"][0] == "'=1+1"
    sheet.with_columns(label=pl.lit("no")).write_csv(tmp_path / "sheet.csv")
    assert read_labelled(tmp_path / "sheet.csv", LABELS["binary"]).pairs == [("=1+1", "-2 degrees")]


@pytest.mark.parametrize("column", ["label", "Label", "ok"])
def test_a_sheet_with_labels_is_never_overwritten(column, source, tmp_path):
    sheet = tmp_path / "sheet.csv"
    invoke("sample", source, "-o", sheet)
    invoke("sample", source, "-o", sheet)
    pl.read_csv(sheet).with_columns(pl.lit("yes").alias(column)).write_csv(sheet)
    with pytest.raises(
        ParasureError, match=f"entries in its column '{column}', which would be lost"
    ):
        invoke("sample", source, "-o", sheet)
    assert set(pl.read_csv(sheet)[column]) == {"yes"}


def test_a_file_without_pairs_is_refused(tmp_path):
    (tmp_path / "a.csv").write_text("sentence1,sentence2\n")
    with pytest.raises(ParasureError, match="no pair to label"):
        invoke("sample", tmp_path / "a.csv", "-o", tmp_path / "sheet.csv")


@pytest.mark.parametrize("name", ["titled.csv", "tabs.xlsx"])
def test_nor_is_a_sheet_under_a_title_or_on_another_tab(name, tmp_path):
    rows = [["sentence1", "sentence2", "row", "verdict"], ["It rains.", "It pours.", "0", "yes"]]
    (tmp_path / "titled.csv").write_text("\n".join(["My labels", *map(",".join, rows)]))
    with xlsxwriter.Workbook(tmp_path / "tabs.xlsx") as book:
        for tab_rows in (rows[:1], rows):
            sheet = book.add_worksheet()
            for number, row in enumerate(tab_rows):
                sheet.write_row(number, 0, row)
    with pytest.raises(ParasureError, match="'verdict', which would be lost"):
        invoke("sample", ROOT / "data/samples/pairs.csv", "-o", tmp_path / name)


def test_a_workbook_has_a_drop_down_wrapped_text_and_a_guide(tmp_path):
    pairs = [(f"Bus {n} is running late again this morning.", "It is late.") for n in range(3)]
    pl.DataFrame(pairs, ["text1", "text2"], orient="row").write_csv(tmp_path / "pairs.csv")
    invoke("sample", tmp_path / "pairs.csv", "-o", tmp_path / "sheet.xlsx")
    rows, guide = openpyxl.load_workbook(tmp_path / "sheet.xlsx")
    (menu,) = rows.data_validations.dataValidation
    assert (str(menu.sqref), rows["D1"].value) == ("D2:D4", "label")
    assert menu.formula1 == '"precise,imprecise,relevant,contradiction,irrelevant,yes,no"'
    assert rows["A2"].alignment.wrap_text
    assert any(line.startswith("contradiction: ") for (line,) in guide.values)
