"""How much a faster form of a model loses against the full one."""

from typing import Any

import numpy as np
from sklearn.metrics import f1_score

from parasure.conformal.measures import Floats, Integers

_MOST_F1_LOST, _MOST_F1_LOST_BY_FAST = 0.005, 0.015
# On a few hundred rows, one changed prediction in a rare class moves macro F1 by more than 0.005.
_FEW_CHANGED = 0.01
_MANY_CHANGED = 0.03  # too many, even where they happen to do no harm


def _compare(logits: Floats, full: Floats, truth: Integers, most_lost: float) -> dict[str, Any]:
    def macro_f1(each: Floats) -> float:
        return float(f1_score(truth, each.argmax(1), labels=np.unique(truth), average="macro"))

    return {
        "rows": len(truth),
        "changed": float(np.mean(logits.argmax(1) != full.argmax(1))),
        "macro_f1": macro_f1(logits),
        "full_macro_f1": macro_f1(full),
        "harmless": macro_f1(full) - macro_f1(logits) <= most_lost,
    }


def against_full_precision(logits: Floats, full: Floats, truth: Integers) -> dict[str, Any]:
    """The comparison on validation rows, and whether the form is `kept`."""
    check = _compare(logits, full, truth, _MOST_F1_LOST)
    most = _MANY_CHANGED if check["harmless"] else _FEW_CHANGED
    return {**check, "kept": check["changed"] <= most}


def against_full_model(logits: Floats, full: Floats, truth: Integers) -> dict[str, Any]:
    """The same for a cascade. It is always kept, as it is used only on request."""
    return {**_compare(logits, full, truth, _MOST_F1_LOST_BY_FAST), "kept": True}


def describe(name: str, check: dict[str, Any]) -> str:
    figures = (
        f"{name} changes {check['changed']:.1%} of {check['rows']:,} validation predictions, and "
        f"macro F1 from {check['full_macro_f1']:.3f} to {check['macro_f1']:.3f}."
    )
    if not check["kept"]:
        return f"{figures} That is too much, so it is left out."
    if not check["harmless"]:
        return f"warning: {figures} That is more than it should lose, but the rows are few."
    return figures
