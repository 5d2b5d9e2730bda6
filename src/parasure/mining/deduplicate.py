"""`parasure deduplicate`: carry out the removals that files of mined pairs justify."""

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import polars as pl

from parasure.common.errors import DataError, ParameterError
from parasure.mining.deduplicated import Deduplicated
from parasure.mining.links import duplicate_labels, duplicate_links, leak_links, selected_links
from parasure.mining.removals import SCHEMA, choose_removals
from parasure.mining.texts import Texts
from parasure.runtime.normalise import normalise
from parasure.scoring.scored import ScoredFile
from parasure.scoring.sentences import texts_in
from parasure.storage.places import Location, Place
from parasure.tables.inputs import check_apart, find_inputs
from parasure.tables.options import ListOptions
from parasure.tables.values import as_text


def deduplicate_file(
    sources: Sequence[Location],
    pairs: Sequence[Location],
    output: Location,
    *,
    against: Sequence[Location] = (),
    options: ListOptions | None = None,
    other_options: ListOptions | None = None,
    labels: Sequence[str] | None = None,
    verbatim: bool = False,
) -> dict[str, int]:
    """Write the list in `sources` to `output` without its duplicates, and return the counts.

    `pairs` names what `mine` wrote, what `select` chose from that, or one of each. Mined pairs
    remove what `mine --deduplicated` would. Each selected pair removes one text, so that a share
    of wrong rows is a share of wrong removals. docs/mining.md describes the other arguments.
    """
    options, copy = options or ListOptions(), Deduplicated.at(output, bool(against))
    with tempfile.TemporaryDirectory() as scratch:
        texts, other = Texts.read(sources, options, copy.places, Path(scratch, "texts")), None
        if against:
            folder = Path(scratch, "other")
            other = Texts.read(against, other_options or options, copy.places, folder)
        files = [
            _Pairs.open(name, copy.places, Path(scratch, f"pairs-{number}"), texts, other or texts)
            for number, name in enumerate(pairs)
        ]
        mined = [file for file in files if not file.is_selected]
        selected = [file for file in files if file.is_selected]
        if len(mined) > 1 or len(selected) > 1:
            raise ParameterError("Give --pairs one file from `mine`, one from `select`, or both.")
        copy.check(texts)
        removals = pl.DataFrame(schema=SCHEMA)
        counts = {"texts": len(texts.text)}
        for file in mined:
            wanted = duplicate_labels(labels, file.scored.labels)
            if against:
                links = pl.concat(leak_links(table, wanted) for table in file.tables())
                removals = choose_removals(links, texts, against=True)
            else:
                links = pl.concat(duplicate_links(t, wanted, bool(labels)) for t in file.tables())
                removals = choose_removals(
                    links.filter(pl.col("doubt").is_null()), texts, against=False
                )
        for file in selected:
            removals = pl.concat([removals, _as_selected(file, texts, bool(against))])
        removals = removals.unique("removed", keep="first").sort("removed")
        copy.write(texts, other, removals, verbatim)
        if not against and not selected:
            file = mined[0]
            counts["doubtful"] = copy.write_review(
                links, removals, file.tables(), texts, file.scored.about, verbatim
            )
            copy.advise(counts["doubtful"], sources, texts, Place.at(file.name), wanted)
    return counts | {"duplicates": removals.height}


@dataclass(frozen=True)
class _Pairs:
    """A file of mined pairs, with the lists that its positions lead into."""

    name: Location
    scored: ScoredFile
    sides: tuple[Texts, Texts]

    @classmethod
    def open(cls, name: Location, outputs: list[Place], scratch: Path, *sides: Texts) -> Self:
        scratch.mkdir()
        files = find_inputs([name], None, outputs[0], scratch)
        for output in outputs:
            check_apart(files, output)
        if (scored := ScoredFile.among(files)) is None or not scored.is_mined:
            raise DataError(f"{name} holds no mined pairs. Give what `parasure mine` wrote.")
        return cls(name, scored, (sides[0], sides[1]))

    @property
    def is_selected(self) -> bool:
        return "selection" in self.scored.about or "selected" in self.scored.result_schema

    def tables(self) -> Iterator[pl.DataFrame]:
        """With the lists' own texts, once it is checked that the positions lead to them."""
        for table in self.scored.tables():
            columns = {"similarity": as_text(table["similarity"]).cast(pl.Float64, strict=False)}
            for number, side in enumerate(self.sides, 1):
                positions = as_text(table[f"position{number}"]).cast(pl.Int64, strict=False)
                self._check(positions, texts_in(table, f"sentence{number}").fill_null(""), side)
                columns[f"position{number}"] = positions
                columns[f"sentence{number}"] = side.text.gather(positions)
            yield table.with_columns(**columns)

    def _check(self, positions: pl.Series, sentences: pl.Series, side: Texts) -> None:
        for at, text in zip(positions, sentences, strict=True):
            there = at is not None and 0 <= at < len(side.text) and side.text[at]
            if not there or normalise(there) != normalise(text):
                raise DataError(
                    f"{self.name} has another text for position {at} than {side.files[0].place} "
                    "has. Give the same TEXTS, --against and --column as to `parasure mine`."
                )


def _as_selected(file: _Pairs, texts: Texts, against: bool) -> pl.DataFrame:
    links = pl.concat(map(selected_links, file.tables()))
    removed, kept = ("position1", "position2") if against else ("position2", "position1")
    chained = not against and links[kept].is_in(links[removed].implode()).any()
    if chained or links[removed].is_duplicated().any():
        raise DataError(
            f"{file.name} doesn't name one kept text for each removed one. Select from a review "
            "file, or from what `parasure mine --only duplicates` wrote."
        )
    return choose_removals(links, texts, against)
