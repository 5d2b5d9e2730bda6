"""Measure the bundles on the test split."""

from pathlib import Path
from typing import Any

from parasure.common.files import replacing, write_json
from parasure.common.labels import LABELS
from parasure.common.params import section
from parasure.common.stage_settings import run_tasks
from parasure.corpus.splits import schemas
from parasure.corpus.splits.finished import read_split
from parasure.evaluation.bundle import behaviour, evaluate, predictions_schema, read_suite
from parasure.evaluation.settings import EvaluationSettings
from parasure.runtime.backends import BackendOptions
from parasure.runtime.bundle import Bundle


def main() -> None:
    settings = section("evaluation", EvaluationSettings)
    metrics: dict[str, Any] = {}
    for task in run_tasks():
        bundle = Bundle.load(Path(f"models/{task}"))
        calibration, test = read_split("calibration", task), read_split("test", task)
        result = evaluate(bundle, task, calibration, test, settings)
        made_by = bundle.manifest.provenance
        metrics["corpus"] = made_by["corpus"]["name"]
        metrics["corpus_terms"] = made_by["corpus"]["terms"]
        metrics["split_rule"] = made_by["split"]["rule"]
        metrics["verifiers"] = {
            verifier["name"]: verifier["accuracy"] for verifier in made_by["verifiers"]
        }
        metrics[task] = result.metrics | {"behaviour": behaviour(bundle, read_suite())}
        if task == "spt":
            fast = Bundle.load(Path(f"models/{task}"), BackendOptions(fast=True))
            metrics[task]["fast"] = evaluate(fast, task, calibration, test, settings).metrics
            metrics[task]["fast"]["behaviour"] = behaviour(fast, read_suite())

        path = Path(f"reports/predictions/{task}.parquet")
        schemas.write(result.predictions, path, predictions_schema(LABELS[task]))
        confusion = result.predictions.select("actual", "prediction")
        for name, table in {"validity": result.curves, "confusion": confusion}.items():
            with replacing(Path(f"reports/plots/{task}_{name}.csv")) as aside:
                table.write_csv(aside)
    write_json(Path("reports/metrics.json"), metrics)
