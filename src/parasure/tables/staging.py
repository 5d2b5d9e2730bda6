"""Letting a job that streams files also take data in memory, and return its rows."""

import os
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, TypeAlias

import polars as pl

from parasure.common.errors import DataError
from parasure.tables.frames import as_frame
from parasure.tables.inputs import check_exist
from parasure.tables.locations import Location, PathOrUrl, Source
from parasure.tables.writing import write_tables

# A path, a glob or a URL; a list of `Path`s; or a list or a table in memory.
Data: TypeAlias = PathOrUrl | Iterable[Any] | pl.DataFrame | pl.LazyFrame


class FileNames(tuple[str, ...]):
    """Strings that name files, as on the command line. Any other list of strings holds texts."""


@dataclass(frozen=True)
class Summary:
    """What a function returns when it has written its rows to a file.

    Attributes:
        output: The file or folder, as it was given.
        counts: What the command of the same name prints with `--json`.
    """

    output: PathOrUrl | None
    counts: dict[str, Any]


@dataclass(frozen=True)
class Staging:
    """A private temporary folder, which holds the data of one call as Parquet files."""

    folder: Path

    def sources(
        self, data: Data, name: str, items: Literal["pairs", "texts"] = "pairs"
    ) -> list[Source]:
        """Return the files that `data` names, or else one that holds it and is shown as `name`."""
        if (paths := _paths_in(data)) is not None:
            check_exist(paths)
            return [*paths]
        try:
            table = as_frame(data, items)
        except DataError as error:
            raise DataError(f"`{name}`: {error}") from error
        path = Path(tempfile.mkdtemp(dir=self.folder), "input.parquet")
        write_tables([table], path, path.name, {}, verbatim=True)
        return [replace(Location.at(path), shown=f"`{name}`")]

    def source(self, data: Data, name: str) -> Source:
        """Return the one file that `data` names, or else one that holds its pairs."""
        source, *others = self.sources(data, name)
        if others:
            raise DataError(f"`{name}` lists several files. Give one, a folder or a glob.")
        return source

    def target(self, output: PathOrUrl | None) -> PathOrUrl:
        """Return where a job is to write: to `output`, or without one into this folder."""
        return self.folder / "results.parquet" if output is None else output

    def outcome(self, output: PathOrUrl | None, counts: dict[str, Any]) -> pl.DataFrame | Summary:
        """Return the rows that were written to `target(None)`, or else the summary of `output`."""
        return self.read("results") if output is None else Summary(output, counts)

    def read(self, stem: str) -> pl.DataFrame:
        """Read a table that a job wrote into this folder."""
        return pl.read_parquet(self.folder / f"{stem}.parquet", glob=False)


@contextmanager
def staging() -> Iterator[Staging]:
    """Yield a new `Staging`, and remove all that it holds afterwards."""
    with tempfile.TemporaryDirectory(prefix="parasure-") as folder:
        yield Staging(Path(folder))


def _paths_in(data: Data) -> Sequence[PathOrUrl] | None:
    """Return the paths that `data` names, or None if it is itself the data."""
    if isinstance(data, str | os.PathLike):
        return [data]
    if isinstance(data, list | tuple) and data:
        are_paths = isinstance(data, FileNames) or all(isinstance(p, os.PathLike) for p in data)
        return data if are_paths else None
    return None
