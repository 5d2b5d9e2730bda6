"""Putting results where the user asked: one file or a folder of parts, whole or not at all."""

import re
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import Any, Self

import polars as pl

from parasure.common.errors import DataError
from parasure.common.files import emptied, swap_in
from parasure.tables.formats import format_of
from parasure.tables.locations import Location, PathOrUrl
from parasure.tables.locks import local_scratch_path, locked
from parasure.tables.workbooks import Form, check_fits_sheet
from parasure.tables.writing import flattened, write_tables

PART_ROWS = 1_000_000
_SUCCESS = "_SUCCESS"
_PART = re.compile(r"part-\d{5}\.parquet")


@dataclass(frozen=True)
class Output:
    """Where a command writes its results: a file, or a folder of Parquet parts."""

    location: Location
    is_folder: bool

    @classmethod
    def at(cls, location: PathOrUrl | Location, any_format: bool = False) -> Self:
        """Return the output at a location, failing now if writing it would fail after the work.

        Unless `any_format` is set, a file's name must give a format that `write` knows.
        """
        target = Location.at(location)
        if target.local:  # what a link points to is replaced, not the link
            target = replace(target, path=str(target.local.resolve()))
        output = cls(target, str(location).endswith("/") or target.kind() == "directory")
        if output.is_folder:
            output._check_folder()
            return output
        if not any_format:
            format_of(str(target))
        if target.local:
            target.local.parent.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=target.local.parent).close()
        return output

    @contextmanager
    def held(self) -> Iterator[tuple[Path, Callable[[], None]]]:
        """Lock the output, and yield the `scratch` and `check_lock` arguments of `write`.

        Whatever a killed run left in the scratch folder is cleared.
        """
        beside = self.location.beside(f".{self.location.name}.scratch")
        scratch = beside.local or local_scratch_path(beside)
        with locked(self.location) as check_lock, emptied(scratch):
            yield scratch, check_lock

    def check_fits(self, table: pl.DataFrame, start: int) -> None:
        """Raise `DataError` if the output is a workbook that can't hold these rows.

        `start` is the position of the table's first row in the whole output.
        """
        if not self.is_folder and format_of(self.location.name) == "xlsx":
            check_fits_sheet(flattened(table), start)

    def write(
        self,
        tables: Iterable[pl.DataFrame],
        about: dict[str, Any],
        verbatim: bool,
        scratch: Path,
        check_lock: Callable[[], None],
        form: Form | None = None,
    ) -> None:
        """Write the tables into `scratch`, and only then replace the output with them.

        `about`, `verbatim` and `form` are those of `write_tables`.
        """
        draft = scratch / "output"
        if self.is_folder:
            draft.mkdir()
            for number, part in groupby(_by_part(tables), key=lambda numbered: numbered[0]):
                path = draft / f"part-{number:05}.parquet"
                write_tables((table for _, table in part), path, path.name, about, verbatim)
            (draft / _SUCCESS).touch()
        else:
            write_tables(tables, draft, self.location.name, about, verbatim, form)
        self._put_in_place(draft, check_lock)

    @contextmanager
    def drafted(self) -> Iterator[Path]:
        """Yield a path with the output's name, which becomes the output if the block succeeds."""
        with self.held() as (scratch, check_lock):
            yield scratch / self.location.name
            self._put_in_place(scratch / self.location.name, check_lock)

    def _put_in_place(self, draft: Path, check_lock: Callable[[], None]) -> None:
        check_lock()
        if self.location.local and self.location.local.exists():
            shutil.copymode(self.location.local, draft)
        if self.is_folder:
            self._replace_folder(draft)
        else:
            self.location.take(draft)

    def _check_folder(self) -> None:
        if self.location.kind() == "file":
            raise DataError(
                f"{self.location} is a file. Leave out the slash, or name a new folder."
            )
        if other := next(
            (name for name in self.location.files() if not self._is_earlier_result(name)), None
        ):
            raise DataError(
                f"{self.location} is a folder that holds other files, such as {other}, and the "
                "results would replace it. Name a file or a new folder."
            )

    def _is_earlier_result(self, name: str) -> bool:
        import pyarrow as pa  # slow to import
        import pyarrow.parquet as pq

        if _PART.fullmatch(name):
            with (self.location / name).open() as file, suppress(pa.ArrowException):
                return b"parasure" in (pq.read_metadata(file).metadata or {})
        return name == _SUCCESS

    def _replace_folder(self, draft: Path) -> None:
        self._check_folder()
        if self.location.local:
            new = self.location.beside(f".{self.location.name}.new")
            new.remove()
            shutil.move(draft, new.path)  # a copy, if the scratch folder is on another disk
            swap_in(Path(new.path), self.location.local)
            return
        # Remote storage can't swap folders, so the marker says when the parts are whole.
        (self.location / _SUCCESS).remove()
        parts = sorted(draft.glob("part-*"))
        for name in set(self.location.files()) - {part.name for part in parts}:
            (self.location / name).remove()
        for path in (*parts, draft / _SUCCESS):
            (self.location / path.name).take(path)


def _by_part(tables: Iterable[pl.DataFrame]) -> Iterator[tuple[int, pl.DataFrame]]:
    rows = 0
    for table in tables:
        yield rows // PART_ROWS, table
        rows += table.height
