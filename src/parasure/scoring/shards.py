"""A job's second step: run the model on the pairs that are not done, a few seconds at a time."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
import polars as pl

from parasure.common.console import progress, say
from parasure.common.labels import Pair
from parasure.conformal.measures import Floats, Integers
from parasure.runtime.bundle import Bundle
from parasure.runtime.served import ServedModel
from parasure.scoring.changes import Entry, change_entries
from parasure.scoring.passages.routing import model_outputs
from parasure.scoring.results import packed
from parasure.scoring.state import InputPart, JobPlan, JobState
from parasure.tables.pairs import texts_in

SHARD_SECONDS = 3.0
_BYTES_PER_PAIR = 32


@dataclass(frozen=True)
class Shard:
    """A unit of work: consecutive new pairs of one input part, in blocks of equal cost."""

    part: InputPart
    start: int  # among the part's new pairs
    blocks: list[list[Pair]]


Computed = tuple[Floats, list[Entry], float]  # packed outputs, passages' changes, and seconds
Runner = Callable[[Bundle, Iterator[Shard]], Iterator[tuple[Shard, Computed]]]


def compute(model: ServedModel, blocks: list[list[Pair]]) -> Computed:
    """Run the model on a shard's blocks, and time it."""
    began = time.monotonic()
    pairs = [pair for block in blocks for pair in block]
    outputs = model_outputs(model, pairs, None, list(map(len, blocks)))
    return packed(outputs), change_entries(pairs, outputs), time.monotonic() - began


def run_locally(bundle: Bundle, shards: Iterator[Shard]) -> Iterator[tuple[Shard, Computed]]:
    """Compute the shards in this process, one after another."""
    return ((shard, compute(bundle.model, shard.blocks)) for shard in shards)


def score_missing(plan: JobPlan, state: JobState, runner: Runner) -> None:
    """Score and save the pairs that no saved shard has, in shards of about `SHARD_SECONDS`."""
    gaps = [(part, missing) for part in plan.parts if (missing := _gaps(part, state))]
    total = plan.distinct_pairs
    done = total - sum(len(gap) for _, missing in gaps for gap in missing)
    if done:
        say(f"Resuming: {done:,} of {total:,} distinct pairs are done.")
    blocks_per_shard = 1

    def shards() -> Iterator[Shard]:
        for part, missing in gaps:
            pairs = new_pairs(part, state)
            for gap in missing:
                start = gap.start
                blocks = _blocks(pairs[start : gap.stop], state.bundle)
                while taken := list(islice(blocks, blocks_per_shard)):
                    yield Shard(part, start, taken)
                    start += sum(map(len, taken))

    with progress("Scoring", total, done=done) as bar:
        for shard, (outputs, changes, seconds) in runner(state.bundle, shards()):
            state.save_shard(shard.part, shard.start, outputs, changes)
            bar.update(len(outputs))
            blocks_in_time = int(len(shard.blocks) * SHARD_SECONDS / max(seconds, 1e-3))
            blocks_per_shard = max(1, min(blocks_in_time, 4 * blocks_per_shard))


def new_pairs(part: InputPart, state: JobState, only: Integers | None = None) -> list[Pair]:
    """Return the part's new pairs in the order of their numbers, or `only` those positions."""
    records = state.records(part)
    numbers, rows = np.unique(records.pairs.fill_null(-1).to_numpy(), return_index=True)
    new = pl.Series(rows[numbers >= part.first_new][slice(None) if only is None else only])
    first, second = (texts_in(records.table, name).gather(new).to_list() for name in part.columns)
    return list(zip(first, second, strict=True))


def _gaps(part: InputPart, state: JobState) -> list[range]:
    """Return the ranges of the part's new pairs that are not scored yet."""
    gaps = []
    start = 0
    done = [span for span, _ in state.shards(part)]
    for span in (*done, range(part.new, part.new)):
        if span.start > start:
            gaps.append(range(start, span.start))
        start = max(start, span.stop)
    return gaps


def _blocks(pairs: list[Pair], bundle: Bundle) -> Iterator[list[Pair]]:
    """Split pairs into blocks of about equal cost to the model.

    Where batching affects the logits, no batch crosses a block. Blocks follow from the input alone,
    and timing only decides how many go in a shard. So neither a resume nor a cluster changes a
    result.
    """
    block_bytes = bundle.model.engine.block_bytes
    start = cost = 0
    for stop, (first, second) in enumerate(pairs, 1):
        cost += _BYTES_PER_PAIR + len((first + second).encode())
        if cost >= block_bytes or stop == len(pairs):
            yield pairs[start:stop]
            start, cost = stop, 0
