"""Mending a workspace's `mlflow.db` after the workspace was moved, renamed or copied.

MLflow stores the absolute address of each experiment's, run's and model's files, and has no call
that changes one.
"""

import sqlite3
from contextlib import closing
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname

_ADDRESSES = {
    "experiments": ("artifact_location",),
    "runs": ("artifact_uri",),
    "model_versions": ("source", "storage_location"),
}


def follow_move(database: Path, artifacts: Path) -> None:
    """Point the database at `artifacts`, wherever it names that folder by an earlier address."""
    new = artifacts.as_uri()
    with closing(sqlite3.connect(database, timeout=60)) as connection, connection:
        known = connection.execute("SELECT DISTINCT artifact_location FROM experiments").fetchall()
        for (old,) in known:
            if old == new or not _was_here(connection, str(old), artifacts):
                continue
            for table, columns in _ADDRESSES.items():
                for column in columns:
                    connection.execute(
                        f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
                        f"WHERE instr({column} || '/', :old || '/') = 1",
                        {"old": old, "new": new},
                    )


def _was_here(connection: sqlite3.Connection, address: str, artifacts: Path) -> bool:
    """Whether the folder is gone, or its runs are here too. A user's other store is left alone."""
    if not (address.startswith("file:") and address.endswith(f"/{artifacts.name}")):
        return False
    runs = connection.execute(
        "SELECT run_uuid FROM runs WHERE instr(artifact_uri, ?) = 1", (f"{address}/",)
    )
    is_gone = not Path(url2pathname(urlparse(address).path)).exists()
    return is_gone or any((artifacts / run).exists() for (run,) in runs.fetchall())
