"""Asking the model how two pieces of text relate, from the point of view of the first."""

from collections.abc import Sequence
from typing import NamedTuple

from parasure.common.labels import (
    CONTRADICTION,
    IMPRECISE,
    IRRELEVANT,
    PARAPHRASE,
    PRECISE,
    RELEVANT,
    Pair,
)
from parasure.conformal.measures import probabilities
from parasure.runtime.served import ServedModel
from parasure.text.directions import sides

# For a model that knows no directions, the longer text says more if it is this much longer.
_CLEARLY_LONGER = 1.1


class Relation(NamedTuple):
    """Probabilities for one piece against another."""

    support: float  # the other says all that this one says
    conflict: float
    other_statement: float  # the pair is relevant or irrelevant
    unrelated: float
    is_cut: bool = False  # the model saw only a part
    is_unread: bool = False


class PieceJudge:
    """Runs a model on the pieces of one pair of texts, and on each pair of pieces only once."""

    def __init__(self, model: ServedModel) -> None:
        self._model = model
        self._known: dict[Pair, Relation] = {}

    def relations(self, pairs: Sequence[Pair]) -> list[Relation]:
        """Return how the first piece of each pair relates to the second."""
        new = sorted({min(pair, pair[::-1]) for pair in pairs if pair not in self._known})
        if new:
            self._run(new)
        return [self._known[pair] for pair in pairs]

    def _run(self, pairs: list[Pair]) -> None:
        manifest = self._model.manifest
        outputs = self._model.run(pairs)
        assert outputs.by_output is not None
        assert outputs.unread is not None
        columns = manifest.directions
        by_direction = probabilities(outputs.by_output[:, columns], 1) if columns else None
        for row, shares in enumerate(probabilities(outputs.logits, 1).tolist()):
            share = dict(zip(manifest.labels, shares, strict=True)).get
            for own, other in (pairs[row], pairs[row][::-1]):
                says_less = float(len(other) > _CLEARLY_LONGER * len(own))
                if by_direction is not None:
                    is_other = [side == "second" for side in sides((own, other))]
                    says_less = float(by_direction[row] @ is_other)
                self._known[own, other] = Relation(
                    share(PRECISE, 0) + share(PARAPHRASE, 0) + says_less * share(IMPRECISE, 0),
                    share(CONTRADICTION, 0),
                    share(RELEVANT, 0) + share(IRRELEVANT, 0),
                    share(IRRELEVANT, 0),
                    bool(outputs.truncated[row]),
                    bool(outputs.unread[row]),
                )
