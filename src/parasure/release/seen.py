"""The sentences that a model trained on, as hashes, so that a later comparison can avoid them."""

import hashlib
from pathlib import Path

import polars as pl

from parasure.common.errors import ModelError
from parasure.common.files import read_json, write_json
from parasure.corpus.keys import sentence_key
from parasure.corpus.schemas import pairs_of

FORMAT_VERSION = 1
SEEN_FILE = "trained_on.json"


def sentence_hashes(rows: pl.DataFrame) -> set[str]:
    return {_hashed(sentence) for pair in pairs_of(rows) for sentence in pair}


def unseen_rows(rows: pl.DataFrame, seen: set[str]) -> pl.DataFrame:
    apart = [seen.isdisjoint(map(_hashed, pair)) for pair in pairs_of(rows)]
    return rows.filter(pl.Series(apart, dtype=pl.Boolean))


def save_seen(seen: set[str], path: Path) -> None:
    write_json(path, {"format_version": FORMAT_VERSION, "sentences": sorted(seen)})


def read_seen(path: Path) -> set[str]:
    content = read_json(path)
    if content["format_version"] > FORMAT_VERSION:
        raise ModelError("The champion is from a newer Parasure. Upgrade Parasure.")
    return set(content["sentences"])


def _hashed(sentence: str) -> str:
    return hashlib.sha256(sentence_key(sentence).encode()).hexdigest()[:16]
