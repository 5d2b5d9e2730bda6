"""The files beside the pairs: groups of paraphrases, a deduplicated copy, and what it lacks."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl

from parasure.common.console import say
from parasure.common.errors import DataError, ParameterError
from parasure.mining.settings import FORMAT_VERSION
from parasure.mining.texts import Texts
from parasure.storage.locks import locked
from parasure.storage.places import Location, Place
from parasure.tables.columns import beside_results
from parasure.tables.outputs import Output

_ABOUT = {"format_version": FORMAT_VERSION}


def write_groups(output: Output, texts: Texts, removals: pl.DataFrame, verbatim: bool) -> int:
    """A group is a kept text with those that go for it. Returns their number."""
    heads = removals.select("kept").unique().with_columns(removed="kept")
    members = pl.concat([heads, removals.select("kept", "removed", "reason")], how="diagonal")
    members = members.sort("kept", "removed")
    group = members["kept"].rank("dense").cast(pl.Int64) - 1
    own = texts.at(members["removed"].to_numpy())
    table = pl.DataFrame({"group": group, **own, "relation": members["reason"]})
    _write(output, [table], verbatim)
    say(f"{output.place}: {heads.height:,} groups, of {table.height:,} texts.")
    return heads.height


@dataclass(frozen=True)
class Deduplicated:
    """The copy, as a table or as one text a line, and the table of the removed records."""

    copy: Output | Place
    removed: Output

    @classmethod
    def at(cls, location: Location) -> Self:
        name = str(location)
        if name.lower().endswith(".txt") and Place.at(name).kind() != "directory":
            return cls(Place.at(name), Output.at(f"{name[:-4]}.removed.csv"))
        if (copy := Output.at(name)).is_folder:
            return cls(copy, Output.at(f"{name.rstrip('/')}.removed.parquet"))
        return cls(copy, Output.at(re.sub(r"(?i)(\.\w+(\.gz)?)$", r".removed\1", name, count=1)))

    @property
    def places(self) -> list[Place]:
        return [self.copy if isinstance(self.copy, Place) else self.copy.place, self.removed.place]

    def check(self, texts: Texts) -> None:
        """Before the work, that the copy would lose nothing."""
        if not isinstance(self.copy, Place):
            for positions, table in texts.records() if _is_a_workbook(self.copy) else ():
                self.copy.check_fits(table, int(positions[0]) if len(positions) else 0)
        elif len(texts.schema) > 1 or texts.text.str.contains("[\r\n]").any():
            raise DataError(
                f"{self.copy} would hold one text a line, and lose the input's other columns or "
                "line breaks. Name a table, such as a .csv file."
            )

    def write(
        self, texts: Texts, other: Texts | None, removals: pl.DataFrame, verbatim: bool
    ) -> None:
        """The removed records first, so that no record is ever in neither file."""
        gone = removals["removed"].to_numpy()

        def removed() -> Iterator[pl.DataFrame]:
            for positions, table in texts.records():
                own = np.isin(positions, gone)
                why = removals[np.searchsorted(gone, positions[own])]
                kept = (other or texts).at(why["kept"].to_numpy())
                added = {f"kept_{name}": column for name, column in kept.items()}
                added = {"position": why["removed"], "reason": why["reason"], **added}
                yield beside_results(table.filter(own), pl.DataFrame(added))

        _write(self.removed, removed(), verbatim)
        if isinstance(self.copy, Place):
            stays = texts.text.filter(~np.isin(np.arange(len(texts.text)), gone)).fill_null("")
            with locked(self.copy):
                self.copy.write("".join(f"{text}\n" for text in stays).encode())
        else:
            kept = (table.filter(~np.isin(positions, gone)) for positions, table in texts.records())
            _write(self.copy, kept, verbatim)
        reasons = removals["reason"].value_counts().sort("reason").rows()
        why = ", ".join(f"{count:,} {reason}" for reason, count in reasons)
        say(
            f"{self.places[0]}: {len(texts.text) - len(gone):,} of {len(texts.text):,} records. "
            f"{self.removed.place} has the {len(gone):,} others{f' ({why})' * bool(why)}."
        )


def check_distinct(places: Iterable[Place]) -> None:
    seen: list[Place] = []
    for place in places:
        if any(place.is_within(each) or each.is_within(place) for each in seen):
            raise ParameterError(f"Two files would be at {place}. Give each a name of its own.")
        seen.append(place)


def write_fitting(
    output: Output,
    tables: Iterable[pl.DataFrame],
    about: dict[str, object],
    verbatim: bool,
    scratch: Path,
    check_lock: Callable[[], None],
) -> int:
    """Returns the number of rows."""
    rows = 0

    def checked() -> Iterator[pl.DataFrame]:
        nonlocal rows
        for table in tables:
            output.check_fits(table, rows)
            rows += table.height
            yield table

    output.write(checked(), about, verbatim, scratch, check_lock)
    return rows


def _write(output: Output, tables: Iterable[pl.DataFrame], verbatim: bool) -> None:
    with output.held() as (scratch, check_lock):
        write_fitting(output, tables, {**_ABOUT}, verbatim, scratch, check_lock)


def _is_a_workbook(output: Output) -> bool:
    return output.place.name.lower().endswith(".xlsx")
