"""Judging each sentence of two aligned texts: is it kept, in conflict, or missing from the other?

A sentence is first read beside its nearest one. If that doesn't settle it, it is read beside wider
pieces, which bring in what was merged, split or named by a pronoun. The constants were chosen on
the development documents of benchmarks/documents.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from statistics import median

import numpy as np

from parasure.common.labels import Pair
from parasure.scoring.passages.alignment import Alignment
from parasure.scoring.passages.pieces import PieceJudge, Relation
from parasure.scoring.passages.rules import limits_differ, obligations_differ
from parasure.text.normalise import normalise

SURE = 8.0  # the largest log odds
_BY_RULE = 5.0  # those of a change that is found without the model
_SETTLED = 0.9  # the support at which a sentence is read no further
_DISPUTED = 0.3  # the conflict from which wider pieces decide by their median
_LEAST_COSINE = 0.25  # with its nearest, below which no wider piece can support a sentence
_LEAST_CONFLICT_COSINE = 0.4
_LOOK_ALIKE_COSINE = 0.75
_CONFLICT_BIAS, _OTHER_OBLIGATION, _OTHER_STATEMENT = -0.7, 4.0, 1.0  # in log odds
_EXTRA_DOUBT = 3.0  # of a conflict with a title or with a sentence that is kept
# A word is new by how far its cosine with the closest word of the other text falls short of this.
_MATCHED = 0.6
_PLAINLY_NEW = 1.0  # the sum of that over a sentence, from which no wider piece is tried
_NOVELTY_WEIGHT, _MOST_NOVELTY, _ADDITION_BIAS = 5.0, 1.0, -3.5

_Place = tuple[int, int]  # a side, and a segment's position there
_View = Callable[[Alignment, int, int], tuple[set[int], set[int]]]


@dataclass(frozen=True)
class Judgement:
    """What became of one segment in the other text."""

    side: int
    at: int
    partner: int  # the other text's segment that it conflicts with, or is most like
    conflict: float  # log odds
    missing: float  # log odds that it says something that the other text doesn't
    shared: float  # the probability that the other text makes its main statement, or denies it
    is_cut: bool = False  # whether even its nearest sentence didn't fit the model beside it


def judge_segments(alignment: Alignment, judge: PieceJudge) -> list[Judgement]:
    """Judge each segment that has no word-for-word copy, and each step that is out of order."""
    places = [
        (side, at)
        for side in (0, 1)
        for at, copy in enumerate(alignment.copies[side])
        if copy is None
    ]
    code = [(s, at) for s, at in places if alignment.sides[s].segments[at].kind == "code"]
    prose = [(s, at) for s, at in places if alignment.sides[s].segments[at].kind != "code"]
    read = _read(alignment, judge, prose)
    return [
        *(_judged(alignment, place, read) for place in read),
        *_changed_code(alignment, code),
        *_reordered_steps(alignment),
    ]


def log_odds(probability: float) -> float:
    """Return a probability's log odds, from `-SURE` to `SURE`."""
    odds = max(probability, 1e-9) / max(1 - probability, 1e-9)
    return min(max(math.log(odds), -SURE), SURE)


def _nearest(alignment: Alignment, side: int, at: int) -> tuple[set[int], set[int]]:
    return {at}, {alignment.nearest(side, at)}


def _covering(alignment: Alignment, side: int, at: int) -> tuple[set[int], set[int]]:
    return {at}, set(alignment.cover(side, at))


def _with_antecedents(alignment: Alignment, side: int, at: int) -> tuple[set[int], set[int]]:
    cover = alignment.cover(side, at)
    return {at}, {*cover, *alignment.sides[1 - side].around((cover[0], min(cover)), -1)}


def _with_own_context(alignment: Alignment, side: int, at: int) -> tuple[set[int], set[int]]:
    """Join the sentences that were split from one source, or else the one before."""
    own, cover = alignment.sides[side], alignment.cover(side, at)
    nearby = own.around([at], -2, -1, 1, 2)
    group = {at} | {n for n in nearby if not own.titles[n] and alignment.nearest(side, n) in cover}
    group = group if len(group) > 1 else own.around([at], -1)
    return group, {near for member in group for near in alignment.cover(side, member)}


def _widest(alignment: Alignment, side: int, at: int) -> tuple[set[int], set[int]]:
    cover = alignment.cover(side, at)
    likeliest = (near for near, _ in alignment.candidates(side, at)[:3])
    return {at}, {*cover, *likeliest, *alignment.sides[1 - side].around(cover[:1], 1)}


_VIEWS: tuple[_View, ...] = (_nearest, _covering, _with_antecedents, _with_own_context, _widest)
_DISPUTE = slice(1, 4)  # the views whose median decides a conflict


def _read(
    alignment: Alignment, judge: PieceJudge, places: list[_Place]
) -> dict[_Place, list[Relation]]:
    """Read each segment in one view after another, until it is settled."""

    def texts(view: _View, side: int, at: int) -> Pair:
        own, other = alignment.sides[side], alignment.sides[1 - side]
        group, piece = view(alignment, side, at)
        # Where one text has a heading for the subject, the other may name it in the sentence.
        names = bool(own.subjects[at]) != bool(other.subjects[alignment.nearest(side, at)])
        return own.joined(group, names), other.joined(piece, names)

    read: dict[_Place, list[Relation]] = defaultdict(list)
    for view in _VIEWS:
        relations = judge.relations([texts(view, *place) for place in places])
        for place, relation in zip(places, relations, strict=True):
            earlier = read[place]
            earlier.append(earlier[-1] if relation.is_cut and earlier else relation)
        places = [place for place in places if not _is_settled(alignment, place, read[place])]
    return dict(read)


def _is_settled(alignment: Alignment, place: _Place, relations: list[Relation]) -> bool:
    side, at = place
    if alignment.sides[side].titles[at] or alignment.cosine(side, at) < _LEAST_COSINE:
        return True
    if len(relations) > 1 and relations[1].conflict >= _DISPUTED:
        return len(relations) >= _DISPUTE.stop and (
            _conflict(relations) > 0.5 or _support(relations) >= _SETTLED
        )
    if _support(relations) >= _SETTLED:
        return True
    is_other_statement = len(relations) > 1 and relations[1].other_statement >= _SETTLED
    return is_other_statement and _novelty(alignment, place) >= _PLAINLY_NEW


def _support(relations: list[Relation]) -> float:
    return max(relation.support * (not relation.is_unread) for relation in relations)


def _conflict(relations: list[Relation]) -> float:
    conflicts = [relation.conflict for relation in relations[_DISPUTE] or relations]
    return median(conflicts) if conflicts[0] >= _DISPUTED else min(conflicts)


def _judged(alignment: Alignment, place: _Place, read: dict[_Place, list[Relation]]) -> Judgement:
    side, at = place
    relations = read[place]
    partner = alignment.nearest(side, at)
    if relations[0].is_unread:
        return Judgement(side, at, partner, -SURE, SURE, 0)
    conflict = _conflict_with_partner(alignment, place, read)
    missing = -SURE if _is_a_title(alignment, place) else _missing(alignment, place, relations)
    shared = max(1 - relation.other_statement for relation in relations[: _DISPUTE.stop - 1])
    return Judgement(side, at, partner, conflict, missing, shared, relations[0].is_cut)


def _is_a_title(alignment: Alignment, place: _Place) -> bool:
    """Whether a segment can only conflict: a title, or a longer heading that both texts have."""
    side, at = place
    own, other = alignment.sides[side], alignment.sides[1 - side]
    kinds = {own.segments[at].kind, other.segments[alignment.nearest(side, at)].kind}
    is_kept = kinds == {"heading"} and alignment.cosine(side, at) >= _LOOK_ALIKE_COSINE
    return bool(own.titles[at]) or is_kept


def _conflict_with_partner(
    alignment: Alignment, place: _Place, read: dict[_Place, list[Relation]]
) -> float:
    """Return the log odds of a conflict. It must show from both sides, in their own contexts."""
    side, at = place
    own, other = alignment.sides[side], alignment.sides[1 - side]
    partner = alignment.nearest(side, at)
    cosine = alignment.cosine(side, at)
    conflict = log_odds(_conflict(read[place])) + _CONFLICT_BIAS
    seen_back = read.get((1 - side, partner))
    is_mutual = alignment.is_mutual(side, at)
    if not seen_back or (not is_mutual and _support(seen_back) >= _SETTLED):
        # The partner is kept, so this is likelier a new rule for another case than its denial.
        first_view = log_odds(read[place][0].conflict)
        return min(conflict, first_view) - _EXTRA_DOUBT if cosine >= _LOOK_ALIKE_COSINE else -SURE
    conflict = min(conflict, log_odds(_conflict(seen_back)) + _CONFLICT_BIAS)
    if _is_a_title(alignment, place):
        return conflict - _EXTRA_DOUBT
    is_unexplained = is_mutual and max(_support(read[place]), _support(seen_back)) < 0.5
    if is_unexplained and cosine >= _MATCHED and limits_differ(own.texts[at], other.texts[partner]):
        return max(conflict, _BY_RULE / 2)
    is_one_rule = is_mutual and cosine >= _LOOK_ALIKE_COSINE
    if is_one_rule and obligations_differ(own.texts[at], other.texts[partner]):
        return max(conflict, log_odds(read[place][0].conflict) + _OTHER_OBLIGATION)
    return conflict if cosine >= _LEAST_CONFLICT_COSINE else min(conflict, _CONFLICT_BIAS)


def _missing(alignment: Alignment, place: _Place, relations: list[Relation]) -> float:
    """Weigh the model's doubt with the segment's new words, as a rewording has few of those."""
    doubt = -log_odds(_support(relations))
    if _support(relations) >= _SETTLED:
        return doubt + _ADDITION_BIAS / 2
    if median(relation.other_statement for relation in relations) > 0.5:
        return min(SURE, doubt + _OTHER_STATEMENT)
    novelty = min(_novelty(alignment, place), _MOST_NOVELTY)
    return min(SURE, doubt + _NOVELTY_WEIGHT * novelty + _ADDITION_BIAS)


def _novelty(alignment: Alignment, place: _Place) -> float:
    piece = _with_antecedents(alignment, *place)[1] | _widest(alignment, *place)[1]
    return float(np.clip(_MATCHED - alignment.word_matches(*place, piece), 0, None).sum())


def _changed_code(alignment: Alignment, places: list[_Place]) -> Iterator[Judgement]:
    """Compare lines of code letter by letter, as the model can't tell which edits matter."""
    prose = [
        " ".join(s.text for s in side.segments if s.kind != "code") for side in alignment.sides
    ]
    for side, at in places:
        partner = alignment.nearest(side, at)
        if normalise(alignment.sides[side].segments[at].text) in prose[1 - side]:
            continue
        is_code = alignment.sides[1 - side].segments[partner].kind == "code"
        is_edit = is_code and alignment.is_mutual(side, at)
        yield Judgement(side, at, partner, _BY_RULE if is_edit else -SURE, _BY_RULE, is_edit)


def _reordered_steps(alignment: Alignment) -> Iterator[Judgement]:
    """Yield a conflict where two numbered steps come in the other order in the second text."""
    first, second = (side.segments for side in alignment.sides)
    steps = [
        (at, alignment.nearest(0, at))
        for at, segment in enumerate(first)
        if segment.steps is not None and alignment.is_mutual(0, at)
    ]
    for (at, partner), (later, earlier_partner) in pairwise(steps):
        is_one_list = first[at].steps == first[later].steps
        is_other_list = second[partner].steps == second[earlier_partner].steps is not None
        is_reversed = second[earlier_partner].block < second[partner].block
        if is_one_list and is_other_list and is_reversed and first[at].block != first[later].block:
            yield Judgement(0, at, earlier_partner, _BY_RULE, -SURE, 1)
