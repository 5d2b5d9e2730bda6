"""The error rate that a user chooses: one for all labels, or one for each."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from parasure.common.errors import ParameterError
from parasure.conformal.measures import Floats

Significance = float | Mapping[str, float]

DEFAULT = 0.1
OTHERS = "default"  # the key for the labels that a mapping doesn't name


def parse_significance(text: str) -> Significance:
    """Parse `0.1`, `contradiction=0.02` or `0.05,contradiction=0.02`.

    Raises `ParameterError` for any other text. `by_label` checks the labels and the ranges.
    """
    levels: dict[str, float] = {}
    for item in text.split(","):
        name, _, number = item.rpartition("=")
        name = name.strip().lower() or OTHERS
        try:
            if name in levels:
                raise ValueError(name)
            levels[name] = float(number)
        except ValueError:
            raise ParameterError(
                f"Can't read {text!r} as a significance. Give a number such as 0.1, and at most "
                "one more for each label, as in 0.1,contradiction=0.02."
            ) from None
    return levels[OTHERS] if list(levels) == [OTHERS] else levels


def by_label(significance: Significance, labels: Sequence[str]) -> Floats:
    """Return each label's significance, in the order of `labels`.

    Raises `ParameterError` for an unknown label, or for a value that is not between 0 and 1.
    """
    named = significance if isinstance(significance, Mapping) else {OTHERS: significance}
    for name, level in named.items():
        if name not in (OTHERS, *labels):
            raise ParameterError(
                f"A significance is given for {name!r}, which is no label of this model. "
                f"Use: {', '.join(labels)}."
            )
        check_significance(level)
    return np.array([named.get(label, named.get(OTHERS, DEFAULT)) for label in labels], float)


def format_significance(significance: Significance) -> str:
    """Return the significance as the text that `parse_significance` reads."""
    if not isinstance(significance, Mapping):
        return str(significance)
    named = (f"{name}={level}" for name, level in significance.items() if name != OTHERS)
    return ",".join([str(significance.get(OTHERS, DEFAULT)), *named])


def rows_needed(significance: float) -> int:
    """Return the fewest calibration rows with which a label can ever be left out of a set."""
    check_significance(significance)
    estimate = max(1, math.floor(1 / significance) - 1)
    return estimate if 1 / (estimate + 1) <= significance else estimate + 1


def rows_advised(significance: float) -> int:
    """Return how many calibration rows keep the error near the significance.

    With about this many, 19 of 20 calibration sets give an error of at most 1.5 times the
    significance. That assumes independent rows, and uses the normal approximation to the error's
    beta distribution (Vovk, 2012).
    """
    enough = math.ceil((1.645 / 0.5) ** 2 * (1 - significance) / significance)
    return max(enough, rows_needed(significance))


def check_significance(significance: float) -> None:
    """Raise `ParameterError` unless the significance is between 0 and 1."""
    if not 0 < significance < 1 or math.isinf(1 / significance):
        raise ParameterError(
            f"The significance is {significance}, but it must be between 0 and 1. "
            "For an error rate of 10%, give 0.1."
        )
