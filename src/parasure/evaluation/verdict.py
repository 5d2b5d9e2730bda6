"""What `evaluate` measured, and whether the error rate held."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from parasure.common.console import printable
from parasure.conformal.predictors import is_cross


@dataclass(frozen=True, repr=False)
class Evaluation:
    """A model's figures on labelled pairs. It prints as a table with a verdict.

    Attributes:
        figures: All that was measured, as docs/formats.md lists it.
    """

    figures: dict[str, Any]

    def __repr__(self) -> str:
        return _describe(self.figures)

    @property
    def accuracy(self) -> float:
        """The share of right predictions."""
        return float(self.figures["accuracy"])

    @property
    def macro_f1(self) -> float:
        """The mean of the classes' F1 scores."""
        return float(self.figures["macro_f1"])

    @property
    def error(self) -> float:
        """The share of prediction sets that miss the true label."""
        return float(self.figures["error"])

    @property
    def holds(self) -> bool:
        """Whether no error is above its significance by more than chance."""
        return not _too_high(self.figures)

    @property
    def classes(self) -> pl.DataFrame:
        """Each class's rows, F1, significance, error and mean set size."""
        names = "rows", "significance", "error", "set_size"
        return pl.DataFrame(
            {"label": label, "f1": self.figures["f1"][label], **{n: part[n] for n in names}}
            for label, part in self.figures["classes"].items()
        )


def _describe(figures: dict[str, Any]) -> str:
    """Lay out the figures as a table, with a verdict below it."""
    intervals, baseline, classes = (
        figures["intervals"],
        figures["majority_baseline"],
        figures["classes"],
    )
    lines = [
        f"{figures['rows']:,} pairs, with 95% intervals. Model: {printable(figures['model'])}. "
        f"Back end: {figures['backend']}."
    ]
    for key, name in (("accuracy", "Accuracy"), ("macro_f1", "Macro F1")):
        estimate = _estimate(figures[key], intervals[key])
        lines.append(f"{name} {estimate}; the majority baseline has {baseline[key]:.3f}.")
    width = max(10, *map(len, classes)) + 1
    lines += ["", f"{'label':<{width}}    rows     F1  significance  {'error':<24}set size"]
    for label, part in [*classes.items(), ("all rows", figures)]:
        f1 = f"{figures['f1'][label]:.3f}" if part is not figures else ""
        error = _estimate(part["error"], part["error_interval"])
        lines.append(
            f"{label:<{width}}{part['rows']:>8,}{f1:>7}{part.get('significance', ''):>14}  "
            f"{error:<24}{part['set_size']:>8.2f}"
        )
    sizes = (f"{n:,} of {size}" for size, n in enumerate(figures["set_sizes"]) if n)
    lines += ["", f"Sets by their number of labels: {', '.join(sizes)}.", _verdict(figures)]
    if figures["predicts_one_label"] and len(classes) > 1:
        lines.append("The model gives every pair one label, so it is no better than the baseline.")
    return "\n".join(lines)


def _too_high(figures: dict[str, Any]) -> list[str]:
    judged = {**figures["classes"], "all rows together": figures}
    limits = {name: part for name, part in judged.items() if part["noise_limit"] is not None}
    return [name for name, part in limits.items() if part["error"] > part["noise_limit"]]


def _verdict(figures: dict[str, Any]) -> str:
    if over := _too_high(figures):
        slack = " Cross-conformal sets may err twice as often." * is_cross(figures["predictor"])
        return (
            f"The error is ABOVE the significance, by more than chance, for: {', '.join(over)}."
            f"{slack} Give other labelled rows of this kind to `parasure calibrate`."
        )
    if figures["noise_limit"] is None:
        return "No class's error is above its significance by more than chance."
    return (
        "The error over all rows is not above the significance by more than chance. "
        f"With {figures['predictor']} calibration, no class's own error is bounded."
    )


def _estimate(value: float, interval: dict[str, float]) -> str:
    return f"{value:.3f} ({interval['low']:.3f} to {interval['high']:.3f})"
