"""Testing a sample of scored pairs for drift, and describing the finding to the user."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from parasure.common.labels import Pair
from parasure.conformal.drift import FEWEST_ROWS, Drift, Rows, find_drift
from parasure.conformal.measures import Floats, Integers
from parasure.runtime.calibration import CalibrationFile
from parasure.scoring.shards import new_pairs
from parasure.scoring.state import JobPlan, JobState
from parasure.text.traits import TRAITS, traits

SAMPLE_PAIRS = 1000
_REMEDY = "Label a sheet from `parasure sample`, and give it to `parasure calibrate`."


class DriftWarning(UserWarning):
    """The scored pairs are unlike the calibration pairs, in their text or in their class mix."""


def sample_positions(pairs: int) -> Integers:
    """Choose which of that many distinct pairs are tested for drift."""
    return np.random.default_rng(0).choice(pairs, min(pairs, SAMPLE_PAIRS), replace=False)


def drift_of(stored: CalibrationFile, logits: Floats, pairs: Sequence[Pair] | None) -> Drift:
    """Compare scored pairs with the calibration rows. Without `pairs`, only logits are compared.

    On both sides a repeated pair counts once, since repeats would overstate the evidence.
    """
    calibration, positions = _distinct(stored.logits, stored.traits)
    scored, _ = _distinct(logits, None if pairs is None else traits(pairs))
    return find_drift(calibration, stored.truth[positions], scored)


def drift_of_job(plan: JobPlan, state: JobState) -> Drift:
    """Test a sample of a job's distinct pairs, once they are all scored."""
    classes = len(state.bundle.manifest.labels)
    drawn = sample_positions(plan.distinct_pairs)
    pairs: list[Pair] = []
    logits = [np.empty((0, classes))]
    for part in plan.parts:
        offsets = drawn - part.first_new
        offsets = offsets[(offsets >= 0) & (offsets < part.new)]
        if len(offsets):
            pairs += new_pairs(part, state, offsets)
            logits.append(state.outputs(part)[offsets, :classes])
    return drift_of(state.bundle.stored, np.concatenate(logits), pairs)


def drift_record(drift: Drift, labels: Sequence[str]) -> dict[str, Any]:
    """Return the finding as it is stored in a scored file's metadata."""
    mix = {} if drift.mix is None else {"mix": dict(zip(labels, drift.mix.tolist(), strict=True))}
    return {"finding": drift.finding, "pairs": drift.rows, **mix}


def describe_drift(drift: Drift, labels: Sequence[str], calibration: str) -> str:
    """Say what the finding means for a calibration of this kind, and what to do about it."""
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
        feature = "the model's outputs" if drift.feature is None else TRAITS[drift.feature]
        return (
            f"Drift: FOUND in {sample}. The text is unlike the calibration pairs, most of all in "
            f"{feature}, so the error rate is not guaranteed. {_REMEDY}"
        )
    shares = ", ".join(f"{n:.0%} {label}" for label, n in zip(labels, drift.mix, strict=True))
    outcome = (
        "Mondrian calibration keeps each class's error rate under that alone, but the "
        "probabilities are off. Give `parasure select` a sheet with --labelled."
        if calibration == "mondrian"
        else f"With {calibration} calibration, the error rate is then not guaranteed. {_REMEDY}"
    )
    return (
        f"Drift: another class mix in {sample}, roughly {shares}. No change of text was found, "
        f"which is no proof that there is none. {outcome}"
    )


def _distinct(logits: Floats, text_traits: Floats | None) -> tuple[Rows, Integers]:
    features = logits if text_traits is None else np.hstack([logits, text_traits])
    positions = np.unique(features, axis=0, return_index=True)[1]
    return Rows(
        logits[positions], None if text_traits is None else text_traits[positions]
    ), positions
