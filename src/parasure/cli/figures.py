"""What `parasure evaluate` found, for a person to read."""

from typing import Any

from parasure.conformal.predictors import is_cross


def describe_figures(found: dict[str, Any]) -> str:
    intervals, baseline, classes = found["intervals"], found["majority_baseline"], found["classes"]
    lines = [f"{found['rows']:,} pairs, with 95% intervals. Back end: {found['backend']}."]
    for key, name in (("accuracy", "Accuracy"), ("macro_f1", "Macro F1")):
        estimate = _estimate(found[key], intervals[key])
        lines.append(f"{name} {estimate}; the majority baseline has {baseline[key]:.3f}.")
    width = max(10, *map(len, classes)) + 1
    lines += ["", f"{'label':<{width}}    rows     F1  significance  {'error':<24}set size"]
    for label, own in [*classes.items(), ("all rows", found)]:
        f1 = f"{found['f1'][label]:.3f}" if own is not found else ""
        error = _estimate(own["error"], own["error_interval"])
        lines.append(
            f"{label:<{width}}{own['rows']:>8,}{f1:>7}{own.get('significance', ''):>14}  "
            f"{error:<24}{own['set_size']:>8.2f}"
        )
    sizes = (f"{n:,} of {size}" for size, n in enumerate(found["set_sizes"]) if n)
    lines += ["", f"Sets by their number of labels: {', '.join(sizes)}.", _verdict(found)]
    if found["predicts_one_label"] and len(classes) > 1:
        lines.append("The model gives every pair one label, so it is no better than the baseline.")
    return "\n".join(lines)


def _verdict(found: dict[str, Any]) -> str:
    judged = {**found["classes"], "all rows together": found}
    limits = {name: own for name, own in judged.items() if own["noise_limit"] is not None}
    if over := [name for name, own in limits.items() if own["error"] > own["noise_limit"]]:
        slack = " Cross-conformal sets may err twice as often." * is_cross(found["predictor"])
        return (
            f"The error is ABOVE the significance, by more than chance, for: {', '.join(over)}."
            f"{slack} Give other labelled rows of this kind to `parasure calibrate`."
        )
    if found["noise_limit"] is None:
        return "No class's error is above its significance by more than chance."
    return (
        "The error over all rows is not above the significance by more than chance. "
        f"With {found['predictor']} calibration, no class's own error is bounded."
    )


def _estimate(value: float, interval: dict[str, float]) -> str:
    return f"{value:.3f} ({interval['low']:.3f} to {interval['high']:.3f})"
