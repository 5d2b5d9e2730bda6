"""The flow that a GPU pool's worker runs: one stage, for a pipeline that runs elsewhere."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from uuid import UUID

from prefect import State, flow, get_client
from prefect.runtime import flow_run
from prefect.states import Completed, Failed
from pydantic import BaseModel
from ruamel.yaml import YAML

from parasure.common.errors import ParasureError
from parasure.common.files import replacing
from parasure.common.params import PARAMS_FILE
from parasure.common.workspace import find_workspace, pipeline_digest, prepare
from parasure.flows.dvc_commands import DvcCommands, StageError
from parasure.flows.graph import has_remote
from parasure.flows.locks import check_cuda, free_gpu, holds_lock, workspace_lock
from parasure.runtime.engines import hardware

HEARTBEAT, TRANSIENT = "parasure.heartbeat", "Interrupted"  # a label, and a state's name
_SECONDS_BETWEEN_BEATS = 5
_OWN_PARAMS = Path(".dvc/tmp/parasure/params.yaml")


class StageRequest(BaseModel):
    """What the pipeline's flow sends to a GPU worker."""

    token: str
    digest: str
    require_gpu: bool
    has_remote: bool
    stage: str | None = None  # without one, the worker only checks that it is fit
    params: str = ""
    inputs: dict[str, Any] = {}  # the entries in dvc.lock of the stages that it needs


@flow(name="parasure-stage", persist_result=False)
def stage(order: StageRequest) -> State[Any]:
    """Run the requested stage in this worker's workspace. Deployments store the name `order`."""
    try:
        with _beating(UUID(flow_run.id)):
            _carry_out(order, find_workspace(Path.cwd()))
    except ParasureError as error:
        name = TRANSIENT if isinstance(error, StageError) and error.transient else "Failed"
        return Failed(name=name, message=str(error))
    return Completed()


def _carry_out(request: StageRequest, workspace: Path) -> None:
    if request.require_gpu:
        check_cuda()
    with DvcCommands(workspace, {}) as dvc:
        if holds_lock(workspace, request.token):
            if request.stage:
                _repro(dvc, request.stage)
            return
        with workspace_lock(workspace):
            _check_is_fit(request, workspace)
            if request.stage:
                with _with_params(workspace, request.params):
                    _lock_in(workspace, request.inputs)
                    dvc.transfer("pull", "--force", *request.inputs)
                    _repro(dvc, request.stage, "--pull")
                    dvc.transfer("push", "--run-cache", request.stage)


def _repro(dvc: DvcCommands, name: str, *flags: str) -> None:
    with free_gpu(hardware.cuda_devices(), dvc.ended) as variables:
        dvc.repro(name, *flags, **variables)


def _check_is_fit(request: StageRequest, workspace: Path) -> None:
    prepare(workspace)
    if not (request.has_remote and has_remote(workspace)):
        raise StageError(
            "The GPU pool has a workspace of its own, so both need the same DVC remote. "
            "Run `dvc remote add --default NAME URL` in each."
        )
    if request.digest != pipeline_digest(workspace):
        raise StageError(
            "The GPU pool's worker has other code, annotations or another dvc.yaml. "
            "Give both workspaces the same version."
        )


@contextmanager
def _with_params(workspace: Path, params: str) -> Iterator[None]:
    """Swap `params.yaml` for the block. After a kill, the next stage's end swaps it back."""
    file, backup = workspace / PARAMS_FILE, workspace / _OWN_PARAMS
    if not backup.exists():
        file.rename(backup)
    try:
        file.write_text(params, encoding="utf-8", newline="")
        yield
    finally:
        backup.replace(file)


def _lock_in(workspace: Path, entries: dict[str, Any]) -> None:
    yaml, file = YAML(), workspace / "dvc.lock"
    lock: Any = yaml.load(file) if file.exists() else {"schema": "2.0", "stages": {}}
    lock["stages"].update(entries)
    with replacing(file) as aside:
        yaml.dump(lock, aside)


@contextmanager
def _beating(run: UUID) -> Iterator[None]:
    """Keep updating a label of the run, since Prefect shows a killed worker's run as running."""
    done = threading.Event()

    def beat() -> None:
        with get_client(sync_client=True) as client:
            while not done.wait(_SECONDS_BETWEEN_BEATS):
                with suppress(Exception):  # the server may be back by the next beat
                    client.update_flow_run_labels(run, {HEARTBEAT: time.time()})

    threading.Thread(target=beat, daemon=True).start()
    try:
        yield
    finally:
        done.set()
