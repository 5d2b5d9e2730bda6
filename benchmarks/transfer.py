"""How a model does on other people's text and labels, and how its peers do."""

import argparse
from pathlib import Path

import numpy as np
import polars as pl
from transfer_peers import PEERS, judge

from parasure import Scorer
from parasure.common.errors import short_errors
from parasure.common.files import write_json
from parasure.corpus.sources.general import read_general
from parasure.corpus.sources.transfer import read_transfer
from parasure.corpus.splits.schemas import pairs_of
from parasure.evaluation.bundle import behaviour, read_suite
from parasure.evaluation.transfer import binary_transfer, by_slice, held_out_families, transfer
from parasure.scoring.passages.routing import model_outputs

ROOT = Path(__file__).parents[1]
ANNOTATIONS = ROOT / "data/annotations"
CHOOSING_ROWS = 100  # of each slice, for the peers' thresholds


def own_figures(scorer: Scorer, rows: pl.DataFrame) -> dict[str, object]:
    """Measure the model on the benchmark, and on our own model-labelled test pairs."""
    bundle = scorer.bundle
    if bundle.manifest.task == "binary":
        return {"backend": bundle.backend, **binary_transfer(bundle, rows)}
    hard = read_suite(ROOT / "tests/text/failing_pairs.tsv")
    predicted = np.take(
        scorer.labels, model_outputs(bundle.model, pairs_of(hard)).logits.argmax(axis=1)
    )
    is_right = hard["allowed"].str.split("|").list.contains(pl.Series(predicted))
    return {
        "backend": bundle.backend,
        **transfer(bundle, rows),
        "families": held_out_families(bundle, read_general(ANNOTATIONS).filter(split="test")),
        "behaviour": behaviour(bundle, read_suite(ANNOTATIONS / "behaviour.tsv")),
        "hard_quantities": is_right.mean(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "contenders", nargs="*", default=["general"], help=f"bundles, or {[*PEERS]}"
    )
    parser.add_argument("--part", choices=["choosing", "reporting"], default="reporting")
    parser.add_argument("--rows", type=int, default=100, help="the most of each slice")
    parser.add_argument("--precision", default="auto")
    parser.add_argument("--fast", action="store_true")
    parser.add_argument("--output", type=Path, default=Path("reports/benchmarks/transfer.json"))
    arguments = parser.parse_args()
    rows = read_transfer(arguments.part, arguments.rows)
    results = {}
    for name in arguments.contenders:
        if name in PEERS:
            choosing = read_transfer("choosing", min(CHOOSING_ROWS, arguments.rows))
            is_right, rule = judge(name, choosing, rows)
            results[name] = {"rule": rule, **by_slice(rows, is_right)}
        else:
            results[name] = own_figures(
                Scorer.load(name, arguments.fast, precision=arguments.precision), rows
            )
        write_json(arguments.output, results)
    print("| slice |", " | ".join(results), "|")
    for line in (*rows["slice"].unique(maintain_order=True), "mean", "worst"):
        cells = ((figures["slices"] | figures)[line] for figures in results.values())
        print(f"| {line} |", " | ".join(f"{cell:.3f}" for cell in cells), "|")
    print(f"The other figures are in {arguments.output}.")


if __name__ == "__main__":
    with short_errors():
        main()
