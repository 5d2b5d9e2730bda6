"""Numbering the distinct pairs of an input of any size, in bounded memory."""

import sqlite3
from collections.abc import Sequence
from pathlib import Path

import xxhash

from parasure.runtime.encoding import Pair

_CACHE_KIB = 32 * 1024
_KEYS_PER_QUERY = 900  # old builds of SQLite take 999 parameters


class PairIndex:
    """Remembers a 128-bit hash of each pair, on disk."""

    def __init__(self, path: Path) -> None:
        self.count = 0
        self._database = sqlite3.connect(path)
        # It is made anew after a crash, so it needs no journal.
        self._database.executescript(
            "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;"
            f"PRAGMA cache_size = -{_CACHE_KIB}; PRAGMA locking_mode = EXCLUSIVE;"
            "CREATE TABLE pairs (key BLOB PRIMARY KEY, number INTEGER) WITHOUT ROWID;"
        )

    def add(self, pairs: Sequence[Pair]) -> tuple[list[int], str]:
        """Each pair's number, and one hash of the new pairs in the order of their numbers.

        New pairs are numbered shortest first, so that neighbours make full batches.
        """
        texts = [f"{len(first)}:{first}{second}".encode() for first, second in pairs]
        keys = list(map(xxhash.xxh3_128_digest, texts))
        lengths = dict(zip(keys, map(len, texts), strict=True))
        numbers = self._known(sorted(lengths))
        new = sorted((key for key in lengths if key not in numbers), key=lengths.__getitem__)
        fresh = {key: number for number, key in enumerate(new, self.count)}
        with self._database:
            self._database.executemany("INSERT INTO pairs VALUES (?, ?)", sorted(fresh.items()))
        self.count += len(new)
        numbers |= fresh
        return [numbers[key] for key in keys], xxhash.xxh3_128_hexdigest(b"".join(new))

    def close(self) -> None:
        self._database.close()

    def _known(self, keys: list[bytes]) -> dict[bytes, int]:
        numbers: dict[bytes, int] = {}
        for start in range(0, len(keys), _KEYS_PER_QUERY):
            some = keys[start : start + _KEYS_PER_QUERY]
            query = f"SELECT key, number FROM pairs WHERE key IN ({','.join('?' * len(some))})"
            numbers.update(self._database.execute(query, some))
        return numbers
