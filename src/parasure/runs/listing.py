"""The recorded runs, and finding one by what a user calls it."""

from datetime import datetime
from typing import Any

from mlflow import MlflowClient
from mlflow.entities import Run

from parasure.common.errors import ParameterError
from parasure.common.labels import LABELS
from parasure.registry.names import CHAMPION, parse
from parasure.registry.store import find_version

_PAGE = 1000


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
