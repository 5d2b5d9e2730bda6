"""Selecting from a scored file of any size: read it for the scores, and again for the rows."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from parasure.common.console import progress, say
from parasure.common.errors import DataError, ParameterError
from parasure.conformal.measures import Floats
from parasure.conformal.selection import Selector, check_fdr
from parasure.labelling.labelled_scores import (
    explain_shortage,
    from_bundle,
    from_sheet,
    likely_model,
    scores_in,
)
from parasure.labelling.labelled_sheet import LabelledSheet
from parasure.scoring.drift import SAMPLE_PAIRS
from parasure.scoring.overwriting import check_no_labels_lost
from parasure.scoring.scored_files import FORMAT_VERSION, ScoredFile
from parasure.tables.inputs import find_inputs
from parasure.tables.labelled import named_label
from parasure.tables.locations import Location, PathOrUrl
from parasure.tables.outputs import Output
from parasure.tables.schemas import CommonSchema, Reservoir, conformed

_SCORES_AT_ONCE = 1 << 18


def select_file(
    source: PathOrUrl,
    output: PathOrUrl,
    labels: Sequence[str],
    fdr: float,
    *,
    model: PathOrUrl | None = None,
    labelled: PathOrUrl | None = None,
    label_column: str | None = None,
    columns: Sequence[str | int] | None = None,
    encoding: str | None = None,
    verbatim: bool = False,
) -> dict[str, Any]:
    """Write rows of which, on average, at most a share `fdr` has none of `labels`.

    Of the rows that `labelled` marks, those marked yes are written and the others are not.
    `encoding` is that sheet's.
    """
    check_fdr(fdr)
    target = Output.at(output)
    if labelled is not None and Location.at(labelled).is_within(target.place):
        raise ParameterError(f"{target.place} is the labelled sheet. Give another output path.")
    with target.held() as (scratch, check_lock):
        files = find_inputs([source], None, target.place, scratch)
        versions = [file.place.version() for file in files]
        if (scored := ScoredFile.among(files)) is None:
            raise DataError(f"{files[0].place} has no results. Give it to `parasure score` first.")
        wanted, texts = _wanted(labels, scored.labels), _texts(scored, columns)
        check_no_labels_lost(target.place, scored.tables())
        marks = None
        if labelled is not None:
            marks = LabelledSheet(labelled, label_column, scored, wanted, texts, encoding)
        schema, sample = _survey(scored, wanted, marks, scratch / "scores.f8")
        candidates = partial(_stored_scores, scratch / "scores.f8")
        if marks:
            marks.check(files[0].place, sample["row"].to_list())
            evidence = from_sheet(marks, candidates)
        else:
            evidence = from_bundle(model or likely_model(scored), scored, wanted, sample, texts)
        selector = Selector.fit(evidence.scores, evidence.wanted)
        worst = selector.worst_rank(candidates(), fdr)
        counts = {"rows": 0, "selected": 0, "marked_yes": 0, "labelled": selector.labelled}

        def tables() -> Iterator[pl.DataFrame]:
            for table in scored.tables():
                scores = scores_in(table, scored.labels, wanted)
                chosen = ~np.isnan(scores) & (selector.ranks(scores) <= worst)
                if marks:
                    rows = table["row"].to_numpy()
                    yes = np.isin(rows, marks.rows[marks.yes])
                    chosen = np.where(np.isin(rows, marks.rows), yes, chosen)
                    counts["marked_yes"] += int(yes.sum())
                kept = conformed(table.filter(chosen), schema)
                if scored.is_mined:  # so that `deduplicate` knows it in any format
                    kept = kept.with_columns(selected=pl.repeat(True, kept.height, eager=True))
                target.check_fits(kept, counts["selected"])
                counts["rows"] += table.height
                counts["selected"] += kept.height
                yield kept
            if versions != [file.place.version() for file in files]:
                raise DataError(f"{files[0].place} changed while it was read. Run this again.")

        how = {"labels": wanted, "fdr": fdr, "by": "sheet" if marks else "bundle"}
        about = {"format_version": FORMAT_VERSION, **scored.about, "selection": how}
        target.write(tables(), about, verbatim, scratch, check_lock)
    if counts["rows"] > (len(marks.rows) if marks else 0):
        explain_shortage(evidence, fdr, counts["selected"] - counts["marked_yes"])
    among = f", {counts['marked_yes']:,} of them marked yes" if marks else ""
    say(
        f"{target.place}: {counts['selected']:,} of {counts['rows']:,} rows{among}. The false "
        f"discovery rate of {fdr} is an average: this one selection can have more mistakes."
    )
    return counts


def _wanted(names: Sequence[str], labels: Sequence[str]) -> list[str]:
    found = {named_label(name, labels) for name in names}
    if not 0 < len(found) < len(labels):
        raise ParameterError(f"--label takes some, but not all, of: {', '.join(labels)}.")
    return [label for label in labels if label in found]


def _texts(scored: ScoredFile, columns: Sequence[str | int] | None) -> tuple[str, str] | None:
    """They serve only for checks, so a file may lack them."""
    with suppress(*([] if columns else [DataError])):
        return scored.text_columns(columns)
    return None


def _survey(
    scored: ScoredFile, wanted: Sequence[str], marks: LabelledSheet | None, path: Path
) -> tuple[pl.Schema, pl.DataFrame]:
    """Write the candidates' scores to `path`. Returns the file's schema, and a sample of it."""
    common, reservoir = CommonSchema(), Reservoir(len(marks.listed) if marks else SAMPLE_PAIRS, 0)
    with path.open("wb") as file, progress("Reading", None, "record", delay=2) as bar:
        for table in scored.tables():
            common.add(table)
            scores = scores_in(table, scored.labels, wanted)
            reservoir.add(table.filter(~np.isnan(scores)))
            if marks:
                scores = marks.look_up(table, scores)
            file.write(scores[~np.isnan(scores)].tobytes())
            bar.update(table.height)
    return common.schema, reservoir.sample


def _stored_scores(path: Path) -> Iterator[Floats]:
    with path.open("rb") as file:
        while content := file.read(8 * _SCORES_AT_ONCE):
            yield np.frombuffer(content)
