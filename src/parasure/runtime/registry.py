"""Opening the MLflow store, and fetching a registered model from it."""

import hashlib
import logging
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname

from filelock import FileLock
from mlflow import MlflowClient
from mlflow.artifacts import download_artifacts
from mlflow.entities.model_registry import ModelVersion
from mlflow.exceptions import MlflowException

from parasure.common.environment import default_variables
from parasure.common.errors import (
    ModelError,
    ParameterError,
    ParasureError,
    first_line,
    without_credentials,
)
from parasure.common.files import cache_folder, emptied
from parasure.runtime.model_uri import BUNDLE_FOLDER, parse, version_uri

DATABASE = "mlflow.db"
ARTIFACTS = "mlruns"
_NOT_FOUND_CODES = ("RESOURCE_DOES_NOT_EXIST", "INVALID_PARAMETER_VALUE")
_VARIABLES = {
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2",  # its own seven take four minutes if a server is down
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
}
_ADDRESS_COLUMNS = {
    "experiments": ("artifact_location",),
    "runs": ("artifact_uri",),
    "model_versions": ("source", "storage_location"),
}


def server() -> str | None:
    """Return the MLflow tracking URI that the user has set, if any."""
    return os.environ.get("MLFLOW_TRACKING_URI") or None


def home() -> Path:
    """Return the workspace's root, which holds the local MLflow store.

    DVC runs a queued experiment in a temporary copy, and names the real workspace in `DVC_ROOT`.
    """
    if root := os.environ.get("DVC_ROOT"):
        return Path(root).resolve()
    folders = [Path.cwd(), *Path.cwd().parents]
    return next((folder for folder in folders if (folder / "dvc.yaml").is_file()), folders[0])


def store_uri() -> str:
    """Return the URI of the tracking server, or else of the workspace's SQLite store."""
    return server() or f"sqlite:///{home() / DATABASE}"


@contextmanager
def client_settings() -> Iterator[None]:
    """Make MLflow quiet and quick to give up, until the block ends. A user's variables stay."""
    loggers = {logger: logger.level for logger in map(logging.getLogger, ("mlflow", "alembic"))}
    for logger in loggers:
        logger.setLevel(logging.WARNING)
    try:
        with default_variables(_VARIABLES):
            yield
    finally:
        for logger, level in loggers.items():
            logger.setLevel(level)


@client_settings()
def open_store(create: bool = False) -> MlflowClient:
    """Return a client for the store. A missing local store is an error unless `create` is set."""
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
        _follow_move(home() / DATABASE, home() / ARTIFACTS)
    return client


@contextmanager
def mlflow_client() -> Iterator[MlflowClient]:
    """Yield a client for an existing store, and turn MLflow's errors into `ParasureError`."""
    try:
        with client_settings():
            yield open_store()
    except MlflowException as error:
        cause = without_credentials(first_line(error))
        raise ParasureError(f"MLflow failed ({cause}). Check MLFLOW_TRACKING_URI.") from error


def find_version(client: MlflowClient, name: str, number_or_alias: str) -> ModelVersion | None:
    """Look up a version of a registered model, or return None if there is none."""
    try:
        if number_or_alias.isdecimal():
            return client.get_model_version(name, number_or_alias)
        return client.get_model_version_by_alias(name, number_or_alias)
    except MlflowException as error:
        if error.error_code in _NOT_FOUND_CODES:
            return None
        raise


def fetch_bundle(uri: str) -> tuple[Path, str]:
    """Return a registered bundle's folder, which must not be changed, and its version's URI."""
    name, number_or_alias = parse(uri)
    with mlflow_client() as client:
        if (version := find_version(client, name, number_or_alias)) is None:
            raise ModelError(
                f"MLflow has no {uri}. `parasure runs` shows the registered versions, "
                "and `parasure run` makes one."
            )
        return fetch_model(version) / BUNDLE_FOLDER, version_uri(name, version.version)


def fetch_model(version: ModelVersion) -> Path:
    """Return an MLflow model's folder, downloading it once unless the store is local."""
    source = str(version.source)
    parts = urlparse(source)
    local = Path(url2pathname(parts.path) if parts.scheme else source)
    if parts.scheme in ("", "file") and local.is_dir():
        return local
    cache = cache_folder("models")
    key = hashlib.sha256(f"{source} {version.creation_timestamp}".encode()).hexdigest()[:16]
    cache.mkdir(parents=True, exist_ok=True)
    with FileLock(cache / f".{key}.lock"):
        if not (cache / key).exists():
            with emptied(cache / f".{key}.partial") as partial:
                downloaded = download_artifacts(
                    source, dst_path=str(partial), tracking_uri=store_uri()
                )
                Path(downloaded).rename(cache / key)
    return cache / key


def _follow_move(database: Path, artifacts: Path) -> None:
    """Point the database at `artifacts`, wherever it names that folder by an earlier address.

    MLflow stores absolute addresses, and has no call that changes one after a workspace is moved.
    """
    new = artifacts.as_uri()
    with closing(sqlite3.connect(database, timeout=60)) as connection, connection:
        addresses = connection.execute(
            "SELECT DISTINCT artifact_location FROM experiments"
        ).fetchall()
        for (old,) in addresses:
            if old == new or not _is_earlier_address(connection, str(old), artifacts):
                continue
            for table, columns in _ADDRESS_COLUMNS.items():
                for column in columns:
                    connection.execute(
                        f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
                        f"WHERE instr({column} || '/', :old || '/') = 1",
                        {"old": old, "new": new},
                    )


def _is_earlier_address(connection: sqlite3.Connection, address: str, artifacts: Path) -> bool:
    """Return whether `address` is where `artifacts` was before a move or a copy.

    It is if that folder is gone, or if its runs are here too. A user's other store is left alone.
    """
    if not (address.startswith("file:") and address.endswith(f"/{artifacts.name}")):
        return False
    runs = connection.execute(
        "SELECT run_uuid FROM runs WHERE instr(artifact_uri, ?) = 1", (f"{address}/",)
    )
    is_gone = not Path(url2pathname(urlparse(address).path)).exists()
    return is_gone or any((artifacts / run).exists() for (run,) in runs.fetchall())
