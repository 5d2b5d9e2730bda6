"""The transfer benchmark's peers, each with the rule that suits it best on the choosing part."""

from itertools import product

import numpy as np
import polars as pl
from sentence_transformers import SentenceTransformer

from parasure.conformal.measures import Floats, probabilities
from parasure.corpus.splits.schemas import pairs_of
from parasure.evaluation.transfer import allowed_labels
from parasure.training.pretrained import locate, resolve
from parasure.training.verifier import Verifier

PEERS = {
    "nli": "cross-encoder/nli-deberta-v3-base",
    "fact-checker": "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli",
    "cosine": "sentence-transformers/all-mpnet-base-v2",
}
_ANSWERS = ("imprecise", "contradiction", "relevant")
_QUANTILES = np.linspace(0, 1, 41)

# The scores that may tell a paraphrase, and those that may tell a contradiction, by name.
Signals = tuple[dict[str, Floats], dict[str, Floats]]


def judge(peer: str, choosing: pl.DataFrame, rows: pl.DataFrame) -> tuple[np.ndarray, str]:
    """Return which of `rows` the peer gets right, and the rule that it was given.

    A pair is a paraphrase above one threshold, or else a contradiction above another, or else
    relevant. The scores and thresholds are those with the best mean over the slices of `choosing`.
    """
    signals = _cosine if peer == "cosine" else _entailment
    same, conflict = signals(PEERS[peer], pairs_of(choosing) + pairs_of(rows))
    allowed = allowed_labels(pl.concat([choosing, rows]), _ANSWERS)
    weights = choosing.select(1 / pl.len().over("slice")).to_series().to_numpy()
    chosen = slice(choosing.height)

    def cuts(scores: dict[str, Floats]) -> list[tuple[str, float]]:
        return [(n, cut) for n in scores for cut in np.quantile(scores[n][chosen], _QUANTILES)]

    def is_right(rule: tuple[tuple[str, float], tuple[str, float]]) -> np.ndarray:
        (one, one_cut), (other, other_cut) = rule
        answers = np.where(same[one] > one_cut, 0, np.where(conflict[other] > other_cut, 1, 2))
        return allowed[np.arange(len(answers)), answers]

    best = max(product(cuts(same), cuts(conflict)), key=lambda r: is_right(r)[chosen] @ weights)
    rule = ", else ".join(f"{name} above {cut:.3g}" for name, cut in best)
    return is_right(best)[choosing.height :], rule


def _cosine(model: str, pairs: list[tuple[str, str]]) -> Signals:
    embedder = SentenceTransformer(model)
    first, second = (
        embedder.encode(list(side), normalize_embeddings=True) for side in zip(*pairs, strict=True)
    )
    cosine = {"cosine": (first * second).sum(axis=1)}
    return cosine, cosine


def _entailment(model: str, pairs: list[tuple[str, str]]) -> Signals:
    """Ask an NLI model in both directions, and combine its answers in the usual ways."""
    classifier = Verifier(locate(resolve(model)), "auto", max_length=256)
    orders = pairs, [(second, first) for first, second in pairs]
    shares = np.stack([probabilities(classifier.logits(o, model, True), 1) for o in orders])
    entailment, contradiction = (
        shares[..., classifier.labels.index(name)] for name in ("entailment", "contradiction")
    )
    ways = {"least": np.min, "mean": np.mean, "most": np.max}
    same = {f"{way} entailment": combine(entailment, axis=0) for way, combine in ways.items()}
    odds = np.log(entailment / contradiction)
    same |= {f"{way} log odds": combine(odds, axis=0) for way, combine in ways.items()}
    return same, {f"{way} contradiction": f(contradiction, axis=0) for way, f in ways.items()}
