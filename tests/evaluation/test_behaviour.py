import json
from pathlib import Path

import polars as pl
import pytest

from parasure import Scorer
from parasure.common.labels import LABELS
from parasure.evaluation.bundle import SUITE, read_suite

ROOT = Path(__file__).parents[2]


def test_each_rule_has_one_label_and_no_sentence_is_in_the_starter_corpus():
    suite = read_suite(ROOT / SUITE)
    assert set(suite["label"]) == set(LABELS["spt"])
    assert suite.select("rule", "label").n_unique() == suite["rule"].n_unique()
    starter = pl.read_ndjson(ROOT / "data/annotations/starter_pairs.jsonl")
    in_suite, in_starter = (
        {*table["sentence1"], *table["sentence2"]} for table in (suite, starter)
    )
    assert len(in_suite) == 2 * suite.height
    assert not in_suite & in_starter


def test_a_run_reports_each_rule(finished):
    scorer = Scorer.load(finished[0].path / "models/spt")
    reports = finished[0].path / "reports"
    metrics = json.loads((reports / "metrics.json").read_text())["spt"]
    suite = read_suite(ROOT / SUITE)
    negations = scorer.score(suite.filter(rule="negation"))
    right = (negations["prediction"] == "contradiction").mean()
    assert metrics["behaviour"]["rules"]["negation"] == pytest.approx(right)
    assert set(metrics["fast"]["behaviour"]["rules"]) == set(suite["rule"])
    assert "<td>wrong_conversion</td>" in (reports / "index.html").read_text()
