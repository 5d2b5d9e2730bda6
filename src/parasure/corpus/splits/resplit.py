"""Removing duplicate pairs, dividing the rest into four splits, and measuring any leakage."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate
from typing import Annotated, Literal, Self

import polars as pl
from pydantic import Field, model_validator

from parasure.common.errors import DataError, ParameterError
from parasure.common.params import Settings
from parasure.corpus.splits.keys import draw, sentence_groups, sentence_key
from parasure.corpus.splits.schemas import SPLITS, pairs_of

# What the conformal paper holds out of the official training split.
_HELD_OUT_OF_OFFICIAL = 0.1
_Share = Annotated[float, Field(gt=0, lt=1)]


class Shares(Settings):
    """Each split's share of the pairs. They add up to 1."""

    train: _Share = 0.60
    """The rows that train."""
    validation: _Share = 0.07
    """The rows that choose epochs, temperatures and back ends."""
    calibration: _Share = 0.15
    """The rows that calibrate."""
    test: _Share = 0.18
    """The rows that measure."""

    @model_validator(mode="after")
    def _add_up(self) -> Self:
        total = sum(self.model_dump().values())
        if not math.isclose(total, 1):
            raise ValueError(f"they add up to {total:g}. Make them add up to 1")
        return self


class SplitSettings(Settings):
    """How the corpus is divided."""

    rule: Literal["groups", "paper", "official"] = "groups"
    """Only `groups` keeps the guarantee on the test split."""
    seed: int = Field(default=0, ge=0)
    """Seeds the split. Don't try others for a better score."""
    shares: Shares = Shares()


def drop_duplicate_pairs(raw: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return the first copy of each pair, and all copies of the pairs whose labels conflict."""
    conflicts = raw.filter(pl.struct("label", "is_paraphrase").n_unique().over("pair_id") > 1)
    return raw.unique("pair_id", keep="first", maintain_order=True), conflicts


def assign_splits(pairs: pl.DataFrame, settings: SplitSettings) -> pl.DataFrame:
    """Add each pair's `group` and `split`."""
    grouped = pairs.with_columns(group=pl.Series(sentence_groups(pairs_of(pairs)), dtype=pl.String))
    rule = {"groups": _by_groups, "paper": _by_paper, "official": _by_official}[settings.rule]
    return grouped.with_columns(split=pl.Series(rule(grouped, settings), dtype=pl.String))


def check_sizes(pairs: pl.DataFrame) -> None:
    """Raise `DataError` if a split has fewer than the two groups that synthesis needs."""
    for name in SPLITS:
        split = pairs.filter(split=name)
        if split["group"].n_unique() < 2:
            raise DataError(
                f"The {name} split has {split.height} of {pairs.height:,} pairs, "
                "which is too few. Raise its share or the profile's rows.corpus in params.yaml."
            )


def _by_groups(pairs: pl.DataFrame, settings: SplitSettings) -> list[str]:
    """Pick each group's split by its hash, so that new rows seldom move old ones."""
    shares = [getattr(settings.shares, name) for name in SPLITS]
    return [_pick(settings.seed, group, shares) for group in pairs["group"]]


def _by_paper(pairs: pl.DataFrame, settings: SplitSettings) -> list[str]:
    """Send every pair with a repeated sentence to test, which makes test unlike calibration."""
    repeated = pairs["group"].is_duplicated()
    shares = [getattr(settings.shares, name) for name in SPLITS]
    shares[-1] = max(0.0, settings.shares.test - int(repeated.sum()) / pairs.height)
    return [
        "test" if is_repeated else _pick(settings.seed, group, shares)
        for group, is_repeated in zip(pairs["group"], repeated, strict=True)
    ]


def _by_official(pairs: pl.DataFrame, settings: SplitSettings) -> list[str]:
    """Keep the official splits, and take calibration and any missing validation from train."""
    official = pairs["official_split"]
    if official.has_nulls():
        raise ParameterError(
            "split.rule is official, but this corpus has no official split. "
            "Use MRPC, or set split.rule to groups in params.yaml."
        )
    validation = 0.0 if "validation" in official else _HELD_OUT_OF_OFFICIAL
    shares = [1 - validation - _HELD_OUT_OF_OFFICIAL, validation, _HELD_OUT_OF_OFFICIAL]
    return [
        _pick(settings.seed, group, shares) if split == "train" else split
        for group, split in zip(pairs["group"], official, strict=True)
    ]


def _pick(seed: int, group: str, shares: Sequence[float]) -> str:
    *edges, total = accumulate(shares)
    return SPLITS[bisect_right(edges, draw(seed, group) * total)]


def leakage(pairs: pl.DataFrame, column: str = "split") -> dict[str, int]:
    """Count the sentences that are in more than one split, and the test pairs that have one.

    Case, spacing and punctuation are ignored. `column` holds each row's split.
    """
    rows = [
        (split, sentence_key(first), sentence_key(second))
        for split, first, second in pairs.select(column, "sentence1", "sentence2").iter_rows()
    ]
    splits_of = defaultdict(set)
    for split, *keys in rows:
        for key in keys:
            splits_of[key].add(split)
    shared = {key for key, splits in splits_of.items() if len(splits) > 1}
    return {
        "sentences_in_two_splits": len(shared),
        "leaked_test_sentences": sum("test" in splits_of[key] for key in shared),
        "leaked_test_pairs": sum(
            split == "test" and not shared.isdisjoint(keys) for split, *keys in rows
        ),
    }
