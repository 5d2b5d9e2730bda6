"""A bundle with fold models, and with smoothed p-values."""

import json
import shutil

import numpy as np
import polars as pl
import pytest

from parasure import ParasureError, Scorer
from parasure.evaluation.bundle import evaluate
from parasure.evaluation.settings import EvaluationSettings
from parasure.export.adapt import adapt
from parasure.runtime.backends import BackendOptions
from parasure.text.traits import draws
from support import bundles
from support.commands import invoke

PAIRS = bundles.UNSEEN.pairs
P_VALUES = ["p_paraphrase", "p_not_paraphrase"]


@pytest.fixture(scope="module")
def bundle(small_bert, small_bundle, tmp_path_factory):
    return bundles.build_cross(small_bert, tmp_path_factory.mktemp("cross"), small_bundle)


@pytest.mark.parametrize("precision", ["int8", "float32"])
def test_the_p_values_are_those_of_the_definition(precision, bundle):
    scorer = Scorer.load(bundle, precision=precision)
    model, expected = scorer.bundle.model, np.zeros((len(PAIRS), 2))
    for number, fold in enumerate(bundles.FOLDS):
        own, new = (model.run_fold(number, pairs, None).logits for pairs in (fold.pairs, PAIRS))
        for label in (0, 1):
            known = (own[:, 1 - label] - own[:, label])[fold.truth == label]
            scores = (new[:, 1 - label] - new[:, label])[:, None]
            above, equal = (known > scores).sum(axis=1), (known == scores).sum(axis=1)
            expected[:, label] += (above + draws(PAIRS) * (equal + 1)) / (len(known) + 1) / 2
    assert scorer.bundle.backend == f"cross-onnx-{precision}"
    np.testing.assert_allclose(scorer.score(PAIRS)[P_VALUES].to_numpy(), expected, atol=1e-12)


@pytest.mark.parametrize("fast", [False, True])
def test_a_bulk_job_gives_the_same_results_and_says_what_is_guaranteed(fast, bundle, tmp_path):
    table = bundles.table_of(bundles.UNSEEN)
    pl.concat([table, table.head(5).with_columns(sentence2=pl.lit(" ")), table]).write_csv(
        tmp_path / "in.csv"
    )
    flags = ["--model", bundle, "--significance", "0.2,paraphrase=0.05", *["--fast"] * fast]
    said = invoke("score", tmp_path / "in.csv", "-o", tmp_path / "out.parquet", *flags).stderr
    scored = pl.read_parquet(tmp_path / "out.parquet").filter(pl.col("status") != "rejected")
    expected = Scorer.load(bundle, fast).score(PAIRS * 2, {"default": 0.2, "paraphrase": 0.05})
    assert scored[[*P_VALUES, "prediction_set"]].equals(expected[[*P_VALUES, "prediction_set"]])
    assert [len(each) for each in scored["prediction_set"]] == [
        (first > 0.05) + (second > 0.2) for first, second in scored[P_VALUES].rows()
    ]
    assert ("twice the significance" in said) != fast


def test_whoever_may_read_a_new_file_may_read_the_bundle(bundle):
    assert bundles.is_as_readable_as_a_new_file(bundle)


def test_a_damaged_fold_model_is_named(bundle, tmp_path):
    copy = shutil.copytree(bundle, tmp_path / "copy")
    shutil.copyfile(copy / "folds/0/onnx/model.onnx", copy / "folds/1/onnx/model.onnx")
    with pytest.raises(ParasureError, match=r"folds/1/onnx/model\.onnx is missing or damaged"):
        Scorer.load(copy, precision="float32")


def test_another_processor_falls_back_to_the_fold_models_and_can_be_adapted(bundle, tmp_path):
    copy = shutil.copytree(bundle, tmp_path / "copy")
    bundles.as_if_from_another_processor(copy, "cross-onnx-int8")
    with pytest.warns(UserWarning, match="Scoring with cross-onnx-float32"):
        Scorer.load(copy)
    assert adapt(copy, BackendOptions(device="cpu")) == ["cross-onnx-int8-2"]
    assert Scorer.load(copy).score(PAIRS).equals(Scorer.load(bundle).score(PAIRS))


def test_the_gpus_code_runs_every_fold_model(bundle, tmp_path):
    copy = shutil.copytree(bundle, tmp_path / "copy")
    adapt(copy, BackendOptions(device="torch-cpu", precision="float32"))
    theirs, ours = Scorer.load(copy, device="torch-cpu"), Scorer.load(copy, precision="float32")
    assert theirs.bundle.record.predictor == "mondrian_cross"
    by_fold = (each.bundle.model.run(PAIRS).by_fold for each in (theirs, ours))
    np.testing.assert_allclose(*by_fold, atol=1e-4)


def test_the_pipeline_measures_all_four_predictors(bundle):
    def split(rows):
        return bundles.table_of(rows).with_columns(
            pair_id=pl.lit(""), origin=pl.lit("corpus"), is_paraphrase=rows.truth == 0
        )

    settings = EvaluationSettings(significance=0.1, bootstraps=100, redraws=100, seed=0)
    loaded = Scorer.load(bundle).bundle
    found = evaluate(loaded, "binary", split(bundles.CALIBRATION), split(bundles.UNSEEN), settings)
    variants = found.metrics["variants"]
    assert len(variants) == 8
    assert variants["mondrian_cross_softmax"]["S"] == found.metrics["conformal"]["S"]
    assert found.metrics["conformal"]["S"] == pytest.approx(
        found.predictions[P_VALUES].to_numpy().mean()
    )


def test_new_rows_calibrate_the_fold_models_as_one(bundle, tmp_path):
    source, new = bundles.write(bundles.UNSEEN, tmp_path / "mine.csv"), tmp_path / "new"
    invoke("calibrate", source, "--model", bundle, "-o", new)
    other = bundles.write(bundles.negations(700, 40), tmp_path / "other.csv")
    found = json.loads(invoke("evaluate", other, "--model", new, "--json").stdout)
    assert (found["backend"], found["predictor"]) == ("cross-onnx-int8", "mondrian")
    assert Scorer.load(new).bundle.record.rows == {"paraphrase": 30, "not_paraphrase": 30}
