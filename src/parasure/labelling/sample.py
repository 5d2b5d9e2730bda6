"""Drawing a random sheet to label."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

import numpy as np
import polars as pl

from parasure.common.console import progress, say
from parasure.common.errors import DataError, ParameterError
from parasure.common.labels import LABELS
from parasure.conformal.significance import (
    DEFAULT,
    OTHERS,
    Significance,
    by_label,
    rows_advised,
    rows_needed,
)
from parasure.scoring.overwriting import check_no_labels_lost
from parasure.scoring.scored_files import ScoredFile
from parasure.tables.columns import beside_results
from parasure.tables.inputs import InputFile, find_inputs
from parasure.tables.labelled import LABEL_COLUMN
from parasure.tables.locations import PathOrUrl
from parasure.tables.options import ReadOptions
from parasure.tables.outputs import Output
from parasure.tables.pairs import read_pairs
from parasure.tables.schemas import Reservoir

FORMAT_VERSION = 1


def draw_sheet(
    sources: Sequence[PathOrUrl],
    output: PathOrUrl,
    rows: int = 500,
    significance: Significance = DEFAULT,
    *,
    labels: Sequence[str] | None = None,
    seed: int = 0,
    options: ReadOptions | None = None,
) -> int:
    """Write a sample of the rows that can be scored, and return its size.

    Of a scored file, the results are left out, as they would sway whoever labels the sheet.
    """
    if rows < 1 or seed < 0:
        raise ParameterError("--rows must be 1 or more, and --seed 0 or more.")
    options, target = options or ReadOptions(), Output.at(output)
    if target.is_folder:
        raise ParameterError(f"{target.place} is a folder. Name a file, such as sheet.xlsx.")
    by_label(significance, labels or _named_or_all(significance))
    reservoir, scored = Reservoir(rows, seed), None
    with target.held() as (scratch, check_lock):
        files = find_inputs(sources, options.split, target.place, scratch)
        with suppress(DataError):  # reading it as pairs names the fault
            scored = ScoredFile.among(files)
        with progress("Reading", None, "record", delay=2) as bar:
            for table in _of_scored(scored) if scored else _of_pairs(files, options):
                reservoir.add(table)
                bar.update(table.height)
        if not reservoir.seen:
            raise DataError(f"{files[0].place} has no pair to label. Check the file and --columns.")
        sample, predicted = reservoir.sample, None
        own = {
            "row": sample["row"],
            LABEL_COLUMN: pl.repeat(None, sample.height, dtype=pl.String, eager=True),
        }
        if scored:
            labels, predicted = labels or scored.labels, sample["prediction"]
        inputs = scored.input_columns(sample) if scored else sample.drop("row")
        sheet = beside_results(inputs, pl.DataFrame(own))
        advice = list(_advice(significance, labels, predicted))
        target.check_fits(sheet, 0)
        check_no_labels_lost(target.place, [sheet])
        about = {"format_version": FORMAT_VERSION, "sample": {"of": reservoir.seen, "seed": seed}}
        target.write([sheet], about, False, scratch, check_lock)
    drawn = f"{sheet.height:,} of {reservoir.seen:,} rows, in random order"
    say(f"{target.place}: {drawn}. For other rows, give another --seed than {seed}.")
    say("\n".join(advice))
    return sheet.height


def _of_scored(scored: ScoredFile) -> Iterator[pl.DataFrame]:
    return (table.filter(table["status"] != "rejected") for table in scored.tables())


def _of_pairs(files: Sequence[InputFile], options: ReadOptions) -> Iterator[pl.DataFrame]:
    start = 0
    for table, _, sentences in read_pairs(files, options, {}):
        numbers = pl.DataFrame({"row": start + np.arange(table.height)})
        yield beside_results(table, numbers).filter(sentences.reasons.is_null())
        start += table.height


def _named(significance: Significance) -> list[str]:
    return (
        [name for name in significance if name != OTHERS]
        if isinstance(significance, Mapping)
        else []
    )


def _named_or_all(significance: Significance) -> list[str]:
    return [*_named(significance), *(label for labels in LABELS.values() for label in labels)]


def _advice(
    significance: Significance, labels: Sequence[str] | None, predicted: pl.Series | None
) -> Iterator[str]:
    names = list(labels or dict.fromkeys(_named_or_all(significance)))
    answers = ", ".join(labels) if labels else "the model's labels"
    yield (
        f"Fill in `{LABEL_COLUMN}` from the top, and skip no hard row: {answers} for `parasure "
        "calibrate`, or those or yes/no for `parasure select`."
    )
    levels = by_label(significance, names)
    for level in sorted(set(levels.tolist())):
        own = [name for name, each in zip(names, levels, strict=True) if each == level]
        which = "each class" if own == names else " or ".join(own)
        if own != names and not set(own) <= set(_named(significance)):
            which = "each other class"
        yield (
            f"At significance {level}, {which} needs {rows_needed(level):,} labelled rows or more. "
            f"With about {rows_advised(level):,}, its error is seldom above {1.5 * level:.3g}."
        )
    if predicted is not None:
        counts = ", ".join(f"{(predicted == name).sum():,} {name}" for name in names)
        yield f"By the model's predictions, this sheet has about {counts}."
