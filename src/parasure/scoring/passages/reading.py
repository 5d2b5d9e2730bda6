"""Reading a pair of passages: from its sentences' judgements to logits and a list of changes."""

import math
from dataclasses import dataclass

import numpy as np

from parasure.common.labels import (
    CONTRADICTION,
    IMPRECISE,
    IRRELEVANT,
    NOT_PARAPHRASE,
    PARAPHRASE,
    PRECISE,
    RELEVANT,
    Pair,
)
from parasure.runtime.embedder import unit
from parasure.runtime.served import ServedModel
from parasure.scoring.passages.alignment import Alignment
from parasure.scoring.passages.judging import SURE, Judgement, judge_segments, log_odds
from parasure.scoring.passages.pieces import PieceJudge, Relation
from parasure.text.changes import Change, Findings, Offsets
from parasure.text.directions import sides
from parasure.text.normalise import length_order, normalise
from parasure.text.sentences import Segment, segments

_CHARACTERS_A_TOKEN = 4.5
# The log odds that a change needs. Each judged sentence can raise a false alarm, so more of them
# need stronger evidence: `_CAUTION` more for e times as many.
_LEAST_ODDS, _CAUTION, _FEW_SENTENCES = 0.75, 0.4, 8
_UNRELATED_COSINE, _COSINE_SCALE = 0.2, 20


@dataclass(frozen=True)
class PassageResult:
    """What the model makes of two passages."""

    logits: list[float]  # for the model's labels
    direction: int  # among `DIRECTIONS`
    findings: Findings
    is_cut: bool


def read_passages(model: ServedModel, pair: Pair) -> PassageResult:
    """Compare two texts sentence by sentence. Their order changes only which side is which."""
    first, second = sorted(pair, key=lambda text: (length_order(normalise(text)), text))
    tokens = model.manifest.max_length
    alignment = Alignment(segments_for(first, tokens), segments_for(second, tokens))
    judge = PieceJudge(model)
    judgements = judge_segments(alignment, judge)
    caution = _LEAST_ODDS + _CAUTION * math.log(max(1, len(judgements) / _FEW_SENTENCES))
    conflict = max((j.conflict - caution for j in judgements), default=-SURE)
    lacks = [
        max((j.missing - caution for j in judgements if j.side == side), default=-SURE)
        for side in (0, 1)
    ]
    shared = related = SURE
    if max(conflict, *lacks) > 0:
        fits = len(first) + len(second) <= _CHARACTERS_A_TOKEN * tokens
        whole = judge.relations([(first, second)])[0] if fits else None
        shared, related = _kinship(alignment, judgements, whole)
    differs = max(lacks) if conflict > 0 or shared > 0 else SURE
    # Each label is as likely as the weakest of the answers that lead to it.
    margins = {
        PRECISE: min(-conflict, -differs),
        IMPRECISE: min(-conflict, differs, shared),
        RELEVANT: min(-conflict, -shared, related),
        CONTRADICTION: conflict,
        IRRELEVANT: min(-conflict, -shared, -related),
        PARAPHRASE: -max(conflict, differs),
        NOT_PARAPHRASE: max(conflict, differs),
    }
    findings = _findings(alignment, judgements, caution)
    more = "both" if min(lacks) > 0 else ("first", "second")[lacks[1] > lacks[0]]
    meanings = sides((first, second))
    return PassageResult(
        [margins[label] / 2 for label in model.manifest.labels],
        meanings.index(more if more in meanings else "both"),
        findings if first == pair[0] else findings.swapped(),
        any(judgement.is_cut for judgement in judgements),
    )


def segments_for(text: str, tokens: int) -> list[Segment]:
    """Split a text so that two segments fit a model's `tokens`. Bare markup stays in one piece."""
    longest = 2 * tokens
    whole = Segment(0, len(text), normalise(text)[:longest] or "-", "paragraph", 0)
    return segments(text, longest) or [whole]


def _coverage(alignment: Alignment, judgements: list[Judgement], side: int) -> float:
    """Return the share of one text whose main statements the other makes or denies."""
    own = alignment.sides[side]
    shares = np.ones(len(own.texts))
    for judgement in judgements:
        if judgement.side == side:
            shares[judgement.at] = judgement.shared
    weights = [
        1e-3 if title else len(s.text) for s, title in zip(own.segments, own.titles, strict=True)
    ]
    return float(np.average(shares, weights=weights))


def _kinship(
    alignment: Alignment, judgements: list[Judgement], whole: Relation | None
) -> tuple[float, float]:
    """Return the log odds that the texts share their main statements, and their subject."""
    shared = log_odds(max(_coverage(alignment, judgements, side) for side in (0, 1)))
    if whole and not whole.is_cut:
        return (shared - log_odds(whole.other_statement)) / 2, -log_odds(whole.unrelated)
    one, other = (unit(side.vectors.mean(axis=0)) for side in alignment.sides)
    return shared, _COSINE_SCALE * (float(one @ other) - _UNRELATED_COSINE)


def _findings(alignment: Alignment, judgements: list[Judgement], caution: float) -> Findings:
    """List what has log odds above `caution`. A segment that is in a conflict is not missing."""
    findings = Findings([], [])
    listed: set[tuple[int, Offsets]] = set()

    def place(side: int, at: int) -> tuple[int, Offsets]:
        segment = alignment.sides[side].segments[at]
        return side, (segment.start, segment.end)

    conflicts = [
        (j.conflict, [place(j.side, j.at), place(1 - j.side, j.partner)]) for j in judgements
    ]
    missing = [(j.missing, [place(j.side, j.at)]) for j in judgements]
    for candidates in (conflicts, missing):
        is_first = True
        for odds, places in sorted(candidates, key=lambda candidate: -candidate[0]):
            if places[0] not in listed and odds > (-SURE if is_first else caution):
                change = Change(*map(dict(places).get, (0, 1)))
                (findings.changes if odds > caution else findings.possible).append(change)
                listed.update(places if odds > caution else ())
                is_first = False
    return findings
