"""The bundles, scored files, sheets and resume state of version 0.1.0 still open."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest

from parasure import ParasureError, Scorer
from parasure.common.files import digest
from parasure.runtime.bundle import calibration_at
from parasure.runtime.calibration import ROWS_FILE, HeldOutRows
from support.commands import invoke


def state_of(folder):
    return digest(sorted(filter(Path.is_file, Path(folder).rglob("*"))))


def test_a_bundle_with_its_rows_is_calibrated_once_for_todays_marks(capsys):
    before, (_, stored) = state_of("spt"), calibration_at("spt", "onnx-float32")
    bundle = Scorer.load("spt", precision="float32").bundle
    rows = HeldOutRows.read(Path("spt"), bundle.manifest).calibration
    np.testing.assert_array_equal(bundle.stored.logits, bundle.model.run(rows.pairs).logits)
    assert 0 < (np.abs(bundle.stored.logits - stored.logits).max(axis=1) > 1e-4).mean() < 0.5
    assert "calibrated once" in capsys.readouterr().err
    again = Scorer.load("spt", precision="float32").bundle
    np.testing.assert_array_equal(again.stored.logits, bundle.stored.logits)
    assert (capsys.readouterr().err, state_of("spt")) == ("", before)


def test_a_damaged_cache_is_made_again(tmp_path):
    expected = Scorer.load("spt").bundle.stored.logits
    (cached,) = tmp_path.glob("cache/parasure/calibrations/*/*")
    cached.write_bytes(cached.read_bytes()[:-8] + bytes(range(8)))
    np.testing.assert_array_equal(Scorer.load("spt").bundle.stored.logits, expected)


def test_a_bundle_without_its_rows_keeps_its_calibration():
    Path("spt", ROWS_FILE).unlink()
    bundle = Scorer.load("spt").bundle
    np.testing.assert_array_equal(
        bundle.stored.logits, calibration_at("spt", bundle.backend)[1].logits
    )


@pytest.mark.parametrize("name", [ROWS_FILE, "calibration/onnx-float32.safetensors"])
def test_damage_to_a_calibration_is_noticed(name):
    content = Path("spt", name).read_bytes()
    changed = content.replace(b" the ", b" th ") if name == ROWS_FILE else content[:-1] + b"\1"
    Path("spt", name).write_bytes(changed)
    with pytest.raises(ParasureError, match="missing or damaged"):
        Scorer.load("spt", precision="float32")


def test_only_a_pair_with_a_mended_mark_gets_other_probabilities():
    old = pl.read_parquet("scored.parquet")
    new = Scorer.load("spt").score(old.select("id", "sentence1", "sentence2"))
    assert new.drop("more_detail").schema == old.schema
    is_same = (new["prob_precise"] - old["prob_precise"]).abs() < 1e-5
    assert is_same.to_list() == [True, False, True, None]


@pytest.mark.parametrize(("task", "resumes"), [("binary", True), ("spt", False)])
def test_an_unfinished_job_keeps_its_shards_unless_the_marks_changed_them(task, resumes):
    said = invoke("score", "pairs.csv", "-o", f"unfinished-{task}.csv", "--model", task).stderr
    assert ("Resuming: 3 of 3" in said) == resumes
    invoke("score", "pairs.csv", "-o", "fresh.csv", "--model", task)
    resumed, fresh = (pl.read_csv(name) for name in (f"unfinished-{task}.csv", "fresh.csv"))
    assert resumed["prediction_set"].equals(fresh["prediction_set"])


@pytest.mark.parametrize("name", ["scored.parquet", "scored.csv"])
def test_a_scored_file_and_its_sheet_can_be_reported_and_selected_from(name):
    assert "4 rows" in invoke("report", name, "--model", "spt").stderr
    flags = "-o", "kept.jsonl", "--label", "precise"
    assert "calibration rows of spt" in invoke("select", name, "--model", "spt", *flags).stderr
    sheet = pl.read_csv("sheet.csv", infer_schema=False)
    sheet.with_columns(label=pl.Series(["yes", "no", "yes"])).write_csv("sheet.csv")
    invoke("select", name, "--labelled", "sheet.csv", *flags)
    kept = pl.read_ndjson("kept.jsonl")["sentence1"].to_list()
    assert kept == ["The ferry leaves at noon.", "=SUM(A1) adds the cells."]


def test_mined_pairs_can_be_deduplicated():
    invoke("deduplicate", "texts.txt", "--pairs", "mined.parquet", "-o", "clean.txt")
    assert pl.read_csv("clean.removed.csv").select("position", "reason").rows() == [
        (2, "identical")
    ]
