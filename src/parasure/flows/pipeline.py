"""The pipeline as a Prefect flow. DVC decides what is stale, so Prefect caches nothing."""

from pathlib import Path
from typing import Any

from prefect import State, flow
from prefect.states import Completed, Failed

from parasure.common.errors import ParasureError
from parasure.common.params import read_params
from parasure.common.supervision import GPU_POOL, NO_STAND_IN
from parasure.flows.artifact import publish_run
from parasure.flows.commands import Commands, StageError
from parasure.flows.gpus import check_cuda
from parasure.flows.graph import find_workspace, read_stages
from parasure.flows.pool import Pool
from parasure.flows.room import Room
from parasure.flows.scheduler import Scheduler
from parasure.flows.scheduler import run_stage as run_stage
from parasure.flows.turns import turn
from parasure.reporting.note import NOTE_FILE
from parasure.runtime import hardware
from parasure.workspace.files import prepare


@flow(name="parasure-pipeline", persist_result=False)
def pipeline(
    workspace: Path = Path(),
    targets: list[str] | None = None,
    jobs: int | None = None,
    scheduled: bool = False,
    gpu_deployment: str | None = None,
    require_gpu: bool | None = None,
    retries: int = 2,
    retry_seconds: float = 30,
    patience: float = 120,
) -> State[Any]:
    """Run the stale stages. docs/schedules.md describes the parameters."""
    try:
        workspace = find_workspace(workspace.resolve())
    except ParasureError as error:
        return Failed(message=str(error))
    with turn(workspace, wait=not scheduled) as token:
        if token is None:
            return Completed(name="Skipped", message="Another run is under way in the workspace.")
        (workspace / NOTE_FILE).unlink(missing_ok=True)
        fault = None
        try:
            prepare(workspace)
            stages = read_stages(workspace, targets or ())
            on_gpu = _is_a_gpu_run(workspace, scheduled, bool(gpu_deployment), require_gpu)
            room = Room(hardware.cores(), len(hardware.cuda_devices()), bool(gpu_deployment), jobs)
            switches = {NO_STAND_IN: scheduled or on_gpu, GPU_POOL: on_gpu and gpu_deployment}
            variables = room.variables | {name: "1" for name, is_on in switches.items() if is_on}
            dvc, pool = Commands(workspace, variables), None
            if gpu_deployment:
                pool = Pool(gpu_deployment, dvc, token, on_gpu, patience)
            elif on_gpu:
                check_cuda()
            Scheduler(dvc, room, pool, retries, retry_seconds).run(stages)
        except ParasureError as error:
            fault = str(error)
        publish_run(workspace, fault)
    return Failed(message=fault) if fault else Completed()


def _is_a_gpu_run(workspace: Path, scheduled: bool, has_pool: bool, asked: bool | None) -> bool:
    params = read_params(workspace)
    implied = has_pool or (scheduled and params.get("profile") == "gpu")
    on_gpu, corpus = implied if asked is None else asked, params.get("corpus")
    if on_gpu and isinstance(corpus, dict) and corpus.get("name") == "starter":
        raise StageError(
            "A GPU run needs a real corpus, but corpus.name is starter. "
            "Set it to mrpc, or set corpus.path, in params.yaml."
        )
    return on_gpu
