"""`parasure.evaluate`."""

from collections.abc import Sequence
from typing import Unpack

from parasure.common.calls import public
from parasure.conformal.significance import Significance
from parasure.evaluation.labelled import measure
from parasure.evaluation.verdict import Evaluation
from parasure.scoring.models import Model, as_scorer
from parasure.tables.labelled import read_labelled
from parasure.tables.options import Reading, from_flags
from parasure.tables.staging import Data, staging


@public
def evaluate(
    labelled: Data,
    *,
    model: Model = None,
    significance: Significance = 0.1,
    label_column: str | None = None,
    columns: Sequence[str | int] | None = None,
    **reading: Unpack[Reading],
) -> Evaluation:
    """Measure a model's accuracy, each class's error and the set sizes on labelled pairs.

    Args:
        labelled: A list of `(text, text, label)` or of records, a table, or a file. Use other rows
            than those that calibrated the model. A `CalibrationWarning` says if they are the same.
        model: A `Scorer`, or what `Scorer.load` takes. The default is `models/spt` where that
            exists, and otherwise `general`.
        significance: The error rate to allow, or a mapping by label.
        label_column: The column of labels, if it isn't found.
        columns: The names or positions of the two text columns, if they aren't found.
        **reading: How to read a file, if that isn't detected: `header`, `separator`,
            `quoting`, `encoding`, `sheet` and `split`, as in docs/files.md.

    Returns:
        The figures, with 95% intervals. `holds` says whether the error rate was kept.

    Raises:
        ParasureError: A label is unknown to the model, or the pairs or the model can't be read.

    Example:
        >>> rows = [("It rains.", "It is raining.", "precise"), ("It rains.", "Go.", "irrelevant")]
        >>> parasure.evaluate(rows).accuracy
        1.0
    """
    options = from_flags(columns=columns, **reading)
    with staging() as staged:
        source = staged.source(labelled, "labelled")
        scorer = as_scorer(model)
        rows = read_labelled(source, scorer.labels, options, label_column)
    return Evaluation(measure(scorer.bundle, rows, significance))
