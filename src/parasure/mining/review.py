"""The doubtful pairs that deduplicating leaves to a person, and how to settle them."""

import re
import shlex
from collections.abc import Iterable, Iterator, Sequence

import polars as pl

from parasure.mining.candidates import with_texts
from parasure.mining.texts import Texts
from parasure.storage.places import Location, Place, is_url


def pairs_of(
    removals: pl.DataFrame, scored: Iterable[pl.DataFrame], texts: Texts, other: Texts | None
) -> Iterator[pl.DataFrame]:
    """One row of scored pairs for each removal, so that a share of rows is one of removals.

    An exact copy of a removed text gets a row of its own, with that text's result. A column
    `doubt` of `removals` comes last.
    """
    sides = ("removed", "kept") if other else ("kept", "removed")
    doubt = [name for name in removals.columns if name == "doubt"]
    named = removals.select("pair", *doubt, position1=sides[0], position2=sides[1])
    for table in scored:
        columns = table.columns[table.columns.index("similarity") :]
        results = table.select(name for name in columns if name != "doubt")
        own = named.join(results, left_on="pair", right_on="row", coalesce=False)
        own = own.sort("position1", "position2")
        yield with_texts(own, texts, other).hstack(own.select(*results.columns[1:], *doubt))


def renumbered(tables: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    start = 0
    for table in tables:
        yield table.with_columns(row=pl.int_range(start, start + table.height, dtype=pl.Int64))
        start += table.height


def next_steps(
    sources: Sequence[Location],
    texts: Texts,
    pairs: Place | None,
    review: Place,
    copy: Place,
    labels: Sequence[str],
) -> str:
    """The commands that remove some of the doubtful texts too, at a known error rate."""
    stem = re.sub(r"\.review\.[\w.]+$", "", str(review))
    sheet, chosen = f"{stem}.sheet.xlsx", f"{stem}.selected.parquet"
    rate = "--label", ",".join(labels), "--fdr", "0.05", "--labelled", sheet
    named = [Place.at(source) if is_url(source) else source for source in sources]  # no passwords
    mined = ["--pairs", pairs] if pairs else []
    commands: list[list[object]] = [
        ["sample", review, "-o", sheet],
        ["select", review, "-o", chosen, *rate],
        ["deduplicate", *named, *mined, "--pairs", chosen, "-o", copy, *_reading_flags(texts)],
    ]
    first, *others = (f"    parasure {shlex.join(map(str, words))}" for words in commands)
    return "\n".join([f"{first}    # then mark its rows yes (duplicates) or no", *others])


def _reading_flags(texts: Texts) -> Iterator[object]:
    for name, given in texts.options.model_dump(exclude_defaults=True).items():
        for value in given if isinstance(given, tuple) else [given]:
            spelt = "none" if (name, value) == ("header", 0) else "tab" if value == "\t" else value
            yield from (f"--{name.replace('_', '-')}", spelt)
