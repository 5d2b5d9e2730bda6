"""`parasure.calibrate`."""

import tempfile
import weakref
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import Unpack

from parasure.common.calls import public
from parasure.conformal.significance import Significance
from parasure.export.recalibrate import calibrate_on
from parasure.runtime.general import default_model
from parasure.scoring.models import Model, location_of
from parasure.scoring.scorer import Scorer
from parasure.tables.locations import PathOrUrl
from parasure.tables.options import Reading, from_flags
from parasure.tables.staging import Data, staging


@public
def calibrate(
    labelled: Data,
    output: PathOrUrl | None = None,
    *,
    model: Model = None,
    fast: bool = False,
    significance: Significance = 0.1,
    label_column: str | None = None,
    label_map: str | Mapping[str, str] | None = None,
    validation: Data | None = None,
    predictor: str | None = None,
    measure: str | None = None,
    smoothed: bool | None = None,
    keep_rows: bool = False,
    columns: Sequence[str | int] | None = None,
    **reading: Unpack[Reading],
) -> Scorer:
    """Make a copy of a model whose error rate holds on pairs like these. Nothing is trained.

    The guarantee assumes that the labelled pairs and the later ones are drawn alike, as a `sample`
    of a corpus and the rest of it are.

    Args:
        labelled: A list of `(text, text, label)` or of records, a table, or a file. With binary
            labels, a five-class model becomes a binary one.
        output: A folder for the new bundle. Without one, it lasts as long as the returned scorer.
        model: A `Scorer`, what `Scorer.load` takes, or a Hugging Face pair classifier.
        fast: Whether to return the fast form. Only then does a copy of `general` get its student.
        significance: A `CalibrationWarning` names each class that has too few rows for this.
        label_column: The column of labels, if it isn't found.
        label_map: For a Hugging Face classifier, the label of each of its outputs.
        validation: Other labelled pairs, which fit the temperature and check int8.
        predictor: `mondrian` or `inductive`. The default is the model's.
        measure: `softmax` or `logit`. The default is the model's.
        smoothed: Whether to smooth the p-values. The default is as the model does.
        keep_rows: Whether the bundle keeps the pairs' text.
        columns: The names or positions of the two text columns, if they aren't found.
        **reading: How to read a file, if that isn't detected: `header`, `separator`,
            `quoting`, `encoding`, `sheet` and `split`, as in docs/files.md.

    Returns:
        The calibrated model, which the other functions take as `model`.

    Raises:
        ParasureError: A label is unknown, the model can't be loaded, or `output` holds other files.

    Example:
        >>> rows = [("It rains.", "It is raining.", True), ("It rains.", "Go left.", False)]
        >>> parasure.calibrate(rows, significance=0.5).labels
        ('paraphrase', 'not_paraphrase')
    """
    options = from_flags(columns=columns, **reading)
    how = {"predictor": predictor, "measure": measure, "smoothed": smoothed, "keep_rows": keep_rows}
    if isinstance(label_map, Mapping):
        label_map = ",".join(f"{name}={label}" for name, label in label_map.items())
    with staging() as staged, ExitStack() as temporary:
        folder = output or f"{temporary.enter_context(tempfile.TemporaryDirectory())}/calibrated"
        bundle = calibrate_on(
            staged.source(labelled, "labelled"),
            str(folder),
            str(location_of(model) or default_model()),
            fast=fast,
            label_map=label_map,
            label_column=label_column,
            validation=None if validation is None else staged.source(validation, "validation"),
            options=options,
            significance=significance,
            changes={name: value for name, value in how.items() if value is not None},
        )
        scorer = Scorer(bundle if output else replace(bundle, name="calibrated in memory"))
        weakref.finalize(scorer, temporary.pop_all().close)
    return scorer
