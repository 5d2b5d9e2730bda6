"""Writing the files that mining gives: pairs, groups, and a deduplicated list."""

import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl

from parasure.common.console import say
from parasure.mining.candidates import with_texts
from parasure.mining.filtered_copy import COPY_ONLY_FORMATS, FilteredCopy, write_output
from parasure.mining.removal_plan import by_reason, choose_for_review
from parasure.mining.texts import Texts
from parasure.scoring.overwriting import check_is_earlier_result
from parasure.tables.columns import beside_results
from parasure.tables.formats import COMPRESSED, extension_of
from parasure.tables.locations import Location, PathOrUrl, Source, is_url
from parasure.tables.outputs import Output
from parasure.tables.results import is_result_column

_REMOVAL_COLUMNS = ("position", "reason", "kept_position", "kept_id", "kept_text")


@dataclass(frozen=True)
class DeduplicationFiles:
    """Where the kept records, the removed records and the doubtful pairs go."""

    copy: FilteredCopy
    removed: Output
    review: Output | None  # a leak check leaves nothing in doubt

    @classmethod
    def at(cls, location: PathOrUrl, against: bool) -> Self:
        """Name the three files after the deduplicated copy at `location`."""
        name = str(location)
        extension = COPY_ONLY_FORMATS.get(extension_of(name))
        copy = FilteredCopy.at(name)
        stem = (
            name.rstrip("/")
            if copy.output.is_folder
            else re.sub(rf"(?i)\.\w+({COMPRESSED})?$", "", name)
        )
        extension = ".parquet" if copy.output.is_folder else extension or name[len(stem) :]
        review = None if against else Output.at(f"{stem}.review{extension}")
        return cls(copy, Output.at(f"{stem}.removed{extension}"), review)

    @property
    def locations(self) -> list[Location]:
        """Every location that may be written."""
        others = (output.location for output in (self.removed, self.review) if output)
        return [self.copy.location, *others]

    def check(self, texts: Texts) -> None:
        """Raise `DataError` before the work if writing would lose anything."""
        copy = self.copy.location
        known = {*texts.schema, *_REMOVAL_COLUMNS}
        check_is_earlier_result(
            self.removed.location,
            "kept_text",
            lambda name: name.removeprefix("'").removesuffix("_input") in known or name in known,
            copy,
        )
        if self.review:
            check_is_earlier_result(self.review.location, "doubt", _is_review_column, copy)
        self.copy.check(texts, is_earlier_copy=bool(self.removed.location.kind()))

    def write(
        self, texts: Texts, other: Texts | None, removals: pl.DataFrame, verbatim: bool
    ) -> None:
        """Write the removed records before the kept ones, so that none is ever in neither file."""
        write_output(self.removed, _removed_records(texts, other, removals), verbatim)
        self.copy.write(texts, removals["removed"].to_numpy(), verbatim)
        total = len(texts.text)
        say(
            f"{self.copy.location}: {total - removals.height:,} of {total:,} records. "
            f"{self.removed.location} has the {removals.height:,} others{by_reason(removals)}."
        )

    def write_review(
        self,
        links: pl.DataFrame,
        scored: Iterable[pl.DataFrame],
        texts: Texts,
        about: dict[str, Any],
        verbatim: bool,
    ) -> int:
        """Write one scored pair for each text that stays because of a doubt, and count them."""
        assert self.review
        proposed = choose_for_review(links).join(links.select("pair", "doubt"), "pair")
        pairs = renumbered(justifying_pairs(proposed, scored, texts, None))
        write_output(self.review, pairs, verbatim, about)
        return proposed.height

    def advise(
        self,
        doubtful: int,
        sources: Sequence[Source],
        texts: Texts,
        pairs: Location | None,
        labels: Sequence[str],
    ) -> None:
        """Say how many texts stay because of a doubt, and which commands remove more of them."""
        if not (self.review and doubtful):
            return
        review = self.review.location
        stem = re.sub(r"\.review\.[\w.]+$", "", str(review))
        sheet = f"{stem}.sheet.xlsx"
        chosen = f"{stem}.selected.parquet"
        rate = ["--label", ",".join(labels), "--fdr", "0.05", "--labelled", sheet]
        # A `Location` is printed without its password.
        inputs = [Location.at(source) if is_url(source) else source for source in sources]
        pairs_flags = [*(["--pairs", pairs] if pairs else []), "--pairs", chosen]
        commands: list[list[object]] = [
            ["sample", review, "-o", sheet],
            ["select", review, "-o", chosen, *rate],
            [
                "deduplicate",
                *inputs,
                *pairs_flags,
                "-o",
                self.copy.location,
                *_reading_flags(texts),
            ],
        ]
        sample, select, deduplicate = (shlex.join(map(str, words)) for words in commands)
        say(
            f"{review}: {doubtful:,} doubtful pairs. Their texts stay, and the column `doubt` "
            "says why. To remove more, with at most 5% of those removals wrong on average:\n"
            f"    parasure {sample}    # then label its rows yes (duplicates) or no\n"
            f"    parasure {select}\n"
            f"    parasure {deduplicate}"
        )


def justifying_pairs(
    removals: pl.DataFrame, scored: Iterable[pl.DataFrame], texts: Texts, other: Texts | None
) -> Iterator[pl.DataFrame]:
    """Yield the scored pair that justifies each removal, so that rows and removals count alike.

    An exact copy of a removed text gets a row of its own, with that text's result. If `removals`
    has a column `doubt`, it comes last.
    """
    sides = ("removed", "kept") if other else ("kept", "removed")
    doubt = [name for name in removals.columns if name == "doubt"]
    wanted = removals.select("pair", *doubt, position1=sides[0], position2=sides[1])
    for table in scored:
        columns = table.columns[table.columns.index("similarity") :]
        results = table.select(name for name in columns if name != "doubt")
        pairs = wanted.join(results, left_on="pair", right_on="row", coalesce=False)
        pairs = pairs.sort("position1", "position2")
        yield with_texts(pairs, texts, other).hstack(pairs.select(*results.columns[1:], *doubt))


def renumbered(tables: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """Yield the tables with `row` counting from 0 again."""
    start = 0
    for table in tables:
        yield table.with_columns(row=pl.int_range(start, start + table.height, dtype=pl.Int64))
        start += table.height


def write_groups(output: Output, texts: Texts, removals: pl.DataFrame, verbatim: bool) -> int:
    """Write each kept text in a group with the texts that it replaces, and count the groups."""
    heads = removals.select("kept").unique().with_columns(removed="kept")
    members = pl.concat([heads, removals.select("kept", "removed", "reason")], how="diagonal")
    members = members.sort("kept", "removed")
    group = members["kept"].rank("dense").cast(pl.Int64) - 1
    columns = texts.at(members["removed"].to_numpy())
    table = pl.DataFrame({"group": group, **columns, "relation": members["reason"]})
    write_output(output, [table], verbatim)
    say(f"{output.location}: {heads.height:,} groups, of {table.height:,} texts.")
    return heads.height


def _removed_records(
    texts: Texts, other: Texts | None, removals: pl.DataFrame
) -> Iterator[pl.DataFrame]:
    removed = removals["removed"].to_numpy()
    for positions, table in texts.records():
        is_removed = np.isin(positions, removed)
        rows = removals[np.searchsorted(removed, positions[is_removed])]
        kept = (other or texts).at(rows["kept"].to_numpy())
        added = {f"kept_{name}": column for name, column in kept.items()}
        added = {"position": rows["removed"], "reason": rows["reason"], **added}
        yield beside_results(table.filter(is_removed), pl.DataFrame(added))


def _is_review_column(name: str) -> bool:
    return is_result_column(name) or bool(
        re.fullmatch("(sentence|position|id)[12]|similarity", name)
    )


def _reading_flags(texts: Texts) -> Iterator[object]:
    """Yield the command-line flags with which the list was read."""
    for name, given in texts.options.model_dump(exclude_defaults=True).items():
        for value in given if isinstance(given, tuple) else [given]:
            spelt = "none" if (name, value) == ("header", 0) else "tab" if value == "\t" else value
            yield from (f"--{name.replace('_', '-')}", spelt)
