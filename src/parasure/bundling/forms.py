"""How much a faster form of a model loses against the full one."""

from typing import Any

import numpy as np
from sklearn.metrics import f1_score

from parasure.conformal.measures import Floats, Integers

_MOST_F1_LOST = 0.005
# On a few hundred rows, one changed prediction in a rare class moves macro F1 by more than that.
_FEW_CHANGED = 0.01
_MANY_CHANGED = 0.03  # too many, even where they happen to do no harm


def compare(logits: Floats, full: Floats, truth: Integers) -> dict[str, Any]:
    def macro_f1(each: Floats) -> float:
        return float(f1_score(truth, each.argmax(1), labels=np.unique(truth), average="macro"))

    return {
        "rows": len(truth),
        "changed": float(np.mean(logits.argmax(1) != full.argmax(1))),
        "macro_f1": macro_f1(logits),
        "full_macro_f1": macro_f1(full),
    }


def against_full_precision(logits: Floats, full: Floats, truth: Integers) -> dict[str, Any]:
    """The comparison on validation rows, and whether the form is `kept`."""
    check = compare(logits, full, truth)
    harmless = check["full_macro_f1"] - check["macro_f1"] <= _MOST_F1_LOST
    return {**check, "kept": check["changed"] <= (_MANY_CHANGED if harmless else _FEW_CHANGED)}


def describe(name: str, check: dict[str, Any]) -> str:
    figures = (
        f"{name} changes {check['changed']:.1%} of {check['rows']:,} validation predictions, and "
        f"macro F1 from {check['full_macro_f1']:.3f} to {check['macro_f1']:.3f}."
    )
    return figures if check["kept"] else f"{figures} That is too much, so full precision stays."
