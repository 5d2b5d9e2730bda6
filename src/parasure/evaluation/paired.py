"""How much two models differ on the same rows, by a paired bootstrap."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from parasure.conformal.measures import Integers
from parasure.evaluation.classification import accuracy_of, f1_of, interval_of, resampled

BOOTSTRAPS = 2000


@dataclass(frozen=True)
class Change:
    """With its 95% interval."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:+.3f} (95% interval {self.low:+.3f} to {self.high:+.3f})"


def paired_difference(
    truth: Integers,
    first: Integers,
    second: Integers,
    groups: Any,
    classes: int,
    left_out: int | None = None,
) -> dict[str, Change]:
    """Of `accuracy` and `macro_f1`: the second predictions' less the first's.

    Both get the same resamples of whole groups, so what is hard for both cancels out.
    """
    scored = [number for number in np.unique(truth) if number != left_out]

    def figures(predicted: Integers) -> dict[str, Any]:
        """The rows' own, and then each resample's."""
        whole, drawn = resampled(truth, predicted, groups, classes, BOOTSTRAPS, seed=0)
        every = np.concatenate([whole[None], drawn])
        # A label is left out of a resample that doesn't have it, for both models alike.
        f1 = np.ma.masked_where(every.sum(axis=-1) == 0, f1_of(every))
        return {"accuracy": accuracy_of(every), "macro_f1": f1[:, scored].mean(axis=1)}

    before, after = figures(first), figures(second)
    changes = {name: after[name] - before[name] for name in before}
    return {name: Change(float(own[0]), **interval_of(own[1:])) for name, own in changes.items()}
