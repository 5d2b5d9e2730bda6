"""Every way to run the pipeline leaves one MLflow run."""

import json

from mlflow import MlflowClient

from support.servers import mlflow_server
from support.workspace import SMALL_BERT, tiny


def test_a_queued_grid_that_stops_at_evaluate_logs_to_the_one_store(finished, tmp_path):
    workspace = finished[0].copy_to(tmp_path)
    workspace.set(
        tiny("spt", encoder="replaced", layers=1, frozen_layers=0) | {"evaluation.redraws": 50}
    )
    workspace.run("git", "add", ".")
    workspace.run("git", "commit", "--message", "The first run")
    recipe = "profiles.smoke.spt"
    grid = "-S", f"{recipe}.encoder={SMALL_BERT}", "-S", f"{recipe}.seed=0,1"
    workspace.run("dvc", "exp", "run", "--queue", "--name", "grid", *grid, "evaluate")
    try:
        done = workspace.run("dvc", "exp", "run", "--run-all", "--jobs", "2", OMP_NUM_THREADS=1)
    finally:
        workspace.run("dvc", "queue", "stop", "--kill")

    runs, client = workspace.mlflow_runs(), workspace.mlflow()
    cells = sorted((run.data.params["spt.encoder"], run.data.params["spt.seed"]) for run in runs)
    assert cells == [(SMALL_BERT, "0"), (SMALL_BERT, "1")], done.stdout + done.stderr
    assert len({run.data.tags["split_sha256.test"] for run in runs}) == 1
    for run in runs:
        assert {"spt/macro_f1", "spt/training/train_loss"} <= set(run.data.metrics)
        assert "audit/rows" not in run.data.metrics
        reports = [each.path for each in client.list_artifacts(run.info.run_id, "reports")]
        assert {"reports/index.html", "reports/figures", "reports/plots"} <= set(reports)
    assert client.search_registered_models() == []

    found = json.loads(workspace.run("parasure", "diff", "grid-1", "grid-2", "--json").stdout)
    assert (found["params"], found["warnings"]) == ({"spt.seed": ["0", "1"]}, [])
    named = {run.info.run_name: run.data.metrics for run in runs}
    for metric in ("spt/macro_f1", "spt/corpus_rows/macro_f1", "binary/accuracy"):
        change = named["grid-2"][metric] - named["grid-1"][metric]
        assert abs(found["paired"][metric]["value"] - change) < 1e-12


def test_a_run_waits_for_a_server_that_is_down(finished, closed_port, tmp_path):
    workspace = finished[0].copy_to(tmp_path)
    workspace.set({"release.enabled": False})
    down = {"MLFLOW_TRACKING_URI": closed_port, "MLFLOW_HTTP_REQUEST_MAX_RETRIES": 0}
    # Every stage is cached, as it can be in one cell of a grid.
    done = workspace.run("dvc", "repro", "evaluate", DVC_EXP_NAME="early", **down)
    assert "It waits in mlruns/unsent" in done.stderr
    workspace.run("dvc", "repro", "--single-item", "record", DVC_EXP_NAME="early", **down)
    assert len(list(workspace.path.glob("mlruns/unsent/*/run.json"))) == 1

    with mlflow_server(tmp_path) as address:
        workspace.run("dvc", "repro", "--single-item", "record", MLFLOW_TRACKING_URI=address)
        client = MlflowClient(address)
        later, early = client.search_runs([client.get_experiment_by_name("parasure").experiment_id])
        assert (early.info.run_name, later.info.run_name) == ("early", "starter-smoke")
        assert early.data.metrics == later.data.metrics
        reports = [each.path for each in client.list_artifacts(early.info.run_id, "reports")]
        assert "reports/index.html" in reports
    assert not list(workspace.path.glob("mlruns/unsent/*/"))
