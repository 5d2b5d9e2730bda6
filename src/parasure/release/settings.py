"""Which models are registered, and what a champion must meet."""

from typing import Literal

from pydantic import Field

from parasure.common.settings import Settings


class ReleaseSettings(Settings):
    enabled: bool = True
    name: str = Field(default="parasure", pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]*$")
    devices: tuple[Literal["cpu", "cuda", "mps"], ...] = Field(default=("cpu",), min_length=1)
    fewest_rows: int = Field(default=50, ge=1)

    def model_name(self, task: str) -> str:
        return self.name if task == "spt" else f"{self.name}-{task}"
