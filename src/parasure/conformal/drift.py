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
    """The result of a drift test, and the number of new rows that it saw."""

    finding: DriftKind
    rows: int
    mix: Floats | None = None  # the estimated class shares, if the mix alone has changed
    feature: int | None = None  # the trait that differs most, if the text has; None for a logit

    @property
    def is_found(self) -> bool:
        """Whether the text or the class mix has changed."""
        return self.finding in ("text", "class_mix")


@dataclass(frozen=True)
class Rows:
    """The model's logits for some rows, and optionally the traits of their texts."""

    logits: Floats
    traits: Floats | None = None  # any numbers that describe each row's text


def find_drift(calibration: Rows, truth: Integers, new: Rows) -> Drift:
    """Test whether the new rows differ from the calibration rows, whose labels are `truth`.

    If the rows are independent and only their class mix differs, the finding is "text" with a
    probability of about 1% at most. Traits are compared only if both sides have them. With fewer
    than `FEWEST_ROWS` rows on either side, the finding is "untested".
    """
    rows, classes = new.logits.shape
    if min(rows, len(truth)) < FEWEST_ROWS:
        return Drift("untested", rows)
    both = (calibration, new)
    old_values, new_values = (softmax_scores(side.logits) for side in both)
    if calibration.traits is not None and new.traits is not None:
        old_values = np.hstack([old_values, calibration.traits])
        new_values = np.hstack([new_values, new.traits])
    cuts = [np.unique(np.quantile(column, _QUANTILES)) for column in old_values.T]
    feature = np.repeat(np.arange(len(cuts)), list(map(len, cuts)))
    above = (values[:, feature] > np.concatenate(cuts) for values in (old_values, new_values))
    predicted = [side.logits.argmax(axis=1)[:, None] == np.arange(classes) for side in both]
    old_flags, new_flags = (np.hstack(parts) for parts in zip(predicted, above, strict=True))
    feature = np.concatenate([np.arange(classes), feature])

    present, counts = np.unique(truth, return_counts=True)
    by_class = np.array([old_flags[truth == label].mean(axis=0) for label in present])

    def misfit(mixes: Floats) -> Floats:
        """Return the G statistic for each mix (rows) at each cut (columns).

        A mix that leans on a small class is known less well. Without the floor on a class's count,
        a class of one or two rows could explain any text.
        """
        effective_rows = 1 / (mixes**2 / np.maximum(counts, FEWEST_ROWS)).sum(axis=1, keepdims=True)
        return g_statistic(mixes @ by_class, effective_rows, new_flags.mean(axis=0), rows)

    old_mix = counts / counts.sum()
    closest = _best_mix(lambda mixes: misfit(mixes).max(axis=1), old_mix)
    if misfit(closest[None]).max() > g_limit(len(feature)):
        # The closest mix spreads one feature's misfit over the rest. A robust fit doesn't.
        robust = _best_mix(lambda mixes: np.sqrt(np.abs(misfit(mixes))).sum(axis=1), old_mix)
        trait = int(feature[misfit(robust[None]).argmax()]) - classes
        return Drift("text", rows, feature=trait if trait >= 0 else None)
    unmixed = misfit(old_mix[None])[0]
    if unmixed[:classes].max() <= g_limit(classes) and unmixed.max() <= g_limit(len(feature)):
        return Drift("none", rows)
    mix = np.zeros(classes)
    of_model = feature < classes
    expected = by_class[:, of_model]
    seen = new_flags[:, of_model].mean(axis=0)
    mix[present] = _best_mix(lambda mixes: ((mixes @ expected - seen) ** 2).sum(axis=1), old_mix)
    return Drift("class_mix", rows, mix)


def g_statistic(one: Floats, one_rows: Floats | int, other: Floats, other_rows: int) -> Floats:
    """Return the likelihood-ratio (G) statistic for two shares being the same.

    Unlike a z-score, it doesn't overstate a gap where a share is near 0 or 1.
    """
    pooled = (one * one_rows + other * other_rows) / (one_rows + other_rows)
    g: Floats = 2 * (one_rows * _divergence(one, pooled) + other_rows * _divergence(other, pooled))
    return g


def g_limit(tests: int, level: float = _LEVEL) -> float:
    """Return the critical value for the largest of `tests` G statistics.

    If no shares truly differ, it is exceeded with a probability of about `level` at most
    (Bonferroni's bound, with the chi-squared approximation).
    """
    return NormalDist().inv_cdf(level / tests / 2) ** 2


def _divergence(share: Floats, pooled: Floats) -> Floats:
    p, q = (np.clip(x, 1e-12, 1 - 1e-12) for x in (share, pooled))
    divergence: Floats = p * np.log(p / q) + (1 - p) * np.log((1 - p) / (1 - q))
    return divergence


def _best_mix(cost: Callable[[Floats], Floats], start: Floats) -> Floats:
    """Return the class mix of lowest cost, by a seeded random search that narrows each round."""
    generator = np.random.default_rng(0)
    best = start
    for step in 0.65 ** np.arange(_ROUNDS):
        towards = generator.dirichlet(np.full(len(start), 0.3), _TRIES)
        mixes = np.vstack([best, best + step * generator.random((_TRIES, 1)) * (towards - best)])
        best = mixes[cost(mixes).argmin()]
    return best
