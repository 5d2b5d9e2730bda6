"""Which stages fit side by side. Training slows several times over on cores that it shares."""

from collections.abc import Collection
from dataclasses import dataclass

from parasure.flows.graph import Stage


@dataclass(frozen=True)
class Room:
    cores: int
    gpus: int
    has_gpu_pool: bool = False
    jobs: int | None = None  # so many at once, whatever they take

    def fits(self, stage: Stage, running: Collection[Stage]) -> bool:
        if self.is_remote(stage):
            return True  # the pool's workers take one each
        here = [stage, *(each for each in running if not self.is_remote(each))]
        if self.gpus and sum(each.gpu for each in here) > self.gpus:
            return False
        if self.jobs:
            return len(here) <= self.jobs
        return sum(map(self._cores_of, here)) <= self.cores

    def is_remote(self, stage: Stage) -> bool:
        return stage.gpu and self.has_gpu_pool

    @property
    def variables(self) -> dict[str, str]:
        return {"OMP_NUM_THREADS": str(max(1, self.cores // self.jobs))} if self.jobs else {}

    def _cores_of(self, stage: Stage) -> int:
        return self.cores if stage.all_cores or (stage.gpu and not self.gpus) else 1
