"""A model that version 0.1.0 registered, and a run that it couldn't send."""

import json
import shutil
from pathlib import Path

import mlflow.artifacts
import mlflow.pyfunc
import polars as pl
import pytest

from parasure.release.package import SEEN_FILE, read_seen, unseen_rows
from parasure.release.tracking import send_unsent_runs, unsent_runs
from parasure.runtime.registry import open_store


def test_a_registered_model_predicts_what_its_bundle_did(monkeypatch):
    shutil.copytree("binary", "registered/data/bundle")
    Path("registered/code").mkdir()  # empty, so that the installed package is what loads it
    monkeypatch.syspath_prepend(Path("registered/code").resolve())  # as MLflow will, but undone
    model = mlflow.pyfunc.load_model("registered")
    old = pl.read_parquet("inbox-output/pairs.csv.parquet").drop("id").head(3)
    pairs = old.select("sentence1", "sentence2").to_pandas()
    new = model.predict(pairs)
    assert list(new.columns) == old.columns
    assert new["prediction"].tolist() == ["paraphrase", "not_paraphrase", "paraphrase"]
    assert new["prediction_set"].tolist() == old["prediction_set"].to_list()
    for name in ("prob_paraphrase", "p_paraphrase", "p_not_paraphrase"):
        assert new[name].tolist() == pytest.approx(old[name].to_list(), abs=1e-5)
    bolder = model.predict(pairs, params={"significance": 0.3})
    assert bolder["status"].tolist() == ["decided", "decided", "ambiguous"]


def test_a_registered_model_excludes_the_sentences_that_it_trained_on():
    seen = [
        ("The ferry leaves at noon.", "It rains."),
        ("It rains.", "THE FERRY departs, at midday"),
        ("Zoë's café shuts at five.", "It rains."),
        ("It rains.", "Take 35 mg a day."),  # it trained on 3.5 mg
    ]
    unseen = [("The ferry leaves at one.", "It rains."), ("It rains.", "Zoe's cafe shuts at five.")]
    rows = pl.DataFrame(seen + unseen, ["sentence1", "sentence2"], orient="row")
    assert unseen_rows(rows, read_seen(Path("registered", SEEN_FILE))).rows() == unseen


def test_an_unsent_run_is_sent_whole():
    shutil.copytree("unsent", "mlruns/unsent")
    send_unsent_runs()
    assert unsent_runs() == []
    client = open_store()
    (run,) = client.search_runs([client.get_experiment_by_name("ferries").experiment_id])
    assert (run.info.run_name, run.info.status) == ("quick on ferries", "FINISHED")
    assert (run.info.start_time, run.data.tags["corpus.name"]) == (1_790_000_000_000, "ferries")
    assert run.data.params == {"profile": "quick", "split.seed": "3"}
    assert run.data.metrics == {
        "spt/accuracy": 0.75,
        "spt/conformal/test/error": 0.125,
        "spt/training/train_loss": 0.5,
    }
    losses = client.get_metric_history(run.info.run_id, "spt/training/train_loss")
    assert sorted((loss.step, loss.value) for loss in losses) == [(1, 1.5), (2, 0.5)]
    artifact = mlflow.artifacts.load_text(f"{run.info.artifact_uri}/reports/metrics.json")
    assert json.loads(artifact) == {
        "spt": {"accuracy": 0.75, "conformal": {"test": {"error": 0.125}}}
    }
