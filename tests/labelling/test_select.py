import json
import shutil
import warnings

import numpy as np
import polars as pl
import pytest
from scipy.stats import false_discovery_control

from parasure import ParasureError, Scorer
from parasure.common.errors import CalibrationWarning
from parasure.conformal.measures import probabilities
from parasure.tables.reading import read_table
from support import bundles
from support.commands import invoke
from support.jobs import pairs_table

POOL = bundles.table_of(bundles.negations(1000, 700)).sample(fraction=1, shuffle=True, seed=0)
POOL = POOL.rename({"label": "truth"})
SHARES = ["prob_paraphrase", "prob_not_paraphrase"]
WANTED = ["--label", "paraphrase", "--fdr", 0.1003]


@pytest.fixture(scope="module")
def home(small_bundle, tmp_path_factory):
    """A bundle, pairs that are drawn like its calibration rows, and their results."""
    folder = tmp_path_factory.mktemp("selection")
    POOL[:300].write_csv(folder / "mine.csv")
    invoke("calibrate", folder / "mine.csv", "--model", small_bundle, "-o", folder / "bundle")
    blanked = pl.when(pl.int_range(400) != 7).then("sentence2")
    POOL[300:].with_columns(blanked).write_csv(folder / "pairs.csv")
    score(folder / "pairs.csv", folder / "scored.parquet", folder)
    return folder


def score(source, output, home, *flags):
    invoke("score", source, "-o", output, "--model", home / "bundle", *flags)
    return output


def labelled_sheet(scored, path, rows=100):
    invoke("sample", scored, "-o", path, "-n", rows)
    sheet = pl.read_csv(path)
    sheet = sheet.with_columns(
        label=sheet["truth"].replace_strict({"paraphrase": "Yes"}, default="no")
    )
    sheet.write_csv(path)
    return sheet


def odds(shares):
    return shares[:, 0] / shares[:, 1]


def by_definition(known, wanted, scored):
    scored = scored.filter(pl.col("status") != "rejected")
    above = odds(known)[~wanted] >= odds(scored[SHARES].to_numpy())[:, None]
    adjusted = false_discovery_control((above.sum(axis=1) + 1) / (len(known) + 1))
    return scored.filter(adjusted <= 0.1003)


@pytest.mark.parametrize("name", ["a.parquet", "a.csv", "a.tsv", "a.jsonl", "a.xlsx", "parts/"])
def test_any_scored_file_gives_the_rows_of_the_definition(name, home, tmp_path):
    scored = score(home / "pairs.csv", f"{tmp_path}/{name}", home)
    with warnings.catch_warnings(action="error", category=CalibrationWarning):
        flags = ["-o", tmp_path / "kept.parquet", "--model", home / "bundle", *WANTED]
        said = invoke("select", scored, *flags).stderr
    bundle = Scorer.load(home / "bundle").bundle
    known = probabilities(bundle.stored.logits, bundle.record.temperature)
    expected = by_definition(
        known, bundle.stored.truth == 0, pl.read_parquet(home / "scored.parquet")
    )
    kept = pl.read_parquet(tmp_path / "kept.parquet")
    assert 150 < kept.height < 300
    assert kept.schema == expected.schema
    columns = ["row", "sentence2", "prediction_set", "status", "reason", "truncated"]
    assert kept[columns].equals(expected[columns])
    assert "only on the assumption that this file is drawn like them" in said


def test_a_labelled_sheet_needs_no_bundle_and_its_labels_stand(home, tmp_path):
    sheet = labelled_sheet(home / "scored.parquet", tmp_path / "sheet.csv")
    flags = ["--labelled", tmp_path / "sheet.csv", "-o", tmp_path / "kept.csv", "--json", *WANTED]
    counts = json.loads(invoke("select", home / "scored.parquet", *flags).stdout)
    scored, yes = pl.read_parquet(home / "scored.parquet"), (sheet["label"] == "Yes").to_numpy()
    others = scored.filter(~pl.col("row").is_in(sheet["row"].to_list()))
    found = by_definition(scored[sheet["row"]][SHARES].to_numpy(), yes, others)
    expected = sorted([*found["row"], *sheet["row"].filter(yes)])
    assert pl.read_csv(tmp_path / "kept.csv")["row"].to_list() == expected
    assert counts == {
        "rows": 400,
        "selected": len(expected),
        "marked_yes": yes.sum(),
        "labelled": 100,
    }


def test_a_sheet_may_be_half_done_sorted_and_saved_by_a_spreadsheet(home, tmp_path):
    sheet = labelled_sheet(home / "scored.parquet", tmp_path / "sheet.csv", 200)
    sheet.head(100).write_csv(tmp_path / "first.csv")
    half = sheet.with_columns(label=pl.when(pl.int_range(200) < 100).then("truth")).sort("row")
    half.write_excel(tmp_path / "half.xlsx")
    half.write_csv(tmp_path / "half.csv", separator=";", include_bom=True)
    kept = []
    for name in ("first.csv", "half.xlsx", "half.csv"):
        flags = ["--labelled", tmp_path / name, "-o", tmp_path / "kept.csv", *WANTED]
        invoke("select", home / "scored.parquet", *flags)
        kept.append((tmp_path / "kept.csv").read_bytes())
    assert len(set(kept)) == 1


@pytest.mark.parametrize("name", ["a.parquet", "a.csv"])
@pytest.mark.parametrize(
    ("table", "message"),
    [
        (pairs_table(80), "text unlike"),
        (pl.concat([pairs_table(80)] * 2), "text unlike"),
        (POOL[300:].filter(truth="paraphrase"), "another class mix"),
    ],
)
def test_drifted_input_is_refused_without_a_sheet(name, table, message, home, tmp_path):
    table.write_csv(tmp_path / "in.csv")
    scored = score(tmp_path / "in.csv", tmp_path / name, home)
    with pytest.raises(ParasureError, match=f"{message}.*parasure sample.*--labelled"):
        invoke("select", scored, "-o", tmp_path / "kept.csv", "--model", home / "bundle", *WANTED)


def test_too_few_labelled_rows_are_named_with_what_would_help(home, tmp_path):
    labelled_sheet(home / "scored.parquet", tmp_path / "sheet.csv", 20)
    flags = ["--labelled", tmp_path / "sheet.csv", "--label", "paraphrase", "--fdr", 0.01, "--json"]
    with pytest.warns(
        CalibrationWarning, match=r"20 labelled rows are too few.*takes \d{3}.*raise"
    ):
        done = invoke("select", home / "scored.parquet", "-o", tmp_path / "kept.csv", *flags)
    assert json.loads(done.stdout)["selected"] == json.loads(done.stdout)["marked_yes"]


def test_a_sheet_that_is_no_random_sample_is_refused(home, tmp_path):
    best = pl.read_parquet(home / "scored.parquet").sort("prob_paraphrase").drop_nulls("prediction")
    best = pl.concat([best.tail(100), best.head(3)])
    best.select("row", "sentence1", "sentence2", label="truth").write_csv(tmp_path / "sheet.csv")
    flags = ["--labelled", tmp_path / "sheet.csv", "-o", tmp_path / "kept.csv", *WANTED]
    with pytest.raises(ParasureError, match="no random sample"):
        invoke("select", home / "scored.parquet", *flags)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (pl.col("row") + 1000, "has 0 times"),
        (pl.col("row").reverse(), "other sentences"),
        (pl.col("label").replace("no", None), "only yeses are filled in"),
        (pl.when((pl.col("label") == "Yes") | (pl.int_range(100) < 4)).then("label"), "yeses are"),
        (pl.lit(3).alias("row"), "needs its own number"),
        (pl.lit("perhaps").alias("label"), "unknown labels: 'perhaps'"),
    ],
)
def test_a_sheet_that_does_not_fit_the_file_is_refused(change, message, home, tmp_path):
    sheet = labelled_sheet(home / "scored.parquet", tmp_path / "sheet.csv")
    sheet.with_columns(change).write_csv(tmp_path / "sheet.csv")
    flags = ["--labelled", tmp_path / "sheet.csv", "-o", tmp_path / "kept.csv", *WANTED]
    with pytest.raises(ParasureError, match=message):
        invoke("select", home / "scored.parquet", *flags)
    assert not (tmp_path / "kept.csv").exists()


@pytest.mark.parametrize("name", ["a.parquet", "a.csv"])
def test_another_bundle_than_the_one_that_scored_is_refused(name, home, small_bundle, tmp_path):
    scored = score(home / "pairs.csv", tmp_path / name, home)
    with pytest.raises(ParasureError, match="did not score"):
        invoke("select", scored, "-o", tmp_path / "kept.csv", "--model", small_bundle, *WANTED)


@pytest.mark.parametrize(
    ("name", "flags", "message"),
    [
        ("pairs.csv", WANTED, "has no results"),
        ("scored.parquet", ["--label", "precise"], "'precise' is no label of this file"),
        ("scored.parquet", ["--label", "paraphrase,not_paraphrase"], "some, but not all"),
        ("scored.parquet", ["--label", "paraphrase", "--fdr", 5], "For 5%, give 0.05"),
    ],
)
def test_a_mistake_is_named(name, flags, message, home, tmp_path):
    with pytest.raises(ParasureError, match=message):
        invoke("select", home / name, "-o", tmp_path / "kept.csv", *flags)


@pytest.mark.parametrize("text", ["@desk", "'+4420", "'=1+1", "''- a", "'tis", "-5"])
def test_text_that_a_spreadsheet_would_run_is_selected_as_it_was(text, home, tmp_path):
    POOL[300:].with_columns(pl.lit(text).alias("@note")).write_csv(tmp_path / "a.csv")
    scored = score(tmp_path / "a.csv", tmp_path / "scored.csv", home)
    invoke("select", scored, "-o", tmp_path / "a.jsonl", "--model", home / "bundle", *WANTED)
    assert set(read_table(tmp_path / "a.jsonl")["@note"]) == {text}


def test_a_sheet_without_the_texts_is_refused(home, tmp_path):
    sheet = labelled_sheet(home / "scored.parquet", tmp_path / "sheet.csv")
    sheet.select("row", "label").write_csv(tmp_path / "sheet.csv")
    flags = ["--labelled", tmp_path / "sheet.csv", "-o", tmp_path / "kept.csv", *WANTED]
    with pytest.raises(ParasureError, match="lacks the columns"):
        invoke("select", home / "scored.parquet", *flags)


def test_a_sheet_of_other_text_in_another_script_is_refused(home, tmp_path):
    for name, text in (("old", "今天下雨。"), ("new", "公交车晚点了。")):
        table = pl.read_parquet(home / "scored.parquet")
        table = table.with_columns(sentence1=pl.lit(text), sentence2=pl.lit(text))
        table.write_parquet(tmp_path / f"{name}.parquet")
    labelled_sheet(tmp_path / "old.parquet", tmp_path / "sheet.csv")
    flags = ["--labelled", tmp_path / "sheet.csv", "-o", tmp_path / "kept.csv", *WANTED]
    invoke("select", tmp_path / "old.parquet", *flags)
    with pytest.raises(ParasureError, match="other sentences"):
        invoke("select", tmp_path / "new.parquet", *flags)


def test_yes_for_a_paraphrase_never_selects_it_as_a_non_paraphrase(home, tmp_path):
    labelled_sheet(home / "scored.parquet", tmp_path / "sheet.csv")
    flags = ["--labelled", tmp_path / "sheet.csv", "--label", "not_paraphrase"]
    with pytest.raises(ParasureError, match="Yes must mean that --label fits"):
        invoke("select", home / "scored.parquet", "-o", tmp_path / "kept.csv", *flags)


@pytest.mark.parametrize("command", [["sample"], ["select", *WANTED]])
def test_the_files_of_two_jobs_are_not_taken_for_one(command, home, tmp_path):
    (tmp_path / "both").mkdir()
    for name in ("a", "b"):
        shutil.copy(home / "scored.parquet", tmp_path / f"both/{name}.parquet")
    with pytest.raises(ParasureError, match="from another job"):
        invoke(*command, tmp_path / "both", "-o", tmp_path / "out.csv")


def test_several_labels_are_summed_over_a_file_of_many_chunks(tmp_path):
    labels = ["precise", "imprecise", "relevant"]
    generator, rows = np.random.default_rng(0), 300_000
    shares = generator.dirichlet([0.2, 0.2, 0.4], rows)
    wanted = generator.random(rows) > shares[:, 2]
    table = pl.DataFrame({"wanted": wanted, "row": range(rows), "prediction": "precise"})
    table = table.hstack(pl.DataFrame(shares, [f"prob_{label}" for label in labels]))
    table.with_columns(status=pl.lit("decided")).write_parquet(tmp_path / "a.parquet")
    table[::30].select("row", label="wanted").write_csv(tmp_path / "sheet.csv")
    flags = ["--label", "Precise,imprecise", "--labelled", tmp_path / "sheet.csv"]
    invoke("select", tmp_path / "a.parquet", "-o", tmp_path / "kept.parquet", *flags)
    kept = read_table(tmp_path / "kept.parquet").filter(pl.col("row") % 30 > 0)
    assert 1 - kept["wanted"].mean() == pytest.approx(0.05, abs=0.01)
    assert (
        kept.height
        == (
            table.filter(pl.col("row") % 30 > 0)["prob_relevant"] <= kept["prob_relevant"].max()
        ).sum()
    )
