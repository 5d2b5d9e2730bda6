"""The pipeline's stages as Prefect tasks. Prefect orders, limits and retries them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from prefect import State, task
from prefect.cache_policies import NO_CACHE
from prefect.futures import PrefectFuture
from prefect.states import Completed
from prefect.task_runners import ThreadPoolTaskRunner
from prefect.utilities.annotations import quote

from parasure.common.console import say
from parasure.flows.dvc_commands import DvcCommands, StageError
from parasure.flows.graph import Stage
from parasure.flows.locks import free_gpu
from parasure.flows.pool import Pool
from parasure.runtime.engines import hardware

_FIRST = "sources"  # it writes the files that decide which other stages are stale


@dataclass(frozen=True)
class StageRunner:
    """Runs stages through DVC on this machine, or sends the GPU stages to `pool`."""

    dvc: DvcCommands
    pool: Pool | None
    retries: int
    retry_seconds: float

    def run_all(self, stages: dict[str, Stage], at_once: int) -> None:
        """Run the stale stages, each after those that it needs. Raises the first failure."""
        retrying: dict[str, Any] = {
            "retries": self.retries,
            "retry_delay_seconds": self.retry_seconds,
            "retry_condition_fn": _may_succeed_later,
        }
        futures: dict[str, PrefectFuture[Any]] = {}
        stale: Collection[str] = [_FIRST]
        # After a cancellation, DVC's commands end first, and with them the threads.
        with ThreadPoolTaskRunner[Any](max_workers=at_once) as threads, self.dvc:
            if self.pool:
                check_pool.with_options(**retrying)(self.pool)
            for name, stage in sorted(stages.items(), key=lambda item: item[0] != _FIRST):
                upstream = [futures[needed] for needed in stage.needs]
                arguments = {"stage": stage, "is_stale": name in stale, "upstream_ran": upstream}
                stage_task = run_stage.with_options(name=name, **retrying)
                futures[name] = threads.submit(stage_task, {"runner": quote(self), **arguments})
                if name == _FIRST:
                    futures[name].result()
                    stale = self.dvc.stale()
            for future in futures.values():
                future.wait()
        for future in futures.values():
            future.result()

    def run(self, stage: Stage) -> None:
        """Run one stage. A GPU stage waits until a device is free."""
        if self.pool and stage.gpu:
            self.pool.run(stage)
            return
        with free_gpu(hardware.cuda_devices() if stage.gpu else [], self.dvc.ended) as variables:
            self.dvc.repro(stage.name, **variables)


@task(task_run_name="{stage.name}", cache_policy=NO_CACHE, persist_result=False)
def run_stage(
    runner: StageRunner, stage: Stage, is_stale: bool, upstream_ran: Sequence[bool]
) -> State[Any]:
    """Run the stage if it was stale at the start, or has become so. The result says if it ran."""
    if is_stale or (any(upstream_ran) and runner.dvc.stale(stage.name)):
        runner.run(stage)
        return Completed(data=stage.name != _FIRST)
    return Completed(name="Cached", data=False)


@task(cache_policy=NO_CACHE, persist_result=False)
def check_pool(pool: Pool) -> None:
    """Ask the GPU pool's worker whether it can run this pipeline, before any work is done."""
    pool.check()


def _may_succeed_later(_task: Any, _task_run: Any, state: State[Any]) -> bool:
    error = state.data
    if is_transient := isinstance(error, StageError) and error.transient:
        say(f"warning: {error}")
    return is_transient
