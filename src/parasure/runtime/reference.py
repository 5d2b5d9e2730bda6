"""Checking that a back end computes here what it computed where it was calibrated."""

import numpy as np

from parasure.common.errors import MismatchError, NotFiniteError
from parasure.runtime.manifest import Backend
from parasure.runtime.served import ServedModel

# Bundles store their logits for exactly these, so they must not change.
PAIRS = (
    ("The bridge is open.", "The bridge is not open."),
    ("The library lent 4,200 books in May.", "About 4,000 books were borrowed in May, it said."),
    (
        "After three dry summers, growers along the river have turned from maize to millet.",
        "A spokeswoman for the orchestra said on Friday that the tour would start in Lisbon, "
        "and that tickets would cost $35.",
    ),
)
# For a logit. int8 is exact until another instruction set rounds one value the other way.
_TOLERANCE = {"int8": 1e-4, "float32": 1e-3, "float16": 0.05, "bfloat16": 0.25}


def reference_logits(model: ServedModel) -> list[list[float]]:
    """Of the model's own weights: for a cascade, the student's."""
    logits: list[list[float]] = model.run_own(PAIRS).logits.tolist()
    return logits


def check_reference(model: ServedModel, name: str, backend: Backend) -> None:
    if backend.reference is None:  # a bundle of version 1
        return
    try:
        difference = np.abs(np.subtract(reference_logits(model), backend.reference)).max()
    except NotFiniteError:
        difference = np.inf
    if difference > _TOLERANCE[backend.precision]:
        raise MismatchError(
            f"{name} was calibrated on {backend.hardware}, and its logits differ by "
            f"{difference:.2g} here, on {model.engine.hardware()}."
        )
