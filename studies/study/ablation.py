"""Train the arms named, or all, and tabulate what each part of the five-class recipe adds."""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from scipy.special import softmax
from sklearn.metrics import average_precision_score, f1_score

from parasure.common.errors import ParameterError, short_errors
from parasure.common.files import replacing
from parasure.common.labels import LABELS
from parasure.conformal.measures import Floats
from parasure.corpus.splits.finished import examples
from parasure.corpus.splits.schemas import pairs_of
from parasure.evaluation.bundle import read_suite
from study.arms import MODELS, Ablation, Rows, class_logits, is_trained, train

TABLE = Path("reports/ablation.csv")
_FOUR = range(4)


def probabilities(name: str, pairs: list[tuple[str, str]]) -> Floats:
    kept = MODELS / name / "probabilities.npy"
    if not kept.exists() or kept.stat().st_mtime < kept.with_name("arm.json").stat().st_mtime:
        np.save(kept, softmax(class_logits(name, pairs), axis=1))
    found: Floats = np.load(kept)
    return found


def measures(found: Floats, real: pl.DataFrame, rules: pl.DataFrame) -> dict[str, Any]:
    truth, (own, ruled) = examples(real, "spt").truth, np.split(found, [real.height])
    f1 = f1_score(truth, own.argmax(1), labels=_FOUR, average=None, zero_division=0)
    precisions = [average_precision_score(truth == n, own[:, n]) for n in _FOUR]
    right = rules["label"] == pl.Series(LABELS["spt"]).gather(ruled.argmax(1))
    by_rule = rules.with_columns(right=right).group_by("rule", maintain_order=True)
    return {
        "macro_f1": f1.mean(),
        "contradiction_f1": f1[LABELS["spt"].index("contradiction")],
        "average_precision": np.mean(precisions),
        "rules": right.mean(),
        **dict(by_rule.agg(pl.col("right").mean()).rows()),
    }


with short_errors():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("arms", nargs="*")
    parser.add_argument("--workspace", type=Path, default=Path(".."), help="of a finished run")
    arguments, ablation = parser.parse_args(), Ablation.read()
    if unknown := set(arguments.arms) - set(ablation.arms):
        raise ParameterError(f"ablation.yaml has no arm {min(unknown)}. Add it, or name another.")
    rows = Rows.of(arguments.workspace)
    for name in arguments.arms or ablation.arms:
        if not is_trained(ablation, name):
            train(ablation, name, rows)

    real, rules = rows.held_out.filter(origin="corpus"), read_suite(Path("rule_pairs.tsv"))
    pairs = pairs_of(real) + pairs_of(rules)
    found = {n: probabilities(n, pairs) for n in ablation.arms if is_trained(ablation, n)}
    for members in filter(set(found).issuperset, ablation.ensembles):
        found[" + ".join(members)] = np.mean([found[name] for name in members], axis=0)
    table = pl.DataFrame([{"arm": name, **measures(found[name], real, rules)} for name in found])
    with replacing(TABLE) as aside:
        table.write_csv(aside, float_precision=3)
    print(table.write_csv(float_precision=3), end="")
