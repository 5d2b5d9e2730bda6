"""What `parasure mine` finds of a corpus's labelled pairs, when its sentences are one list."""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl
from contender import peak_mb

from parasure import Scorer
from parasure.common.errors import short_errors
from parasure.common.labels import LABELS, PARAPHRASE
from parasure.conformal.selection import Selector
from parasure.labelling.labelled_scores import log_odds, shares_in
from parasure.mining.candidates import find_candidates
from parasure.mining.embedders import load_embedder
from parasure.mining.embeddings import embed_list
from parasure.mining.job import mine_file
from parasure.mining.links import duplicate_labels
from parasure.mining.settings import SearchSettings
from parasure.mining.texts import Texts
from parasure.tables.labelled import read_labelled
from parasure.tables.locations import Location
from parasure.tables.options import ListOptions
from parasure.text.normalise import normalise

Key = frozenset[str]
THRESHOLDS = np.arange(0.5, 1, 0.005)


def key(first: str, second: str) -> Key:
    return frozenset((normalise(first), normalise(second)))


def keys(table: pl.DataFrame) -> list[Key]:
    return [key(*pair) for pair in table.select("sentence1", "sentence2").rows()]


@dataclass(frozen=True)
class Corpus:
    name: str
    truth: dict[Key, bool]
    texts: list[str]  # distinct, normalised and shuffled, the same for every tool

    @classmethod
    def read(cls, path: Path, rows: int | None = None) -> Self:
        """One of the pipeline's splits, or any file with binary labels."""
        if path.suffix == ".parquet":
            own = pl.read_parquet(path).filter(origin="corpus")
            labelled = list(zip(keys(own), own["is_paraphrase"], strict=True))
        elif path.parent.name == "duplicates":  # the look-alikes beside this script
            own = pl.read_csv(path, separator="\t", quote_char=None)
            rows_of = own.select("text1", "text2", pl.col("kind") == "duplicate").rows()
            labelled = [(key(first, second), yes) for first, second, yes in rows_of]
        else:
            given = read_labelled(path, LABELS["binary"])
            is_same = (given.truth == given.labels.index(PARAPHRASE)).tolist()
            labelled = [(key(*pair), yes) for pair, yes in zip(given.pairs, is_same, strict=True)]
        truth = {pair: yes for pair, yes in labelled[:rows] if len(pair) == 2}
        texts = sorted(frozenset().union(*truth))
        np.random.default_rng(0).shuffle(texts)
        return cls(f"{path.parent.name}/{path.name}", truth, texts)

    def written(self, folder: Path) -> Path:
        pl.DataFrame({"text": self.texts}).write_parquet(file := folder / "texts.parquet")
        return file

    def recall(self, candidates: pl.DataFrame) -> float:
        """The share of the known paraphrases whose two positions are among the candidates."""
        place = {text: at for at, text in enumerate(self.texts)}
        known = [sorted(map(place.get, pair)) for pair, yes in self.truth.items() if yes]
        names = ["position1", "position2"]
        return pl.DataFrame(known, names, orient="row").join(candidates, names).height / len(known)

    def measures(self, found: Iterable[Key]) -> tuple[float, float, float]:
        """F1, precision and recall on the labelled pairs. Nobody knows about the others."""
        called = [self.truth[pair] for pair in set(found) if pair in self.truth]
        right, wanted = sum(called), sum(self.truth.values())
        return 2 * right / (len(called) + wanted), right / max(1, len(called)), right / wanted


def candidates_in(file: Path) -> tuple[pl.DataFrame, float]:
    """Their positions, with the seconds that they took, once the embedder was loaded."""
    embed, began = load_embedder(SearchSettings().embedder), time.monotonic()
    with tempfile.TemporaryDirectory() as folder:
        state = Location.at(Path(folder, "state"))
        texts = Texts.read([file], ListOptions(), [state], Path(folder, "scratch"))
        found = find_candidates(
            texts, None, SearchSettings(), lambda t: embed_list(t, embed, state)
        )
    return found, time.monotonic() - began


def recall(corpora: list[Corpus], _: argparse.Namespace, folder: Path) -> None:
    for corpus in corpora:
        found = candidates_in(corpus.written(folder))[0]
        print(
            f"{corpus.name}: {len(corpus.texts):,} texts, {found.height:,} candidates, with "
            f"{corpus.recall(found):.1%} of {sum(corpus.truth.values()):,} paraphrases"
        )


def peers(corpora: list[Corpus], arguments: argparse.Namespace, folder: Path) -> None:
    """A peer gets the threshold that is best on these very pairs. Parasure gets its defaults."""
    scorers = {model: Scorer.load(model) for model in arguments.model}
    # USearch, which semhash brings, crashes an ONNX Runtime that is imported after it.
    from semhash import SemHash
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.util import paraphrase_mining

    def line(name: str, figures: tuple[float, float, float], seconds: float) -> None:
        named = "F1 {:.3f}, precision {:.3f}, recall {:.3f}".format(*figures)
        print(f"{corpus.name}, {name}: {named}, {seconds:.1f} s")

    def at_best(name: str, found: Callable[[float], Iterable[Key]], seconds: float) -> None:
        figures, threshold = max((corpus.measures(found(each)), each) for each in THRESHOLDS)
        line(f"{name} at {threshold:.3f}", figures, seconds)

    def mined(threshold: float) -> Iterable[Key]:
        return (pair for cosine, pair in ranked if cosine >= threshold)

    def hashed(threshold: float) -> Iterable[Key]:
        removed = index.self_deduplicate(threshold).filtered
        return (frozenset((each.record, other)) for each in removed for other, _ in each.duplicates)

    for corpus in corpora:
        for model, scorer in scorers.items():
            began = time.monotonic()
            mine_file(scorer, [corpus.written(folder)], folder / "pairs.parquet")
            pairs, seconds = pl.read_parquet(folder / "pairs.parquet"), time.monotonic() - began
            same = pairs.filter(pl.col("prediction").is_in(duplicate_labels(None, scorer.labels)))
            line(f"Parasure with {model}", corpus.measures(keys(same)), seconds)
        began, texts = time.monotonic(), corpus.texts
        found = paraphrase_mining(SentenceTransformer(SearchSettings().embedder), texts)
        seconds = time.monotonic() - began
        ranked = [(cosine, frozenset((texts[a], texts[b]))) for cosine, a, b in found]
        ranked = [each for each in ranked if each[1] in corpus.truth]
        at_best("paraphrase_mining", mined, seconds)
        began = time.monotonic()
        index = SemHash.from_records(texts, model=SentenceTransformer(SearchSettings().embedder))
        index.self_deduplicate()
        at_best("semhash", hashed, time.monotonic() - began)


def removals(corpora: list[Corpus], arguments: argparse.Namespace, folder: Path) -> None:
    """The corpus's labels stand in for the sheet's marks, so only labelled removals take part."""
    scorer, generator = Scorer.load(arguments.model[0]), np.random.default_rng(0)
    for corpus in corpora:
        mine_file(scorer, [corpus.written(folder)], folder / "pairs.parquet", only="duplicates")
        proposed = pl.read_parquet(folder / "pairs.parquet")
        known = proposed.filter([pair in corpus.truth for pair in keys(proposed)])
        right = np.array([corpus.truth[pair] for pair in keys(known)])
        wanted = duplicate_labels(None, scorer.labels)
        scores = log_odds(shares_in(known, scorer.labels), scorer.labels, wanted)
        print(
            f"{corpus.name}: {proposed.height:,} removals, {known.height:,} with a label, "
            f"{1 - right.mean():.1%} of those wrong"
        )
        for fdr in (0.05, 0.1, 0.2):
            wrong, chosen = [], []
            for _ in range(1000):
                sheet, rest = np.split(generator.permutation(len(right)), [arguments.sheet])
                kept = Selector.fit(scores[sheet], right[sheet]).select(scores[rest], fdr)
                wrong.append((~right[rest][kept]).sum() / max(1, kept.sum()))
                chosen.append(right[rest][kept].sum() / max(1, right[rest].sum()))
            print(
                f"  --fdr {fdr}: {np.mean(wrong):.1%} wrong on average, and over "
                f"{np.quantile(wrong, 0.9):.1%} in one draw of ten; "
                f"{np.mean(chosen):.0%} of the right removals are made"
            )


def defaults(corpora: list[Corpus], arguments: argparse.Namespace, folder: Path) -> None:
    """What `--deduplicated` removes by default. A pair counts if one text goes for the other."""
    scorer = Scorer.load(arguments.model[0])
    for corpus in corpora:
        source, clean = corpus.written(folder), folder / "clean.parquet"
        counts = mine_file(scorer, [source], folder / "pairs.parquet", deduplicated=clean)
        removed = pl.read_parquet(folder / "clean.removed.parquet")
        gone = {key(*pair) for pair in removed.select("text", "kept_text").rows()}
        right, wrong = (
            sum(corpus.truth.get(pair) is yes for pair in gone) for yes in (True, False)
        )
        duplicates = sum(corpus.truth.values())
        others = len(corpus.truth) - duplicates
        print(
            f"{corpus.name}: {right:,} of {duplicates:,} duplicates go ({right / duplicates:.1%}), "
            f"and {wrong:,} of {others:,} other pairs ({wrong / others:.1%}). So "
            f"{wrong / max(1, right + wrong):.1%} of the labelled removals are wrong. "
            f"{len(gone) - right - wrong:,} removals have no label, and {counts['doubtful']:,} "
            "pairs await review."
        )


def scale(corpora: list[Corpus], arguments: argparse.Namespace, folder: Path) -> None:
    """Each size in a process of its own. The corpus's texts are joined by others made of halves."""
    (corpus,), generator = corpora, np.random.default_rng(0)
    words = [text.split() for text in corpus.texts]
    for size in arguments.sizes:
        texts = dict.fromkeys(corpus.texts)
        while len(texts) < size:
            a, b = (words[at] for at in generator.integers(len(words), size=2))
            texts[normalise(" ".join(a[: len(a) // 2] + b[len(b) // 2 :]))] = None
        listed = replace(corpus, texts=[*texts])
        generator.shuffle(listed.texts)
        subprocess.run([sys.executable, __file__, "one-size", listed.written(folder)], check=True)
        found = pl.read_parquet(folder / "candidates.parquet")
        print(f"They hold {listed.recall(found):.1%} of the known paraphrases.")


def one_size(file: Path) -> None:
    found, seconds = candidates_in(file)
    texts = pl.read_parquet(file).height
    print(f"{texts:,} texts: {found.height:,} candidates, {seconds:.1f} s, {peak_mb():,.0f} MB")
    found.write_parquet(file.with_name("candidates.parquet"))


def main() -> None:
    parts = {part.__name__: part for part in (recall, peers, removals, defaults, scale)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=[*parts, "one-size"])
    parser.add_argument("labelled", nargs="+", type=Path, help="corpora with binary labels")
    parser.add_argument("--model", nargs="+", default=["models/spt"])
    parser.add_argument("--rows", type=int, help="take each corpus's first pairs")
    parser.add_argument("--sheet", type=int, default=500, help="rows that are marked")
    parser.add_argument("--sizes", type=int, nargs="+", default=[100_000, 1_000_000])
    arguments = parser.parse_args()
    if arguments.part == "one-size":
        one_size(arguments.labelled[0])
        return
    corpora = [Corpus.read(path, arguments.rows) for path in arguments.labelled]
    with tempfile.TemporaryDirectory() as folder:
        parts[arguments.part](corpora, arguments, Path(folder))


if __name__ == "__main__":
    with short_errors():
        main()
