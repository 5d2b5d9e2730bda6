"""`parasure deduplicate`: carry out the removals that files of mined pairs justify."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import polars as pl

from parasure.common.errors import DataError, ParameterError
from parasure.mining.deduplicated import Deduplicated
from parasure.mining.links import LINKS_SCHEMA, duplicate_labels, links_in, selected_links
from parasure.mining.removals import choose_removals, together
from parasure.mining.texts import Texts
from parasure.scoring.scored_files import ScoredFile
from parasure.tables.inputs import check_apart, find_inputs
from parasure.tables.locations import Location, PathOrUrl
from parasure.tables.options import ListOptions
from parasure.tables.pairs import texts_in
from parasure.tables.records import EmptyFileError
from parasure.tables.values import as_text
from parasure.text.normalise import normalise


def deduplicate_file(
    sources: Sequence[PathOrUrl],
    pairs: Sequence[PathOrUrl],
    output: PathOrUrl,
    *,
    against: Sequence[PathOrUrl] = (),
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
    copy = Deduplicated.at(output, bool(against))
    with tempfile.TemporaryDirectory() as folder:
        scratch, reading = Path(folder), (options, other_options)
        texts, other = Texts.read_both(sources, against, reading, copy.places, scratch)
        files: list[_Pairs] = []
        for number, name in enumerate(pairs):
            with suppress(EmptyFileError):  # JSON Lines with no pair
                own = scratch / f"pairs-{number}"
                files.append(_Pairs.open(name, copy.places, own, texts, other or texts))
        mined = [file for file in files if not file.is_selected]
        selected = [file for file in files if file.is_selected]
        if len(mined) > 1 or len(selected) > 1:
            raise ParameterError("Give --pairs one file from `mine`, one from `select`, or both.")
        copy.check(texts)
        parts, counts = [] if files else [_only_copies(texts, other)], {"texts": len(texts.text)}
        for file in mined:
            wanted = duplicate_labels(labels, file.scored.labels)
            links = links_in(file.tables(), wanted, bool(labels), bool(against))
            parts.append(choose_removals(links, texts, bool(against)))
        parts += [_as_selected(file, texts, bool(against)) for file in selected]
        if against:
            removals = pl.concat(parts).unique("removed", keep="first").sort("removed")
        else:
            removals = together(parts)
        copy.write(texts, other, removals, verbatim)
        for file in mined if not against and not selected else ():
            doubtful = copy.write_review(links, file.tables(), texts, file.scored.about, verbatim)
            copy.advise(doubtful, sources, texts, Location.at(file.name), wanted)
            counts["doubtful"] = doubtful
    return counts | {"duplicates": removals.height}


def _only_copies(texts: Texts, other: Texts | None) -> pl.DataFrame:
    return choose_removals(pl.DataFrame(schema=LINKS_SCHEMA), texts, other is not None)


@dataclass(frozen=True)
class _Pairs:
    """A file of mined pairs, with the lists that its positions lead into."""

    name: PathOrUrl
    scored: ScoredFile
    sides: tuple[Texts, Texts]

    @classmethod
    def open(cls, name: PathOrUrl, outputs: list[Location], scratch: Path, *sides: Texts) -> Self:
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
