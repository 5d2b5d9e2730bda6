"""MLflow, Prefect and the DVC remote."""

import os
from collections.abc import Iterator

from dvc.repo import Repo

from parasure.common.errors import first_line, without_credentials
from parasure.common.labels import LABELS
from parasure.doctor.finding import Finding
from parasure.preflight import Params
from parasure.registry.names import CHAMPION
from parasure.registry.store import (
    DATABASE,
    find_version,
    home,
    open_store,
    server,
)
from parasure.reporting import unsent


def mlflow(params: Params | None) -> Iterator[Finding]:
    if waiting := len(unsent.waiting()):
        found = f"Runs that wait for the MLflow server: {waiting}."
        yield Finding("servers", found, "warning", "The next run that reaches it sends them.")
    if not server() and not (home() / DATABASE).exists():
        yield Finding("servers", f"MLflow needs no server. The first run makes {DATABASE}.")
        return
    os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
    os.environ.setdefault("MLFLOW_HTTP_REQUEST_TIMEOUT", "10")
    store = without_credentials(server() or DATABASE)
    names = [params.release.model_name(task) for task in LABELS] if params else []
    try:
        client = open_store()
        client.search_experiments(max_results=1)
        champions = [each for name in names if (each := find_version(client, name, CHAMPION))]
    except Exception as error:  # a database's errors are its own
        found = f"MLflow at {store} doesn't answer ({without_credentials(first_line(error))})."
        yield Finding("servers", found, "problem", "Start it, or correct MLFLOW_TRACKING_URI.")
        return
    listed = ", ".join(f"{each.name} version {each.version}" for each in champions)
    yield Finding("servers", f"MLflow at {store}. Champions: {listed or 'none'}.")


def prefect() -> Iterator[Finding]:
    from prefect import get_client  # it reads its settings when it is imported
    from prefect.client.schemas.objects import WorkPoolStatus
    from prefect.settings import get_current_settings

    if not (url := get_current_settings().api.url):
        yield Finding("servers", "No Prefect server is set, so `parasure run` starts its own.")
        return
    shown = without_credentials(url)
    try:
        with get_client(sync_client=True) as client:
            pools = client.read_work_pools()
    except Exception as error:
        found = f"Prefect at {shown} doesn't answer ({without_credentials(first_line(error))})."
        remedy = "Start it with `parasure serve`, or unset PREFECT_API_URL."
        yield Finding("servers", found, "problem", remedy)
        return
    yield Finding("servers", f"Prefect at {shown}.")
    for pool in pools:
        if pool.status != WorkPoolStatus.READY:
            remedy = "If it is in use, start one: `prefect worker start --pool NAME`."
            yield Finding("servers", f"The pool {pool.name} has no worker.", "warning", remedy)


def dvc_remote() -> Iterator[Finding]:
    try:
        with Repo() as repo:
            if not (name := repo.config["core"].get("remote")):
                return
            remote = repo.cloud.get_remote()
            is_there = remote.fs.exists(remote.path)
    except Exception as error:  # each storage has errors of its own
        found = f"The DVC remote can't be used ({without_credentials(first_line(error))})."
        yield Finding("servers", found, "problem", "Check it with `dvc remote list`.")
        return
    if is_there:
        yield Finding("servers", f"The DVC remote {name} answers.")
    else:
        found = f"The DVC remote {name} is empty or not there."
        yield Finding("servers", found, "warning", "Unless it is new, check its URL.")
