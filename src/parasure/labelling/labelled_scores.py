"""The labelled scores that a selection rests on, from a sheet or a bundle's calibration rows."""

import shlex
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from parasure.common.calls import is_python_call, warn
from parasure.common.console import say
from parasure.common.errors import CalibrationWarning, DataError, HardwareError
from parasure.common.labels import LABELS, NOT_PARAPHRASE
from parasure.conformal.drift import Drift, g_limit, g_statistic
from parasure.conformal.measures import Floats, probabilities
from parasure.conformal.selection import labelled_rows_needed
from parasure.labelling.labelled_sheet import LabelledSheet
from parasure.runtime.bundle import Bundle, calibration_at, manifest_at
from parasure.runtime.calibration import CalibrationFile
from parasure.runtime.general import GENERAL, cached_bundle, default_model
from parasure.runtime.manifest import Backend, CalibrationRecord, Manifest
from parasure.scoring.drift import drift_of
from parasure.scoring.scored_files import ScoredFile
from parasure.scoring.scorer import Scorer
from parasure.tables.locations import PathOrUrl
from parasure.tables.pairs import texts_in

_TINY = 1e-300  # keeps the log of a probability finite
_LOWEST_SCORE = -1000.0  # below the log of any odds
_DRIFTS = {"text": "text unlike", "class_mix": "another class mix than"}

_PAIRS_CHECKED = 24
# How far a probability or a p-value can move when a pair is batched differently, by precision.
_TOLERANCE = {"float16": 5e-3, "bfloat16": 3e-2}
_DEFAULT_TOLERANCE = 1e-4


@dataclass(frozen=True)
class LabelledScores:
    """The score of each labelled row, and whether the row has one of the wanted labels."""

    scores: Floats
    wanted: NDArray[np.bool_]


def log_odds(shares: Floats, labels: Sequence[str], wanted: Sequence[str]) -> Floats:
    """Score each row by the log odds of the wanted labels.

    Log odds rank rows as the probability does, but don't round to 1 when the model is sure.
    """
    chosen = np.isin(labels, wanted)
    yes, no = (np.maximum(shares[:, group].sum(axis=1), _TINY) for group in (chosen, ~chosen))
    scores: Floats = np.log(yes) - np.log(no)
    return scores


def shares_in(table: pl.DataFrame, labels: Sequence[str]) -> Floats:
    """Return scored rows' probabilities, with NaN for a rejected row."""
    return np.column_stack([table[f"prob_{label}"].to_numpy() for label in labels])


def scores_in(table: pl.DataFrame, labels: Sequence[str], wanted: Sequence[str]) -> Floats:
    """Return scored rows' log odds: NaN if rejected, and lowest if the model couldn't read it."""
    scores = log_odds(shares_in(table, labels), labels, wanted)
    if "reason" in table.columns:
        scores[table["reason"].is_not_null().to_numpy() & ~np.isnan(scores)] = _LOWEST_SCORE
    return scores


def from_sheet(sheet: LabelledSheet, candidates: Iterable[Floats]) -> LabelledScores:
    """Return the scores of a sheet's labelled rows. `candidates` are those of the file's others.

    Raises `DataError` if the sheet is plainly no random sample, or yes and no are swapped.
    """
    usable = ~np.isnan(sheet.scores)
    scores = sheet.scores[usable]
    yes = sheet.yes[usable]
    cuts = np.quantile(scores, [0.1, 0.25, 0.5, 0.75, 0.9])
    cuts = np.concatenate([cuts, np.nextafter(cuts, -np.inf)])  # on both sides of equal scores
    above = np.zeros(len(cuts))
    total = 0
    for chunk in candidates:
        above += (chunk[:, None] > cuts).sum(axis=0)
        total += len(chunk)
    share_above = (scores[:, None] > cuts).mean(axis=0)
    limit = g_limit(len(cuts), 0.001)
    if total and g_statistic(share_above, len(scores), above / total, total).max() > limit:
        raise DataError(
            f"The labelled rows of {sheet.location} score unlike the file's other rows, so they "
            "are no random sample of it. Draw a sheet from this file with `parasure sample`, and "
            "label every row from the top."
        )
    if _is_inverted(scores, yes, list(sheet.wanted) == [NOT_PARAPHRASE]):
        raise DataError(
            f"In {sheet.location}, the rows labelled no score above those labelled yes. Yes must "
            "mean that --label fits the row. Swap the answers, or give each row its label's name."
        )
    say("The rate holds if the sheet is a random sample of this file, and its labels are right.")
    return LabelledScores(scores, yes)


def from_bundle(
    model: PathOrUrl,
    scored: ScoredFile,
    wanted: Sequence[str],
    sample: pl.DataFrame,
    texts: tuple[str, str] | None,
) -> LabelledScores:
    """Return the scores of the calibration rows of the back end that scored the file.

    Raises `DataError` if the file is plainly not drawn like them. `sample` is tested for drift.
    """
    if scored.is_mined:
        raise _needs_a_sheet(scored, "holds mined pairs, which are not drawn like calibration rows")
    if "selection" in scored.about:
        raise _needs_a_sheet(scored, "is a selection, which is not drawn like calibration rows")
    coarse = f"was scored by {model}, whose calibration has coarse labels"
    if model == scored.about.get("model") == GENERAL:  # which need not be built to say so
        raise _needs_a_sheet(scored, coarse)
    manifest, record, stored = find_calibration(model, scored, sample, texts)
    if record.groups:
        raise _needs_a_sheet(scored, coarse)
    labels = manifest.labels
    findings = {
        drift_in(sample, texts, labels, stored, record.temperature).finding,
        scored.about.get("drift", {}).get("finding"),
    }
    if drift := next((text for finding, text in _DRIFTS.items() if finding in findings), None):
        raise _needs_a_sheet(scored, f"has {drift} the calibration rows of {model}")
    untested = "" if "none" in findings else " It has too few distinct pairs to test that."
    say(
        f"Using the {len(stored.truth):,} calibration rows of {model} ({manifest.calibrated_on}). "
        "The rate holds only on the assumption that this file is drawn like them, class mix "
        f"included.{untested} With --labelled, it needs no such assumption."
    )
    scores = log_odds(probabilities(stored.logits, record.temperature), labels, wanted)
    return LabelledScores(scores, np.isin(stored.truth, [labels.index(label) for label in wanted]))


def likely_model(scored: ScoredFile) -> str:
    """Name the model that the file records, or else the default one for its labels."""
    task = "binary" if set(scored.labels) == set(LABELS["binary"]) else "spt"
    # A guess is no reason to download the general model.
    is_cached = cached_bundle().parent.exists()
    usual = default_model() if task == "spt" and is_cached else f"models/{task}"
    return str(scored.about.get("model") or usual)


def find_calibration(
    model: PathOrUrl, scored: ScoredFile, sample: pl.DataFrame, texts: tuple[str, str] | None
) -> tuple[Manifest, CalibrationRecord, CalibrationFile]:
    """Find the calibration of the back end that scored the file, or raise `DataError`.

    A Parquet file names its back end. For other formats, a few rows of `sample` are scored again.
    """
    manifest = manifest_at(model)
    fits = set(manifest.labels) == set(scored.labels)
    names = [name for name, backend in manifest.backends.items() if fits and backend.calibration]
    if named := scored.about.get("backend"):
        fields = {"sha256", "calibration", "device", "precision", "cascade"}
        recorded = Backend.model_validate(named).model_dump(include=fields)
        names = [n for n in names if manifest.backends[n].model_dump(include=fields) == recorded]
    elif names and not sample.is_empty():
        if texts is None:
            raise DataError(
                f"Can't tell which columns of {scored.files[0].location} hold the sentences, which "
                "show what scored it. Give --columns A B, or --labelled."
            )
        gaps = [
            (_rescoring_gap(bundle, sample, texts), bundle)
            for bundle in _loadable_backends(model, names)
        ]
        for (gap, _), bundle in sorted(gaps, key=lambda entry: entry[0]):
            if gap <= _TOLERANCE.get(
                manifest.backends[bundle.backend].precision, _DEFAULT_TOLERANCE
            ):
                return manifest, bundle.record, bundle.stored
        names = []
    if not names:
        raise DataError(
            f"{model} did not score {scored.files[0].location}, or not in a way that runs here. "
            "Give the bundle that did with --model, or a labelled sheet with --labelled."
        )
    record, stored = calibration_at(model, names[0])
    if record.marks < scored.about.get("marks", 0):  # it was calibrated again for this file
        stored = Bundle.load_backend(model, names[0]).stored
    return manifest, record, stored


def drift_in(
    sample: pl.DataFrame,
    texts: tuple[str, str] | None,
    labels: Sequence[str],
    stored: CalibrationFile,
    temperature: float,
) -> Drift:
    """Test a sample of scored rows for drift, recovering their logits from the probabilities."""
    pairs = None
    if texts:
        first, second = (texts_in(sample, name).fill_null("") for name in texts)
        pairs = list(zip(first, second, strict=True))
    logits = temperature * np.log(np.maximum(shares_in(sample, labels), _TINY))
    return drift_of(stored, logits, pairs)


def warn_if_few_selected(labelled: LabelledScores, fdr: float, selected: int) -> None:
    """Warn if little or nothing was selected, with the cause and what would help."""
    rows = len(labelled.wanted)
    wanted = int(labelled.wanted.sum())
    needed = labelled_rows_needed(fdr, max(wanted, 1) / rows)
    if rows < needed and not (selected and wanted):
        share = f"with {wanted:,} wanted, {'that takes' if wanted else 'it takes more than'}"
        message = (
            f"{rows:,} labelled rows are too few for --fdr {fdr}: {share} {needed:,} even if the "
            "model is perfect, and several times that to find most. Label a sheet from "
            "`parasure sample`, and give it with --labelled. Or raise --fdr."
        )
    elif not selected:
        message = (
            f"Going by {rows:,} labelled rows, the model is sure enough of no other row for "
            f"--fdr {fdr}. More labelled rows may help, as would a higher --fdr or a model that "
            "is trained on such text."
        )
    else:
        return
    warn(message, CalibrationWarning)


def _is_inverted(scores: Floats, yes: NDArray[np.bool_], is_likely: bool) -> bool:
    """Test whether yes and no are swapped. A weak model can rank a few rows backwards by chance.

    A swap `is_likely` when non-paraphrases are wanted, as yes means a paraphrase to `calibrate`.
    """
    from scipy.stats import mannwhitneyu  # slow to import

    if yes.all() or not yes.any():
        return False
    p_value = mannwhitneyu(scores[yes], scores[~yes], alternative="less").pvalue
    return bool(p_value < (0.5 if is_likely else 0.001))


def _needs_a_sheet(scored: ScoredFile, cause: str) -> DataError:
    file = scored.files[0].location
    remedy = (
        "Draw a sheet from it with `parasure sample`, label its rows, and pass that as --labelled."
        if is_python_call()
        else f"Run `parasure sample {shlex.quote(str(file))} -o sheet.xlsx`, label its rows, and "
        "add --labelled sheet.xlsx."
    )
    return DataError(f"{file} {cause}, so the false discovery rate would not hold. {remedy}")


def _loadable_backends(model: PathOrUrl, names: list[str]) -> Iterator[Bundle]:
    """Yield each back end that runs here, also as it was before any newer quantity marks."""
    for name in names:
        with suppress(HardwareError):
            yield (bundle := Bundle.load_backend(model, name))
            record, stored = calibration_at(model, name)
            if not np.array_equal(stored.logits, bundle.stored.logits):
                calibration = stored.fit(record.predictor, record.measure)
                yield replace(bundle, stored=stored, calibration=calibration)


def _rescoring_gap(
    bundle: Bundle, sample: pl.DataFrame, texts: tuple[str, str]
) -> tuple[float, float]:
    """Score a few rows again, and return the median and the mean of how far they differ.

    The mean tells a cascade from its full model.
    """
    rows = sample.head(_PAIRS_CHECKED)
    again = Scorer(bundle).score(rows.select(rows[name] for name in texts), 0.5, columns=texts)
    names = [f"{kind}_{label}" for kind in ("prob", "p") for label in bundle.manifest.labels]
    names = [name for name in names if name in rows.columns]
    gaps: Floats = np.abs(again[names].to_numpy() - rows[names].to_numpy()).max(axis=1)
    return float(np.nanmedian(gaps)), float(np.nanmean(gaps))
