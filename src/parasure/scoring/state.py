"""What an unfinished job keeps, so that it can resume. docs/formats.md describes the folder."""

import hashlib
import io
import json
import re
from collections.abc import Iterator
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
from parasure.scoring.results import packed_width
from parasure.tables.locations import Location, PathOrUrl
from parasure.tables.locks import local_scratch_path
from parasure.tables.values import to_json

FORMAT_VERSION = 2
_SHARD = re.compile(r"(\d+)-(\d+)\.f8")

_MARKER = b"\n#xxh3:"
_CHECKSUM_BYTES = len(_MARKER) + 32

_FILE = "model.json"


class InputPart(BaseModel):
    """A run of the input's records. Its new pairs are those that no earlier part has."""

    number: int
    rows: int
    columns: tuple[str, str]
    first_new: int
    new: int
    pairs_hash: str


class JobPlan(BaseModel):
    format_version: int = FORMAT_VERSION
    input_hash: str
    found: list[str]
    parts: list[InputPart]


@dataclass(frozen=True)
class PartRecords:
    table: pl.DataFrame
    reasons: pl.Series
    pairs: pl.Series  # each row's pair by its number; null where there is a reason


@dataclass(frozen=True)
class JobState:
    """Shards are filed under hashes of their bundle and their pairs, so none can be stale."""

    folder: Location
    bundle: Bundle

    @classmethod
    def of(cls, output: Location, parent: PathOrUrl | None, bundle: Bundle) -> Self:
        if parent is None:
            return cls(output.beside(f".{output.name}.resume"), bundle)
        tag = hashlib.sha256(output.url.encode()).hexdigest()[:8]
        folder = Location.at(parent) / f".{output.name}.{tag}.resume"
        if folder.is_within(output):
            raise ParameterError(f"--state is inside the output, {output}. Put it elsewhere.")
        return cls(folder, bundle)

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """A local folder for this run alone. Its name is fixed, so a killed run's is cleared."""
        path = (self.folder / "scratch").local or local_scratch_path(self.folder)
        try:
            with emptied(path):
                yield path
        finally:
            if self.folder.local:
                with suppress(OSError):
                    self.folder.local.rmdir()

    def plan(self) -> JobPlan | None:
        """None if the input must be read again, which keeps the shards of its unchanged parts."""
        with suppress(ValueError, KeyError, TypeError):
            content = json.loads(read_checked(self.folder / "plan.json") or b"")
            if content["format_version"] > FORMAT_VERSION:
                raise DataError(
                    f"{self.folder} is a newer Parasure's unfinished job. "
                    "Upgrade Parasure, or delete it to start again."
                )
            if content["format_version"] == FORMAT_VERSION:  # earlier ones read by other rules
                return JobPlan.model_validate(content)
        return None

    def save_plan(self, plan: JobPlan, schema: pl.Schema) -> None:
        self._write("schema", _stored(pl.DataFrame(schema=schema)))
        write_checked(self.folder / "plan.json", json.dumps(plan.model_dump()).encode())

    def schema(self) -> pl.Schema:
        return _restored(self._read("schema")).schema

    def save_records(self, part: InputPart, records: PartRecords) -> None:
        columns = {**_stored(records.table), "reason": records.reasons, "pair": records.pairs}
        self._write(f"{part.number:06}", columns)

    def records(self, part: InputPart) -> PartRecords:
        stored = self._read(f"{part.number:06}")
        return PartRecords(_restored(stored), stored["reason"], stored["pair"])

    def save_shard(self, part: InputPart, start: int, outputs: Floats) -> None:
        name = f"{start}-{start + len(outputs)}.f8"
        write_checked(self._shard_folder(part) / name, outputs.astype("<f8").tobytes())

    def shards(self, part: InputPart) -> Iterator[tuple[range, Floats]]:
        """The runs of the part's new pairs that are done, in order, with their outputs.

        A damaged shard is deleted, so that its pairs are scored again.
        """
        folder = self._shard_folder(part)
        named = (found for name in folder.files() if (found := _SHARD.fullmatch(name)))
        for start, stop in sorted((int(found[1]), int(found[2])) for found in named):
            file = folder / f"{start}-{stop}.f8"
            content = read_checked(file) or b""
            is_whole = len(content) == (stop - start) * self.width * 8 and stop <= part.new
            if is_whole and np.isfinite(np.frombuffer(content, "<f8")).all():
                yield range(start, stop), np.frombuffer(content, "<f8").reshape(-1, self.width)
            else:
                say(f"{file} is damaged, so its pairs are scored again.")
                file.remove()

    def outputs(self, part: InputPart) -> Floats:
        """The outputs of all the part's new pairs."""
        outputs = np.full((part.new, self.width), np.nan)
        for span, stored in self.shards(part):
            outputs[span.start : span.stop] = stored
        if np.isnan(outputs).any():
            raise DataError(f"Shards in {self.folder} were lost. Run the same command again.")
        return outputs

    def forget_records(self) -> None:
        """The plan goes first, as it says that the records are whole."""
        for name in ("plan.json", "records"):
            (self.folder / name).remove()

    def remove(self) -> None:
        self.forget_records()
        self.folder.remove()

    @property
    def width(self) -> int:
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
            return pl.read_ipc(io.BytesIO(read_checked(file) or b""))
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
            self.forget_records()
            raise DataError(
                f"{file} is missing or damaged. Run the same command again: it keeps what was "
                "scored."
            ) from error


def _stored(table: pl.DataFrame) -> dict[str, pl.Series]:
    """Arrow has no type for Python objects, so they are kept as JSON."""
    columns = {}
    for column in table:
        if column.dtype == pl.Object:
            values = (to_json(value, allow_nan=True) for value in column)
            columns[f"json:{column.name}"] = pl.Series(values, dtype=pl.String)
        else:
            columns[f"input:{column.name}"] = column
    return columns


def _restored(stored: pl.DataFrame) -> pl.DataFrame:
    columns = {}
    for column in stored:
        kind, _, name = column.name.partition(":")
        if kind == "json":
            columns[name] = pl.Series(list(map(json.loads, column)), dtype=pl.Object)
        elif kind == "input":
            columns[name] = column
    return pl.DataFrame(columns)


def write_checked(file: Location, content: bytes) -> None:
    """Write the content, followed by a checksum of it and of the file's name."""
    file.write(content + _checksum(file, content))


def read_checked(file: Location) -> bytes | None:
    """Return the file's content, or None if the file is missing or fails its checksum.

    Resume state of version 1 has no checksums, so a file without one is returned as it is. Callers
    parse it or check its size, which fails if it was cut short or its marker was damaged.
    """
    if file.kind() is None:
        return None
    stored = file.read()
    content, checksum = stored[:-_CHECKSUM_BYTES], stored[-_CHECKSUM_BYTES:]
    if not checksum.startswith(_MARKER):
        return stored
    return content if checksum == _checksum(file, content) else None


def _checksum(file: Location, content: bytes) -> bytes:
    digest = xxhash.xxh3_128(ascii(file.name).encode())
    digest.update(content)
    return _MARKER + digest.hexdigest().encode()


def pinned(state: JobState, plan: JobPlan) -> JobState:
    """With the bundle that this job began with. Another input or --model makes another job."""
    bundle, file = state.bundle, state.folder / _FILE
    if bundle.alias is None:
        return state
    job, version = {"alias": bundle.alias, "input_hash": plan.input_hash}, None
    if stored := read_checked(file):
        with suppress(ValueError, KeyError, TypeError):
            kept = json.loads(stored)
            version = kept["version"] if kept["job"] == job else None
    if version is None:
        write_checked(file, json.dumps({"job": job, "version": bundle.location}).encode())
    elif version != bundle.location:
        say(f"This job began with {version}, and keeps it. {bundle.alias} is {bundle.location}.")
        return replace(state, bundle=Bundle.load(version, bundle.requested))
    return state
