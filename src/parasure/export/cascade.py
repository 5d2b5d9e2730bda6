"""The predictor of `--fast`: a student that passes the pairs it is unsure of to the full model."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from parasure.common.console import progress, say
from parasure.common.labels import Examples, Pair
from parasure.conformal.measures import Floats, fit_temperature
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
    """Return the lowest margin at which at most `most_changed` of the predictions change.

    The student answers a pair if its best logit leads by the margin. The full model gets the rest.
    """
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
    """Export the student to `output`, with the margin below which it asks the full model.

    `calibrate` adds the result, a folder `fast/` and its manifest, to the bundle in `exported`.
    """
    teacher = read_manifest(exported)
    folder = output / FAST_FOLDER
    export(student, teacher.task, training, validation.pairs, folder)
    add_int8(folder, train, validation)
    manifest = read_manifest(folder)
    # A corpus has few plain negations, so a student could miss them all and still look good.
    pairs = validation.pairs + negated_pairs(validation.pairs, _NEGATIONS)
    with progress("Choosing the margin", 2 * len(pairs)) as bar:
        small = ServedModel(folder, manifest, manifest.quickest).run(pairs, bar.update).logits
        full = ServedModel(exported, teacher, teacher.quickest).run(pairs, bar.update).logits
    real, negated = slice(len(validation.pairs)), slice(len(validation.pairs), None)
    margin = max(choose_margin(small[rows], full[rows], most_changed) for rows in (real, negated))
    passed_on = margins(small[real]) < margin
    cascaded = np.where(passed_on[:, None], full[real], small[real])
    truth = validation.truth_among(manifest.labels)
    check = against_full_model(cascaded, full[real], truth)
    check |= {"passed_on": float(passed_on.mean()), "student": manifest.checks}

    backend = manifest.backends[manifest.quickest]
    name = backend_name("cpu", backend.precision, fast=True)
    check["temperatures"] = {name: fit_temperature(cascaded, truth)}
    say(f"{describe_check(name, check)} It passes {passed_on.mean():.0%} on to the full model.")
    if passed_on.mean() > _TOO_MANY_PASSED:
        say("warning: So --fast saves little time, or none. Give the student more extra_pairs.")
    slower = (other.file for other in manifest.backends.values() if other is not backend)
    for unused in (MANIFEST_FILE, *slower):
        (folder / unused).unlink()
    cascade = Cascade(full=teacher.quickest, margin=margin)
    backend = backend.model_copy(
        update={"file": f"{FAST_FOLDER}/{backend.file}", "cascade": cascade}
    )
    changes = {"backends": {name: backend}, "checks": {name: check}}
    manifest.model_copy(update=changes | {"provenance": {"student": training}}).save(output)
