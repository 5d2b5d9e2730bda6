"""Sending a stage to the GPU pool, and taking its outputs in."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any
from uuid import UUID

import httpx
from prefect import State, get_client
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.objects import WorkerStatus
from prefect.deployments import run_deployment
from prefect.exceptions import ObjectNotFound
from prefect.states import Cancelled, Cancelling, Crashed

from parasure.common.errors import first_line, is_transient, without_credentials
from parasure.common.params import PARAMS_FILE
from parasure.common.supervision import ONLY_CACHED
from parasure.common.workspace import pipeline_digest
from parasure.flows.dvc_commands import DvcCommands, StageError
from parasure.flows.graph import Stage, has_remote, lock_entries
from parasure.flows.worker import HEARTBEAT, TRANSIENT, StageRequest

_SECONDS_BETWEEN_LOOKS = 1


class _ServerAwayError(StageError):
    """Prefect's server can't be reached, or answers with an error that may pass."""


class Pool:
    """The work pool of GPU workers, which runs each stage as a flow run of `deployment`."""

    def __init__(
        self, deployment: str, dvc: DvcCommands, token: str, require_gpu: bool, patience: float
    ) -> None:
        """`patience` is the seconds of silence after which a worker counts as lost."""
        self._deployment, self._dvc, self._patience = deployment, dvc, patience
        self._request = StageRequest(
            token=token,
            digest=pipeline_digest(dvc.workspace),
            require_gpu=require_gpu,
            has_remote=has_remote(dvc.workspace),
        )

    def check(self) -> None:
        """Raise `StageError` unless a worker is online and able to run this pipeline."""
        self._send(self._request)

    def run(self, stage: Stage) -> None:
        """Send the stage's inputs, wait for a worker to run it, and fetch its outputs."""
        if not self._dvc.stale(stage.name):
            return
        workspace, exchanges = self._dvc.workspace, self._request.has_remote
        if exchanges:
            self._dvc.transfer("push", "--run-cache", *stage.needs)
        locked = lock_entries(workspace)
        inputs = {
            "stage": stage.name,
            "params": (workspace / PARAMS_FILE).read_text(encoding="utf-8"),
            "inputs": {name: locked[name] for name in stage.needs},
        }
        self._send(self._request.model_copy(update=inputs))
        self._dvc.repro(stage.name, *["--pull"] * exchanges, **{ONLY_CACHED: "1"})

    def _send(self, request: StageRequest) -> None:
        self._dvc.check_goes_on()
        with _asking_the_server(), get_client(sync_client=True) as client:
            pool = self._pool_name(client)
            _check_has_a_worker(client, pool)
            started: Any = run_deployment(
                self._deployment,
                parameters={"order": request.model_dump()},
                flow_run_name=request.stage or "check",
                timeout=0,
            )
            try:
                state = self._awaited(client, pool, started.id)
            except BaseException:
                with suppress(_ServerAwayError), _asking_the_server():
                    _cancel(client, started.id)
                raise
        if not state.is_completed():
            transient = state.is_crashed() or state.name == TRANSIENT
            raise StageError(f"In the pool {pool}: {state.message or state.name}", transient)

    def _pool_name(self, client: SyncPrefectClient) -> str:
        try:
            return str(client.read_deployment_by_name(self._deployment).work_pool_name)
        except (ObjectNotFound, ValueError) as error:
            raise StageError(
                f"There is no deployment {self._deployment}. "
                "Check gpu_deployment in prefect.yaml, and deploy it."
            ) from error

    def _awaited(self, client: SyncPrefectClient, pool: str, run_id: UUID) -> State[Any]:
        sign, since = None, time.monotonic()
        while not self._dvc.ended.wait(_SECONDS_BETWEEN_LOOKS):
            try:
                with _asking_the_server():
                    run = client.read_flow_run(run_id)
                    assert run.state
                    if run.state.is_final():
                        return run.state
                    if sign != (latest := (run.state.type, run.labels.get(HEARTBEAT))):
                        sign, since = latest, time.monotonic()
                    elif time.monotonic() - since >= self._patience:
                        if not run.state.is_scheduled():
                            return _given_up(client, run_id)
                        _check_has_a_worker(client, pool)  # it waits behind other stages
                        since = time.monotonic()
            except _ServerAwayError:  # the worker trains on, and its silence says nothing
                since = time.monotonic()
        raise StageError("The run was cancelled.")


@contextmanager
def _asking_the_server() -> Iterator[None]:
    try:
        yield
    except httpx.HTTPError as error:
        if not is_transient(error):
            raise
        cause = without_credentials(first_line(error))
        raise _ServerAwayError(f"Prefect's server failed ({cause}).", transient=True) from error


def _given_up(client: SyncPrefectClient, run_id: UUID) -> State[Any]:
    lost: State[Any] = Crashed(message="The worker went silent. Start it again.")
    client.set_flow_run_state(run_id, lost, force=True)
    return lost


def _check_has_a_worker(client: SyncPrefectClient, pool: str) -> None:
    workers = client.read_workers_for_work_pool(pool)
    if not any(worker.status == WorkerStatus.ONLINE for worker in workers):
        raise StageError(f"No worker is online in the pool {pool}. Start one.", transient=True)


def _cancel(client: SyncPrefectClient, run_id: UUID) -> None:
    state = client.read_flow_run(run_id).state
    if state and not state.is_final():
        client.set_flow_run_state(run_id, Cancelled() if state.is_scheduled() else Cancelling())
