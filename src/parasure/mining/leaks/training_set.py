"""Streaming a training set's records, each as all the text in its fields."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from parasure.common.errors import DataError
from parasure.mining.documents import is_document
from parasure.mining.texts import read_list
from parasure.tables.columns import id_column_of, list_columns
from parasure.tables.documents.reading import read_document
from parasure.tables.fields import texts_within
from parasure.tables.formats import has_table_extension
from parasure.tables.inputs import InputFile
from parasure.tables.options import ListOptions
from parasure.tables.pairs import texts_in
from parasure.tables.readers.text_files import spelt_out
from parasure.tables.records import LONGEST_RECORD, EmptyFileError

Field = tuple[str, str]  # its dotted name, and its text


@dataclass(frozen=True)
class TrainingChunk:
    """Consecutive records of one file."""

    file: str
    first: int  # the position of its first record in that file, from 0
    table: pl.DataFrame
    options: ListOptions

    def ids(self) -> list[str | None]:
        """Return each record's id, as text."""
        name = id_column_of(self.table, self.options)
        return [None] * self.table.height if name is None else texts_in(self.table, name).to_list()

    def fields(self) -> list[list[Field]]:
        """Return the texts of each record: those of the chosen columns, or else all but its id."""
        table = self.table
        columns: dict[str, list[Any]]
        if self.options.column:
            names, _ = list_columns(table, self.options)
            columns = {name: texts_in(table, name).to_list() for name in names}
        else:
            skipped = id_column_of(table, self.options)
            kinds = (pl.String, pl.Categorical, pl.Enum, pl.Object, pl.List, pl.Array, pl.Struct)
            columns = {c.name: c.to_list() for c in table if c.name != skipped and c.dtype in kinds}
        return [
            [field for name, values in columns.items() for field in texts_within(values[row], name)]
            for row in range(table.height)
        ]


def training_chunks(files: Sequence[InputFile], options: ListOptions) -> Iterator[TrainingChunk]:
    """Yield the files' records in chunks. A document is one record.

    A record that doesn't parse is searched all the same, as its text is kept in a column.
    """
    for file in files:
        name = spelt_out(file.label or str(file.location))
        is_table = has_table_extension(file.location.name)
        if is_document(file, options) and not is_table:
            text = read_document(file.location, options.encoding, LONGEST_RECORD).text
            yield TrainingChunk(name, 0, pl.DataFrame({"text": [text]}), ListOptions())
            continue
        first = 0
        try:
            for chunk in read_list(file.location, options).chunks:
                yield TrainingChunk(name, first, chunk.table, options)
                first += chunk.table.height
        except EmptyFileError:
            if len(files) == 1:
                raise DataError(f"{file.location} is empty. Check --against.") from None
