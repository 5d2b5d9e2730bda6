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

_PAGE_SIZE = 1000
_PREDICTIONS = "reports/predictions"
# The prefixes of the tags that say which data and code a run used.
_VERSIONS = ("corpus.name", "split_sha256.", "code_sha256", "mlflow.source.git.commit", "versions.")


def list_runs(client: MlflowClient, experiment: str | None, most: int | None) -> list[Run]:
    """List up to `most` of Parasure's runs, latest first, from one experiment or from all."""
    known = {entry.name: entry.experiment_id for entry in client.search_experiments()}
    if experiment is not None and experiment not in known:
        raise ParameterError(f"There is no experiment {experiment}, only: {', '.join(known)}.")
    ids = [known[experiment]] if experiment else list(known.values())
    runs: list[Run] = []
    token = None
    while True:
        page = client.search_runs(
            ids, "tags.`corpus.name` LIKE '%'", max_results=most or _PAGE_SIZE, page_token=token
        )
        runs += page
        if most or not (token := page.token):
            return runs


def find_run(runs: list[Run], called: str) -> Run:
    """Find the one run with this name, this id, or an id that starts like this."""
    matches = [run for run in runs if called in (run.info.run_id, run.info.run_name)]
    matches = matches or [run for run in runs if called and run.info.run_id.startswith(called)]
    if len(matches) != 1:
        raise ParameterError(
            f"{len(matches) or 'No'} runs have the name or id {called!r}. "
            "Give an id from `parasure runs`."
        )
    return matches[0]


def describe_runs(client: MlflowClient, runs: list[Run]) -> list[dict[str, Any]]:
    """Return a row of `parasure runs` for each run, with the models that it registered."""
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


def diff_runs(client: MlflowClient, first: Run, second: Run) -> dict[str, Any]:
    """Compare two runs' parameters, versions and metrics.

    Each change is a list of the two values. `paired` has the second run's metrics minus the
    first's, with intervals, wherever both were tested on the same rows.
    """
    tags = _changed(first.data.tags, second.data.tags)
    diff: dict[str, Any] = {
        "runs": [run.info.run_id for run in (first, second)],
        "params": _changed(first.data.params, second.data.params),
        "versions": {name: values for name, values in tags.items() if _is_version(name)},
        "metrics": _changed(first.data.metrics, second.data.metrics),
        "paired": {},
        "warnings": [],
    }
    for task in LABELS:
        if not all(f"{task}/macro_f1" in run.data.metrics for run in (first, second)):
            continue
        before, after = (_predictions(client, run, task) for run in (first, second))
        if before is None or after is None:
            diff["warnings"].append(f"A run has no test predictions of {task} to compare.")
            continue
        subsets = {str(task): pl.lit(True)}
        if task == "spt":
            subsets[f"{task}/corpus_rows"] = pl.col("origin") == "corpus"
        for name, in_subset in subsets.items():
            one, other = before.filter(in_subset), after.filter(in_subset)
            if one.select("pair_id", "actual").equals(other.select("pair_id", "actual")):
                diff["paired"] |= _paired(name, task, one, other)
            else:
                shared = one.join(other, ["pair_id", "actual"]).height
                diff["warnings"].append(
                    f"The test rows of {name} are not the same ({one.height:,} and "
                    f"{other.height:,}, of which {shared:,} are in both), so those metrics "
                    "can't be compared."
                )
    return diff


def _registered(run: Run) -> list[str]:
    return [uri for task in LABELS if (uri := run.data.tags.get(f"{task}.registered"))]


def _is_version(tag: str) -> bool:
    return tag.startswith(_VERSIONS) or tag.endswith(".encoder.revision")


def _changed(first: Mapping[str, Any], second: Mapping[str, Any]) -> dict[str, list[Any]]:
    values = {name: [first.get(name), second.get(name)] for name in sorted({*first, *second})}
    return {name: pair for name, pair in values.items() if pair[0] != pair[1]}


def _predictions(client: MlflowClient, run: Run, task: Task) -> pl.DataFrame | None:
    name = f"{_PREDICTIONS}/{task}.parquet"
    if name not in [file.path for file in client.list_artifacts(run.info.run_id, _PREDICTIONS)]:
        return None
    with tempfile.TemporaryDirectory() as folder:
        path = client.download_artifacts(run.info.run_id, name, folder)
        return pl.read_parquet(path, glob=False).sort("pair_id")


def _paired(name: str, task: Task, first: pl.DataFrame, second: pl.DataFrame) -> dict[str, Any]:
    labels = LABELS[task]
    columns = first["actual"], first["prediction"], second["prediction"]
    truth, old, new = (c.replace_strict(labels, range(len(labels))).to_numpy() for c in columns)
    # As in the evaluation, the macro F1 of the corpus's own rows leaves out `irrelevant`.
    left_out = None if name == task else labels.index(IRRELEVANT)
    changes = paired_difference(truth, old, new, first["group"].to_numpy(), len(labels), left_out)
    return {f"{name}/{metric}": asdict(change) for metric, change in changes.items()}
