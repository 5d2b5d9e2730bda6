"""The pipeline as a Prefect flow. DVC decides what is stale, so Prefect caches nothing."""

from pathlib import Path
from typing import Any

from prefect import State, flow
from prefect.states import Completed, Failed

from parasure.common.errors import ParasureError
from parasure.common.params import read_params
from parasure.common.supervision import GPU_POOL, NO_FALLBACK
from parasure.common.workspace import find_workspace, prepare
from parasure.flows.artifact import publish_run
from parasure.flows.dvc_commands import DvcCommands, StageError
from parasure.flows.graph import read_stages
from parasure.flows.locks import check_cuda, workspace_lock
from parasure.flows.pool import Pool
from parasure.flows.tasks import StageRunner
from parasure.release.status import STATUS_FILE
from parasure.runtime.engines import hardware

_POOL_STAGES_AT_ONCE = 4  # the pool's own concurrency limit, and its workers', may lower it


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
    """Run the stale stages. docs/operating.md describes the parameters."""
    try:
        workspace = find_workspace(workspace.resolve())
    except ParasureError as error:
        return Failed(message=str(error))
    with workspace_lock(workspace, wait=not scheduled) as token:
        if token is None:
            return Completed(name="Skipped", message="Another run is under way in the workspace.")
        (workspace / STATUS_FILE).unlink(missing_ok=True)
        fault = None
        try:
            prepare(workspace)
            stages = read_stages(workspace, targets or ())
            on_gpu = _is_a_gpu_run(workspace, scheduled, bool(gpu_deployment), require_gpu)
            switches = {NO_FALLBACK: scheduled or on_gpu, GPU_POOL: on_gpu and gpu_deployment}
            variables = {name: "1" for name, is_on in switches.items() if is_on}
            if jobs:
                variables["OMP_NUM_THREADS"] = str(max(1, hardware.cores() // jobs))
            dvc, pool = DvcCommands(workspace, variables), None
            if gpu_deployment:
                pool = Pool(gpu_deployment, dvc, token, on_gpu, patience)
            elif on_gpu:
                check_cuda()
            # Training slows several times over on cores that it shares, so a CPU takes one stage.
            gpus = _POOL_STAGES_AT_ONCE if pool else len(hardware.cuda_devices())
            StageRunner(dvc, pool, retries, retry_seconds).run_all(stages, jobs or 1 + gpus)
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
