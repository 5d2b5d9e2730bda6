"""Reading a labelled sheet, and checking that it is a sample of the scored file."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from parasure.common.console import say
from parasure.common.errors import DataError
from parasure.conformal.measures import Floats
from parasure.scoring.scored_files import ScoredFile
from parasure.tables.labelled import YES_OR_NO, label_column, read_answers, vocabulary
from parasure.tables.locations import Location, Source
from parasure.tables.options import ReadOptions
from parasure.tables.pairs import texts_in
from parasure.tables.reading import read_records
from parasure.tables.schemas import joined
from parasure.tables.values import as_text

_DRAW = "Draw the sheet from that file with `parasure sample`."
_MOST_EDITED = 0.02  # of the rows; a spreadsheet may reformat a few cells


class LabelledSheet:
    """A sheet's labelled rows. `look_up` fills in their scores from the scored file.

    Attributes:
        listed: The numbers of all its rows, labelled or not, in the sheet's order.
        rows: The numbers of the labelled rows.
        yes: Whether each labelled row has a wanted label.
        scores: Each labelled row's score, or NaN if it was rejected or is not looked up yet.
    """

    def __init__(
        self,
        sheet: Source,
        column: str | None,
        scored: ScoredFile,
        wanted: Sequence[str],
        texts: tuple[str, str] | None,
        encoding: str | None,
    ) -> None:
        self.location = Location.at(sheet)
        self.wanted = wanted
        name = str(self.location)
        table = _read_sheet(self.location, encoding)
        words = {word: label in wanted for word, label in vocabulary(scored.labels).items()}
        words |= YES_OR_NO
        known = {*scored.start.columns, *(f"{header}_input" for header in scored.start.columns)}
        added = [header for header in table.columns if header not in known]
        column = label_column(table, column, words, name, added)
        answers = pl.Series(read_answers(table[column], words, name, ["yes/no", *scored.labels]))
        rows = as_text(table["row"]).str.strip_chars().cast(pl.Float64, strict=False)
        self.listed = rows.drop_nulls().to_list()
        rows = rows.filter(answers.is_not_null())
        if rows.has_nulls() or rows.is_duplicated().any():
            raise DataError(f"Each labelled row of {name} needs its own number in `row`. {_DRAW}")
        self.rows = rows.cast(pl.Int64, strict=False).fill_null(-1).to_numpy()
        self.yes = answers.drop_nulls().to_numpy()
        self.scores = np.full(len(self.rows), np.nan)
        self._times_found = np.zeros(len(self.rows), dtype=int)
        self._edited = 0
        self._texts = _identifying_columns(table.filter(answers.is_not_null()), scored, texts, name)
        self._position = {row: position for position, row in enumerate(self.rows.tolist())}
        say(
            f"{name}, column {column!r}: {self.yes.sum():,} rows are {' or '.join(wanted)}, "
            f"{(~self.yes).sum():,} are not, and {answers.null_count():,} have no label."
        )

    def look_up(self, table: pl.DataFrame, scores: Floats) -> Floats:
        """Note the labelled rows in a chunk of the scored file, and return the others' scores."""
        is_labelled = np.isin(table["row"].to_numpy(), self.rows)
        labelled = table.filter(is_labelled)
        positions = np.array([self._position[row] for row in labelled["row"]], dtype=int)
        self.scores[positions] = scores[is_labelled]
        np.add.at(self._times_found, positions, 1)
        differing = [
            _differ(texts.gather(positions), texts_in(labelled, name)).to_numpy()
            for name, texts in self._texts.items()
        ]
        self._edited += int(np.any(differing, axis=0).sum())
        return scores[~is_labelled]

    def check(self, scored: Location, first_drawn: Sequence[int]) -> None:
        """Raise `DataError` if the sheet doesn't fit the file, once all of that is looked up.

        `first_drawn` are the file's rows in the order that `parasure sample` draws by default.
        """
        name = self.location
        for row, times in zip(self.rows, self._times_found, strict=True):
            if times != 1:
                raise DataError(
                    f"{name} labels row {row}, which {scored} has {times} times. {_DRAW}"
                )
        if self._edited > _MOST_EDITED * len(self.rows):
            raise DataError(f"{name} has other sentences than {scored} in its rows. {_DRAW}")
        if np.isnan(self.scores).all():
            raise DataError(f"{name} labels only rejected rows. {_DRAW}")
        # Without a single no, every row would be selected. So the noes must not have been skipped.
        labelled = set(self.rows.tolist())
        noes = int((~self.yes).sum())
        order = first_drawn if set(first_drawn) == set(self.listed) else self.listed
        skipped = max(rank for rank, row in enumerate(order, 1) if row in labelled) - len(labelled)
        has_gap = labelled != set(first_drawn[: len(labelled)])
        if has_gap and (not noes or skipped > max(2, noes / 2)):
            raise DataError(
                f"In {name}, {'almost ' if noes else ''}only yeses are filled in, so nothing "
                "shows how often the model is wrong. Label every row from the top, no as well as "
                "yes, and delete none. If all really are yeses, draw the sheet without --seed."
            )


def _read_sheet(sheet: Location, encoding: str | None) -> pl.DataFrame:
    if sheet.kind() != "file":
        raise DataError(f"There is no file at {sheet}. Check the path.")
    chunks = list(read_records(sheet, ReadOptions(header=1, encoding=encoding)).chunks)
    for fault in (fault for chunk in chunks for fault in chunk.faults.values()):
        raise DataError(f"In {sheet}, {fault}. Correct that record, and save the sheet again.")
    table = joined([chunk.table for chunk in chunks])
    if "row" not in table.columns:
        raise DataError(f"{sheet} needs the scored file's column `row`. {_DRAW}")
    return table


def _identifying_columns(
    sheet: pl.DataFrame, scored: ScoredFile, texts: tuple[str, str] | None, name: str
) -> dict[str, pl.Series]:
    """Return the sheet's columns that show which file it is from: the texts, or else the ids."""
    ids = [key for key in scored.start.columns if re.fullmatch(r"(?i)(.*_)?(uu?)?id\d?", key)]
    for names in (texts or (), ids):
        columns = {key: texts_in(sheet, key) for key in names}
        if present := {
            key: values for key, values in columns.items() if values.is_not_null().any()
        }:
            return present
    if texts:
        raise DataError(
            f"{name} lacks the columns {texts[0]!r} and {texts[1]!r}, which show that it was drawn "
            f"from {scored.files[0].location}. {_DRAW}"
        )
    return {}


def _differ(saved: pl.Series, original: pl.Series) -> pl.Series:
    """Compare texts, ignoring what a spreadsheet changes, even by saving in another encoding."""
    new, old = (
        texts.fill_null("").str.replace_all(r"[^\pL\pN]", "") for texts in (saved, original)
    )
    new_ascii, old_ascii = (texts.str.replace_all(r"[^[:ascii:]]", "") for texts in (new, old))
    other_script = 2 * old_ascii.str.len_chars() < old.str.len_chars()
    return (new_ascii != old_ascii) | (other_script & (new != new_ascii) & (new != old))
