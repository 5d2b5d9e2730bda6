"""The public way to score pairs from Python."""

import os
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Self

import polars as pl

from parasure.common import console
from parasure.common.errors import DataError, ModelError
from parasure.conformal.predictors import check_significance
from parasure.runtime.bundle import Bundle
from parasure.scoring.results import (
    rejected_rows,
    result_schema,
    scored_rows,
    warn_of_small_classes,
)
from parasure.tables.columns import beside_results, text_columns
from parasure.tables.values import as_text

_CHUNK_ROWS = 8192


class Scorer:
    """A calibrated model that says how two sentences relate, and how sure it is."""

    def __init__(self, bundle: Bundle) -> None:
        self.bundle = bundle

    @classmethod
    def load(cls, path: str | os.PathLike[str], fast: bool = False) -> Self:
        """Load the bundle in the folder `path`. `fast` asks for a faster model inside it."""
        bundle = Bundle.load(Path(path).expanduser())
        if fast:
            raise ModelError(f"{path} holds no calibrated fast model. Score without --fast.")
        return cls(bundle)

    @property
    def labels(self) -> tuple[str, ...]:
        return self.bundle.manifest.labels

    def score(
        self,
        pairs: Iterable[Sequence[str | None]] | pl.DataFrame,
        significance: float = 0.1,
        *,
        columns: Sequence[str | int] | None = None,
        progress: bool = False,
    ) -> pl.DataFrame:
        """One row for each pair, in order: the input's columns, then the result columns.

        On pairs drawn like the calibration pairs, on average at most a share `significance` of
        the prediction sets misses the true label. `columns` names a table's two text columns, or
        gives their positions. A pair with a blank sentence is `rejected`, with a reason.
        """
        check_significance(significance)
        table = pairs if isinstance(pairs, pl.DataFrame) else _table_of(pairs)
        names = text_columns(table.schema, columns)
        texts = pl.DataFrame({name: as_text(table.get_column(name)) for name in names})
        warn_of_small_classes(self.bundle, significance)
        results = [pl.DataFrame(schema=result_schema(self.labels))]
        with console.progress("Scoring" if progress else None, table.height) as bar:
            for start in range(0, table.height, _CHUNK_ROWS):
                chunk = texts.slice(start, _CHUNK_ROWS)
                results.append(self._score_chunk(chunk, start, significance, bar.update))
        return beside_results(table, pl.concat(results))

    def _score_chunk(
        self, texts: pl.DataFrame, start: int, significance: float, advance: Callable[[int], object]
    ) -> pl.DataFrame:
        usable: dict[int, tuple[str, str]] = {}
        reasons: dict[int, str] = {}
        for row, pair in enumerate(texts.iter_rows(), start):
            blank = [name for name, text in zip(texts.columns, pair, strict=True) if _blank(text)]
            if blank:
                reasons[row] = f"no text in {' and '.join(blank)}"
            else:
                usable[row] = (pair[0], pair[1])
        advance(len(reasons))
        outputs = self.bundle.model.run(list(usable.values()), advance)
        scored = scored_rows(self.bundle, list(usable), outputs, significance)
        return pl.concat([scored, rejected_rows(self.labels, reasons)]).sort("row")


def _blank(text: str | None) -> bool:
    return not any(char.isprintable() and not char.isspace() for char in text or "")


def _table_of(pairs: Iterable[Sequence[str | None]]) -> pl.DataFrame:
    rows = []
    for row, pair in enumerate(pairs):
        is_pair = isinstance(pair, Sequence) and not isinstance(pair, str) and len(pair) == 2
        if not is_pair or not all(text is None or isinstance(text, str) for text in pair):
            raise DataError(
                f"Item {row} is {pair!r:.60}, not two strings. Pass a list of pairs, such as "
                '[("one", "two")], or a polars DataFrame.'
            )
        rows.append(tuple(pair))
    try:
        return pl.DataFrame(rows, {"sentence1": pl.String, "sentence2": pl.String}, orient="row")
    except UnicodeEncodeError as error:
        raise DataError("A sentence is not valid Unicode. Decode it as UTF-8 first.") from error
