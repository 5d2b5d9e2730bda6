"""Drawing a random sheet to label."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain, compress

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
from parasure.labelling.guide import labelling_form
from parasure.scoring.overwriting import check_no_labels_lost
from parasure.scoring.scored_files import ScoredFile
from parasure.tables.columns import beside_results
from parasure.tables.inputs import InputFile, find_inputs
from parasure.tables.labelled import LABEL_COLUMN
from parasure.tables.locations import PathOrUrl, Source
from parasure.tables.options import ReadOptions
from parasure.tables.outputs import Output
from parasure.tables.pairs import read_pairs
from parasure.tables.schemas import Reservoir

FORMAT_VERSION = 1


def draw_sheet(
    sources: Sequence[Source],
    output: PathOrUrl,
    rows: int = 500,
    significance: Significance = DEFAULT,
    *,
    labels: Sequence[str] | None = None,
    seed: int = 0,
    options: ReadOptions | None = None,
) -> int:
    """Write a random sample of the rows that can be scored, and return its size.

    A scored file's results are left out, as they would sway whoever labels the sheet.
    """
    if rows < 1 or seed < 0:
        raise ParameterError("--rows must be 1 or more, and --seed 0 or more.")
    options = options or ReadOptions()
    target = Output.at(output)
    if target.is_folder:
        raise ParameterError(f"{target.location} is a folder. Name a file, such as sheet.xlsx.")
    by_label(significance, labels or _possible_labels(significance))  # refuses a wrong one early
    reservoir = Reservoir(rows, seed)
    scored = None
    with target.held() as (scratch, check_lock):
        files = find_inputs(sources, options.split, target.location, scratch)
        with suppress(DataError):  # reading it as pairs names the fault
            scored = ScoredFile.among(files)
        with progress("Reading", None, "record", delay=2) as bar:
            for table in _usable_rows(scored, files, options):
                reservoir.add(table)
                bar.update(table.height)
        if not reservoir.seen:
            raise DataError(
                f"{files[0].location} has no pair to label. Check the file and --columns."
            )
        sample = reservoir.sample
        if scored:
            inputs = scored.input_columns(sample)
            advice = _advice(significance, labels or scored.labels, sample["prediction"])
        else:
            inputs = sample.drop("row")
            advice = _advice(significance, labels, None)
        to_fill_in = sample.select("row", pl.lit(None, pl.String).alias(LABEL_COLUMN))
        sheet = beside_results(inputs, to_fill_in)
        check_no_labels_lost(target.location, [sheet])
        about = {"format_version": FORMAT_VERSION, "sample": {"of": reservoir.seen, "seed": seed}}
        form = labelling_form(labels or (scored.labels if scored else LABELS["spt"]))
        target.write([sheet], about, False, scratch, check_lock, form)
    drawn = f"{sheet.height:,} of {reservoir.seen:,} rows, in random order"
    say(f"{target.location}: {drawn}. For other rows, give another --seed than {seed}.")
    say(advice)
    return sheet.height


def _usable_rows(
    scored: ScoredFile | None, files: Sequence[InputFile], options: ReadOptions
) -> Iterator[pl.DataFrame]:
    """Yield the records that aren't rejected, each with its number in the column `row`."""
    if scored:
        yield from (table.filter(table["status"] != "rejected") for table in scored.tables())
        return
    start = 0
    for table, _, sentences in read_pairs(files, options, {}):
        numbers = pl.DataFrame({"row": start + np.arange(table.height)})
        yield beside_results(table, numbers).filter(sentences.reasons.is_null())
        start += table.height


def _named_labels(significance: Significance) -> list[str]:
    names = significance if isinstance(significance, Mapping) else ()
    return [name for name in names if name != OTHERS]


def _possible_labels(significance: Significance) -> list[str]:
    """Return the labels that a model might have, for when no model is known."""
    return list(dict.fromkeys(chain(_named_labels(significance), *LABELS.values())))


def _advice(
    significance: Significance, labels: Sequence[str] | None, predicted: pl.Series | None
) -> str:
    """Say how to fill in the sheet, and how many labelled rows each class needs."""
    names = list(labels or _possible_labels(significance))
    answers = ", ".join(labels) if labels else "the model's labels"
    lines = [
        f"Fill in `{LABEL_COLUMN}` from the top, and skip no hard row: {answers}, or just yes "
        "and no. For `parasure calibrate`, yes means a paraphrase. For `parasure select`, it means "
        "a row that you want."
    ]
    levels = by_label(significance, names)
    for level in sorted(set(levels.tolist())):
        at_level = list(compress(names, levels == level))
        which = "each class" if at_level == names else " or ".join(at_level)
        if at_level != names and not set(at_level) <= set(_named_labels(significance)):
            which = "each other class"
        lines.append(
            f"At significance {level}, {which} needs {rows_needed(level):,} labelled rows or more. "
            f"With about {rows_advised(level):,}, its error is seldom above {1.5 * level:.3g}."
        )
    if predicted is not None:
        counts = ", ".join(f"{(predicted == name).sum():,} {name}" for name in names)
        lines.append(f"By the model's predictions, this sheet has about {counts}.")
    return "\n".join(lines)
