"""The corpora that the pipeline scores."""

from pathlib import Path
from typing import Annotated

from pydantic import Field

from parasure.common.labels import Task
from parasure.common.settings import Settings
from parasure.tables.options import ReadOptions

# A name becomes part of a stage's name, its command and a file name.
CorpusName = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]*$")]


class ScoredCorpus(ReadOptions):
    # As a Path, a URL would lose a slash.
    path: Annotated[str, Field(pattern="://")] | Path = Field(union_mode="left_to_right")
    task: Task = "spt"
    significance: float = Field(default=0.1, gt=0, lt=1)


class ScoreSettings(Settings):
    corpora: dict[CorpusName, ScoredCorpus]
