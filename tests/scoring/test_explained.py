import json

import polars as pl
import pytest

from parasure.explain.grounded import explain
from parasure.tables.reading import read_table
from support.commands import invoke

ONE, OTHER = "  The 🚌 seats 40 people.", "The 🚌 seats forty-five people on Sundays."
TABLE = pl.DataFrame(
    {
        "sentence1": [ONE, OTHER, "?", None, "=1+1 is a sum."],
        "sentence2": [OTHER, ONE, "!", "No partner.", "=2+2 is a sum."],
        "explanation": "the user's own",
    }
)


def test_each_row_is_explained_in_its_own_order_and_nothing_else_changes(scorer):
    plain, scored = scorer.score(TABLE), scorer.score(TABLE, explain=True)
    assert scored[:, :-4].rename({"explanation_input": "explanation"}).equals(plain)
    for row in scored.filter(pl.col("status") != "rejected").iter_rows(named=True):
        expected = explain(row["sentence1"], row["sentence2"], row["prediction"])
        assert row["evidence"] == expected.evidence
        assert row["explanation"].startswith(expected.text)
        assert ("prediction set" in row["explanation"]) == (row["status"] != "decided")
    assert scored.select("explanation", "evidence").row(3) == (None, None)
    assert scorer.score(TABLE[:0], explain=True).schema == scored.schema


@pytest.mark.parametrize("extension", ["parquet", "csv", "jsonl", "xlsx"])
def test_explanations_are_written_and_selected_but_kept_off_a_sheet(
    extension, bundle_folder, scorer, tmp_path
):
    source, output = tmp_path / "in.parquet", tmp_path / f"out.{extension}"
    TABLE.write_parquet(source)
    invoke("score", source, "-o", output, "--model", bundle_folder, "--explain")
    expected, found = scorer.score(TABLE, explain=True), read_table(output)
    assert found["explanation"][0] == expected["explanation"][0]
    evidence = found["evidence"].to_list()[1]
    evidence = json.loads(evidence) if isinstance(evidence, str) else evidence
    assert evidence == expected["evidence"].to_list()[1]

    sheet, kept = tmp_path / "sheet.parquet", tmp_path / "kept.parquet"
    invoke("sample", output, "-o", sheet)
    drawn = pl.read_parquet(sheet)
    assert drawn.columns == ["sentence1", "sentence2", "explanation_input", "row", "label"]
    drawn.with_columns(label=pl.lit("yes")).write_parquet(sheet)
    invoke("select", output, "-o", kept, "--label", "precise", "--fdr", 0.5, "--labelled", sheet)
    assert pl.read_parquet(kept)["evidence"].equals(expected["evidence"].drop_nulls())


def test_a_users_own_explanation_column_stays_on_a_sheet(bundle_folder, tmp_path):
    source, output, sheet = (tmp_path / f"{name}.csv" for name in ("in", "out", "sheet"))
    TABLE.write_csv(source)
    invoke("score", source, "-o", output, "--model", bundle_folder)
    invoke("sample", output, "-o", sheet)
    assert set(read_table(sheet)["explanation"]) == {"the user's own"}


def test_compare_marks_the_differing_words_and_prints_no_control_character(bundle_folder):
    pair = ("The bus seats 40 people.\x1b[2J", "The bus seats 45 people.\x1b[2J")
    shown = invoke("compare", *pair, "--model", bundle_folder).stdout
    assert "1: The bus seats [40 people]." in shown
    assert "“45 people” in the second" in shown
    assert "\x1b" not in shown
    assert "bus" not in invoke("compare", *pair, "--model", bundle_folder, "--no-explain").stdout
