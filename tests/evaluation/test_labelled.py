import json

import numpy as np
import polars as pl
import pytest
from scipy.stats import binomtest

from parasure import Scorer
from parasure.common.errors import CalibrationWarning
from parasure.evaluation.labelled import noise_limit
from support import bundles
from support.commands import invoke


def test_the_figures_are_those_of_the_scored_rows(small_bundle, tmp_path):
    table = bundles.table_of(bundles.UNSEEN)
    table = table.with_columns(label=table["label"].scatter([0, 2, 4], "not_paraphrase"))
    table.write_csv(tmp_path / "a.csv")
    command = ["evaluate", tmp_path / "a.csv", "--model", small_bundle, "--significance", 0.2]
    figures = json.loads(invoke(*command, "--json").stdout)
    scored = Scorer.load(small_bundle).score(table, 0.2)
    scored = scored.with_columns(missed=~pl.col("prediction_set").list.contains(pl.col("label")))
    assert figures["accuracy"] == 57 / 60
    assert figures["set_size"] == scored["prediction_set"].list.len().mean()
    assert sum(figures["set_sizes"]) == 60
    for (label,), rows in scored.group_by("label"):
        interval = binomtest(rows["missed"].sum(), rows.height).proportion_ci()
        assert figures["classes"][label]["error"] == rows["missed"].mean()
        assert figures["classes"][label]["error_interval"] == interval._asdict()
    assert "Accuracy 0.950 (" in invoke(*command).stdout


def test_a_file_with_one_class_is_measured(small_bundle, tmp_path):
    bundles.table_of(bundles.UNSEEN).filter(label="paraphrase").write_csv(tmp_path / "a.csv")
    command = ["evaluate", tmp_path / "a.csv", "--model", small_bundle]
    assert list(json.loads(invoke(*command, "--json").stdout)["classes"]) == ["paraphrase"]
    assert "no better than the baseline" not in invoke(*command).stdout


def test_the_calibration_rows_themselves_get_a_warning(small_bundle, tmp_path):
    source = bundles.write(bundles.CALIBRATION, tmp_path / "a.csv")
    with pytest.warns(CalibrationWarning, match="40 of these 40 pairs look like"):
        invoke("evaluate", source, "--model", small_bundle)


def test_a_valid_predictor_is_above_the_noise_limit_once_in_twenty_times():
    generator = np.random.default_rng(0)
    cuts = np.sort(generator.random((4000, 99)), axis=1)[:, 9]
    errors = generator.binomial(400, cuts) / 400
    assert 0.03 < np.mean(errors > noise_limit(0.1, 99, 400, 1)) < 0.06
