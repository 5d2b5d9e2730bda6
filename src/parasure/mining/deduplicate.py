"""`parasure deduplicate`: carry out the removals that a file of mined pairs names."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from parasure.common.console import say
from parasure.common.errors import DataError
from parasure.mining.removals import choose_removals, links_in
from parasure.mining.texts import Texts
from parasure.mining.writing import Deduplicated
from parasure.runtime.normalise import normalise
from parasure.scoring.scored import ScoredFile
from parasure.scoring.sentences import texts_in
from parasure.storage.places import Location
from parasure.tables.inputs import check_apart, find_inputs
from parasure.tables.options import ListOptions
from parasure.tables.values import as_text


def deduplicate_file(
    sources: Sequence[Location],
    pairs: Location,
    output: Location,
    *,
    against: Sequence[Location] = (),
    options: ListOptions | None = None,
    other_options: ListOptions | None = None,
    verbatim: bool = False,
) -> dict[str, int]:
    """Each row of `pairs` removes one text, so a share of wrong rows is one of wrong removals."""
    options, copy = options or ListOptions(), Deduplicated.at(output)
    with tempfile.TemporaryDirectory() as folder:
        files = find_inputs([pairs], None, copy.places[0], Path(folder))
        check_apart(files, copy.places[1])
        if (scored := ScoredFile.among(files)) is None or not scored.is_mined:
            raise DataError(f"{pairs} holds no mined pairs. Give what `parasure mine` wrote.")
        texts, other = Texts.read(sources, options, copy.places, Path(folder, "texts")), None
        if against:
            other = Texts.read(
                against, other_options or options, copy.places, Path(folder, "other")
            )
        copy.check(texts)
        links = pl.concat(
            links_in(_checked(table, texts, other or texts, pairs), None)
            for table in scored.tables()
        )
        removed, kept = ("position1", "position2")[:: 1 if against else -1]
        chained = not against and links[kept].is_in(links[removed].implode()).any()
        if chained or links[removed].is_duplicated().any():
            raise DataError(
                f"{pairs} doesn't name one kept text for each removed one. "
                "Make it with `parasure mine --only duplicates`."
            )
        removals = choose_removals(links, texts, bool(against))
        copy.write(texts, other, removals, verbatim)
    if scored.about and "selection" not in scored.about:
        say("No share of wrong removals is guaranteed, as `parasure select` didn't choose these.")
    return {"texts": len(texts.text), "duplicates": removals.height}


def _checked(table: pl.DataFrame, one: Texts, two: Texts, name: Location) -> pl.DataFrame:
    """With its positions as numbers. They must still lead to its sentences."""
    for number, side in ((1, one), (2, two)):
        positions = as_text(table[f"position{number}"]).cast(pl.Int64, strict=False)
        sentences = texts_in(table, f"sentence{number}").fill_null("")
        for at, text in zip(positions, sentences, strict=True):
            there = at is not None and 0 <= at < len(side.text) and side.text[at]
            if not there or normalise(there) != normalise(text):
                raise DataError(
                    f"{name} has another text for position {at} than {side.files[0].place} has. "
                    "Give the same TEXTS, --against and --column as to `parasure mine`."
                )
        columns = {f"position{number}": positions, f"sentence{number}": sentences}
        table = table.with_columns(**columns)
    return table
