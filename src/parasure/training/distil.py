"""Teaching a small student to give a fine-tuned model's logits."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from parasure.common.console import progress
from parasure.common.labels import Examples, Pair
from parasure.runtime.manifest import DEFAULT_BACKEND, read_manifest
from parasure.runtime.served import ServedModel
from parasure.training.device import choose_compute
from parasure.training.finetune import finetune
from parasure.training.settings import Recipe, StudentSettings
from parasure.training.variations import varied_pairs


def load_teacher(exported: Path) -> ServedModel:
    """Load the exported model. On CUDA it runs in float32, so a resumed run gets equal logits."""
    manifest = read_manifest(exported)
    if choose_compute().device == "cpu":
        return ServedModel(exported, manifest, manifest.quickest)
    backend = manifest.backends[DEFAULT_BACKEND].in_torch(exported, "cuda", "float32")
    return ServedModel(
        exported, manifest.with_backend(backend.standard_name, backend), backend.standard_name
    )


def distil(
    start: Path,
    teacher: ServedModel,
    train: Examples,
    validation: Sequence[Pair],
    student: StudentSettings,
    recipe: Recipe,
    *,
    output: Path,
    checkpoint_file: Path,
) -> dict[str, Any]:
    """Train the model in `start`, cut to the student's layers, to give the teacher's logits.

    `recipe` is the teacher's. The student sees no label, so the report's `validation_macro_f1`
    measures its agreement with the teacher.
    """
    chosen = np.random.default_rng(student.seed).permutation(len(train.pairs))[: student.train_rows]
    pairs = [train.pairs[row] for row in sorted(chosen)]
    pairs += varied_pairs(train.pairs, student.extra_pairs, student.seed)
    with progress("Asking the teacher", len(pairs) + len(validation)) as bar:
        taught = teacher.run(pairs, bar.update)
        validation_logits = teacher.run(validation, bar.update).logits
    # The student needs an output for each direction if the teacher has one, but no row's own.
    sides: list[str | None] | None = None if taught.directions is None else [None] * len(pairs)
    return finetune(
        start,
        Examples(pairs, taught.logits.argmax(axis=1), train.labels, more_detail=sides),
        Examples(list(validation), validation_logits.argmax(axis=1), train.labels),
        student.recipe(recipe),
        output=output,
        checkpoint_file=checkpoint_file,
        title="Training the student",
        teacher=taught.by_output,
    )
