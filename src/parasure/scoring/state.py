"""What an unfinished job keeps, so that it can resume. docs/formats.md describes the folder."""

import hashlib
import io
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl
import xxhash
from pydantic import BaseModel

from parasure.common.console import say
from parasure.common.errors import DataError, ParameterError
from parasure.common.files import emptied
from parasure.conformal.measures import Floats
from parasure.runtime.bundle import Bundle
from parasure.scoring.changes import Entry, PassageChanges
from parasure.scoring.results import has_long_pairs, packed_width
from parasure.tables.locations import Location, PathOrUrl
from parasure.tables.locks import local_scratch_path
from parasure.tables.values import to_json
from parasure.text.sentences import PASSAGES_VERSION

FORMAT_VERSION = 2
_SHARD = re.compile(r"(\d+)-(\d+)\.f8")
_CHECKSUM_PREFIX = b"\n#xxh3:"
_CHECKSUM_BYTES = len(_CHECKSUM_PREFIX) + 32


class InputPart(BaseModel):
    """Consecutive records of the input. Its new pairs are those that no earlier part has."""

    number: int
    rows: int
    columns: tuple[str, str]
    first_new: int  # the number of its first new pair
    new: int  # how many new pairs it has
    pairs_hash: str


class JobPlan(BaseModel):
    """How the input was split into parts. It is saved once the whole input is read."""

    format_version: int = FORMAT_VERSION
    input_hash: str
    found: list[str]  # lines that tell the user how the input was read
    parts: list[InputPart]

    @property
    def distinct_pairs(self) -> int:
        """How many pairs the model has to score."""
        return sum(part.new for part in self.parts)


@dataclass(frozen=True)
class PartRecords:
    """An input part's records, with each row's pair or the reason why it is rejected."""

    table: pl.DataFrame
    reasons: pl.Series
    pairs: pl.Series  # the pairs' numbers, and null for a rejected row


@dataclass(frozen=True)
class JobState:
    """The folder of an unfinished job, and the bundle that scores it.

    Shards are filed under hashes of their bundle and their pairs, so none can be stale.
    """

    folder: Location
    bundle: Bundle

    @classmethod
    def of(cls, output: Location, parent: PathOrUrl | None, bundle: Bundle) -> Self:
        """Locate the state of the job that writes `output`: in `parent`, or beside the output."""
        if parent is None:
            return cls(output.beside(f".{output.name}.resume"), bundle)
        tag = hashlib.sha256(output.url.encode()).hexdigest()[:8]
        folder = Location.at(parent) / f".{output.name}.{tag}.resume"
        if folder.is_within(output):
            raise ParameterError(f"--state is inside the output, {output}. Put it elsewhere.")
        return cls(folder, bundle)

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """Yield a local folder for this run. Its name is fixed, so a killed run's is cleared."""
        path = (self.folder / "scratch").local or local_scratch_path(self.folder)
        try:
            with emptied(path):
                yield path
        finally:
            if self.folder.local:
                with suppress(OSError):
                    self.folder.local.rmdir()

    def plan(self) -> JobPlan | None:
        """Return the saved plan, or None if the input must be read again."""
        with suppress(ValueError, KeyError, TypeError):
            content = json.loads(read_checked(self.folder / "plan.json"))
            if content["format_version"] > FORMAT_VERSION:
                raise DataError(
                    f"{self.folder} is a newer Parasure's unfinished job. "
                    "Upgrade Parasure, or delete it to start again."
                )
            if content["format_version"] == FORMAT_VERSION:  # older plans read by other rules
                return JobPlan.model_validate(content)
        return None

    def save_plan(self, plan: JobPlan, schema: pl.Schema) -> None:
        """Save the input's schema and then the plan, which says that the records are whole."""
        self._write("schema", _to_stored(pl.DataFrame(schema=schema)))
        write_checked(self.folder / "plan.json", json.dumps(plan.model_dump()).encode())

    def schema(self) -> pl.Schema:
        """Return the schema that fits every part of the input."""
        return _from_stored(self._read("schema")).schema

    def save_records(self, part: InputPart, records: PartRecords) -> None:
        """Save a part's records."""
        columns = {**_to_stored(records.table), "reason": records.reasons, "pair": records.pairs}
        self._write(f"{part.number:06}", columns)

    def records(self, part: InputPart) -> PartRecords:
        """Load a part's records, or raise `DataError` if they are damaged."""
        stored = self._read(f"{part.number:06}")
        return PartRecords(_from_stored(stored), stored["reason"], stored["pair"])

    def save_shard(
        self, part: InputPart, start: int, outputs: Floats, changes: Sequence[Entry] = ()
    ) -> None:
        """Save the outputs of the part's new pairs from position `start` on.

        The `changes` of its passages go first, in a file of their own, as the shard vouches for it.
        """
        folder, stem = self._shard_folder(part), f"{start}-{start + len(outputs)}"
        if changes:
            write_checked(folder / f"{stem}.json", json.dumps([PASSAGES_VERSION, changes]).encode())
        write_checked(folder / f"{stem}.f8", outputs.astype("<f8").tobytes())

    def shards(self, part: InputPart) -> Iterator[tuple[range, Floats]]:
        """Yield the ranges of the part's new pairs that are done, in order, with their outputs.

        A damaged shard is deleted, so that its pairs are scored again. So is one with long pairs
        that lacks their changes, as another version of Parasure read them in another way.
        """
        folder = self._shard_folder(part)
        matches = (match for name in folder.files() if (match := _SHARD.fullmatch(name)))
        for start, stop in sorted((int(match[1]), int(match[2])) for match in matches):
            file = folder / f"{start}-{stop}.f8"
            content = read_checked(file)
            is_whole = len(content) == (stop - start) * self.width * 8 and stop <= part.new
            outputs = np.frombuffer(content if is_whole else b"", "<f8").reshape(-1, self.width)
            if not (is_whole and np.isfinite(outputs).all()):
                say(f"{file} is damaged, so its pairs are scored again.")
                file.remove()
            elif has_long_pairs(outputs, self.bundle) and self._changes(part, start, stop) is None:
                file.remove()
            else:
                yield range(start, stop), outputs

    def passage_changes(self, plan: JobPlan) -> PassageChanges:
        """Gather the changes of all the passages that were scored."""
        return PassageChanges(
            entry
            for part in plan.parts
            for span, _ in self.shards(part)
            for entry in self._changes(part, span.start, span.stop) or ()
        )

    def _changes(self, part: InputPart, start: int, stop: int) -> list[Entry] | None:
        with suppress(ValueError, TypeError):
            file = self._shard_folder(part) / f"{start}-{stop}.json"
            version, entries = json.loads(read_checked(file))
            return list(entries) if version == PASSAGES_VERSION else None
        return None

    def outputs(self, part: InputPart) -> Floats:
        """Return the packed outputs of all the part's new pairs."""
        outputs = np.full((part.new, self.width), np.nan)
        for span, stored in self.shards(part):
            outputs[span.start : span.stop] = stored
        if np.isnan(outputs).any():
            raise DataError(f"Shards in {self.folder} were lost. Run the same command again.")
        return outputs

    def pin_model_version(self, plan: JobPlan) -> Self:
        """Return the state with the model version that the job began with, if an alias has moved.

        Another input or another --model makes another job, which takes the current version.
        """
        bundle = self.bundle
        if bundle.alias is None:
            return self
        file = self.folder / "model.json"
        job = {"alias": bundle.alias, "input_hash": plan.input_hash}
        version = None
        with suppress(ValueError, KeyError, TypeError):
            pin = json.loads(read_checked(file))
            version = pin["version"] if pin["job"] == job else None
        if version is None:
            write_checked(file, json.dumps({"job": job, "version": bundle.location}).encode())
        elif version != bundle.location:
            moved = f"{bundle.alias} is {bundle.location}"
            say(f"This job began with {version}, and keeps it. {moved}.")
            return replace(self, bundle=Bundle.load(version, bundle.requested))
        return self

    def forget_records(self) -> None:
        """Delete the records and keep the shards. The plan goes first, as it vouches for them."""
        for name in ("plan.json", "records"):
            (self.folder / name).remove()

    def remove(self) -> None:
        """Delete the whole state."""
        self.forget_records()
        self.folder.remove()

    @property
    def width(self) -> int:
        """How many numbers a shard holds for each pair."""
        return packed_width(self.bundle)

    def _shard_folder(self, part: InputPart) -> Location:
        return self.folder / f"shards/{self.bundle.fingerprint[:32]}/{part.pairs_hash}"

    def _write(self, name: str, columns: dict[str, pl.Series]) -> None:
        content = io.BytesIO()
        pl.DataFrame(columns).write_ipc(content, compression="zstd")
        write_checked(self.folder / f"records/{name}.arrow", content.getvalue())

    def _read(self, name: str) -> pl.DataFrame:
        file = self.folder / f"records/{name}.arrow"
        try:
            return pl.read_ipc(io.BytesIO(read_checked(file)))
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
            self.forget_records()
            raise DataError(
                f"{file} is missing or damaged. Run the same command again: it keeps what was "
                "scored."
            ) from error


def write_checked(file: Location, content: bytes) -> None:
    """Write the content, followed by a checksum of it and of the file's name."""
    file.write(content + _checksum(file, content))


def read_checked(file: Location) -> bytes:
    """Return the file's content, or no bytes if the file is missing or fails its checksum.

    Resume state of version 1 has no checksums, so a file without one is returned as it is. Callers
    parse it or check its size, which fails if it was cut short or its marker was damaged.
    """
    if file.kind() is None:
        return b""
    stored = file.read()
    content, checksum = stored[:-_CHECKSUM_BYTES], stored[-_CHECKSUM_BYTES:]
    if not checksum.startswith(_CHECKSUM_PREFIX):
        return stored
    return content if checksum == _checksum(file, content) else b""


def _checksum(file: Location, content: bytes) -> bytes:
    digest = xxhash.xxh3_128(ascii(file.name).encode())
    digest.update(content)
    return _CHECKSUM_PREFIX + digest.hexdigest().encode()


def _to_stored(table: pl.DataFrame) -> dict[str, pl.Series]:
    """Prefix the columns for storage. Arrow has no type for Python objects, so they become JSON."""
    columns = {}
    for column in table:
        if column.dtype == pl.Object:
            values = (to_json(value, allow_nan=True) for value in column)
            columns[f"json:{column.name}"] = pl.Series(values, dtype=pl.String)
        else:
            columns[f"input:{column.name}"] = column
    return columns


def _from_stored(stored: pl.DataFrame) -> pl.DataFrame:
    columns = {}
    for column in stored:
        kind, _, name = column.name.partition(":")
        if kind == "json":
            columns[name] = pl.Series(list(map(json.loads, column)), dtype=pl.Object)
        elif kind == "input":
            columns[name] = column
    return pl.DataFrame(columns)
