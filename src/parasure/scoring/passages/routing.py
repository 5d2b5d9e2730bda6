"""The function that is served for any pair: a short one is read whole, and a long one in pieces."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import accumulate, compress, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from parasure.common.labels import PRECISE, Pair, Task, task_of
from parasure.runtime.engines.hardware import cores
from parasure.runtime.served import Advance, Outputs, ServedModel
from parasure.scoring.passages.reading import PassageResult, read_passages
from parasure.text.normalise import normalise
from parasure.text.sentences import is_passage
from parasure.text.traits import draws

_MOST_AT_ONCE = 8  # passages, each of which may also run a stream on every core
# The characters of a pair up to which `--fast` is as accurate on the whole as on its sentences.
_BRIEF = 500


def is_passage_pair(model: ServedModel, pair: Pair) -> bool:
    """Return whether this pair counts as passages, which are read sentence by sentence.

    That is a pair that doesn't fit the model or, with five classes, one in which a text has three
    sentences or more. Other labels than ours can't be summed over sentences, so a model with those
    reads every pair whole, as far as it fits.
    """
    task = task_of(model.manifest.labels)
    return _has_many_sentences(task, pair) or (task is not None and not model.fits(pair))


def _has_many_sentences(task: Task | None, pair: Pair) -> bool:
    return task == "spt" and any(map(is_passage, pair))


def _is_brief(pair: Pair) -> bool:
    return sum(len(normalise(text)) for text in pair) <= _BRIEF


def model_outputs(
    model: ServedModel,
    pairs: Sequence[Pair],
    advance: Advance | None = None,
    blocks: Sequence[int] = (),
) -> Outputs:
    """Score raw pairs of any length. The arguments are those of `ServedModel.run`.

    To save time, a cascade first reads brief passages whole. It goes on to their sentences only if
    they seem `precise`, as that is the answer which an overlooked change gives.
    """
    task = task_of(model.manifest.labels)
    is_long = np.array([_has_many_sentences(task, pair) for pair in pairs], bool)
    is_whole = ~is_long
    if model.full:
        is_whole[is_long] = [_is_brief(pair) for pair in compress(pairs, is_long)]
    sizes = [int(is_whole[a:b].sum()) for a, b in pairwise(accumulate(blocks, initial=0))]
    whole = model.run(list(compress(pairs, is_whole)), advance, sizes)
    is_cut = whole.truncated & (task is not None)
    seems_precise = np.take(model.manifest.labels, whole.logits.argmax(axis=1)) == PRECISE
    by_sentence = ~is_whole
    by_sentence[is_whole] = is_cut | (is_long[is_whole] & seems_precise)
    is_long |= by_sentence
    if not by_sentence.any():
        return replace(whole, is_passage=is_long)

    def widened(values: NDArray[Any]) -> NDArray[Any]:
        every_row = np.zeros((len(pairs), *values.shape[1:]), values.dtype)
        every_row[is_whole] = values
        return every_row

    logits, truncated = widened(whole.logits), widened(whole.truncated)
    by_fold = None if whole.by_fold is None else widened(whole.by_fold)
    directions = None if whole.directions is None else widened(whole.directions)
    findings = {}
    rows = np.flatnonzero(by_sentence).tolist()
    for row, result in zip(rows, _read_each(model, [pairs[row] for row in rows]), strict=True):
        logits[row], truncated[row], findings[row] = result.logits, result.is_cut, result.findings
        if by_fold is not None:
            by_fold[row] = result.logits
        if directions is not None:
            directions[row] = result.direction
        if advance and not is_whole[row]:
            advance(1)
    smoothing = None if whole.draws is None else draws(pairs)
    unread = model.unread(pairs)
    return Outputs(
        logits, truncated, by_fold, smoothing, unread, directions, None, is_long, findings
    )


def _read_each(model: ServedModel, pairs: list[Pair]) -> Iterator[PassageResult]:
    """Read several pairs at once, since the few sentences of one can't keep the cores busy."""
    if len(pairs) == 1:  # on this thread, so that Ctrl-C ends a long document at once
        yield read_passages(model, pairs[0])
        return
    with ThreadPoolExecutor(min(cores(), _MOST_AT_ONCE)) as threads:
        yield from threads.map(partial(read_passages, model), pairs)
