"""Whether unlabelled rows are unlike the calibration rows, and whether a class mix explains it.

Each feature is cut at a few quantiles. For each cut, the share of new rows above it is compared
with the share that a mix of the calibration classes would have. The text has changed if no mix at
all fits every cut. The true mix is among those tried, so whatever it is, a false alarm has a
probability of about `_LEVEL` at most. That assumes independent rows, and a mix that doesn't
lean on a class with only a few calibration rows.

Finding nothing proves nothing: the same features can come with other labels.
"""

from collections.abc import Callable
from dataclasses import dataclass
from statistics import NormalDist
from typing import Literal

import numpy as np

from parasure.conformal.measures import Floats, Integers, softmax_scores

DriftKind = Literal["none", "class_mix", "text", "untested"]

FEWEST_ROWS = 30
_LEVEL = 0.01  # of each test
_QUANTILES = (0.1, 0.25, 0.5, 0.75, 0.9)
_ROUNDS, _TRIES = 12, 200


@dataclass(frozen=True)
class Drift:
    finding: DriftKind
    rows: int
    mix: Floats | None = None  # the estimated class shares, if the mix alone has changed
    feature: int | None = None  # the trait that differs most, if the text has; None for a logit


@dataclass(frozen=True)
class Rows:
    logits: Floats
    traits: Floats | None = None  # any numbers that describe each row's text


def find_drift(calibration: Rows, truth: Integers, new: Rows) -> Drift:
    """Traits count only if both sides have them."""
    rows, classes = new.logits.shape
    if min(rows, len(truth)) < FEWEST_ROWS:
        return Drift("untested", rows)
    both = (calibration, new)
    old_values, new_values = (softmax_scores(each.logits) for each in both)
    if calibration.traits is not None and new.traits is not None:
        old_values = np.hstack([old_values, calibration.traits])
        new_values = np.hstack([new_values, new.traits])
    cuts = [np.unique(np.quantile(column, _QUANTILES)) for column in old_values.T]
    feature = np.repeat(np.arange(len(cuts)), list(map(len, cuts)))
    above = (each[:, feature] > np.concatenate(cuts) for each in (old_values, new_values))
    predicted = [each.logits.argmax(axis=1)[:, None] == np.arange(classes) for each in both]
    old, fresh = (np.hstack(parts) for parts in zip(predicted, above, strict=True))
    feature = np.concatenate([np.arange(classes), feature])

    present, counts = np.unique(truth, return_counts=True)
    by_class = np.array([old[truth == label].mean(axis=0) for label in present])

    def misfit(mixes: Floats) -> Floats:
        """Mixes by cuts. A mix that leans on a small class is known less well.

        Without the floor, a class of one or two rows could explain any text.
        """
        worth = 1 / (mixes**2 / np.maximum(counts, FEWEST_ROWS)).sum(axis=1, keepdims=True)
        return g_statistic(mixes @ by_class, worth, fresh.mean(axis=0), rows)

    own = counts / counts.sum()
    closest = _lowest(lambda mixes: misfit(mixes).max(axis=1), own)
    if misfit(closest[None]).max() > g_limit(len(feature)):
        # That mix spreads one feature's misfit over the others. This one leaves it where it is.
        usual = _lowest(lambda mixes: np.sqrt(np.abs(misfit(mixes))).sum(axis=1), own)
        trait = int(feature[misfit(usual[None]).argmax()]) - classes
        return Drift("text", rows, feature=trait if trait >= 0 else None)
    unmixed = misfit(own[None])[0]
    if unmixed[:classes].max() <= g_limit(classes) and unmixed.max() <= g_limit(len(feature)):
        return Drift("none", rows)
    mix, of_model = np.zeros(classes), feature < classes
    expected, found = by_class[:, of_model], fresh[:, of_model].mean(axis=0)
    mix[present] = _lowest(lambda mixes: ((mixes @ expected - found) ** 2).sum(axis=1), own)
    return Drift("class_mix", rows, mix)


def g_statistic(one: Floats, one_rows: Floats | int, other: Floats, other_rows: int) -> Floats:
    """The likelihood-ratio statistic for two shares being the same.

    Unlike a z-score, it doesn't overstate a gap where a share is near 0 or 1.
    """
    pooled = (one * one_rows + other * other_rows) / (one_rows + other_rows)
    found: Floats = 2 * (one_rows * _apart(one, pooled) + other_rows * _apart(other, pooled))
    return found


def g_limit(tests: int, level: float = _LEVEL) -> float:
    """What the largest of that many statistics exceeds with a probability of at most `level`."""
    return NormalDist().inv_cdf(level / tests / 2) ** 2


def _apart(share: Floats, pooled: Floats) -> Floats:
    p, q = (np.clip(each, 1e-12, 1 - 1e-12) for each in (share, pooled))
    divergence: Floats = p * np.log(p / q) + (1 - p) * np.log((1 - p) / (1 - q))
    return divergence


def _lowest(cost: Callable[[Floats], Floats], start: Floats) -> Floats:
    """The best mix of a seeded random search that narrows round by round."""
    generator, best = np.random.default_rng(0), start
    for step in 0.65 ** np.arange(_ROUNDS):
        towards = generator.dirichlet(np.full(len(start), 0.3), _TRIES)
        mixes = np.vstack([best, best + step * generator.random((_TRIES, 1)) * (towards - best)])
        best = mixes[cost(mixes).argmin()]
    return best
