"""The predictor of `--fast`: a student that passes the pairs it is unsure of to the full model."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from parasure.common.console import progress, say
from parasure.common.labels import Examples, Pair
from parasure.conformal.measures import Floats
from parasure.export.int8 import add_int8, against_full_model, describe_check
from parasure.export.onnx_export import export
from parasure.runtime.manifest import (
    FAST_FOLDER,
    MANIFEST_FILE,
    Cascade,
    backend_name,
    read_manifest,
)
from parasure.runtime.served import ServedModel, margins
from parasure.training.variations import negated_pairs

_NEGATIONS = 150
_TOO_MANY_PASSED = 0.5


def choose_margin(student: Floats, full: Floats, most_changed: float) -> float:
    """The lowest that leaves at most that share of the rows with another prediction."""
    wrong = np.sort(margins(student)[student.argmax(1) != full.argmax(1)])[::-1]
    allowed = int(most_changed * len(student))
    return float(np.nextafter(wrong[allowed], np.inf)) if len(wrong) > allowed else 0.0


def export_cascade(
    student: Path,
    training: dict[str, Any],
    exported: Path,
    train: Sequence[Pair],
    validation: Examples,
    most_changed: float,
    output: Path,
) -> None:
    """Write what `calibrate` adds to the bundle in `exported`: `fast/`, and a manifest of that."""
    teacher, folder = read_manifest(exported), output / FAST_FOLDER
    export(student, teacher.task, training, validation.pairs, folder)
    add_int8(folder, train, validation)
    own = read_manifest(folder)
    # A corpus has few plain negations, so a student could miss them all and still look good.
    negated, real = negated_pairs(validation.pairs, _NEGATIONS), len(validation.pairs)
    pairs = validation.pairs + negated
    with progress("Choosing the margin", 2 * len(pairs)) as bar:
        (first, first_negated), (full, full_negated) = (
            np.split(ServedModel(path, each, each.quickest).run(pairs, bar.update).logits, [real])
            for path, each in ((folder, own), (exported, teacher))
        )
    margin = max(
        choose_margin(first, full, most_changed),
        choose_margin(first_negated, full_negated, most_changed),
    )
    passed = margins(first) < margin
    together = np.where(passed[:, None], full, first)
    check = against_full_model(together, full, validation.truth_among(own.labels))
    check |= {"passed_on": float(passed.mean()), "student": own.checks}

    backend = own.backends[own.quickest]
    name = backend_name("cpu", backend.precision, fast=True)
    say(f"{describe_check(name, check)} It passes {passed.mean():.0%} on to the full model.")
    if passed.mean() > _TOO_MANY_PASSED:
        say("warning: So --fast saves little time, or none. Give the student more extra_pairs.")
    for unused in (MANIFEST_FILE, *(b.file for b in own.backends.values() if b is not backend)):
        (folder / unused).unlink()
    cascade = Cascade(full=teacher.quickest, margin=margin)
    backend = backend.model_copy(
        update={"file": f"{FAST_FOLDER}/{backend.file}", "cascade": cascade}
    )
    changes = {"backends": {name: backend}, "checks": {name: check}}
    own.model_copy(update=changes | {"provenance": {"student": training}}).save(output)
