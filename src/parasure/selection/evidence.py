"""The labelled rows that a selection rests on, and what a user must know about them."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from parasure.common.console import say
from parasure.common.errors import CalibrationWarning, DataError
from parasure.common.labels import NOT_PARAPHRASE, PARAPHRASE
from parasure.conformal.drift import Drift, g_limit, g_statistic
from parasure.conformal.measures import Floats
from parasure.conformal.selection import labelled_rows_needed
from parasure.conformal.temperature import probabilities
from parasure.runtime.bundle import calibration_at
from parasure.runtime.calibration_file import CalibrationFile
from parasure.scoring.drift import drift_of
from parasure.scoring.scored import ScoredFile
from parasure.scoring.sentences import texts_in
from parasure.selection.marks import Marks
from parasure.selection.origin import find_backend
from parasure.storage.places import Location

_LABEL_MORE = "Label a sheet from `parasure sample`, and give it with --labelled."
_TINY = 1e-300
_DRIFTS = {"text": "text unlike", "class_mix": "another class mix than"}


@dataclass(frozen=True)
class Evidence:
    scores: Floats
    wanted: NDArray[np.bool_]


def log_odds(shares: Floats, labels: Sequence[str], wanted: Sequence[str]) -> Floats:
    """A row's score. It ranks as the wanted labels' probability does, but doesn't round to 1."""
    chosen = np.isin(labels, wanted)
    yes, no = (np.maximum(shares[:, own].sum(axis=1), _TINY) for own in (chosen, ~chosen))
    scores: Floats = np.log(yes) - np.log(no)
    return scores


def shares_in(table: pl.DataFrame, labels: Sequence[str]) -> Floats:
    """NaN for a rejected row."""
    return np.column_stack([table[f"prob_{label}"].to_numpy() for label in labels])


def from_bundle(
    model: Location,
    scored: ScoredFile,
    wanted: Sequence[str],
    sample: pl.DataFrame,
    texts: tuple[str, str] | None,
) -> Evidence:
    """The calibration rows of the back end that scored the file. `sample` is tested for drift."""
    manifest, name = find_backend(model, scored, sample, texts)
    (record, stored), labels = calibration_at(model, name), manifest.labels
    say(
        f"Using the {len(stored.truth):,} calibration rows of {model} ({manifest.calibrated_on}). "
        "The rate holds only on the assumption that this file is drawn like them, class mix "
        "included. With --labelled, it needs no such assumption."
    )
    findings = {
        drift_in(sample, texts, labels, stored, record.temperature).finding,
        scored.about.get("drift", {}).get("finding"),
    }
    if scored.is_mined:
        _warn(
            "Mined pairs are not drawn like the calibration rows, so the false discovery rate is "
            f"NOT guaranteed. {_LABEL_MORE}"
        )
    elif found := next((text for finding, text in _DRIFTS.items() if finding in findings), None):
        _warn(
            f"Drift: this file has {found} the calibration rows, so the false discovery rate is "
            f"NOT guaranteed. {_LABEL_MORE}"
        )
    elif "none" not in findings:
        say("There are too few distinct pairs to test that assumption.")
    scores = log_odds(probabilities(stored.logits, record.temperature), labels, wanted)
    return Evidence(scores, np.isin(stored.truth, [labels.index(label) for label in wanted]))


def drift_in(
    sample: pl.DataFrame,
    texts: tuple[str, str] | None,
    labels: Sequence[str],
    stored: CalibrationFile,
    temperature: float,
) -> Drift:
    """Of scored rows, whose probabilities give the logits back."""
    pairs = None
    if texts:
        pairs = list(zip(*(texts_in(sample, n).fill_null("") for n in texts), strict=True))
    logits = temperature * np.log(np.maximum(shares_in(sample, labels), _TINY))
    return drift_of(stored, logits, pairs)


def from_marks(marks: Marks, candidates: Callable[[], Iterator[Floats]]) -> Evidence:
    """Warns where the sheet is plainly no random sample, or is marked the wrong way round."""
    usable = ~np.isnan(marks.scores)
    scores, yes = marks.scores[usable], marks.yes[usable]
    say("The rate holds if the marked rows are a random sample of this file, and rightly marked.")
    cuts = np.quantile(scores, [0.1, 0.25, 0.5, 0.75, 0.9])
    cuts = np.concatenate([cuts, np.nextafter(cuts, -np.inf)])  # on both sides of equal scores
    above, total = np.zeros(len(cuts)), 0
    for each in candidates():
        above, total = above + (each[:, None] > cuts).sum(axis=0), total + len(each)
    own = (scores[:, None] > cuts).mean(axis=0)
    limit = g_limit(len(cuts), 0.001)
    if total and g_statistic(own, len(scores), above / total, total).max() > limit:
        _warn(
            f"The marked rows of {marks.place} score unlike the others, so they are no random "
            f"sample and the false discovery rate is NOT guaranteed. {_LABEL_MORE}"
        )
    if yes.any() and not yes.all() and scores[yes].mean() < scores[~yes].mean():
        inverted = (
            f"In {marks.place}, no scores above yes. Yes must mean that --label fits the row."
        )
        if list(marks.wanted) == [NOT_PARAPHRASE]:  # for `parasure calibrate`, yes is a paraphrase
            raise DataError(f"{inverted} Or mark the rows {PARAPHRASE} and {NOT_PARAPHRASE}.")
        _warn(inverted)
    return Evidence(scores, yes)


def explain_shortage(evidence: Evidence, fdr: float, selected: int) -> None:
    """Why little or nothing was selected, and what would help."""
    rows, wanted = len(evidence.wanted), int(evidence.wanted.sum())
    needed = labelled_rows_needed(fdr, max(wanted, 1) / rows)
    if rows < needed and not (selected and wanted):
        share = f"with {wanted:,} wanted, {'that takes' if wanted else 'it takes more than'}"
        _warn(
            f"{rows:,} labelled rows are too few for --fdr {fdr}: {share} {needed:,} even if the "
            f"model is perfect, and several times that to find most. {_LABEL_MORE} "
            "Or raise --fdr."
        )
    elif not selected:
        _warn(
            f"By {rows:,} labelled rows, the model tells no unlabelled row apart well enough for "
            f"--fdr {fdr}. More labelled rows may help, as would a higher --fdr or a model that "
            "is trained on such text."
        )


def _warn(message: str) -> None:
    warnings.warn(message, CalibrationWarning, stacklevel=4)
