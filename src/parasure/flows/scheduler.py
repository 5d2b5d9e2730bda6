"""Taking one run through its stages: each as a task, when its inputs and room are there."""

from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor
from concurrent.futures import wait as wait_for_one
from contextvars import copy_context
from functools import partial
from pathlib import Path
from typing import Any

from prefect import State, task
from prefect.cache_policies import NO_CACHE
from prefect.states import Completed, Failed

from parasure.common.console import say
from parasure.common.errors import ParasureError
from parasure.flows.commands import Commands, StageError
from parasure.flows.gpus import free_gpu
from parasure.flows.graph import Stage
from parasure.flows.pool import Pool
from parasure.flows.room import Room
from parasure.runtime import hardware

_FIRST = "sources"  # it writes what other stages' staleness depends on
_MOST_AT_ONCE = 64
_CACHED = "Cached"


@task(task_run_name="{stage}", cache_policy=NO_CACHE, persist_result=False)
def run_stage(stage: str, workspace: Path, work: Callable[[], bool] | None = None) -> State[Any]:
    """`work` runs the stage and says whether it had to. Without it, DVC runs the stage here."""
    try:
        if work is None:
            with Commands(workspace, {}) as dvc:
                dvc.repro(stage)
        elif not work():
            return Completed(name=_CACHED)
    except ParasureError as error:
        return Failed(message=str(error))
    return Completed()


class Scheduler:
    def __init__(
        self, dvc: Commands, room: Room, pool: Pool | None, retries: int, retry_seconds: float
    ) -> None:
        self._dvc, self._room, self._pool = dvc, room, pool
        self._retries, self._retry_seconds = retries, retry_seconds

    def run(self, stages: dict[str, Stage]) -> None:
        """After a failure no stage starts, but those under way finish."""
        # When it is cancelled, the commands end first, and with them the threads.
        with ThreadPoolExecutor(_MOST_AT_ONCE) as threads, self._dvc:
            if self._pool:
                self._retried(self._pool.check)
            if _FIRST in stages and not (state := self._task(stages[_FIRST])).is_completed():
                raise StageError(str(state.message))
            self._through({name: stages[name] for name in stages if name != _FIRST}, threads)

    def _through(self, waiting: dict[str, Stage], threads: ThreadPoolExecutor) -> None:
        running: dict[Future[State[Any]], Stage] = {}
        stale, faults = self._dvc.stale() - {_FIRST}, list[str]()
        begun: set[str] = set()  # what they write can make later stages stale
        while running or (waiting and not faults):
            for name, stage in list(waiting.items()) if not faults else ():
                unfinished = {*waiting, *(each.name for each in running.values())}
                if not unfinished.isdisjoint(stage.needs):
                    continue
                if name not in stale and begun.isdisjoint(stage.needs):
                    self._task(waiting.pop(name), False)
                elif self._room.fits(stage, running.values()):
                    begun.add(name)
                    work = partial(self._task, waiting.pop(name), name in stale or None)
                    running[threads.submit(copy_context().run, work)] = stage
            for done in wait_for_one(running, return_when=FIRST_COMPLETED).done:
                stage = running.pop(done)
                if not done.result().is_completed():
                    faults.append(str(done.result().message))
                elif done.result().name == _CACHED:
                    begun.remove(stage.name)
        if faults:
            raise StageError(faults[0])

    def _task(self, stage: Stage, is_stale: bool | None = True) -> State[Any]:
        """With None, DVC is asked."""

        def work() -> bool:
            must_run = bool(self._dvc.stale(stage.name)) if is_stale is None else is_stale
            if must_run:
                self._retried(partial(self._place, stage))
            return must_run

        return run_stage(stage.name, self._dvc.workspace, work, return_state=True)

    def _place(self, stage: Stage) -> None:
        if self._pool and self._room.is_remote(stage):
            self._pool.run(stage)
            return
        with free_gpu(hardware.cuda_devices() if stage.gpu else [], self._dvc.ended) as variables:
            self._dvc.repro(stage.name, **variables)

    def _retried(self, work: Callable[[], None]) -> None:
        """Prefect's own retries would sleep through a cancellation."""
        for left in range(self._retries, 0, -1):
            try:
                work()
                return
            except StageError as error:
                if not error.passing:
                    raise
                say(f"warning: {error} Trying again in {self._retry_seconds:g} s; {left} left.")
                self._dvc.ended.wait(self._retry_seconds)
        work()
