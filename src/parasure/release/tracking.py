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
from parasure.runtime.registry import ARTIFACTS, home, open_store, server

FORMAT_VERSION = 1
UNSENT_FOLDER = Path("mlruns/unsent")
_ABOUT = "run.json"


@dataclass(frozen=True)
class RunRecord:
    name: str
    params: Mapping[str, Any]
    metrics: Mapping[str, Any]
    histories: Mapping[str, Sequence[Mapping[str, float]]]  # by model, one entry an epoch
    tags: Mapping[str, Any]
    artifacts: Sequence[Path]
    root: Path = Path()  # that the artifacts are in
    milliseconds: int = field(default_factory=lambda: int(time.time() * 1000))

    def copied_to(self, folder: Path) -> Self:
        for path in self.artifacts:
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            copy = shutil.copytree if (self.root / path).is_dir() else shutil.copyfile
            copy(self.root / path, folder / path)
        return replace(self, root=folder)


def record(run: RunRecord, experiment: str, run_id: str | None = None) -> str:
    """Log the run, or add to that of `run_id`, and return its id.

    The client API ignores an exported `MLFLOW_RUN_ID`.
    """
    try:
        client = open_store(create=True)
        if run_id is None:
            where = _experiment_id(client, experiment)
            run_id = str(client.create_run(where, run.milliseconds, run_name=run.name).info.run_id)
        status = "FAILED"
        try:
            _log(client, run_id, run)
            status = "FINISHED"
        finally:
            client.set_terminated(run_id, status)
    except Exception as error:  # a database's and an artifact store's errors are their own
        raise ParasureError(
            f"MLflow didn't record the run ({without_credentials(first_line(error))}). "
            "The models are safe. Check MLFLOW_TRACKING_URI and tracking.experiment."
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


def _experiment_id(client: MlflowClient, name: str) -> str:
    if not client.get_experiment_by_name(name):
        try:
            client.create_experiment(name, None if server() else (home() / ARTIFACTS).as_uri())
        except MlflowException as error:
            if error.error_code != "RESOURCE_ALREADY_EXISTS":  # as when runs go side by side
                raise
    experiment = client.get_experiment_by_name(name)
    assert experiment
    return str(experiment.experiment_id)


def _log(client: MlflowClient, run_id: str, run: RunRecord) -> None:
    now, logged = run.milliseconds, client.get_run(run_id).data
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
    client.log_batch(
        run_id,
        [metric for metric in metrics if metric.key not in logged.metrics],
        [param for param in params if param.key not in logged.params],
        tags,
    )
    for path in run.artifacts:
        if (file := run.root / path).is_dir():
            client.log_artifacts(run_id, str(file), path.as_posix())
        else:
            folder = path.parent.as_posix() if path.parent.name else None
            client.log_artifact(run_id, str(file), folder)


def _flatten(tree: Mapping[str, Any], joint: str, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in tree.items():
        name = prefix + re.sub(r"[^\w\-. /]", "_", key)  # all that MLflow allows everywhere
        if isinstance(value, Mapping):
            yield from _flatten(value, joint, name + joint)
        else:
            yield name, value


def keep_unsent(run: RunRecord, experiment: str, run_id: str | None) -> str:
    """Returns the name of its folder. `run_id` is that of a run which it continues."""
    folder = home() / UNSENT_FOLDER / uuid.uuid4().hex
    run.copied_to(folder / "files")
    content = asdict(run) | {"artifacts": list(map(str, run.artifacts))}
    del content["root"]
    about = {"experiment": experiment, "run_id": run_id, "run": content}
    write_json(folder / _ABOUT, {"format_version": FORMAT_VERSION, **about})
    return folder.name


def forget_unsent(name: str) -> None:
    shutil.rmtree(home() / UNSENT_FOLDER / name, ignore_errors=True)


def unsent_runs() -> list[Path]:
    return sorted((home() / UNSENT_FOLDER).glob(f"*/{_ABOUT}"))


def send_unsent_runs() -> None:
    if not unsent_runs():
        return
    with FileLock(home() / UNSENT_FOLDER / ".lock"):
        for path in unsent_runs():
            about = read_json(path)
            if about["format_version"] > FORMAT_VERSION:
                continue
            places = {"artifacts": list(map(Path, about["run"]["artifacts"]))}
            run = RunRecord(**about["run"] | places, root=path.with_name("files"))
            try:
                run_id = record(run, about["experiment"], about["run_id"])
            except ParasureError as error:
                say(f"warning: The run in {path.parent} still waits. {error}")
                continue
            forget_unsent(path.parent.name)
            say(f"MLflow: the earlier run {run.name} is now recorded, as {run_id}.")
