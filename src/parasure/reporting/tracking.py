"""Recording a run in MLflow. It is made from output files, as a cached stage doesn't run."""

import logging
import os
import re
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mlflow import MlflowClient
from mlflow.entities import Metric, Param, RunTag
from mlflow.exceptions import MlflowException

from parasure.common.errors import ParasureError, first_line


@dataclass(frozen=True)
class Run:
    name: str
    params: Mapping[str, Any]
    metrics: Mapping[str, Any]
    histories: Mapping[str, Sequence[Mapping[str, float]]]  # by model, one entry an epoch
    tags: Mapping[str, Any]
    artifacts: Sequence[Path]


def record(run: Run, experiment: str) -> str:
    """Log the run and return its id. The client API ignores an exported `MLFLOW_RUN_ID`."""
    logging.getLogger("mlflow").setLevel(logging.WARNING)
    logging.getLogger("alembic").setLevel(logging.WARNING)
    # MLflow's own seven retries take four minutes to find that a server is down.
    os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "2")
    try:
        client, experiment_id = _open(experiment)
        run_id: str = client.create_run(experiment_id, run_name=run.name).info.run_id
        status = "FAILED"
        try:
            _log(client, run_id, run)
            status = "FINISHED"
        finally:
            client.set_terminated(run_id, status)
    except MlflowException as error:
        raise ParasureError(
            f"MLflow didn't record the run ({first_line(error)}). The models are safe. "
            "Check MLFLOW_TRACKING_URI and tracking.experiment, then run the same command again."
        ) from error
    return run_id


def git_tags() -> dict[str, str]:
    """The commit, and whether tracked files differ from it. Nothing outside a git checkout."""

    def git(*arguments: str) -> str:
        done = subprocess.run(["git", *arguments], capture_output=True, text=True, check=True)
        return done.stdout.strip()

    try:
        changed = bool(git("status", "--porcelain", "--untracked-files=no"))
        return {"mlflow.source.git.commit": git("rev-parse", "HEAD"), "git.dirty": str(changed)}
    except (OSError, subprocess.CalledProcessError):
        return {}


def _open(name: str) -> tuple[MlflowClient, str]:
    # DVC runs a queued experiment in a temporary copy, and names the real workspace in DVC_ROOT.
    root = Path(os.environ.get("DVC_ROOT", ".")).resolve()
    server = os.environ.get("MLFLOW_TRACKING_URI")
    client = MlflowClient(server or f"sqlite:///{root / 'mlflow.db'}")
    if experiment := client.get_experiment_by_name(name):
        return client, experiment.experiment_id
    return client, client.create_experiment(name, None if server else (root / "mlruns").as_uri())


def _log(client: MlflowClient, run_id: str, run: Run) -> None:
    now = int(time.time() * 1000)
    metrics = [
        Metric(name, float(value), now, 0)
        for name, value in _flatten(run.metrics, "/")
        if isinstance(value, int | float)
    ]
    metrics += [
        Metric(f"{model}/training/{name}", value, now, int(epoch["epoch"]))
        for model, history in run.histories.items()
        for epoch in history
        for name, value in epoch.items()
        if name != "epoch"
    ]
    params = [Param(name, str(value)) for name, value in _flatten(run.params, ".")]
    tags = [
        RunTag(name, str(value)) for name, value in _flatten(run.tags, ".") if value is not None
    ]
    client.log_batch(run_id, metrics, params, tags)
    for path in run.artifacts:
        if path.is_dir():
            client.log_artifacts(run_id, str(path), path.as_posix())
        else:
            client.log_artifact(
                run_id, str(path), path.parent.as_posix() if path.parent.name else None
            )


def _flatten(tree: Mapping[str, Any], joint: str, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in tree.items():
        name = prefix + re.sub(r"[^\w\-. /]", "_", key)  # all that MLflow allows everywhere
        if isinstance(value, Mapping):
            yield from _flatten(value, joint, name + joint)
        else:
            yield name, value
