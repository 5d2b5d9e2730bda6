"""What a scoring job says about drift."""

import json
import warnings

import polars as pl
import pytest

from parasure import DriftWarning, Scorer
from support import bundles
from support.commands import invoke
from support.jobs import pairs_table

POOL = bundles.table_of(bundles.negations(1000, 3000)).sample(fraction=1, shuffle=True, seed=0)


@pytest.fixture(scope="module")
def bundle(small_bundle, tmp_path_factory):
    folder = tmp_path_factory.mktemp("drift")
    POOL[:300].write_csv(folder / "mine.csv")
    invoke("calibrate", folder / "mine.csv", "--model", small_bundle, "-o", folder / "bundle")
    return folder / "bundle"


def score(table, bundle, folder):
    table.write_csv(folder / "in.csv")
    done = invoke(
        "score", folder / "in.csv", "-o", folder / "a.parquet", "--model", bundle, "--json"
    )
    drift = json.loads(done.stdout)["drift"]
    assert json.loads(pl.read_parquet_metadata(folder / "a.parquet")["parasure"])["drift"] == drift
    return drift, done.stderr.splitlines()[-1]


def test_finding_none_in_a_bounded_sample_is_called_no_proof(bundle, tmp_path):
    drift, said = score(POOL[300:], bundle, tmp_path)
    assert drift["finding"] == "none"
    assert 500 < drift["pairs"] <= 1000
    assert "no proof" in said


def test_other_text_is_found_and_the_repair_is_named(bundle, tmp_path):
    drift, said = score(pairs_table(100), bundle, tmp_path)
    assert drift["finding"] == "text"
    assert "not guaranteed" in said
    assert "parasure calibrate" in said


def test_the_scorer_tells_its_caller_too(bundle):
    scorer = Scorer.load(bundle)
    with pytest.warns(DriftWarning, match="unlike the calibration pairs"):
        scorer.score(pairs_table(80))
    assert scorer.drift == {"finding": "text", "pairs": 80}
    with warnings.catch_warnings(action="error", category=DriftWarning):
        scorer.score(bundles.UNSEEN.pairs[:5])
    assert scorer.drift["finding"] == "untested"


def test_another_class_mix_is_told_apart(bundle, tmp_path):
    parts = (
        POOL[300:].filter(label=n)[:rows]
        for n, rows in (("paraphrase", 30), ("not_paraphrase", 270))
    )
    drift, said = score(pl.concat(parts), bundle, tmp_path)
    assert drift["finding"] == "class_mix"
    assert drift["mix"]["paraphrase"] == pytest.approx(0.1, abs=0.05)
    assert "Mondrian calibration keeps each class's error rate" in said


def test_repeats_of_a_few_pairs_are_no_evidence(bundle, tmp_path):
    drift, said = score(pl.concat([pairs_table(5)] * 40), bundle, tmp_path)
    assert drift == {"finding": "untested", "pairs": 5}
    assert "not tested" in said


def test_calibrating_on_a_file_clears_its_alarm_however_often_a_pair_repeats(bundle, tmp_path):
    table = pl.concat([POOL[:300], *[POOL[:1]] * 200])
    table.write_csv(tmp_path / "mine.csv")
    invoke("calibrate", tmp_path / "mine.csv", "--model", bundle, "-o", tmp_path / "new")
    assert score(table, tmp_path / "new", tmp_path)[0]["finding"] == "none"
