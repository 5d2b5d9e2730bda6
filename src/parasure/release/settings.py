"""Where runs are recorded, which models are registered, and what a champion must meet."""

from typing import Literal

from pydantic import Field

from parasure.common.params import Settings


class ReleaseSettings(Settings):
    """Which models are registered, and what a champion must meet."""

    enabled: bool = True
    """Register each new bundle in MLflow, and judge it against the champion."""
    name: str = Field(default="parasure", pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]*$")
    """The registered model. The binary one gets the suffix `-binary`."""
    devices: tuple[Literal["cpu", "cuda", "mps"], ...] = Field(default=("cpu",), min_length=1)
    """What a champion must be calibrated for: `cpu`, `cuda` or `mps`."""
    fewest_rows: int = Field(default=50, ge=1)
    """The fewest validation rows to compare two models on."""

    def model_name(self, task: str) -> str:
        """Return the name under which a task's model is registered."""
        return self.name if task == "spt" else f"{self.name}-{task}"


class TrackingSettings(Settings):
    """Where runs are recorded."""

    experiment: str = Field(default="parasure", min_length=1)
    """The MLflow experiment."""
