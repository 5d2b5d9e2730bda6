"""The test of drift, recalibration and selection, each over many random draws of real rows."""

import argparse
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from parasure.common.console import progress
from parasure.common.errors import short_errors
from parasure.common.files import write_json
from parasure.common.labels import LABELS, PARAPHRASE, PARAPHRASE_TYPES, Examples
from parasure.conformal.criteria import validity
from parasure.conformal.drift import Rows, find_drift
from parasure.conformal.measures import MEASURES, Floats, Integers, probabilities
from parasure.conformal.predictors import Calibration
from parasure.conformal.selection import Selector
from parasure.corpus.splits.finished import examples, read_split
from parasure.evaluation.labelled import noise_limit
from parasure.labelling.labelled_scores import log_odds
from parasure.runtime.bundle import Bundle
from parasure.tables.labelled import read_labelled
from parasure.text.traits import traits

ROWS, SIGNIFICANCE, FILE_ROWS = 500, 0.1, 10_000
MIXES = {
    "binary": [(0.05, 0.95), (0.3, 0.7), (0.95, 0.05)],
    "spt": [(0.2,) * 5, (0.1, 0.75, 0.1, 0.05, 0), (0, 0.1, 0.05, 0.05, 0.8)],
}
RANDOM = np.random.default_rng(0)
Lines = Iterator[dict[str, Any]]


@dataclass(frozen=True)
class Scored:
    logits: Floats
    traits: Floats
    truth: Integers

    def __len__(self) -> int:
        return len(self.truth)

    def __getitem__(self, rows: Any) -> "Scored":
        return Scored(self.logits[rows], self.traits[rows], self.truth[rows])

    def __add__(self, other: "Scored") -> "Scored":
        parts = zip(vars(self).values(), vars(other).values(), strict=True)
        return Scored(*map(np.concatenate, parts))

    def cut(self, rows: int) -> tuple["Scored", "Scored"]:
        """That many at random, and the rest."""
        order = RANDOM.permutation(len(self))
        return self[order[:rows]], self[order[rows:]]

    def mixed(self, shares: tuple[float, ...]) -> "Scored":
        """`ROWS` with about these class shares, or fewer, so that no row is taken twice."""
        own = [RANDOM.permutation(np.flatnonzero(self.truth == n)) for n in range(len(shares))]
        total = min(ROWS, *(0.8 * len(o) / s for o, s in zip(own, shares, strict=True) if s))
        counts = RANDOM.multinomial(int(total), shares)
        return self[np.concatenate([o[:n] for o, n in zip(own, counts, strict=True)])]


def scored(bundle: Bundle, rows: Examples, most: int | None = None) -> Scored:
    kept = RANDOM.permutation(len(rows.pairs))[:most]
    pairs = [rows.pairs[number] for number in kept]
    with progress("Scoring", len(pairs)) as bar:
        return Scored(bundle.model.run(pairs, bar.update).logits, traits(pairs), rows.truth[kept])


def drift(task: str, own: Scored, test: Scored, others: dict[str, Scored], draws: int) -> Lines:
    def line(name: str, redrawn: bool, pool: Scored, mix: tuple[float, ...] | None = None) -> Any:
        found, rows = Counter[str](), 0
        for _ in range(draws):
            old, rest = (own + pool).cut(len(own)) if redrawn else (own, pool)
            new = rest.mixed(mix) if mix else rest.cut(ROWS)[0]
            sides = Rows(old.logits, old.traits), old.truth, Rows(new.logits, new.traits)
            found[find_drift(*sides).finding] += 1
            rows += len(new)
        shares = {kind: found[kind] / draws for kind in ("none", "class_mix", "text")}
        return {"task": task, "input": name, "redrawn": redrawn, "rows": rows // draws, **shares}

    for mix in (None, *MIXES[task]):
        yield from (line(f"test {mix or ''}", redrawn, test, mix) for redrawn in (False, True))
    yield from (line(name, False, rows) for name, rows in others.items())


def recalibration(bundle: Bundle, name: str, rows: Scored, draws: int) -> Lines:
    labels, scores = bundle.manifest.labels, MEASURES[bundle.record.measure]
    before = validity(bundle.p_values(rows.logits), rows.truth, [SIGNIFICANCE])
    after, limits = [], []
    for _ in range(draws):
        sheet, rest = rows.cut(ROWS)
        calibration = Calibration.fit(scores(sheet.logits), sheet.truth, bundle.record.predictor)
        p_values = calibration.p_values(scores(rest.logits))
        after.append(validity(p_values, rest.truth, [SIGNIFICANCE]))
        sizes = zip(np.bincount(sheet.truth), np.bincount(rest.truth), strict=True)
        limits.append([noise_limit(SIGNIFICANCE, *size, len(labels)) for size in sizes])
    errors = np.array([each.class_errors[:, 0] for each in after])
    for number, label in enumerate(labels):
        low, high = np.quantile(errors[:, number], [0.025, 0.975])
        yield {
            "input": name,
            "label": label,
            "before": before.class_errors[number, 0],
            "after": errors[:, number].mean(),
            "low": low,
            "high": high,
            "above_noise": (errors > limits)[:, number].mean(),
            "set_size_before": before.set_size[0],
            "set_size_after": np.mean([each.set_size for each in after]),
        }


def selection(bundle: Bundle, name: str, own: Scored, pool: Scored, draws: int) -> Lines:
    labels = bundle.manifest.labels
    chosen = [label for label in labels if label in (PARAPHRASE, *PARAPHRASE_TYPES)]

    def is_wanted(rows: Scored) -> Any:
        return np.isin(rows.truth, [labels.index(label) for label in chosen])

    def scores(rows: Scored) -> Floats:
        return log_odds(probabilities(rows.logits, bundle.record.temperature), labels, chosen)

    def file(share: float, rows: int) -> Scored:
        wanted = is_wanted(pool)
        odds = np.where(wanted, share / wanted.sum(), (1 - share) / (~wanted).sum())
        return pool[RANDOM.choice(len(pool), rows, p=odds)]

    def lines(by: str, trials: Iterator[tuple[Scored, Scored]]) -> Lines:
        found: dict[float, list[Any]] = {0.05: [], 0.2: []}
        for labelled, rest in trials:
            selector, wanted = Selector.fit(scores(labelled), is_wanted(labelled)), is_wanted(rest)
            for fdr, results in found.items():
                kept = selector.select(scores(rest), fdr)
                wrong = (kept & ~wanted).sum() / max(1, kept.sum())
                results.append((wanted.mean(), wrong, kept[wanted].mean(), not kept.any()))
        for fdr, results in found.items():
            keys = ("wanted", "found_fdr", "recall", "empty")
            means = dict(zip(keys, np.mean(results, axis=0), strict=True))
            error = np.std(results, axis=0)[1] / draws**0.5
            task = bundle.manifest.task
            yield {"task": task, "input": name, "by": by, "fdr": fdr, **means, "fdr_error": error}

    if name == "test":
        yield from lines("bundle, redrawn", (pool.cut(len(own)) for _ in range(draws)))
    else:
        yield from lines("bundle", ((own, pool.cut(ROWS)[1]) for _ in range(draws)))
    yield from lines("sheet", (pool.cut(ROWS) for _ in range(draws)))
    for share in (0.2, 0.05):
        yield from lines("sheet", (file(share, FILE_ROWS).cut(ROWS) for _ in range(draws)))
        yield from lines("bundle", ((own, file(share, FILE_ROWS)) for _ in range(draws)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labelled", nargs="+", type=Path, help="other corpora, with binary labels")
    parser.add_argument("--rows", type=int, default=4000, help="the most to score of each")
    parser.add_argument("--draws", type=int, default=1000)
    parser.add_argument("--output", type=Path, default=Path("reports/benchmarks/guarantees.json"))
    arguments = parser.parse_args()
    corpora = {path.name: read_labelled(path, LABELS["binary"]) for path in arguments.labelled}
    found: dict[str, list[Any]] = {"drift": [], "recalibration": [], "selection": []}
    for task in ("binary", "spt"):
        bundle, draws = Bundle.load(f"models/{task}"), arguments.draws
        own = Scored(bundle.stored.logits, bundle.stored.traits, bundle.stored.truth)
        test = scored(bundle, examples(read_split("test", task), task))
        others = {name: scored(bundle, rows, arguments.rows) for name, rows in corpora.items()}
        found["drift"] += drift(task, own, test, others, draws)
        found["selection"] += selection(bundle, "test", own, own + test, draws)
        for name, rows in others.items() if task == "binary" else ():
            found["recalibration"] += recalibration(bundle, name, rows, draws)
            found["selection"] += selection(bundle, name, own, rows, draws)
    write_json(arguments.output, found)
    with pl.Config(tbl_rows=-1, tbl_cols=-1, tbl_width_chars=160, float_precision=3):
        print(*map(pl.DataFrame, found.values()), sep="\n")


if __name__ == "__main__":
    with short_errors():
        main()
