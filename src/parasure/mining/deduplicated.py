"""A list without its duplicates, and beside it the removed records and the doubtful pairs."""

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
from parasure.mining.removals import by_reason, choose_for_review
from parasure.mining.texts import LINES, Texts, read_list
from parasure.mining.writing import write_whole
from parasure.scoring.overwriting import check_copy_loses_no_labels, check_is_earlier_result
from parasure.tables.columns import beside_results
from parasure.tables.copying import copy_without, write_lines
from parasure.tables.formats import extension_of
from parasure.tables.locations import Location, PathOrUrl, is_url
from parasure.tables.outputs import Output
from parasure.tables.results import is_result_column

_REMOVAL_COLUMNS = ("position", "reason", "kept_position", "kept_id", "kept_text")
_ALIASES = {".ndjson": ".jsonl", ".tab": ".tsv", ".feather": ".arrow"}
# Formats that only a copy can have, each with the format of the tables beside such a copy.
_ONLY_COPIED = {".txt": ".csv", ".tab": ".tsv", ".json": ".jsonl"} | dict.fromkeys(
    (".arrow", ".feather"), ".parquet"
)


@dataclass(frozen=True)
class Deduplicated:
    """Where the kept records, the removed records and the doubtful pairs go."""

    copy: Output
    removed: Output
    review: Output | None  # a leak check leaves nothing in doubt

    @classmethod
    def at(cls, location: PathOrUrl, against: bool) -> Self:
        name = str(location)
        extension = _ONLY_COPIED.get(extension_of(name))
        copy = Output.at(name, any_format=extension is not None)
        stem = name.rstrip("/") if copy.is_folder else re.sub(r"(?i)\.\w+(\.gz)?$", "", name)
        extension = ".parquet" if copy.is_folder else extension or name[len(stem) :]
        review = None if against else Output.at(f"{stem}.review{extension}")
        return cls(copy, Output.at(f"{stem}.removed{extension}"), review)

    @property
    def places(self) -> list[Location]:
        return [output.place for output in (self.copy, self.removed, self.review) if output]

    def check(self, texts: Texts) -> None:
        """Raise `DataError` before the work if writing would lose anything."""
        place = self.copy.place
        own = {*texts.schema, *_REMOVAL_COLUMNS}
        check_is_earlier_result(
            self.removed.place,
            "kept_text",
            lambda name: name.removeprefix("'").removesuffix("_input") in own or name in own,
            place,
        )
        if self.review:
            check_is_earlier_result(self.review.place, "doubt", _is_review_column, place)
        check_copy_loses_no_labels(
            place,
            texts.schema,
            lambda: (table for _, table in texts.records()),
            is_earlier_copy=bool(self.removed.place.kind()),
        )
        if self._is_cut_from(texts):
            return
        if self._format == ".xlsx":
            for positions, table in texts.records():
                self.copy.check_fits(table, int(positions[0]) if len(positions) else 0)
        elif self._format == ".txt":
            if len(texts.schema) > 1 or texts.text.str.contains("[\r\n]").any():
                raise DataError(
                    f"{place} would hold one text a line, and lose the input's other columns or "
                    "line breaks. Name a table, such as a .csv file."
                )
        elif self._format in _ONLY_COPIED:
            raise DataError(
                f"{place} can be written only from one input file of that format. "
                "Name a .jsonl, .csv or .parquet file."
            )

    def write(
        self, texts: Texts, other: Texts | None, removals: pl.DataFrame, verbatim: bool
    ) -> None:
        """Write the removed records first, so that no record is ever in neither file."""
        write_whole(self.removed, _removed_records(texts, other, removals), verbatim)
        self._write_kept(texts, removals["removed"].to_numpy(), verbatim)
        total = len(texts.text)
        say(
            f"{self.copy.place}: {total - removals.height:,} of {total:,} records. "
            f"{self.removed.place} has the {removals.height:,} others{by_reason(removals)}."
        )

    def write_review(
        self,
        links: pl.DataFrame,
        scored: Iterable[pl.DataFrame],
        texts: Texts,
        about: dict[str, Any],
        verbatim: bool,
    ) -> int:
        """Write one scored pair for each text that stays only out of doubt, and count them."""
        assert self.review
        proposed = choose_for_review(links).join(links.select("pair", "doubt"), "pair")
        pairs = renumbered(pairs_of(proposed, scored, texts, None))
        return write_whole(self.review, pairs, verbatim, about)

    def advise(
        self,
        doubtful: int,
        sources: Sequence[PathOrUrl],
        texts: Texts,
        pairs: Location | None,
        labels: Sequence[str],
    ) -> None:
        """Say how many texts stay out of doubt, and how to remove more of them."""
        if self.review and doubtful:
            review = self.review.place
            say(
                f"{review}: {doubtful:,} doubtful pairs, whose texts stay. To remove more, with at "
                f"most 5% of those removals wrong on average:\n"
                + next_steps(sources, texts, pairs, review, self.copy.place, labels)
            )

    @property
    def _format(self) -> str:
        return "" if self.copy.is_folder else _format_of(self.copy.place)

    def _is_cut_from(self, texts: Texts) -> bool:
        """Whether the input is one file of the copy's format. A pipe's content must tell."""
        if len(texts.files) > 1 or not self._format:
            return False
        source = texts.files[0].place
        if _format_of(source) == self._format:
            return True
        records = read_list(source, texts.options)
        next(records.chunks)
        if records.delimited:
            by_content = ".tsv" if "tab-separated" in records.found else ".csv"
            return self._format == by_content and _format_of(source) not in (".csv", ".tsv")
        return self._format == ".txt" and LINES in records.found

    def _write_kept(self, texts: Texts, gone: Integers, verbatim: bool) -> None:
        if self._is_cut_from(texts):
            source = texts.files[0].place
            with self.copy.drafted() as draft:
                copy_without(source, read_list(source, texts.options), texts.options, gone, draft)
                texts.check_unchanged()
        elif self._format == ".txt":
            stays = texts.text.filter(~np.isin(np.arange(len(texts.text)), gone)).fill_null("")
            with self.copy.drafted() as draft:
                write_lines((f"{text}\n" for text in stays), draft, "utf-8")
        else:
            is_own_format = all(_format_of(file.place) == self._format for file in texts.files)
            kept = (table.filter(~np.isin(positions, gone)) for positions, table in texts.records())
            write_whole(self.copy, kept, verbatim or is_own_format)


def _is_review_column(name: str) -> bool:
    return is_result_column(name) or bool(
        re.fullmatch("(sentence|position|id)[12]|similarity", name)
    )


def _format_of(place: Location) -> str:
    extension = extension_of(place.name)
    return _ALIASES.get(extension, extension)


def _removed_records(
    texts: Texts, other: Texts | None, removals: pl.DataFrame
) -> Iterator[pl.DataFrame]:
    gone = removals["removed"].to_numpy()
    for positions, table in texts.records():
        own = np.isin(positions, gone)
        why = removals[np.searchsorted(gone, positions[own])]
        kept = (other or texts).at(why["kept"].to_numpy())
        added = {f"kept_{name}": column for name, column in kept.items()}
        added = {"position": why["removed"], "reason": why["reason"], **added}
        yield beside_results(table.filter(own), pl.DataFrame(added))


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
    sources: Sequence[PathOrUrl],
    texts: Texts,
    pairs: Location | None,
    review: Location,
    copy: Location,
    labels: Sequence[str],
) -> str:
    """The commands that remove some of the doubtful texts too, at a known error rate."""
    stem = re.sub(r"\.review\.[\w.]+$", "", str(review))
    sheet, chosen = f"{stem}.sheet.xlsx", f"{stem}.selected.parquet"
    rate = "--label", ",".join(labels), "--fdr", "0.05", "--labelled", sheet
    named = [
        Location.at(source) if is_url(source) else source for source in sources
    ]  # no passwords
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
