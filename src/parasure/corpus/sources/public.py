"""Finding MRPC and PAWS, reading their published files, and keeping a copy for DVC to track.

DVC sees neither the environment nor the Hub. With the copy, a corpus that appears makes the later
stages stale, and one that can't be reached for a while changes nothing.
"""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from parasure.common.errors import DataError
from parasure.common.files import read_json, write_json
from parasure.corpus.sources.hub import read_hub
from parasure.corpus.sources.settings import HubSettings
from parasure.corpus.splits import schemas
from parasure.corpus.splits.schemas import SOURCE
from parasure.tables.reading import read_text

CORPORA_VARIABLE = "PARASURE_CORPORA"
STORE = Path("data/sources/corpora")
OWN_ROWS, OWN_ABOUT = "own.parquet", "own.json"  # the copy of the user's corpus

MRPC_ROWS = 5801

_MRPC_COLUMNS = ("Quality", "#1 String", "#2 String", "#1 ID", "#2 ID")
_MRPC_TRAIN, _MRPC_TEST = "msr_paraphrase_train.txt", "msr_paraphrase_test.txt"
_PAWS_COLUMNS = ("label", "sentence1", "sentence2")
_AGAIN = "Download the corpus again."


@dataclass(frozen=True)
class _Corpus:
    folders: tuple[str, ...]
    read: Callable[[Path], tuple[pl.DataFrame, str]]
    hub_config: str
    rows: int | None = None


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


def read_mrpc(folder: Path) -> tuple[pl.DataFrame, str]:
    """All of MRPC, and which edition the folder holds."""
    if (folder / _MRPC_TRAIN).exists() or not (folder / "train.tsv").exists():
        rows = _read(folder / _MRPC_TRAIN, _MRPC_COLUMNS, 4076)
        held_out = _glue_validation_ids(folder / "dev_ids.tsv")
        train = [row for row in rows if tuple(row[3:]) not in held_out]
        validation = [row for row in rows if tuple(row[3:]) in held_out]
        edition = "the original files"
    else:
        train = _read(folder / "train.tsv", _MRPC_COLUMNS, 3668)
        validation = _read(folder / "dev.tsv", _MRPC_COLUMNS, 408)
        edition = "GLUE's files"
    test = _read(folder / _MRPC_TEST, _MRPC_COLUMNS, 1725)
    return _table(train=train, validation=validation, test=test), edition


def read_paws(folder: Path) -> tuple[pl.DataFrame, str]:
    """PAWS-Wiki `labeled_final`. Its large training file may be absent."""
    has_train = (folder / "train.tsv").exists()
    table = _table(
        train=_read(folder / "train.tsv", _PAWS_COLUMNS, 49401) if has_train else [],
        validation=_read(folder / "dev.tsv", _PAWS_COLUMNS, 8000),
        test=_read(folder / "test.tsv", _PAWS_COLUMNS, 8000),
    )
    return table, "the original files"


def _table(**splits: list[list[str]]) -> pl.DataFrame:
    rows = [(row[1], row[2], row[0] == "1", name) for name in splits for row in splits[name]]
    return pl.DataFrame(rows, SOURCE, orient="row")


def _read(path: Path, columns: Sequence[str], expected: int) -> list[list[str]]:
    """The named columns, the label first. Quotes in these files are text, never quoting."""
    header, *records = _lines(path)
    if not set(columns) <= set(header):
        raise DataError(f"{path} doesn't have the columns {', '.join(columns)}. {_AGAIN}")
    if len(records) != expected:
        fault = "cut off" if len(records) < expected else "not the published file"
        raise DataError(f"{path} is {fault}: {len(records):,} rows, not {expected:,}. {_AGAIN}")
    positions = [header.index(name) for name in columns]
    for number, fields in enumerate(records, 1):
        if len(fields) != len(header) or not all(fields) or fields[positions[0]] not in ("0", "1"):
            raise DataError(f"{path} is cut off or damaged in row {number:,}. {_AGAIN}")
    return [[fields[position] for position in positions] for fields in records]


def _glue_validation_ids(path: Path) -> set[tuple[str, ...]]:
    if not path.exists():
        return set()
    ids = {tuple(fields) for fields in _lines(path)}
    if len(ids) != 408:
        raise DataError(f"{path} is cut off or damaged: {len(ids):,} rows, not 408. {_AGAIN}")
    return ids


def _lines(path: Path) -> list[list[str]]:
    if not path.is_file():
        raise DataError(
            f"{path} is missing. Add it, or remove the folder to do without the corpus."
        )
    lines = [line.rstrip("\r").split("\t") for line in read_text(path).split("\n") if line.strip()]
    if not lines:
        raise DataError(f"{path} is empty. {_AGAIN}")
    return lines


_CORPORA = {
    "mrpc": _Corpus(("mrpc", "MRPC", "mrpc-glue"), read_mrpc, "mrpc", MRPC_ROWS),
    "paws": _Corpus(("paws", "PAWS"), read_paws, "labeled_final"),
}
