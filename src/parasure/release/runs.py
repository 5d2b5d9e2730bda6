"""Listing the recorded runs, and comparing two of them."""

import tempfile
from collections.abc import Mapping
from dataclasses import asdict
from datetime import datetime
from typing import Any

import polars as pl
from mlflow import MlflowClient
from mlflow.entities import Run

from parasure.common.errors import ParameterError
from parasure.common.labels import IRRELEVANT, LABELS, Task
from parasure.evaluation.classification import paired_difference
from parasure.runtime.model_uri import CHAMPION, parse
from parasure.runtime.registry import find_version

_PAGE = 1000

_FOLDER = "reports/predictions"
_VERSIONS = ("corpus.name", "split_sha256.", "code_sha256", "mlflow.source.git.commit", "versions.")


def list_runs(client: MlflowClient, experiment: str | None, most: int | None) -> list[Run]:
    """Parasure's, the latest first. Without `experiment`, of every one."""
    known = {each.name: each.experiment_id for each in client.search_experiments()}
    if experiment is not None and experiment not in known:
        raise ParameterError(f"There is no experiment {experiment}, only: {', '.join(known)}.")
    ids = [known[experiment]] if experiment else list(known.values())
    runs, token = list[Run](), None
    while True:
        page = client.search_runs(
            ids, "tags.`corpus.name` LIKE '%'", max_results=most or _PAGE, page_token=token
        )
        runs += page
        if most or not (token := page.token):
            return runs


def find_run(runs: list[Run], called: str) -> Run:
    """By its name, or by the start of its id."""
    found = [run for run in runs if called in (run.info.run_id, run.info.run_name)]
    found = found or [run for run in runs if called and run.info.run_id.startswith(called)]
    if len(found) != 1:
        raise ParameterError(
            f"{len(found) or 'No'} runs have the name or id {called!r}. "
            "Give an id from `parasure runs`."
        )
    return found[0]


def describe_runs(client: MlflowClient, runs: list[Run]) -> list[dict[str, Any]]:
    uris = {uri for run in runs for uri in _registered(run)}
    champions = {
        (name, str(version.version))
        for name in {parse(uri)[0] for uri in uris}
        if (version := find_version(client, name, CHAMPION))
    }
    return [
        {
            "id": run.info.run_id,
            "started": datetime.fromtimestamp(run.info.start_time / 1000).strftime("%F %R"),
            "name": run.info.run_name,
            "status": run.info.status.lower(),
            "corpus": run.data.tags["corpus.name"],
            "profile": run.data.params.get("profile"),
            **{f"{task}/macro_f1": run.data.metrics.get(f"{task}/macro_f1") for task in LABELS},
            "models": _registered(run),
            "champions": [uri for uri in _registered(run) if parse(uri) in champions],
        }
        for run in runs
    ]


def _registered(run: Run) -> list[str]:
    return [uri for task in LABELS if (uri := run.data.tags.get(f"{task}.registered"))]


def diff_runs(client: MlflowClient, first: Run, second: Run) -> dict[str, Any]:
    """Each change is a pair of values. `paired` has the second's figure less the first's."""
    both = first.data, second.data
    versions = ({k: v for k, v in data.tags.items() if _is_version(k)} for data in both)
    found: dict[str, Any] = {
        "runs": [run.info.run_id for run in (first, second)],
        "params": _changed(*(data.params for data in both)),
        "versions": _changed(*versions),
        "metrics": _changed(*(data.metrics for data in both)),
        "paired": {},
        "warnings": [],
    }
    for task in LABELS:
        if not all(f"{task}/macro_f1" in data.metrics for data in both):
            continue
        a, b = (_predictions(client, run, task) for run in (first, second))
        if a is None or b is None:
            found["warnings"].append(f"A run has no test predictions of {task}, so no interval.")
            continue
        parts: dict[str, tuple[pl.DataFrame, pl.DataFrame, str | None]] = {task: (a, b, None)}
        if task == "spt":
            own = pl.col("origin") == "corpus"
            parts[f"{task}/corpus_rows"] = a.filter(own), b.filter(own), IRRELEVANT
        for name, (one, other, left_out) in parts.items():
            if one.select("pair_id", "actual").equals(other.select("pair_id", "actual")):
                found["paired"] |= _paired(name, task, one, other, left_out)
            else:
                shared = one.join(other, ["pair_id", "actual"]).height
                found["warnings"].append(
                    f"The test rows of {name} are not the same ({one.height:,} and "
                    f"{other.height:,}, of which {shared:,} are in both), so those metrics "
                    "can't be compared."
                )
    return found


def _is_version(tag: str) -> bool:
    return tag.startswith(_VERSIONS) or tag.endswith(".encoder.revision")


def _changed(first: Mapping[str, Any], second: Mapping[str, Any]) -> dict[str, list[Any]]:
    values = {name: [first.get(name), second.get(name)] for name in sorted({*first, *second})}
    return {name: pair for name, pair in values.items() if pair[0] != pair[1]}


def _predictions(client: MlflowClient, run: Run, task: Task) -> pl.DataFrame | None:
    name = f"{_FOLDER}/{task}.parquet"
    if name not in [each.path for each in client.list_artifacts(run.info.run_id, _FOLDER)]:
        return None
    with tempfile.TemporaryDirectory() as folder:
        path = client.download_artifacts(run.info.run_id, name, folder)
        return pl.read_parquet(path, glob=False).sort("pair_id")


def _paired(
    name: str, task: Task, first: pl.DataFrame, second: pl.DataFrame, left_out: str | None
) -> dict[str, dict[str, float]]:
    labels = LABELS[task]
    columns = first["actual"], first["prediction"], second["prediction"]
    truth, a, b = (each.replace_strict(labels, range(len(labels))).to_numpy() for each in columns)
    number = labels.index(left_out) if left_out else None
    changes = paired_difference(truth, a, b, first["group"].to_numpy(), len(labels), number)
    return {f"{name}/{metric}": asdict(change) for metric, change in changes.items()}
