"""Irrelevant pairs: drawing random candidates, and keeping those that the verifiers accept."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray
from pydantic import Field

from parasure.common.console import progress, say
from parasure.common.errors import ModelError
from parasure.common.labels import IRRELEVANT
from parasure.common.params import Settings
from parasure.corpus.splits.keys import pair_id
from parasure.corpus.splits.schemas import DROPPED, SPLITS, SYNTHETIC, pairs_of

_Verifier = Callable[[Sequence[tuple[str, str]]], NDArray[np.bool_]]

_VERIFIED_AT_ONCE = 512
# A small split has few distinct pairs to give, so the search for new ones must end.
_MOST_ROUNDS = 1000


class SynthesisSettings(Settings):
    """How many irrelevant pairs are made."""

    share: float = Field(default=0.2, gt=0, le=0.5)
    """The share of irrelevant pairs in each split, after filtering."""
    surplus: float = Field(default=4, ge=1, le=100)
    """Candidates drawn for each pair needed. Only as many as needed are verified."""
    seed: int = Field(default=0, ge=0)
    """Seeds the candidates."""


def quotas(pairs: pl.DataFrame, share: float) -> dict[str, int]:
    """Return for each split how many synthetic pairs bring its irrelevant pairs to `share`."""

    def quota(labels: pl.Series) -> int:
        missing = share * len(labels) - int((labels == IRRELEVANT).sum())
        return max(0, round(missing / (1 - share)))

    return {name: quota(pairs.filter(split=name)["label"]) for name in SPLITS}


def synthesize(pairs: pl.DataFrame, settings: SynthesisSettings) -> pl.DataFrame:
    """Draw each split's candidates from its own sentences: its quota times the surplus."""
    rows: list[tuple[str, str, str, str]] = []
    seen = set(pairs["pair_id"])
    for number, (name, quota) in enumerate(quotas(pairs, settings.share).items()):
        generator = np.random.default_rng([settings.seed, number])
        wanted = len(rows) + math.ceil(quota * settings.surplus)
        for first, second in _random_pairs(pairs.filter(split=name), generator):
            if len(rows) == wanted:
                break
            if (candidate_id := pair_id(first, second)) not in seen:
                seen.add(candidate_id)
                rows.append((candidate_id, first, second, name))
    return pl.DataFrame(rows, SYNTHETIC, orient="row")


def verify(
    candidates: pl.DataFrame, wanted: Mapping[str, int], verifiers: Mapping[str, _Verifier]
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Verify each split's candidates in order until it has enough, and return kept and dropped.

    A candidate is dropped if any verifier calls it a paraphrase. A split that gets fewer than it
    wants is a warning, and one that gets none raises `ModelError`.
    """
    judged = [pl.DataFrame(schema=DROPPED)]
    with progress("Verifying", sum(wanted.values())) as bar:
        for name, quota in wanted.items():
            waiting = candidates.filter(split=name)
            missing = quota
            while missing and not waiting.is_empty():
                size = min(missing, _VERIFIED_AT_ONCE)
                judged.append(_with_objections(waiting.head(size), verifiers))
                waiting = waiting.slice(size)
                accepted = int((judged[-1]["dropped_by"].list.len() == 0).sum())
                missing -= accepted
                bar.update(accepted)
            if missing:
                _report_shortfall(name, quota - missing, quota)
    verified = pl.concat(judged)
    objections = pl.col("dropped_by").list.len()
    return verified.filter(objections == 0).drop("dropped_by"), verified.filter(objections > 0)


def _random_pairs(split: pl.DataFrame, generator: np.random.Generator) -> Iterator[tuple[str, str]]:
    """Pair off the groups at random, round after round.

    A group is used once a round, so synthetic pairs seldom share a sentence with each other.
    """
    groups = [
        [*rows["sentence1"], *rows["sentence2"]]
        for rows in split.partition_by("group", maintain_order=True)
    ]
    for _ in range(_MOST_ROUNDS):
        shuffled = (groups[number] for number in generator.permutation(len(groups)))
        sentences = [group[generator.integers(len(group))] for group in shuffled]
        yield from zip(sentences[::2], sentences[1::2], strict=False)


def _with_objections(candidates: pl.DataFrame, verifiers: Mapping[str, _Verifier]) -> pl.DataFrame:
    calls = {name: verifier(pairs_of(candidates)) for name, verifier in verifiers.items()}
    objectors = [[name for name in calls if calls[name][row]] for row in range(candidates.height)]
    return candidates.with_columns(dropped_by=pl.Series(objectors, dtype=DROPPED["dropped_by"]))


def _report_shortfall(split: str, kept: int, quota: int) -> None:
    message = (
        f"The verifiers accepted {kept} of the {quota} irrelevant pairs that {split} needs. "
        "Raise synthesis.surplus in params.yaml, or train the verifiers longer."
    )
    if not kept:
        raise ModelError(message)
    say(f"warning: {message}")
