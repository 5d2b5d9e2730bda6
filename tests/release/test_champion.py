"""Registering bundles in a real MLflow store, promoting them, and scoring with them."""

import json
import re
import shutil
import sys
from contextlib import chdir
from dataclasses import replace

import httpx
import mlflow.pyfunc
import polars as pl
import pytest

from parasure import ParasureError, Scorer
from parasure.evaluation.classification import PairedDifference
from parasure.evaluation.guarantee import coverage_alarms
from parasure.export.calibrate import calibrate
from parasure.export.onnx_export import export
from parasure.flows.dvc_commands import environment
from parasure.release.champion import promote
from parasure.release.package import register
from parasure.release.settings import ReleaseSettings
from parasure.release.tracking import RunRecord, record
from parasure.runtime.registry import fetch_bundle, open_store, store_uri
from parasure.scoring.job import score_file
from parasure.training.finetune import finetune
from support.bundles import (
    CALIBRATION,
    RECIPE,
    SETTINGS,
    TRAIN,
    UNSEEN,
    VALIDATION,
    edit_manifest,
    table_of,
    write,
)
from support.commands import invoke
from support.jobs import program
from support.servers import free_port, mlflow_server, running

CHAMPION = "models:/parasure@champion"
ROWS = table_of(UNSEEN).with_columns(is_paraphrase=pl.col("label") == "paraphrase")


@pytest.fixture(scope="module")
def worse(small_bert, tmp_path_factory):
    """It has learnt the labels the wrong way round."""
    folder = tmp_path_factory.mktemp("worse")
    train, validation = (replace(rows, truth=1 - rows.truth) for rows in (TRAIN, VALIDATION))
    paths = {"output": folder / "trained", "checkpoint_file": folder / "state.pt"}
    training = finetune(small_bert, train, validation, RECIPE, title="Worse", **paths)
    export(folder / "trained", "binary", training, VALIDATION.pairs, folder / "exported")
    about = {"corpus": {"name": "buses"}}
    calibrate(folder / "exported", VALIDATION, CALIBRATION, SETTINGS, about, folder / "bundle")
    return folder / "bundle"


@pytest.fixture
def as_good(small_copy):
    edit_manifest(small_copy, lambda manifest: manifest["provenance"].update(note="again"))
    return small_copy


@pytest.fixture(scope="module")
def empty_store(tmp_path_factory):
    path = tmp_path_factory.mktemp("store") / "mlflow.db"
    mlflow.MlflowClient(f"sqlite:///{path}")
    return path


@pytest.fixture(autouse=True)
def _store(empty_store, tmp_path, monkeypatch):
    shutil.copy(empty_store, tmp_path)
    monkeypatch.chdir(tmp_path)


def offer(bundle, trained_on=TRAIN, **settings):
    run_id, client = record(RunRecord("a run", {}, {}, {}, {}, []), "parasure"), open_store()
    version = register(client, "parasure", bundle, [table_of(trained_on)], run_id)
    return promote(client, version, bundle, ROWS, ReleaseSettings(**settings))


def champion():
    return Scorer.load(CHAMPION).bundle.location


def test_a_worse_model_leaves_the_champion_and_one_as_good_replaces_it(
    small_bundle, worse, as_good
):
    assert offer(small_bundle) == "models:/parasure/1 is now the champion: there was none."
    assert offer(small_bundle) == "models:/parasure/1 is the champion."
    refusal = offer(worse)
    assert "/2 is not the champion: on 60 validation rows, its macro F1 differs by -" in refusal
    assert (offer(worse), champion()) == (refusal, "models:/parasure/1")
    assert "/3 is now the champion" in offer(as_good)

    assert "models:/parasure/1 is now" in invoke("rollback").stderr
    assert "it was rolled back" in offer(as_good)
    with pytest.raises(ParasureError, match="replaced no other version"):
        invoke("rollback")
    with pytest.raises(ParasureError, match="has no version 9"):
        invoke("rollback", "--to", 9)
    assert champion() == "models:/parasure/1"
    invoke("rollback", "--to", 3)
    assert champion() == "models:/parasure/3"


def test_a_coverage_alarm_blocks_the_champion(small_bundle):
    run_id, client = record(RunRecord("a run", {}, {}, {}, {}, []), "parasure"), open_store()
    register(client, "parasure", small_bundle, [], run_id)
    client.set_model_version_tag("parasure", "1", "alarm", "The test error is 0.5.")
    assert "raised the coverage alarm" in offer(small_bundle)
    with pytest.raises(ParasureError, match="MLflow has no"):
        champion()


def test_the_starter_corpus_never_replaces_a_real_one(small_bundle, small_copy):
    edit_manifest(
        small_copy, lambda manifest: manifest["provenance"].update(corpus={"name": "starter"})
    )
    offer(small_copy)
    assert "/2 is now the champion" in offer(small_bundle)
    edit_manifest(small_copy, lambda manifest: manifest["provenance"].update(note="again"))
    assert "it trained on the starter corpus, and the champion on buses" in offer(small_copy)


def test_small_losses_add_up_until_one_is_refused(small_bundle, small_copy, monkeypatch):
    within_noise = {"macro_f1": PairedDifference(-0.004, -0.03, 0.02)}
    monkeypatch.setattr("parasure.release.champion.paired_difference", lambda *_: within_noise)
    outcomes = [offer(small_bundle)]
    for step in range(4):
        edit_manifest(
            small_copy, lambda manifest, step=step: manifest["provenance"].update(note=step)
        )
        outcomes.append(offer(small_copy))
    assert ["is now the champion" in outcome for outcome in outcomes] == [True] * 3 + [False] * 2
    assert "0.012 below the best champion so far" in outcomes[-1]


@pytest.mark.parametrize("carry", [shutil.move, shutil.copytree])
def test_a_moved_or_copied_workspace_keeps_to_its_own_files(carry, small_bundle, as_good, tmp_path):
    old, new = tmp_path / "old", tmp_path / "a new 100%"
    old.mkdir()
    shutil.copy("mlflow.db", old)
    with chdir(old):
        offer(small_bundle)
    carry(old, new)
    with chdir(new):
        assert fetch_bundle(CHAMPION)[0].is_relative_to(new)
        assert "/2 is now the champion" in offer(as_good)
    assert len(list(new.glob("mlruns/*"))) == 2
    assert len(list(old.glob("mlruns/*"))) == (carry is shutil.copytree)


def test_a_champion_needs_a_calibration_for_each_serving_device(small_bundle):
    assert "isn't calibrated for cuda" in offer(small_bundle, devices=["cpu", "cuda"])
    with pytest.raises(ParasureError, match="MLflow has no models:/parasure@champion"):
        champion()
    assert "is now the champion" in offer(small_bundle)


def test_rows_that_the_champion_trained_on_do_not_count(small_bundle, as_good):
    offer(small_bundle, replace(UNSEEN, pairs=UNSEEN.pairs[:20], truth=UNSEEN.truth[:20]))
    assert "only 40 validation rows are new to both" in offer(as_good)
    assert "now the champion: on 40 validation rows" in offer(as_good, fewest_rows=40)


def test_a_resumed_job_keeps_its_version(small_bundle, as_good, tmp_path, monkeypatch):
    offer(small_bundle)
    source = write(UNSEEN, tmp_path / "pairs.csv")

    def interrupt(*_):
        raise KeyboardInterrupt

    started = Scorer.load(CHAMPION)
    monkeypatch.setattr(started.bundle.model, "run", interrupt)
    for output in ("same.csv", "changed.csv"):
        with pytest.raises(KeyboardInterrupt):
            score_file(started, source, output, 0.1)
    offer(as_good)

    def scored_with(output):
        done = invoke("score", source, "-o", output, "--model", CHAMPION, "--json")
        return json.loads(done.stdout)["model"]

    assert scored_with("same.csv") == "models:/parasure/1"
    assert scored_with("same.csv") == "models:/parasure/2"
    write(VALIDATION, source)
    assert scored_with("changed.csv") == "models:/parasure/2"


def test_other_commands_take_a_registered_model_and_none_changes_it(small_bundle, tmp_path):
    offer(small_bundle)
    labelled = write(UNSEEN, tmp_path / "labelled.csv")
    invoke("calibrate", labelled, "-o", "mine", "--model", CHAMPION)
    assert Scorer.load("mine").bundle.manifest.calibrated_on == "labelled.csv"
    invoke("score", labelled, "-o", "scored.parquet", "--model", CHAMPION)
    invoke("select", "scored.parquet", "-o", "kept.csv", "--label", "paraphrase", "--fdr", 0.2)
    assert pl.read_csv("kept.csv").height > 20
    with pytest.raises(ParasureError, match="must not change"):
        invoke("adapt", "--model", CHAMPION)
    with pytest.raises(ParasureError, match="names no registered model"):
        Scorer.load("models:/parasure")


@pytest.mark.slow
@pytest.mark.filterwarnings("error:.*An input example was not provided")
def test_mlflow_loads_and_serves_the_champion(small_bundle, tmp_path, monkeypatch):
    offer(small_bundle)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", store_uri())
    monkeypatch.setattr("sys.path", sys.path.copy())  # MLflow puts the model's code on it
    pairs = ROWS.select("sentence1", "sentence2")[:4].vstack(
        pl.DataFrame({"sentence1": "", "sentence2": "B"})
    )
    expected = Scorer.load(small_bundle).score(pairs, 0.3, explain=True).to_dicts()
    params = {"significance": 0.3, "explain": True}
    loaded = mlflow.pyfunc.load_model(CHAMPION)
    assert loaded.predict(pairs.to_pandas(), params).to_dict("records") == expected
    assert loaded.metadata.signature.outputs.input_names() == list(expected[0])
    assert not [path for path in tmp_path.glob("mlruns/**/*") if path.suffix in (".pkl", ".pyc")]
    (requirements,) = tmp_path.glob("mlruns/**/requirements.txt")
    assert "onnxruntime==" in requirements.read_text()
    assert not re.search("parasure|torch|transformers|peft", requirements.read_text())

    (example_file,) = tmp_path.glob("mlruns/**/serving_input_example.json")
    example, port = json.loads(example_file.read_text()), free_port()
    command = program("mlflow"), "models", "serve", "-m", CHAMPION, "--env-manager", "local"
    address = "--host", "127.0.0.1", "--port", port
    variables = environment({})
    with running([*command, *address], tmp_path / "log", "Uvicorn running", env=variables):
        body = {"dataframe_records": pairs.to_dicts(), "params": params}
        url = f"http://127.0.0.1:{port}/invocations"
        answer = httpx.post(url, json=body, trust_env=False, timeout=60)
        tried = httpx.post(url, json=example, trust_env=False, timeout=60)
    assert answer.json() == {"predictions": expected}
    scored = Scorer.load(small_bundle).score(pl.DataFrame(example["inputs"]), 0.1)
    assert tried.json() == {"predictions": scored.to_dicts()}


@pytest.mark.slow
def test_a_servers_model_is_downloaded_once(small_bundle, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    with mlflow_server(tmp_path) as address:
        monkeypatch.setenv("MLFLOW_TRACKING_URI", address)
        offer(small_bundle)
        first = Scorer.load(CHAMPION).bundle.fingerprint
        shutil.rmtree(tmp_path / "mlartifacts")
        assert Scorer.load(CHAMPION).bundle.fingerprint == first
    assert first == Scorer.load(small_bundle).bundle.fingerprint


@pytest.mark.parametrize(
    ("predictor", "error", "alarms"),
    [
        ("mondrian", 0.22, 0),
        ("mondrian", 0.23, 1),
        ("mondrian_cross", 0.3, 0),
        ("inductive", 0.2, 1),
    ],
)
def test_the_alarm_allows_three_standard_errors(predictor, error, alarms):
    """With 100 rows on each side, those are 0.127, and with 200 they are 0.09."""
    test = {"error": error, "class_error": {"a": error, "b": 0.1}}
    conformal = {"predictor": predictor, "significance": 0.1, "test": test}
    assert len(coverage_alarms(conformal, {"a": 100, "b": 100}, pl.Series([*"ab"] * 100))) == alarms
