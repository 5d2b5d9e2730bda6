"""Evidence for a selection from a labelled random sample of the scored file itself."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from parasure.common.console import say
from parasure.common.errors import DataError
from parasure.conformal.measures import Floats
from parasure.scoring.scored_files import ScoredFile
from parasure.tables.labelled import YES_OR_NO, label_column, read_answers, vocabulary
from parasure.tables.locations import Location, PathOrUrl
from parasure.tables.options import ReadOptions
from parasure.tables.pairs import texts_in
from parasure.tables.reading import read_records
from parasure.tables.schemas import joined
from parasure.tables.values import as_text

_DRAW = "Draw the sheet from that file with `parasure sample`."
_MOST_EDITED = 0.02  # of the rows; a spreadsheet may reformat a few cells


class LabelledSheet:
    """The sheet's marked rows. `look_up` finds their scores in the scored file."""

    def __init__(
        self,
        sheet: PathOrUrl,
        column: str | None,
        scored: ScoredFile,
        wanted: Sequence[str],
        texts: tuple[str, str] | None,
        encoding: str | None = None,
    ) -> None:
        self.place, self.wanted = Location.at(sheet), wanted
        table, name = _read(self.place, encoding), str(self.place)
        words = {word: label in wanted for word, label in vocabulary(scored.labels).items()}
        words |= YES_OR_NO
        renamed = [f"{each}_input" for each in scored.start.columns]
        added = [each for each in table.columns if each not in (*scored.start.columns, *renamed)]
        column = label_column(table, column, words, name, added)
        answers = pl.Series(read_answers(table[column], words, name, ["yes/no", *scored.labels]))
        rows = as_text(table["row"]).str.strip_chars().cast(pl.Float64, strict=False)
        self.listed = rows.drop_nulls().to_list()  # marked or not, in the sheet's order
        table, rows = table.filter(answers.is_not_null()), rows.filter(answers.is_not_null())
        if rows.has_nulls() or rows.is_duplicated().any():
            raise DataError(f"Each marked row of {name} needs its own number in `row`. {_DRAW}")
        self.rows = rows.cast(pl.Int64, strict=False).fill_null(-1).to_numpy()
        self.yes = answers.drop_nulls().to_numpy()
        self.scores = np.full(len(self.rows), np.nan)
        self._found, self._edited = np.zeros(len(self.rows), dtype=int), 0
        self._texts = _identifying(table, scored, texts, name)
        self._position = {row: at for at, row in enumerate(self.rows.tolist())}
        say(
            f"{name}, column {column!r}: {self.yes.sum():,} rows are {' or '.join(wanted)}, "
            f"{(~self.yes).sum():,} are not, and {answers.null_count():,} have no mark."
        )

    def look_up(self, table: pl.DataFrame, scores: Floats) -> Floats:
        """Returns the scores with NaN for the marked rows, which are no candidates."""
        marked = np.isin(table["row"].to_numpy(), self.rows)
        own = table.filter(marked)
        at = np.array([self._position[row] for row in own["row"]], dtype=int)
        self.scores[at] = scores[marked]
        np.add.at(self._found, at, 1)
        differing = [
            _differ(texts.gather(at), texts_in(own, name)).to_numpy()
            for name, texts in self._texts.items()
        ]
        self._edited += int(np.any(differing, axis=0).sum())
        return np.where(marked, np.nan, scores)

    def check(self, scored: object, first_drawn: Sequence[int]) -> None:
        """Raise `DataError` if the sheet doesn't fit the file, once all of that is looked up.

        `first_drawn` are the file's rows in the order that `parasure sample` draws by default.
        """
        if (self._found != 1).any():
            at = int((self._found != 1).argmax())
            raise DataError(
                f"{self.place} marks row {self.rows[at]}, which {scored} has "
                f"{self._found[at]} times. {_DRAW}"
            )
        if self._edited > _MOST_EDITED * len(self.rows):
            raise DataError(f"{self.place} has other sentences than {scored} in its rows. {_DRAW}")
        if np.isnan(self.scores).all():
            raise DataError(f"{self.place} marks only rejected rows. {_DRAW}")
        # With no row marked no, every row would be selected. So no row may have been passed over.
        marked, noes = set(self.rows.tolist()), int((~self.yes).sum())
        order = first_drawn if set(first_drawn) == set(self.listed) else self.listed
        passed_over = max(at for at, row in enumerate(order, 1) if row in marked) - len(marked)
        has_no_gap = marked == set(first_drawn[: len(marked)])
        if not has_no_gap and (not noes or passed_over > max(2, noes / 2)):
            raise DataError(
                f"In {self.place}, {'hardly any but' if noes else 'only'} yeses are marked, so "
                "nothing shows how often the model is wrong. Mark every row from the top, no as "
                "well as yes, and delete none. If all really are yeses, draw the sheet without "
                "--seed."
            )


def _identifying(
    sheet: pl.DataFrame, scored: ScoredFile, texts: tuple[str, str] | None, name: str
) -> dict[str, pl.Series]:
    """The sheet's columns that show which file it was drawn from: the texts, or else the ids."""
    ids = [each for each in scored.start.columns if re.fullmatch(r"(?i)(.*_)?(uu?)?id\d?", each)]
    for names in (texts or (), ids):
        columns = {each: texts_in(sheet, each) for each in names}
        if present := {each: own for each, own in columns.items() if own.is_not_null().any()}:
            return present
    if texts:
        raise DataError(
            f"{name} lacks the columns {texts[0]!r} and {texts[1]!r}, which show that it was drawn "
            f"from {scored.files[0].place}. {_DRAW}"
        )
    return {}


def _read(place: Location, encoding: str | None) -> pl.DataFrame:
    if place.kind() != "file":
        raise DataError(f"There is no file at {place}. Check the path.")
    chunks = list(read_records(place, ReadOptions(header=1, encoding=encoding)).chunks)
    for fault in (fault for chunk in chunks for fault in chunk.faults.values()):
        raise DataError(f"In {place}, {fault}. Mend it.")
    table = joined([chunk.table for chunk in chunks])
    if "row" not in table.columns:
        raise DataError(f"{place} needs the scored file's column `row`. {_DRAW}")
    return table


def _differ(saved: pl.Series, original: pl.Series) -> pl.Series:
    """By more than a spreadsheet changes, even one that saves in another encoding."""
    own, theirs = (
        each.fill_null("").str.replace_all(r"[^\pL\pN]", "") for each in (saved, original)
    )
    own_ascii, their_ascii = (each.str.replace_all(r"[^[:ascii:]]", "") for each in (own, theirs))
    other_script = 2 * their_ascii.str.len_chars() < theirs.str.len_chars()
    return (own_ascii != their_ascii) | (other_script & (own != own_ascii) & (own != theirs))
