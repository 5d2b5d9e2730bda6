"""How well the five-class model tells unrelated sentences from related ones, in other corpora."""

import argparse
from pathlib import Path

import numpy as np
from sklearn.metrics import precision_recall_fscore_support

from parasure import Scorer
from parasure.common.errors import short_errors
from parasure.common.labels import IRRELEVANT, LABELS, PARAPHRASE
from parasure.tables.labelled import read_labelled

_SHARE = 0.2  # of irrelevant pairs, as in the splits


def measure(scorer: Scorer, path: Path, rows: int) -> str:
    """The corpus's paraphrases are the related pairs. The others join two of its rows at random."""
    given, generator = read_labelled(path, LABELS["binary"]), np.random.default_rng(0)
    paraphrases = np.flatnonzero(given.truth == given.labels.index(PARAPHRASE))
    related = generator.permutation(paraphrases)[: round(rows * (1 - _SHARE))]
    drawn = generator.permutation(len(given.pairs))[: 2 * round(rows * _SHARE)]
    pairs = [given.pairs[row] for row in related]
    for one, other in zip(drawn[::2], drawn[1::2], strict=False):
        pairs.append((given.pairs[one][0], given.pairs[other][1]))
    called = (scorer.score(pairs)["prediction"] == IRRELEVANT).to_numpy()
    truth = np.arange(len(pairs)) >= len(related)
    precision, recall, f1, _ = precision_recall_fscore_support(
        truth, called, average="binary", zero_division=0
    )
    return f"{path.name}: F1 {f1:.3f}, precision {precision:.3f}, recall {recall:.3f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labelled", nargs="+", type=Path, help="other corpora, with binary labels")
    parser.add_argument("--model", default="models/spt")
    parser.add_argument("--rows", type=int, default=1000)
    arguments = parser.parse_args()
    scorer = Scorer.load(arguments.model)
    for path in arguments.labelled:
        print(measure(scorer, path, arguments.rows))


if __name__ == "__main__":
    with short_errors():
        main()
