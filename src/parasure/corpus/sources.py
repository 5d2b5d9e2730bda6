"""Finding the public corpora, and keeping a copy for DVC to track.

DVC sees neither the environment nor the Hub. With the copy, a corpus that appears makes the later
stages stale, and one that can't be reached for a while changes nothing.
"""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from parasure.common.errors import DataError
from parasure.common.files import read_json, write_json
from parasure.corpus import schemas
from parasure.corpus.hub import read_hub
from parasure.corpus.local import MRPC_ROWS, read_mrpc, read_paws
from parasure.corpus.settings import HubSettings

CORPORA_VARIABLE = "PARASURE_CORPORA"
STORE = Path("data/sources/corpora")
OWN_ROWS, OWN_ABOUT = "own.parquet", "own.json"  # the copy of the user's corpus


@dataclass(frozen=True)
class _Corpus:
    folders: tuple[str, ...]
    read: Callable[[Path], tuple[pl.DataFrame, str]]
    hub_config: str
    rows: int | None = None


_CORPORA = {
    "mrpc": _Corpus(("mrpc", "MRPC", "mrpc-glue"), read_mrpc, "mrpc", MRPC_ROWS),
    "paws": _Corpus(("paws", "PAWS"), read_paws, "labeled_final"),
}


def refresh(name: str, hub: HubSettings, store: Path) -> None:
    """Take the corpus from `$PARASURE_CORPORA`, else keep the copy, else ask the Hub.

    A copy from another Hub data set than the one now named is replaced.
    """
    corpus, hub_path = _CORPORA[name], getattr(hub, name)
    store.mkdir(parents=True, exist_ok=True)
    found: tuple[pl.DataFrame, str] | None = None
    record, kept = store / f"{name}.json", kept_source(name, store)
    if folder := local_folder(name):
        found, hub_path = corpus.read(folder), None
    elif hub_path and (kept is None or read_json(record)["hub"] not in (None, hub_path)):
        found = read_hub(hub_path, corpus.hub_config)
    if found:
        table, source = found
        if corpus.rows not in (None, table.height):
            raise DataError(
                f"{name} from {source} has {table.height:,} rows, not {corpus.rows:,}. "
                "Correct corpus.hub in params.yaml."
            )
        schemas.write(table, store / f"{name}.parquet", schemas.SOURCE)
        write_json(record, {"source": source, "hub": hub_path})
    elif kept is None:
        write_json(record, {"source": None, "hub": None})


def kept_source(name: str, store: Path) -> str | None:
    """Where the kept copy came from, if there is one."""
    record, table = store / f"{name}.json", store / f"{name}.parquet"
    return read_json(record)["source"] if record.exists() and table.exists() else None


def kept_table(name: str, store: Path) -> pl.DataFrame:
    return schemas.read(store / f"{name}.parquet", schemas.SOURCE)


def local_folder(name: str) -> Path | None:
    """Under `$PARASURE_CORPORA`."""
    setting = os.environ.get(CORPORA_VARIABLE)
    if not setting:
        return None
    root = Path(setting).expanduser()
    if not root.is_dir():
        raise DataError(
            f"{CORPORA_VARIABLE} is {setting}, which is no folder. Correct or unset it."
        )
    return next(filter(Path.is_dir, (root / each for each in _CORPORA[name].folders)), None)
