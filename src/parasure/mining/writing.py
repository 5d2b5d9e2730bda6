"""Writing the tables of a mining job, among them the groups of duplicates."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import polars as pl

from parasure.common.console import say
from parasure.common.errors import ParameterError
from parasure.mining.settings import FORMAT_VERSION
from parasure.mining.texts import Texts
from parasure.tables.locations import Location
from parasure.tables.outputs import Output


def write_groups(output: Output, texts: Texts, removals: pl.DataFrame, verbatim: bool) -> int:
    """A group is a kept text with those that go for it. Returns their number."""
    heads = removals.select("kept").unique().with_columns(removed="kept")
    members = pl.concat([heads, removals.select("kept", "removed", "reason")], how="diagonal")
    members = members.sort("kept", "removed")
    group = members["kept"].rank("dense").cast(pl.Int64) - 1
    own = texts.at(members["removed"].to_numpy())
    table = pl.DataFrame({"group": group, **own, "relation": members["reason"]})
    write_whole(output, [table], verbatim)
    say(f"{output.place}: {heads.height:,} groups, of {table.height:,} texts.")
    return heads.height


def check_distinct(places: Iterable[Location]) -> None:
    seen: list[Location] = []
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


def write_whole(
    output: Output,
    tables: Iterable[pl.DataFrame],
    verbatim: bool,
    about: dict[str, object] | None = None,
) -> int:
    """Lock the output and write it. Returns the number of rows."""
    with output.held() as (scratch, check_lock):
        about = about or {"format_version": FORMAT_VERSION}
        return write_fitting(output, tables, about, verbatim, scratch, check_lock)
