"""What the stages of one run, and its flow, know about its MLflow run."""

from pathlib import Path
from typing import Self

from pydantic import BaseModel

from parasure.common.files import read_json, write_json

STATUS_FILE = Path(".dvc/tmp/parasure/run.json")


class RunStatus(BaseModel):
    run_id: str | None = None
    experiment_id: str | None = None
    unsent: str | None = None  # the folder in which it waits for the server
    is_complete: bool = False
    lines: list[str] = []  # what became of the run and its models

    @classmethod
    def read(cls, workspace: Path = Path()) -> Self:
        path = workspace / STATUS_FILE
        return cls(**read_json(path)) if path.exists() else cls()

    def save(self) -> None:
        write_json(STATUS_FILE, self.model_dump())
