"""A uniform random sample of the rows of any number of tables, in bounded memory."""

import numpy as np
import polars as pl

from parasure.tables.schemas import CommonSchema, conformed
from parasure.tables.values import as_text


class Reservoir:
    """Each row draws a number, and the lowest stay. So chunk sizes don't change the sample."""

    def __init__(self, size: int, seed: int) -> None:
        self.seen, self._size = 0, size
        self._generator = np.random.default_rng(seed)
        self._draws = np.empty(0)
        self._kept: list[pl.DataFrame] = []

    def add(self, table: pl.DataFrame) -> None:
        draws = self._generator.random(table.height)
        self.seen += table.height
        highest = self._draws[-1] if len(self._draws) == self._size else 1
        if self._kept and not (draws < highest).any():
            return
        both = np.concatenate([self._draws, draws[draws < highest]])
        order = np.argsort(both, kind="stable")[: self._size]
        self._draws = both[order]
        self._kept = [joined([*self._kept, table.filter(draws < highest)])[order]]

    @property
    def sample(self) -> pl.DataFrame:
        """In random order, so that any first part of it is a random sample too."""
        return self._kept[0]


def joined(tables: list[pl.DataFrame]) -> pl.DataFrame:
    """A column whose values share no type becomes text."""
    common = CommonSchema()
    for table in tables:
        common.add(table)
    return pl.concat(
        pl.DataFrame({c.name: as_text(c) if c.dtype == pl.Object else c for c in each})
        for each in (conformed(table, common.schema) for table in tables)
    )
