"""The corpora that the pipeline scores."""

from pathlib import Path
from typing import Annotated

from pydantic import Field

from parasure.common.labels import Task
from parasure.common.settings import Settings

# A name becomes part of a stage's name, its command and a file name.
CorpusName = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]*$")]


class ScoredCorpus(Settings):
    path: Path
    task: Task = "spt"
    significance: float = Field(default=0.1, gt=0, lt=1)
    columns: tuple[str | int, str | int] | None = None


class ScoreSettings(Settings):
    corpora: dict[CorpusName, ScoredCorpus]
