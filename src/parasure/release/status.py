"""The state of a pipeline run's MLflow run, which its stages and its flow share on disk."""

from pathlib import Path
from typing import Self

from pydantic import BaseModel

from parasure.common.files import read_json, write_json

STATUS_FILE = Path(".dvc/tmp/parasure/run.json")


class RunStatus(BaseModel):
    """How far the current run has been recorded in MLflow."""

    run_id: str | None = None
    experiment_id: str | None = None
    unsent: str | None = None  # the folder that holds the run until the server can be reached
    is_complete: bool = False
    lines: list[str] = []  # messages on what became of the run and its models

    @classmethod
    def read(cls, workspace: Path = Path()) -> Self:
        """Read a workspace's status, which is empty if no run has saved one."""
        path = workspace / STATUS_FILE
        return cls(**read_json(path)) if path.exists() else cls()

    def save(self) -> None:
        """Write the status into the current workspace."""
        write_json(STATUS_FILE, self.model_dump())
