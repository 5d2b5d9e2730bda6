"""`parasure.sample` and `parasure.select`."""

from collections.abc import Sequence
from typing import Any, Unpack, overload

import polars as pl

from parasure.common.calls import public
from parasure.common.labels import label_list
from parasure.conformal.significance import Significance
from parasure.labelling.sample import draw_sheet
from parasure.labelling.select import select_file
from parasure.runtime.bundle import manifest_at
from parasure.runtime.general import SHIPPED
from parasure.runtime.model_uri import is_general
from parasure.scoring.models import Model, location_of
from parasure.tables.locations import PathOrUrl
from parasure.tables.options import Reading, from_flags
from parasure.tables.staging import Data, Summary, staging


@overload
def sample(pairs: Data, output: None = None, **options: Any) -> pl.DataFrame: ...
@overload
def sample(pairs: Data, output: PathOrUrl, **options: Any) -> Summary: ...
@public  # type: ignore[misc]
def sample(
    pairs: Data,
    output: PathOrUrl | None = None,
    *,
    rows: int = 500,
    seed: int = 0,
    significance: Significance = 0.1,
    model: Model = None,
    columns: Sequence[str | int] | None = None,
    **reading: Unpack[Reading],
) -> pl.DataFrame | Summary:
    """Draw a random sheet to label, for `calibrate`, `evaluate` or `select`.

    Fill in its column `label` from the top, and skip no hard row. The model's results are left
    out, so that they sway nobody.

    Args:
        pairs: What `score` or `mine` gave, or anything that `score` takes.
        output: A file to write the sheet to. An `.xlsx` file gets a drop-down and a guide.
        rows: How many to draw.
        seed: The same seed draws the same rows in the same order.
        significance: That for which the log says how many labelled rows each class needs.
        model: The model whose labels the sheet offers, if `pairs` has no results.
        columns: The names or positions of the two text columns, if they aren't found.
        **reading: How to read a file, if that isn't detected: `header`, `separator`,
            `quoting`, `encoding`, `sheet` and `split`, as in docs/files.md.

    Returns:
        The drawn records in random order, with their `row` and an empty `label`. With `output`, a
        `Summary` of what was written.

    Raises:
        ParasureError: There is no pair to draw, or `output` holds labels that would be lost.

    Example:
        >>> sheet = parasure.sample([("Yes.", "No."), ("It rains.", "It pours.")], rows=1)
        >>> sheet.columns
        ['sentence1', 'sentence2', 'row', 'label']
    """
    options = from_flags(columns=columns, **reading)
    bundle = location_of(model)
    labels = manifest_at(SHIPPED if is_general(bundle) else bundle).labels if bundle else None
    with staging() as staged:
        sources, target = staged.sources(pairs, "pairs"), staged.target(output)
        drawn = draw_sheet(
            sources, target, rows, significance, labels=labels, seed=seed, options=options
        )
        return staged.outcome(output, {"rows": drawn})


@overload
def select(scored: Data, output: None = None, **options: Any) -> pl.DataFrame: ...
@overload
def select(scored: Data, output: PathOrUrl, **options: Any) -> Summary: ...
@public  # type: ignore[misc]
def select(
    scored: Data,
    output: PathOrUrl | None = None,
    *,
    label: str | Sequence[str],
    fdr: float = 0.05,
    labelled: Data | None = None,
    model: Model = None,
    label_column: str | None = None,
    columns: Sequence[str | int] | None = None,
    encoding: str | None = None,
    verbatim: bool = False,
) -> pl.DataFrame | Summary:
    """Keep the scored rows that have a wanted label, with a bounded share of mistakes.

    On average, at most a share `fdr` of the selected rows has another label. One selection can
    have more. That holds if `labelled` is a random sample of `scored` with right labels or, without
    it, if `scored` is drawn like the calibration rows of `model`.

    Args:
        scored: What `score` or `mine` gave, as a table or as a file.
        output: A file or folder to stream the rows into, in place of returning them.
        label: The wanted label, or several.
        fdr: The false discovery rate.
        labelled: A sheet from `sample`, with yes or no, true or false, or a class in each `label`.
        model: Without `labelled`, the model that scored the rows, if it is not the usual one.
        label_column: The sheet's column of labels, if it isn't found.
        columns: The names or positions of the two text columns, if they aren't found.
        encoding: That of the sheet's file, such as `cp1252`.
        verbatim: Whether to leave would-be formulas unescaped in a CSV or TSV output.

    Returns:
        The selected rows of `scored`, in order. With `output`, a `Summary` of what was written.
        A `CalibrationWarning` says if the labelled rows are too few to select any other.

    Raises:
        ParasureError: The rate would plainly not hold, as with a sheet that is no random sample.

    Example:
        >>> scored = parasure.score([("It rains.", "It is raining."), ("It rains.", "Go left.")])
        >>> sheet = parasure.sample(scored).sort("row").with_columns(label=pl.Series([True, False]))
        >>> parasure.select(scored, label="precise", labelled=sheet)["row"].to_list()
        [0]
    """
    with staging() as staged:
        counts = select_file(
            staged.source(scored, "scored"),
            staged.target(output),
            label_list(label),
            fdr,
            model=location_of(model),
            labelled=None if labelled is None else staged.source(labelled, "labelled"),
            label_column=label_column,
            columns=columns,
            encoding=from_flags(encoding=encoding).encoding,
            verbatim=verbatim,
        )
        return staged.outcome(output, counts)
