"""The MLflow store: the server in `MLFLOW_TRACKING_URI`, or the workspace's `mlflow.db`."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock
from mlflow import MlflowClient
from mlflow.entities.model_registry import ModelVersion
from mlflow.exceptions import MlflowException

from parasure.common.errors import ParameterError, ParasureError, first_line, without_credentials
from parasure.registry.moving import follow_move

DATABASE, ARTIFACTS = "mlflow.db", "mlruns"
_ABSENT = ("RESOURCE_DOES_NOT_EXIST", "INVALID_PARAMETER_VALUE")


def server() -> str | None:
    return os.environ.get("MLFLOW_TRACKING_URI") or None


def home() -> Path:
    """DVC runs a queued experiment in a temporary copy, and names the workspace in DVC_ROOT."""
    if root := os.environ.get("DVC_ROOT"):
        return Path(root).resolve()
    folders = [Path.cwd(), *Path.cwd().parents]
    return next((each for each in folders if (each / "dvc.yaml").is_file()), folders[0])


def store_uri() -> str:
    return server() or f"sqlite:///{home() / DATABASE}"


def open_store(create: bool = False) -> MlflowClient:
    for name in ("mlflow", "alembic"):
        logging.getLogger(name).setLevel(logging.WARNING)
    # MLflow's own seven retries take four minutes to find that a server is down.
    os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "2")
    os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")
    if server():
        return MlflowClient(server())
    if not create and not (home() / DATABASE).exists():
        raise ParameterError(
            f"There is no {DATABASE} in {home()}, so no run or model is recorded here. "
            "Run this in a workspace after `parasure run`, or set MLFLOW_TRACKING_URI."
        )
    # Two processes that create the database at once can crash.
    with FileLock(home() / f"{DATABASE}.lock"):
        client = MlflowClient(store_uri())
        follow_move(home() / DATABASE, home() / ARTIFACTS)
    return client


@contextmanager
def asking() -> Iterator[MlflowClient]:
    """A client for a store that exists. A fault becomes one line."""
    try:
        yield open_store()
    except MlflowException as error:
        cause = without_credentials(first_line(error))
        raise ParasureError(f"MLflow failed ({cause}). Check MLFLOW_TRACKING_URI.") from error


def find_version(client: MlflowClient, name: str, which: str) -> ModelVersion | None:
    """By its number, or by an alias."""
    try:
        if which.isdecimal():
            return client.get_model_version(name, which)
        return client.get_model_version_by_alias(name, which)
    except MlflowException as error:
        if error.error_code in _ABSENT:
            return None
        raise
