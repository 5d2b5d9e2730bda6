"""The pipeline as a Prefect flow. DVC decides what is stale, so Prefect caches nothing."""

import os
import subprocess
import sys
from pathlib import Path
from typing import Any

from prefect import State, flow, task
from prefect.cache_policies import NO_CACHE
from prefect.states import Completed, Failed

from parasure.common.errors import ParasureError
from parasure.flows.graph import stage_graph


@task(task_run_name="{stage}", cache_policy=NO_CACHE, persist_result=False)
def run_stage(stage: str, workspace: Path) -> State[Any]:
    # Each stage's command starts with `python`, which must be this one.
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])
    command = [sys.executable, "-m", "dvc", "repro", "--single-item", stage]
    done = subprocess.run(command, cwd=workspace, env={**os.environ, "PATH": path}, check=False)
    if done.returncode:
        return Failed(message=f"The stage {stage} failed. Mend the cause above, then run again.")
    return Completed()


@flow(name="parasure-pipeline", persist_result=False)
def pipeline(workspace: Path) -> State[Any]:
    """Run one stage at a time, since each uses every core, and stop at the first failure."""
    try:
        graph = stage_graph(workspace)
    except ParasureError as error:
        return Failed(message=str(error))
    states: dict[str, State[Any]] = {}
    for stage, needs in graph.items():
        upstream = [states[name] for name in needs]
        states[stage] = run_stage(stage, workspace, wait_for=upstream, return_state=True)
        if not states[stage].is_completed():
            return Failed(message=states[stage].message)
    return Completed()
