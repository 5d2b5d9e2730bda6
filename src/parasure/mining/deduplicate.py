"""`parasure deduplicate`: carry out the removals that files of mined pairs justify."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from parasure.common.errors import DataError, ParameterError
from parasure.mining.links import LINKS_SCHEMA, duplicate_labels, links_in, selected_links
from parasure.mining.output_files import DeduplicationFiles
from parasure.mining.removal_plan import choose_removals, merge_removals
from parasure.mining.texts import Texts, find_inputs_apart
from parasure.scoring.scored_files import ScoredFile
from parasure.tables.locations import Location, PathOrUrl, Source
from parasure.tables.options import ListOptions
from parasure.tables.pairs import texts_in
from parasure.tables.records import EmptyFileError
from parasure.tables.values import as_text
from parasure.text.normalise import normalise


def deduplicate_file(
    sources: Sequence[Source],
    pairs: Sequence[Source],
    output: PathOrUrl,
    *,
    against: Sequence[Source] = (),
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
    is_leak_check = bool(against)
    clean = DeduplicationFiles.at(output, is_leak_check)
    outputs = clean.locations
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        texts, other = Texts.read_both(sources, against, options, other_options, outputs, scratch)
        files: list[_PairsFile] = []
        for number, name in enumerate(pairs):
            inputs = find_inputs_apart([name], None, outputs, scratch / f"pairs-{number}", "tables")
            with suppress(EmptyFileError):  # JSON Lines with no pair
                if (scored := ScoredFile.among(inputs)) is None or not scored.is_mined:
                    raise DataError(f"{name} holds no mined pairs. Give a file from `mine`.")
                files.append(_PairsFile(name, scored, (texts, other or texts)))
        mined = [file for file in files if not file.is_selected]
        selected = [file for file in files if file.is_selected]
        if len(mined) > 1 or len(selected) > 1:
            raise ParameterError("Give --pairs one file from `mine`, one from `select`, or both.")
        clean.check(texts)
        link_sets = [_checked_links(file, is_leak_check) for file in selected]
        if mined:
            wanted = duplicate_labels(labels, mined[0].scored.labels)
            links = links_in(mined[0].tables(), wanted, bool(labels), is_leak_check)
            link_sets.insert(0, links)
        # Exact copies are removed even without a link.
        link_sets = link_sets or [pl.DataFrame(schema=LINKS_SCHEMA)]
        plans = [choose_removals(link_set, texts, is_leak_check) for link_set in link_sets]
        removals = merge_removals(plans, is_leak_check)
        clean.write(texts, other, removals, verbatim)
        counts = {"texts": len(texts.text)}
        if mined and not selected and not is_leak_check:
            (file,) = mined
            doubtful = clean.write_review(links, file.tables(), texts, file.scored.about, verbatim)
            clean.advise(doubtful, sources, texts, Location.at(file.name), wanted)
            counts["doubtful"] = doubtful
    return counts | {"duplicates": removals.height}


@dataclass(frozen=True)
class _PairsFile:
    """A file of mined pairs, with the two lists that its positions refer to."""

    name: Source
    scored: ScoredFile
    sides: tuple[Texts, Texts]

    @property
    def is_selected(self) -> bool:
        """Whether `select` chose these pairs."""
        return "selection" in self.scored.about or "selected" in self.scored.result_schema

    def tables(self) -> Iterator[pl.DataFrame]:
        """Yield the pairs with the lists' own texts, after checking that the positions fit them."""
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
            listed = at is not None and 0 <= at < len(side.text) and side.text[at]
            if not listed or normalise(listed) != normalise(text):
                raise DataError(
                    f"{self.name} has another text for position {at} than {side.files[0].location} "
                    "has. Give the same TEXTS, --against and --column as to `parasure mine`."
                )


def _checked_links(file: _PairsFile, against: bool) -> pl.DataFrame:
    """Return the links of selected pairs, if each of them removes exactly one text."""
    links = pl.concat(map(selected_links, file.tables()))
    removed, kept = ("position1", "position2") if against else ("position2", "position1")
    chained = not against and links[kept].is_in(links[removed].implode()).any()
    if chained or links[removed].is_duplicated().any():
        raise DataError(
            f"{file.name} doesn't name one kept text for each removed one. Select from a review "
            "file, or from what `parasure mine --only duplicates` wrote."
        )
    return links
