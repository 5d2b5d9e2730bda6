"""Testing a sample of scored pairs for drift, and saying what the finding means."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from parasure.common.labels import Pair
from parasure.conformal.drift import FEWEST_ROWS, Drift, Rows, find_drift
from parasure.conformal.measures import Floats, Integers
from parasure.conformal.predictors import AnyPredictor, for_one_model
from parasure.runtime.calibration import CalibrationFile
from parasure.scoring.shards import new_pairs
from parasure.scoring.state import JobPlan, JobState
from parasure.text.traits import TRAITS, traits

SAMPLE_PAIRS = 1000
_REPAIR = "Label a sheet from `parasure sample`, and give it to `parasure calibrate`."


class DriftWarning(UserWarning):
    """The scored pairs are unlike the calibration pairs, in their text or in their class mix."""


def sample_positions(pairs: int) -> Integers:
    """Which of that many distinct pairs are tested for drift."""
    return np.random.default_rng(0).choice(pairs, min(pairs, SAMPLE_PAIRS), replace=False)


def drift_of(stored: CalibrationFile, logits: Floats, pairs: Sequence[Pair] | None) -> Drift:
    """Without `pairs`, or with a bundle that holds no traits, from the logits alone.

    On both sides a repeated pair counts once, since repeats would overstate the evidence.
    """
    old, kept = _distinct(stored.logits, stored.traits)
    new, _ = _distinct(logits, None if pairs is None else traits(pairs))
    return find_drift(old, stored.truth[kept], new)


def drift_of_job(plan: JobPlan, state: JobState) -> Drift:
    total, classes = sum(part.new for part in plan.parts), len(state.bundle.manifest.labels)
    drawn = sample_positions(total)
    pairs: list[Pair] = []
    logits = [np.empty((0, classes))]
    for part in plan.parts:
        own = drawn[(drawn >= part.first_new) & (drawn < part.first_new + part.new)]
        if len(own):
            pairs += new_pairs(part, state, own - part.first_new)
            logits.append(state.outputs(part)[own - part.first_new, :classes])
    return drift_of(state.bundle.stored, np.concatenate(logits), pairs)


def drift_record(drift: Drift, labels: Sequence[str]) -> dict[str, Any]:
    mix = {} if drift.mix is None else {"mix": dict(zip(labels, drift.mix.tolist(), strict=True))}
    return {"finding": drift.finding, "pairs": drift.rows, **mix}


def describe_drift(drift: Drift, labels: Sequence[str], predictor: AnyPredictor) -> str:
    sample = f"a sample of {drift.rows:,} pairs"
    if drift.finding == "untested":
        return (
            f"Drift: not tested. That takes {FEWEST_ROWS} distinct pairs, and as many calibration "
            "rows."
        )
    if drift.finding == "none":
        return (
            f"Drift: none found in {sample}. That is no proof that the error rate holds. "
            "To check that, give labelled rows to `parasure evaluate`."
        )
    if drift.mix is None:
        most = "the model's outputs" if drift.feature is None else TRAITS[drift.feature]
        return (
            f"Drift: FOUND in {sample}. The text is unlike the calibration pairs, most of all in "
            f"{most}, so the error rate is not guaranteed. {_REPAIR}"
        )
    shares = ", ".join(f"{n:.0%} {label}" for label, n in zip(labels, drift.mix, strict=True))
    outcome = (
        "Mondrian calibration keeps each class's error rate under that alone, but the "
        "probabilities are off. Give `parasure select` a sheet with --labelled."
        if for_one_model(predictor) == "mondrian"
        else f"With {predictor} calibration, the error rate is then not guaranteed. {_REPAIR}"
    )
    return (
        f"Drift: another class mix in {sample}, roughly {shares}. No change of text was found, "
        f"which is no proof that there is none. {outcome}"
    )


def _distinct(logits: Floats, own: Floats | None) -> tuple[Rows, Integers]:
    known = logits if own is None else np.hstack([logits, own])
    kept = np.unique(known, axis=0, return_index=True)[1]
    return Rows(logits[kept], None if own is None else own[kept]), kept
