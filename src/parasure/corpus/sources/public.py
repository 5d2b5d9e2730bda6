"""Finding MRPC and PAWS, reading their published files, and keeping a copy for DVC to track.

DVC sees neither the environment nor the Hub. With the copy, a corpus that appears makes the later
stages stale, and one that can't be reached for a while changes nothing.
"""

import os
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from parasure.common.errors import DataError
from parasure.common.files import read_json, write_json
from parasure.corpus.sources.settings import HubSettings
from parasure.corpus.splits import schemas
from parasure.tables.reading import read_text

CORPORA_VARIABLE = "PARASURE_CORPORA"
STORE = Path("data/sources/corpora")
OWN_ROWS, OWN_ABOUT = "own.parquet", "own.json"  # the copy of the user's corpus

_FOLDERS = {"mrpc": ("mrpc", "MRPC", "mrpc-glue"), "paws": ("paws", "PAWS")}
_HUB_CONFIGS = {"mrpc": "mrpc", "paws": "labeled_final"}
_MRPC_ROWS = 5801
_MRPC_COLUMNS = ("Quality", "#1 String", "#2 String", "#1 ID", "#2 ID")
_MRPC_TRAIN, _MRPC_TEST = "msr_paraphrase_train.txt", "msr_paraphrase_test.txt"
_PAWS_COLUMNS = ("label", "sentence1", "sentence2")
_REMEDY = "Download the corpus again."


def refresh(name: str, hub: HubSettings, store: Path) -> None:
    """Store a copy of `mrpc` or `paws`, from `$PARASURE_CORPORA` or else from the Hub.

    The Hub is asked only if there is no copy yet, or the copy is of another Hub data set.
    """
    hub_path = getattr(hub, name)
    record = store / f"{name}.json"
    has_copy = kept_source(name, store) is not None
    loaded: tuple[pl.DataFrame, str] | None = None
    if folder := local_folder(name):
        loaded = _read_mrpc(folder) if name == "mrpc" else _read_paws(folder)
        hub_path = None
    elif hub_path and (not has_copy or read_json(record)["hub"] not in (None, hub_path)):
        from parasure.corpus.sources.hub import read_hub  # slow to import

        loaded = read_hub(hub_path, _HUB_CONFIGS[name])
    if loaded:
        table, source = loaded
        if name == "mrpc" and table.height != _MRPC_ROWS:
            raise DataError(
                f"mrpc from {source} has {table.height:,} rows, not {_MRPC_ROWS:,}. "
                "Correct corpus.hub in params.yaml."
            )
        schemas.write(table, store / f"{name}.parquet", schemas.SOURCE)
        write_json(record, {"source": source, "hub": hub_path})
    elif not has_copy:
        write_json(record, {"source": None, "hub": None})


def kept_source(name: str, store: Path) -> str | None:
    """Return where the stored copy of a corpus came from, or None if there is none."""
    record, table = store / f"{name}.json", store / f"{name}.parquet"
    return read_json(record)["source"] if record.exists() and table.exists() else None


def kept_table(name: str, store: Path) -> pl.DataFrame:
    """Read the stored copy of a corpus."""
    return schemas.read(store / f"{name}.parquet", schemas.SOURCE)


def local_folder(name: str) -> Path | None:
    """Return the corpus's folder under `$PARASURE_CORPORA`, or None if there is none."""
    setting = os.environ.get(CORPORA_VARIABLE)
    if not setting:
        return None
    root = Path(setting).expanduser()
    if not root.is_dir():
        raise DataError(
            f"{CORPORA_VARIABLE} is {setting}, which is not a folder. Correct or unset it."
        )
    return next(filter(Path.is_dir, (root / folder for folder in _FOLDERS[name])), None)


def _read_mrpc(folder: Path) -> tuple[pl.DataFrame, str]:
    """Read all of MRPC, and say which edition the folder holds."""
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


def _read_paws(folder: Path) -> tuple[pl.DataFrame, str]:
    """Read PAWS-Wiki `labeled_final`. Its large training file may be absent."""
    has_train = (folder / "train.tsv").exists()
    table = _table(
        train=_read(folder / "train.tsv", _PAWS_COLUMNS, 49401) if has_train else [],
        validation=_read(folder / "dev.tsv", _PAWS_COLUMNS, 8000),
        test=_read(folder / "test.tsv", _PAWS_COLUMNS, 8000),
    )
    return table, "the original files"


def _table(**splits: list[list[str]]) -> pl.DataFrame:
    rows = [(row[1], row[2], row[0] == "1", name) for name in splits for row in splits[name]]
    return pl.DataFrame(rows, schemas.SOURCE, orient="row")


def _read(path: Path, columns: Sequence[str], expected: int) -> list[list[str]]:
    """Read the named columns, the label first. Quotes in these files are text, never quoting."""
    header, *records = _lines(path)
    if not set(columns) <= set(header):
        raise DataError(f"{path} doesn't have the columns {', '.join(columns)}. {_REMEDY}")
    if len(records) != expected:
        fault = "cut off" if len(records) < expected else "not the published file"
        raise DataError(f"{path} is {fault}: {len(records):,} rows, not {expected:,}. {_REMEDY}")
    positions = [header.index(name) for name in columns]
    for number, fields in enumerate(records, 1):
        if len(fields) != len(header) or not all(fields) or fields[positions[0]] not in ("0", "1"):
            raise DataError(f"{path} is cut off or damaged in row {number:,}. {_REMEDY}")
    return [[fields[position] for position in positions] for fields in records]


def _glue_validation_ids(path: Path) -> set[tuple[str, ...]]:
    if not path.exists():
        return set()
    ids = {tuple(fields) for fields in _lines(path)}
    if len(ids) != 408:
        raise DataError(f"{path} is cut off or damaged: {len(ids):,} rows, not 408. {_REMEDY}")
    return ids


def _lines(path: Path) -> list[list[str]]:
    if not path.is_file():
        raise DataError(
            f"{path} is missing. Add it, or remove the folder to do without the corpus."
        )
    lines = [line.rstrip("\r").split("\t") for line in read_text(path).split("\n") if line.strip()]
    if not lines:
        raise DataError(f"{path} is empty. {_REMEDY}")
    return lines
