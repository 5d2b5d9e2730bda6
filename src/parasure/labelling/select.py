"""Selecting rows of a scored file at a false discovery rate. The file is read twice."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from parasure.common.console import progress, say
from parasure.common.errors import DataError, ParameterError
from parasure.conformal.measures import Floats
from parasure.conformal.selection import Selector, check_fdr
from parasure.labelling.labelled_scores import (
    from_bundle,
    from_sheet,
    likely_model,
    scores_in,
    warn_if_few_selected,
)
from parasure.labelling.labelled_sheet import LabelledSheet
from parasure.scoring.drift import SAMPLE_PAIRS
from parasure.scoring.overwriting import check_no_labels_lost
from parasure.scoring.scored_files import FORMAT_VERSION, ScoredFile
from parasure.tables.inputs import find_inputs
from parasure.tables.labelled import named_label
from parasure.tables.locations import Location, PathOrUrl, Source
from parasure.tables.outputs import Output
from parasure.tables.schemas import CommonSchema, Reservoir, conformed

_SCORES_AT_ONCE = 1 << 18


def select_file(
    source: Source,
    output: PathOrUrl,
    labels: Sequence[str],
    fdr: float,
    *,
    model: PathOrUrl | None = None,
    labelled: Source | None = None,
    label_column: str | None = None,
    columns: Sequence[str | int] | None = None,
    encoding: str | None = None,
    verbatim: bool = False,
) -> dict[str, Any]:
    """Write rows of which, on average, at most a share `fdr` has none of `labels`.

    The rate rests on the sheet `labelled`, which must be a random sample of `source`. Its own rows
    are written if they are labelled yes. `label_column` and `encoding` say how to read it. Without
    a sheet, the rate rests on `source` being drawn like the calibration rows of `model`.

    Returns:
        The counts `rows`, `selected`, `marked_yes` (by the sheet) and `labelled`.
    """
    check_fdr(fdr)
    target = Output.at(output)
    if labelled is not None and Location.at(labelled).is_within(target.location):
        raise ParameterError(f"{target.location} is the labelled sheet. Give another output path.")
    with target.held() as (scratch, check_lock):
        files = find_inputs([source], None, target.location, scratch)
        versions = [file.location.version() for file in files]
        if (scored := ScoredFile.among(files)) is None:
            raise DataError(
                f"{files[0].location} has no results. Give it to `parasure score` first."
            )
        wanted = _wanted_labels(labels, scored.labels)
        try:
            texts = scored.text_columns(columns)
        except DataError:
            if columns:
                raise
            texts = None  # they serve only for checks, so a file may lack them
        check_no_labels_lost(target.location, scored.tables())
        sheet = None
        if labelled is not None:
            sheet = LabelledSheet(labelled, label_column, scored, wanted, texts, encoding)
        scores_file = scratch / "scores.f8"
        schema, sample = _save_scores(scored, wanted, sheet, scores_file)
        if sheet:
            sheet.check(files[0].location, sample["row"].to_list())
            known = from_sheet(sheet, _read_scores(scores_file))
        else:
            known = from_bundle(model or likely_model(scored), scored, wanted, sample, texts)
        selector = Selector.fit(known.scores, known.wanted)
        worst_rank = selector.worst_rank(_read_scores(scores_file), fdr)
        counts = {"rows": 0, "selected": 0, "marked_yes": 0, "labelled": selector.labelled}

        def tables() -> Iterator[pl.DataFrame]:
            for table in scored.tables():
                scores = scores_in(table, scored.labels, wanted)
                chosen = ~np.isnan(scores) & (selector.ranks(scores) <= worst_rank)
                if sheet:
                    rows = table["row"].to_numpy()
                    yes = np.isin(rows, sheet.rows[sheet.yes])
                    chosen = np.where(np.isin(rows, sheet.rows), yes, chosen)
                    counts["marked_yes"] += int(yes.sum())
                selected = conformed(table.filter(chosen), schema)
                if scored.is_mined:  # so that `deduplicate` knows it in any format
                    selected = selected.with_columns(
                        selected=pl.repeat(True, selected.height, eager=True)
                    )
                counts["rows"] += table.height
                counts["selected"] += selected.height
                yield selected
            if versions != [file.location.version() for file in files]:
                raise DataError(f"{files[0].location} changed while it was read. Run this again.")

        selection = {"labels": wanted, "fdr": fdr, "by": "sheet" if sheet else "bundle"}
        about = {"format_version": FORMAT_VERSION, **scored.about, "selection": selection}
        target.write(tables(), about, verbatim, scratch, check_lock)
    if counts["rows"] > (len(sheet.rows) if sheet else 0):
        warn_if_few_selected(known, fdr, counts["selected"] - counts["marked_yes"])
    among = f", {counts['marked_yes']:,} of them labelled yes" if sheet else ""
    say(
        f"{target.location}: {counts['selected']:,} of {counts['rows']:,} rows{among}. The false "
        f"discovery rate of {fdr} is an average: this one selection can have more mistakes."
    )
    return counts


def _wanted_labels(names: Sequence[str], labels: Sequence[str]) -> list[str]:
    named = {named_label(name, labels) for name in names}
    if not 0 < len(named) < len(labels):
        raise ParameterError(f"--label takes some, but not all, of: {', '.join(labels)}.")
    return [label for label in labels if label in named]


def _save_scores(
    scored: ScoredFile, wanted: Sequence[str], sheet: LabelledSheet | None, path: Path
) -> tuple[pl.Schema, pl.DataFrame]:
    """Write the unlabelled rows' scores to `path`, and return the file's schema and a sample."""
    common = CommonSchema()
    reservoir = Reservoir(len(sheet.listed) if sheet else SAMPLE_PAIRS, 0)
    with path.open("wb") as file, progress("Reading", None, "record", delay=2) as bar:
        for table in scored.tables():
            common.add(table)
            scores = scores_in(table, scored.labels, wanted)
            reservoir.add(table.filter(~np.isnan(scores)))
            if sheet:
                scores = sheet.look_up(table, scores)
            file.write(scores[~np.isnan(scores)].tobytes())
            bar.update(table.height)
    return common.schema, reservoir.sample


def _read_scores(path: Path) -> Iterator[Floats]:
    with path.open("rb") as file:
        while content := file.read(8 * _SCORES_AT_ONCE):
            yield np.frombuffer(content)
