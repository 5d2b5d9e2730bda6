"""Writing the files that mining gives: pairs, groups, and a deduplicated list."""

import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl

from parasure.common.console import say
from parasure.common.errors import DataError
from parasure.conformal.measures import Integers
from parasure.mining.candidates import with_texts
from parasure.mining.removal_plan import by_reason, choose_for_review
from parasure.mining.settings import FORMAT_VERSION
from parasure.mining.texts import LINES, Texts, read_list
from parasure.scoring.overwriting import check_copy_loses_no_labels, check_is_earlier_result
from parasure.tables.columns import beside_results
from parasure.tables.copying import copy_without, write_lines
from parasure.tables.formats import extension_of
from parasure.tables.locations import Location, PathOrUrl, is_url
from parasure.tables.outputs import Output
from parasure.tables.results import is_result_column

_REMOVAL_COLUMNS = ("position", "reason", "kept_position", "kept_id", "kept_text")
_ALIASES = {".ndjson": ".jsonl", ".tab": ".tsv", ".feather": ".arrow"}
# Formats that are copied from the input and never written anew, each with the format that the
# removed records and the doubtful pairs get instead.
_COPY_ONLY_FORMATS = {
    ".txt": ".csv",
    ".tab": ".tsv",
    ".json": ".jsonl",
    ".arrow": ".parquet",
    ".feather": ".parquet",
}


@dataclass(frozen=True)
class DeduplicationFiles:
    """Where the kept records, the removed records and the doubtful pairs go."""

    copy: Output
    removed: Output
    review: Output | None  # a leak check leaves nothing in doubt

    @classmethod
    def at(cls, location: PathOrUrl, against: bool) -> Self:
        """Name the three files after the deduplicated copy at `location`."""
        name = str(location)
        extension = _COPY_ONLY_FORMATS.get(extension_of(name))
        copy = Output.at(name, any_format=extension is not None)
        stem = name.rstrip("/") if copy.is_folder else re.sub(r"(?i)\.\w+(\.gz)?$", "", name)
        extension = ".parquet" if copy.is_folder else extension or name[len(stem) :]
        review = None if against else Output.at(f"{stem}.review{extension}")
        return cls(copy, Output.at(f"{stem}.removed{extension}"), review)

    @property
    def locations(self) -> list[Location]:
        """Every location that may be written."""
        return [output.location for output in (self.copy, self.removed, self.review) if output]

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
        check_copy_loses_no_labels(
            copy,
            texts.schema,
            lambda: (table for _, table in texts.records()),
            is_earlier_copy=bool(self.removed.location.kind()),
        )
        if self._can_copy_bytes(texts):
            return
        if self._format == ".xlsx":
            for positions, table in texts.records():
                self.copy.check_fits(table, int(positions[0]) if len(positions) else 0)
        elif self._format == ".txt":
            if len(texts.schema) > 1 or texts.text.str.contains("[\r\n]").any():
                raise DataError(
                    f"{copy} would hold one text a line, and lose the input's other columns or "
                    "line breaks. Name a table, such as a .csv file."
                )
        elif self._format in _COPY_ONLY_FORMATS:
            raise DataError(
                f"{copy} can be written only from one input file of that format. "
                "Name a .jsonl, .csv or .parquet file."
            )

    def write(
        self, texts: Texts, other: Texts | None, removals: pl.DataFrame, verbatim: bool
    ) -> None:
        """Write the removed records before the kept ones, so that none is ever in neither file."""
        _write(self.removed, _removed_records(texts, other, removals), verbatim)
        self._write_kept(texts, removals["removed"].to_numpy(), verbatim)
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
        _write(self.review, pairs, verbatim, about)
        return proposed.height

    def advise(
        self,
        doubtful: int,
        sources: Sequence[PathOrUrl],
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

    @property
    def _format(self) -> str:
        return "" if self.copy.is_folder else _format_of(self.copy.location)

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

    def _write_kept(self, texts: Texts, removed: Integers, verbatim: bool) -> None:
        if self._can_copy_bytes(texts):
            source = texts.files[0].location
            with self.copy.drafted() as draft:
                copy_without(
                    source, read_list(source, texts.options), texts.options, removed, draft
                )
                texts.check_unchanged()
        elif self._format == ".txt":
            stays = texts.text.filter(~np.isin(np.arange(len(texts.text)), removed)).fill_null("")
            with self.copy.drafted() as draft:
                write_lines((f"{text}\n" for text in stays), draft, "utf-8")
        else:
            is_same_format = all(_format_of(file.location) == self._format for file in texts.files)
            kept = (
                table.filter(~np.isin(positions, removed)) for positions, table in texts.records()
            )
            _write(self.copy, kept, verbatim or is_same_format)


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
    _write(output, [table], verbatim)
    say(f"{output.location}: {heads.height:,} groups, of {table.height:,} texts.")
    return heads.height


def _write(
    output: Output,
    tables: Iterable[pl.DataFrame],
    verbatim: bool,
    about: dict[str, Any] | None = None,
) -> None:
    about = about or {"format_version": FORMAT_VERSION}
    with output.held() as (scratch, check_lock):
        output.write(tables, about, verbatim, scratch, check_lock)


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


def _format_of(file: Location) -> str:
    extension = extension_of(file.name)
    return _ALIASES.get(extension, extension)


def _reading_flags(texts: Texts) -> Iterator[object]:
    """Yield the command-line flags with which the list was read."""
    for name, given in texts.options.model_dump(exclude_defaults=True).items():
        for value in given if isinstance(given, tuple) else [given]:
            spelt = "none" if (name, value) == ("header", 0) else "tab" if value == "\t" else value
            yield from (f"--{name.replace('_', '-')}", spelt)
