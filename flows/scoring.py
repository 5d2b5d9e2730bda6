"""Bulk scoring as a Prefect flow. A retry resumes, as the command does."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from prefect import flow

from parasure.scoring.job import score_file
from parasure.scoring.scorer import Scorer
from parasure.tables.options import ReadOptions


@flow(name="parasure-score", persist_result=False)
def score(
    source: str,
    output: str,
    model: str | None = None,
    significance: float | dict[str, float] = 0.1,
    options: ReadOptions | None = None,
    verbatim: bool = False,
    state: str | None = None,
    cluster: str | None = None,
    fast: bool = False,
    device: str = "auto",
    precision: str = "auto",
    explain: bool = False,
    explainer: str | None = None,
) -> dict[str, Any]:
    """Score every pair of `source` into `output`, as `parasure score` does.

    Each argument is the command's option of that name, and `options` holds its reading options.

    Returns:
        The counts that `parasure score --json` prints.

    Raises:
        ParasureError: The input, the model or the cluster can't be used.

    Example:
        >>> score("pairs.csv", "scored.parquet", model="models/spt")["rows"]
        12
    """
    scorer = Scorer.load(model, fast, device=device, precision=precision)
    with _dask_client(cluster) as client:
        return score_file(
            scorer,
            source,
            output,
            significance,
            verbatim=verbatim,
            options=options,
            state=state,
            cluster=client,
            explain=explain,
            explainer=explainer,
        )


@contextmanager
def _dask_client(address: str | None) -> Iterator[Any]:
    """Yield a client that runs shards as Dask tasks, and not as Prefect task runs.

    A job has one every few seconds for each worker, which would flood the Prefect server, and
    every worker would have to reach that server.
    """
    if address is None:
        yield None
        return
    from parasure.scoring.cluster import CLIENT_OPTIONS, reaching  # names the extra, if missing

    # isort: split
    from prefect_dask.task_runners import DaskTaskRunner

    with DaskTaskRunner(address=address, client_kwargs=CLIENT_OPTIONS) as runner:
        with reaching(address):
            client = runner.client
        yield client
