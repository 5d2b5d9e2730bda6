"""A job's first step: read the whole input, so that its faults cost no model time."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path

import polars as pl
import xxhash

from parasure.common.console import progress
from parasure.common.errors import DataError
from parasure.common.labels import Pair
from parasure.scoring.state import InputPart, JobPlan, JobState, PartRecords
from parasure.tables.inputs import InputFile, content_hash, files_in
from parasure.tables.locations import Location
from parasure.tables.options import ReadOptions
from parasure.tables.outputs import Output
from parasure.tables.pairs import Read, ReadSummary, read_pairs
from parasure.tables.records import check_width
from parasure.tables.schemas import CommonSchema

_CACHE_KIB = 32 * 1024
_KEYS_PER_QUERY = 900  # old builds of SQLite take 999 parameters


class _PairIndex:
    """Numbers the distinct pairs. It keeps a 128-bit hash of each on disk, to bound memory."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self.count = 0
        self._database = database
        # It is made anew after a crash, so it needs no journal.
        self._database.executescript(
            "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;"
            f"PRAGMA cache_size = -{_CACHE_KIB}; PRAGMA locking_mode = EXCLUSIVE;"
            "CREATE TABLE pairs (key BLOB PRIMARY KEY, number INTEGER) WITHOUT ROWID;"
        )

    def add(self, pairs: Sequence[Pair]) -> tuple[list[int], str]:
        """Return each pair's number, and one hash of the new pairs in the order of their numbers.

        New pairs are numbered shortest first, so that neighbours make full batches.
        """
        texts = [f"{len(first)}:{first}{second}".encode() for first, second in pairs]
        keys = list(map(xxhash.xxh3_128_digest, texts))
        lengths = dict(zip(keys, map(len, texts), strict=True))
        numbers = self._look_up(sorted(lengths))
        new = sorted((key for key in lengths if key not in numbers), key=lengths.__getitem__)
        new_numbers = {key: number for number, key in enumerate(new, self.count)}
        with self._database:
            self._database.executemany(
                "INSERT INTO pairs VALUES (?, ?)", sorted(new_numbers.items())
            )
        self.count += len(new)
        numbers |= new_numbers
        return [numbers[key] for key in keys], xxhash.xxh3_128_hexdigest(b"".join(new))

    def _look_up(self, keys: list[bytes]) -> dict[bytes, int]:
        numbers: dict[bytes, int] = {}
        for start in range(0, len(keys), _KEYS_PER_QUERY):
            batch = keys[start : start + _KEYS_PER_QUERY]
            query = f"SELECT key, number FROM pairs WHERE key IN ({','.join('?' * len(batch))})"
            numbers.update(self._database.execute(query, batch))
        return numbers


def read_input(
    files: Sequence[InputFile], options: ReadOptions, output: Output, state: JobState, scratch: Path
) -> JobPlan:
    """Save the records in the job's state with their pairs numbered, unless a run already has."""
    versions = [file.location.version() for file in files]
    chosen = options.model_dump_json(include=set(ReadOptions.model_fields), exclude_defaults=True)
    input_hash = f"{content_hash(files)} {chosen}"
    if (plan := state.plan()) and plan.input_hash == input_hash:
        return plan
    state.forget_records()
    try:
        with closing(sqlite3.connect(scratch / "pairs.sqlite")) as database:
            summaries: dict[str, ReadSummary] = {}
            chunks = read_pairs(files, options, summaries)
            parts, schema = _save_parts(chunks, _PairIndex(database), output, state)
        for file, version in zip(files, versions, strict=True):
            if file.location.version() != version:
                raise DataError(f"{file.location} changed while it was read. Wait, then run again.")
        lines = [summary.line(how_read) for how_read, summary in summaries.items()]
        plan = JobPlan(input_hash=input_hash, found=lines, parts=parts)
        state.save_plan(plan, schema)
    except BaseException:
        with suppress(DataError, OSError):
            state.forget_records()
        raise
    return plan


def check_start(source: Location, options: ReadOptions) -> None:
    """Raise what a job would raise on the first records of this file or folder."""
    files = files_in(source) if source.kind() == "directory" else [InputFile(source)]
    next(read_pairs(files, options, {}))


def _save_parts(
    chunks: Iterator[Read], index: _PairIndex, output: Output, state: JobState
) -> tuple[list[InputPart], pl.Schema]:
    parts: list[InputPart] = []
    common = CommonSchema()
    rows = 0
    with progress("Reading", None, "record", delay=2) as bar:
        for table, names, sentences in chunks:
            output.check_fits(table, rows)
            common.add(table)
            check_width("The input", len(common.schema))
            first_new = index.count
            numbers, pairs_hash = index.add(sentences.usable_pairs())
            pairs = pl.Series([None] * table.height, dtype=pl.Int64)
            usable = sentences.reasons.is_null().arg_true()
            pairs.scatter(usable, pl.Series(numbers, dtype=pl.Int64))
            part = InputPart(
                number=len(parts),
                rows=table.height,
                columns=names,
                first_new=first_new,
                new=index.count - first_new,
                pairs_hash=pairs_hash,
            )
            state.save_records(part, PartRecords(table, sentences.reasons, pairs))
            parts.append(part)
            rows += table.height
            bar.update(table.height)
    return parts, common.schema
