"""A copy of a list of texts without some of its records, which leaves the others unchanged."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl

from parasure.common.errors import DataError
from parasure.conformal.measures import Integers
from parasure.mining.settings import FORMAT_VERSION
from parasure.mining.texts import LINES, Texts, read_list
from parasure.scoring.overwriting import check_copy_loses_no_labels
from parasure.tables.copying import copy_without, write_lines
from parasure.tables.formats import extension_of
from parasure.tables.locations import Location, PathOrUrl
from parasure.tables.outputs import Output

_ALIASES = {".ndjson": ".jsonl", ".tab": ".tsv", ".feather": ".arrow"}
# Formats that are copied from the input and never written anew, each with the format that the
# removed records and the doubtful pairs get instead.
COPY_ONLY_FORMATS = {
    ".txt": ".csv",
    ".tab": ".tsv",
    ".json": ".jsonl",
    ".arrow": ".parquet",
    ".feather": ".parquet",
}


@dataclass(frozen=True)
class FilteredCopy:
    """Where the records that stay go."""

    output: Output

    @classmethod
    def at(cls, location: PathOrUrl) -> Self:
        """Return the copy at a location, failing now if it can't be written."""
        return cls(Output.at(location, extension_of(str(location)) in COPY_ONLY_FORMATS))

    @property
    def location(self) -> Location:
        """The copy's file or folder."""
        return self.output.location

    def check(self, texts: Texts, is_earlier_copy: bool) -> None:
        """Raise `DataError` before the work if writing would lose anything."""
        copy = self.location
        texts.check_has_records()
        check_copy_loses_no_labels(
            copy, texts.schema, lambda: (table for _, table in texts.records()), is_earlier_copy
        )
        if self._can_copy_bytes(texts):
            return
        if self._format == ".xlsx":
            for positions, table in texts.records():
                self.output.check_fits(table, int(positions[0]) if len(positions) else 0)
        elif self._format == ".txt":
            if len(texts.schema) > 1 or texts.text.str.contains("[\r\n]").any():
                raise DataError(
                    f"{copy} would hold one text a line, and lose the input's other columns or "
                    "line breaks. Name a table, such as a .csv file."
                )
        elif self._format in COPY_ONLY_FORMATS:
            raise DataError(
                f"{copy} can be written only from one input file of that format. "
                "Name a .jsonl, .csv or .parquet file."
            )

    @property
    def _format(self) -> str:
        return "" if self.output.is_folder else _format_of(self.location)

    def _can_copy_bytes(self, texts: Texts) -> bool:
        """Whether the input is one file in the copy's format, by its name or else its content."""
        if len(texts.files) > 1 or not self._format:
            return False
        source = texts.files[0].location
        if _format_of(source) == self._format:
            return True
        records = read_list(source, texts.options)
        next(records.chunks)
        if records.delimited:
            by_content = ".tsv" if "tab-separated" in records.description else ".csv"
            return self._format == by_content and _format_of(source) not in (".csv", ".tsv")
        return self._format == ".txt" and LINES in records.description

    def write(self, texts: Texts, removed: Integers, verbatim: bool) -> None:
        """Write all records but those at the positions `removed`."""
        if self._can_copy_bytes(texts):
            source = texts.files[0].location
            with self.output.drafted() as draft:
                copy_without(
                    source, read_list(source, texts.options), texts.options, removed, draft
                )
                texts.check_unchanged()
        elif self._format == ".txt":
            stays = texts.text.filter(~np.isin(np.arange(len(texts.text)), removed)).fill_null("")
            with self.output.drafted() as draft:
                write_lines((f"{text}\n" for text in stays), draft, "utf-8")
        else:
            is_same_format = all(_format_of(file.location) == self._format for file in texts.files)
            kept = (
                table.filter(~np.isin(positions, removed)) for positions, table in texts.records()
            )
            write_output(self.output, kept, verbatim or is_same_format)


def write_output(
    output: Output,
    tables: Iterable[pl.DataFrame],
    verbatim: bool,
    about: dict[str, Any] | None = None,
) -> None:
    """Lock the output and write the tables, with `about` or else the format's version."""
    about = about or {"format_version": FORMAT_VERSION}
    with output.held() as (scratch, check_lock):
        output.write(tables, about, verbatim, scratch, check_lock)


def _format_of(file: Location) -> str:
    extension = extension_of(file.name)
    return _ALIASES.get(extension, extension)
