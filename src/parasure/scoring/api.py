"""`parasure.score`."""

from collections.abc import Sequence
from typing import Any, Unpack, overload

import polars as pl

from parasure.common.calls import public
from parasure.common.labels import label_list
from parasure.conformal.significance import Significance
from parasure.scoring.explanations import Explainer
from parasure.scoring.gate import check_has_summary
from parasure.scoring.job import score_file
from parasure.scoring.models import Model, as_scorer
from parasure.tables.locations import PathOrUrl
from parasure.tables.options import Reading, from_flags
from parasure.tables.staging import Data, Summary, staging


@overload
def score(pairs: Data, output: None = None, **options: Any) -> pl.DataFrame: ...
@overload
def score(pairs: Data, output: PathOrUrl, **options: Any) -> Summary: ...
@public  # type: ignore[misc]
def score(
    pairs: Data,
    output: PathOrUrl | None = None,
    *,
    significance: Significance = 0.1,
    model: Model = None,
    columns: Sequence[str | int] | None = None,
    explain: bool = False,
    explainer: Explainer | None = None,
    fail_on: str | Sequence[str] | None = None,
    verbatim: bool = False,
    state: PathOrUrl | None = None,
    cluster: Any = None,
    **reading: Unpack[Reading],
) -> pl.DataFrame | Summary:
    """Predict how the two texts of each pair relate, with a set of plausible labels.

    On pairs that are drawn like the model's calibration pairs, on average at most a share
    `significance` of the sets misses the true label. A `DriftWarning` says if they are not.

    Args:
        pairs: A list of pairs or of records, a table, or the path, glob or URL of files.
        output: A file or folder to stream the rows into, in place of returning them.
        significance: The error rate to allow, or a mapping such as
            `{"contradiction": 0.02, "default": 0.1}`.
        model: A `Scorer`, or what `Scorer.load` takes. The default is `models/spt` where that
            exists, and otherwise `general`.
        columns: The names or positions of the two text columns, if they aren't found.
        explain: Whether to add `explanation`, `evidence`, `changes` and `possible_changes`.
        explainer: `grounded`, `generated`, or the folder of a generated explainer.
        fail_on: With `output`, the predictions to count under `failed` in the summary.
        verbatim: Whether to leave would-be formulas unescaped in a CSV or TSV output.
        state: A folder for what an interrupted job needs to resume. The default is beside `output`.
        cluster: A Dask client or a scheduler's address, to score on many machines.
        **reading: How to read a file, if that isn't detected: `header`, `separator`,
            `quoting`, `encoding`, `sheet` and `split`, as in docs/files.md.

    Returns:
        One row for each record, in order: its columns, then those of docs/scoring.md. A bad
        record has the status `rejected`. With `output`, a `Summary` of what was written.

    Raises:
        ParasureError: The pairs can't be read, an argument is wrong, or the model can't be loaded.

    Example:
        >>> scored = parasure.score([("The gate is shut.", "The gate is closed.")])
        >>> scored["prediction"].to_list()
        ['precise']
    """
    options = from_flags(columns=columns, **reading)
    check_has_summary(fail_on, output)
    with staging() as staged:
        sources = staged.sources(pairs, "pairs")
        counts = score_file(
            as_scorer(model),
            sources,
            staged.target(output),
            significance,
            verbatim=verbatim,
            options=options,
            state=state,
            cluster=cluster,
            explain=explain,
            explainer=explainer,
            fail_on=label_list(fail_on),
        )
        return staged.outcome(output, counts)
