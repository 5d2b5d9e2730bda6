"""What one run of the whole graph leaves behind."""

import json
import sqlite3
from contextlib import closing

import polars as pl
import pytest
from sklearn.metrics import accuracy_score, f1_score

from parasure import Scorer
from parasure.common.labels import LABELS
from parasure.common.workspace import code_digest
from parasure.corpus.splits.schemas import SPLITS
from parasure.reports.run_page import render_page
from support.workspace import stages_run

STAGES = {
    "sources",
    "ingest",
    "corrections",
    "resplit",
    "verifiers@binary",
    "verifiers@paws",
    "synthesize",
    "verify",
    "augment",
    "assemble",
    "finetune",
    "export@spt",
    "export@binary",
    "distil",
    "cascade",
    "folds@spt",
    "folds@binary",
    "calibrate@spt",
    "calibrate@binary",
    "evaluate",
    "report",
    "score@sample",
    "audit",
    "explainer",
    "evaluate_explainer",
    "record",
}


@pytest.fixture
def workspace(finished):
    return finished[0]


def test_prefect_ran_each_stage_as_one_task(finished):
    workspace, done = finished
    assert stages_run(done) == STAGES
    with closing(sqlite3.connect(workspace.path / ".prefect/prefect.db")) as database:
        tasks = database.execute("select name, state_type from task_run").fetchall()
    assert sorted(tasks) == [(stage, "COMPLETED") for stage in sorted(STAGES)]


def test_the_starter_corpus_is_announced_before_training_and_at_the_end(finished):
    start, _, rest = finished[1].stderr.partition("Training")
    assert "STARTER corpus" in start
    assert "STARTER corpus" in rest.strip().splitlines()[-1]


def test_the_splits_have_the_contracts_columns_and_a_fifth_of_irrelevant_pairs(workspace):
    for name in SPLITS:
        rows = pl.read_parquet(workspace.path / f"data/splits/{name}.parquet")
        columns = ["pair_id", "sentence1", "sentence2", "label", "is_paraphrase", "origin"]
        assert rows.columns == columns
        for origin in ("augmented", "auxiliary"):
            assert (origin in rows["origin"]) == (name == "train")
            rows = rows.filter(pl.col("origin") != origin)
        assert ((rows["origin"] == "synthetic") == (rows["label"] == "irrelevant")).all()
        assert abs((rows["origin"] == "synthetic").sum() - rows.height / 5) < 1
    assert set(workspace.json("reports/stages/assemble.json")["leakage"].values()) == {0}


@pytest.mark.parametrize("task", LABELS)
def test_the_metrics_are_what_a_user_measures_with_the_bundle(workspace, task):
    test = pl.read_parquet(workspace.path / "data/splits/test.parquet")
    if task == "binary":
        names = {True: "paraphrase", False: "not_paraphrase"}
        test = test.filter(origin="corpus")
        test = test.with_columns(label=pl.col("is_paraphrase").replace_strict(names))
    scored = Scorer.load(workspace.path / f"models/{task}").score(test)
    metrics = workspace.json("reports/metrics.json")[task]
    for rows, figures in (
        (scored, metrics),
        (scored.filter(origin="corpus"), metrics["corpus_rows"]),
    ):
        truth, predicted = rows["label"].to_list(), rows["prediction"].to_list()
        labels = sorted(set(truth))
        each = f1_score(truth, predicted, labels=labels, average=None)
        assert figures["accuracy"] == pytest.approx(accuracy_score(truth, predicted))
        assert figures["f1"] == pytest.approx(dict(zip(labels, each, strict=True)))
        assert figures["macro_f1"] == pytest.approx(each.mean())
    conformal = metrics["conformal"]
    covered = scored.select(pl.col("prediction_set").list.contains(pl.col("label"))).to_series()
    assert conformal["test"]["error"] == pytest.approx(1 - covered.mean())
    assert conformal["test"]["N"] == pytest.approx(scored["prediction_set"].list.len().mean())
    assert conformal["S"] == pytest.approx(scored.select("^p_.*$").to_numpy().mean())
    # At 0.1, most of the smoke profile's classes have too few rows to ever be missed.
    curves = pl.read_csv(workspace.path / f"reports/plots/{task}_validity.csv")
    errors = curves.filter(significance=0.3).select(f"redraws_{label}" for label in LABELS[task])
    assert all(0.1 < error <= 0.315 for error in errors.row(0))
    assert len(metrics["variants"]) == 4
    assert not metrics["predicts_one_label"]


def test_each_model_trains_on_its_training_rows_alone(workspace):
    train = pl.read_parquet(workspace.path / "data/splits/train.parquet")
    spt, binary = (
        workspace.json(f"models/trained/{task}/training.json") for task in ("spt", "binary")
    )
    assert spt["train_rows"] == train.height
    added = binary["train_rows"] - train.filter(origin="corpus").height
    assert 0 < added <= 30 + 40  # the edits, and the general rows


@pytest.mark.parametrize("fast", [False, True])
def test_the_general_rows_teach_which_text_says_more(workspace, fast):
    test = pl.read_parquet(workspace.path / "data/splits/test.parquet")
    scored = Scorer.load(workspace.path / "models/spt", fast=fast).score(test)
    assert "imprecise" in scored["prediction"]
    assert scored["more_detail"].is_null().equals(scored["prediction"] != "imprecise")


def test_the_binary_model_is_calibrated_on_the_corpus_own_rows(workspace):
    rows = pl.read_parquet(workspace.path / "data/splits/calibration.parquet")
    backends = workspace.json("models/binary/manifest.json")["backends"].values()
    counts = {sum(backend["calibration"]["rows"].values()) for backend in backends}
    assert counts == {rows.filter(origin="corpus").height}


def test_the_fast_model_is_measured_as_a_predictor_of_its_own(workspace):
    test = pl.read_parquet(workspace.path / "data/splits/test.parquet")
    scorer = Scorer.load(workspace.path / "models/spt", fast=True)
    scored, metrics = scorer.score(test), workspace.json("reports/metrics.json")["spt"]["fast"]
    assert metrics["backend"] == scorer.bundle.backend
    assert metrics["accuracy"] == pytest.approx((scored["label"] == scored["prediction"]).mean())
    assert metrics["conformal"]["S"] == pytest.approx(scored.select("^p_.*$").to_numpy().mean())
    assert "with --fast" in (workspace.path / "reports/index.html").read_text()


@pytest.mark.parametrize("task", LABELS)
def test_a_bundle_names_what_made_it(workspace, task):
    manifest = workspace.json(f"models/{task}/manifest.json")
    provenance = manifest["provenance"]
    assert manifest["format_version"] == 5
    assert provenance["corpus"]["name"] == workspace.json("reports/metrics.json")["corpus"]
    assert (provenance["corpus"]["name"], provenance["corpus"]["terms"]) == (
        "starter",
        "Apache-2.0.",
    )
    assert [verifier["name"] for verifier in provenance["verifiers"]] == ["binary", "nli"]
    assert len(provenance["training"]["encoder"]["revision"]) == 40


def test_mlflow_has_the_parameters_metrics_plots_and_provenance(workspace):
    client, (run,) = workspace.mlflow(), workspace.mlflow_runs()
    metrics = workspace.json("reports/metrics.json")
    assert run.info.status == "FINISHED"
    for task in LABELS:
        assert run.data.metrics[f"{task}/macro_f1"] == metrics[task]["macro_f1"]
    assert run.data.metrics["verifier_paws/accuracy"] == metrics["verifiers"]["nli"]
    assert run.data.metrics["spt/training/train_loss"] > 0
    assert run.data.params["profile"] == "smoke"
    assert run.data.params["spt.frozen_layers"] == "0"
    assert run.data.params["spt.warmup"] == "0.1"  # a default
    assert (run.data.tags["corpus.name"], run.data.tags["verifiers"]) == ("starter", "binary, nli")
    figures = client.list_artifacts(run.info.run_id, "reports/figures")
    assert "reports/figures/spt_confusion.png" in [artifact.path for artifact in figures]
    assert len(client.get_metric_history(run.info.run_id, "spt/training/train_loss")) == 6
    assert run.data.tags["code_sha256"] == code_digest()


def test_the_first_models_are_champions_and_a_command_takes_one(workspace):
    (run,) = json.loads(workspace.run("parasure", "runs", "--json").stdout)
    assert run["champions"] == ["models:/parasure/1", "models:/parasure-binary/1"]
    assert "parasure/1 (champion)" in workspace.run("parasure", "runs").stdout
    compare = "parasure", "compare", "It rains.", "It pours."
    registered = workspace.run(*compare, "--model", "models:/parasure@champion")
    local = workspace.run(*compare).stdout
    assert registered.stdout == local.replace("models/spt", "models:/parasure@champion")


def test_dvc_shows_the_metrics_and_plots(workspace, tmp_path):
    assert "spt.macro_f1" in workspace.run("dvc", "metrics", "show", "--md").stdout
    done = workspace.run("dvc", "plots", "show", "--out", str(tmp_path))
    page = (tmp_path / "index.html").read_text()
    assert "redraws_contradiction" in page
    assert "Confusion matrix of binary" in page
    assert done.stderr == ""


def test_the_audit_ranks_its_rows_and_has_no_paws_table_without_paws(workspace):
    ranked = pl.read_csv(workspace.path / "reports/audit/doubtful.csv")
    figures = workspace.json("reports/stages/audit.json")
    assert ranked.height == ranked["pair_id"].n_unique() == figures["rows"] == 100
    assert ranked["p_label"].is_sorted()
    entailed = (ranked.filter(label="precise")["nli"] == "entailment").mean()
    assert figures["nli"]["precise"]["entailment"] == entailed > 0.5
    assert "paws" not in figures


def test_the_explainer_is_measured_on_test_rows_and_recorded(workspace):
    written = pl.read_parquet(workspace.path / "reports/explainer.parquet")
    test = pl.read_parquet(workspace.path / "data/splits/test.parquet")
    assert set(written["pair_id"]) <= set(test["pair_id"])
    figures = workspace.json("reports/stages/explainer.json")
    (run,) = workspace.mlflow_runs()
    assert run.data.metrics["explainer/loss"] == figures["loss"] > 0
    assert figures["rows"] == written.height == 4


def test_the_sample_is_scored(workspace):
    scored = pl.read_parquet(workspace.path / "data/scored/sample.parquet")
    assert scored["id"].to_list() == [f"{number:03}" for number in range(1, 13)]
    assert not scored["prediction"].has_nulls()


def test_the_report_names_the_corpus_and_keeps_text_as_text(workspace):
    assert "STARTER corpus" in (workspace.path / "reports/index.html").read_text()
    metrics = {**workspace.json("reports/metrics.json"), "corpus": "<script>"}
    provenance = workspace.json("models/spt/manifest.json")["provenance"]
    page = render_page(metrics, provenance, workspace.path / "reports/figures")
    assert "&lt;script&gt;" in page
    assert "<script>" not in page
    assert "NOT guaranteed" not in page


def test_the_report_says_when_the_split_voids_the_guarantee(workspace):
    provenance = workspace.json("models/spt/manifest.json")["provenance"]
    provenance["split"]["rule"] = "official"
    metrics = workspace.json("reports/metrics.json")
    assert "NOT guaranteed" in render_page(metrics, provenance, workspace.path / "reports/figures")
