"""Recording a run in MLflow, or keeping it on disk until the server can be reached."""

import re
import shutil
import subprocess
import time
import uuid
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from filelock import FileLock
from mlflow import MlflowClient
from mlflow.entities import Metric, Param, RunTag
from mlflow.exceptions import MlflowException

from parasure.common.console import say
from parasure.common.errors import ParasureError, first_line, without_credentials
from parasure.common.files import read_json, write_json
from parasure.runtime.registry import ARTIFACTS, client_settings, home, open_store, server

_UNSENT_VERSION = 1
UNSENT_FOLDER = Path("mlruns/unsent")
_RUN_FILE = "run.json"


@dataclass(frozen=True)
class RunRecord:
    """Everything that MLflow records about a run. Nested mappings are flattened."""

    name: str
    params: Mapping[str, Any]
    metrics: Mapping[str, Any]
    histories: Mapping[str, Sequence[Mapping[str, float]]]  # for each model, one entry an epoch
    tags: Mapping[str, Any]
    artifacts: Sequence[Path]
    root: Path = Path()  # the folder that the artifacts' paths are relative to
    milliseconds: int = field(default_factory=lambda: int(time.time() * 1000))

    def copied_to(self, folder: Path) -> Self:
        """Copy the artifacts into `folder`, and return a record that points to the copies."""
        for path in self.artifacts:
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            copy = shutil.copytree if (self.root / path).is_dir() else shutil.copyfile
            copy(self.root / path, folder / path)
        return replace(self, root=folder)


@client_settings()
def record(run: RunRecord, experiment: str, run_id: str | None = None) -> str:
    """Log a new run, or add to the one with `run_id`, and return its id.

    This uses the client API, which ignores an exported `MLFLOW_RUN_ID`. Raises `ParasureError` if
    the store fails.
    """
    metrics = _metrics(run)
    params = [Param(name, str(value)) for name, value in _flatten(run.params, ".")]
    tags = [RunTag(name, str(tag)) for name, tag in _flatten(run.tags, ".") if tag is not None]
    try:
        client = open_store(create=True)
        if run_id is None:
            experiment_id = _experiment_id(client, experiment)
            created = client.create_run(experiment_id, run.milliseconds, run_name=run.name)
            run_id = str(created.info.run_id)
        status = "FAILED"
        try:
            logged = client.get_run(run_id).data
            metrics = [metric for metric in metrics if metric.key not in logged.metrics]
            params = [param for param in params if param.key not in logged.params]
            client.log_batch(run_id, metrics, params, tags)
            _log_artifacts(client, run_id, run)
            status = "FINISHED"
        finally:
            client.set_terminated(run_id, status)
    except Exception as error:  # each database and artifact store raises its own kinds
        raise ParasureError(
            f"MLflow didn't record the run ({without_credentials(first_line(error))}). "
            "The models are safe. Check MLFLOW_TRACKING_URI and tracking.experiment."
        ) from error
    return run_id


def git_tags() -> dict[str, str]:
    """Return tags for the commit and for uncommitted changes, or none outside a git checkout."""

    def git(*arguments: str) -> str:
        process = subprocess.run(["git", *arguments], capture_output=True, text=True, check=True)
        return process.stdout.strip()

    try:
        changed = bool(git("status", "--porcelain", "--untracked-files=no"))
        return {"mlflow.source.git.commit": git("rev-parse", "HEAD"), "git.dirty": str(changed)}
    except (OSError, subprocess.CalledProcessError):
        return {}


def keep_unsent(run: RunRecord, experiment: str, run_id: str | None) -> str:
    """Save a run to be sent later, and return its folder's name.

    `run_id` is the MLflow run that it continues, if any.
    """
    folder = home() / UNSENT_FOLDER / uuid.uuid4().hex
    run.copied_to(folder / "files")
    content = asdict(run) | {"artifacts": list(map(str, run.artifacts))}
    del content["root"]
    about = {"experiment": experiment, "run_id": run_id, "run": content}
    write_json(folder / _RUN_FILE, {"format_version": _UNSENT_VERSION, **about})
    return folder.name


def forget_unsent(name: str) -> None:
    """Delete the unsent run in the folder of this name."""
    shutil.rmtree(home() / UNSENT_FOLDER / name, ignore_errors=True)


def unsent_runs() -> list[Path]:
    """List the files that describe the runs which are waiting to be sent."""
    return sorted((home() / UNSENT_FOLDER).glob(f"*/{_RUN_FILE}"))


def send_unsent_runs() -> None:
    """Record the waiting runs in MLflow, and keep those that fail again."""
    if not unsent_runs():
        return
    with FileLock(home() / UNSENT_FOLDER / ".lock"):
        for path in unsent_runs():
            about = read_json(path)
            if about["format_version"] > _UNSENT_VERSION:
                continue
            paths = {"artifacts": list(map(Path, about["run"]["artifacts"]))}
            run = RunRecord(**about["run"] | paths, root=path.with_name("files"))
            try:
                run_id = record(run, about["experiment"], about["run_id"])
            except ParasureError as error:
                say(f"warning: The run in {path.parent} is still unsent. {error}")
                continue
            forget_unsent(path.parent.name)
            say(f"MLflow: the earlier run {run.name} is now recorded, as {run_id}.")


def _experiment_id(client: MlflowClient, name: str) -> str:
    if not client.get_experiment_by_name(name):
        try:
            client.create_experiment(name, None if server() else (home() / ARTIFACTS).as_uri())
        except MlflowException as error:
            if (
                error.error_code != "RESOURCE_ALREADY_EXISTS"
            ):  # a parallel run may have just made it
                raise
    experiment = client.get_experiment_by_name(name)
    assert experiment
    return str(experiment.experiment_id)


def _metrics(run: RunRecord) -> list[Metric]:
    final = [
        Metric(name, float(value), run.milliseconds, 0)
        for name, value in _flatten(run.metrics, "/")
        if isinstance(value, int | float)
    ]
    return final + [
        Metric(f"{model}/training/{name}", value, run.milliseconds, int(epoch["epoch"]))
        for model, history in run.histories.items()
        for epoch in history
        for name, value in epoch.items()
        if name != "epoch"
    ]


def _log_artifacts(client: MlflowClient, run_id: str, run: RunRecord) -> None:
    for path in run.artifacts:
        if (file := run.root / path).is_dir():
            client.log_artifacts(run_id, str(file), path.as_posix())
        else:
            folder = path.parent.as_posix() if path.parent.name else None
            client.log_artifact(run_id, str(file), folder)


def _flatten(
    tree: Mapping[str, Any], separator: str, prefix: str = ""
) -> Iterator[tuple[str, Any]]:
    for key, value in tree.items():
        name = prefix + re.sub(r"[^\w\-. /]", "_", key)  # MLflow refuses other characters
        if isinstance(value, Mapping):
            yield from _flatten(value, separator, name + separator)
        else:
            yield name, value
