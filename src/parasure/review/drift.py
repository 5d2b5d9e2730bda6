"""What the page says about drift."""

import polars as pl

from parasure.common.errors import ParasureError
from parasure.mining.settings import CAVEAT
from parasure.scoring.drift import drift_record
from parasure.scoring.scored import ScoredFile
from parasure.selection.evidence import drift_in
from parasure.selection.origin import find_calibration, likely_model
from parasure.storage.places import Location

_FINDINGS = {
    "none": (
        "good",
        "No drift was found in a sample of {pairs:,} pairs. That is no proof that the error rate "
        "holds: `parasure evaluate` checks it on labelled rows.",
    ),
    "class_mix": (
        "notice",
        "Drift: a sample of {pairs:,} pairs has another class mix than the calibration pairs, "
        "roughly {mix}. Only Mondrian calibration keeps its error rate under that.",
    ),
    "text": (
        "bad",
        "Drift: a sample of {pairs:,} pairs is unlike the calibration pairs, so the error rate is "
        "NOT guaranteed. Label a sheet from `parasure sample`, and run `parasure calibrate`.",
    ),
    "untested": ("notice", "Drift was not tested, as there are too few distinct pairs."),
}
_UNKNOWN = (
    "Drift is unknown. Only Parquet records it, and the bundle that scored this file was not "
    "found. Give it with --model."
)


def drift_notice(
    scored: ScoredFile, sample: pl.DataFrame, texts: tuple[str, str], model: Location | None
) -> dict[str, str]:
    """Its `kind`, for the colour, and its `text`. What the file doesn't record is tested again."""
    if scored.is_mined:
        return {"kind": "notice", "text": CAVEAT}
    if (found := scored.about.get("drift")) is None:
        bundle = model or likely_model(scored)
        try:
            _, record, stored = find_calibration(bundle, scored, sample, texts)
        except ParasureError:
            if model:
                raise
            return {"kind": "notice", "text": _UNKNOWN}
        drift = drift_in(sample, texts, scored.labels, stored, record.temperature)
        found = drift_record(drift, scored.labels)
    kind, text = _FINDINGS[found["finding"]]
    mix = ", ".join(f"{share:.0%} {label}" for label, share in found.get("mix", {}).items())
    return {"kind": kind, "text": text.format(pairs=found["pairs"], mix=mix)}
