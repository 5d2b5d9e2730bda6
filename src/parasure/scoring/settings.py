"""The corpora that the pipeline scores."""

from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, model_validator

from parasure.common.errors import ParameterError
from parasure.common.labels import LABELS, Task
from parasure.common.settings import Settings
from parasure.conformal.significance import by_label
from parasure.tables.options import ReadOptions

# A name becomes part of a stage's name, its command and a file name.
CorpusName = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]*$")]


class ScoredCorpus(ReadOptions):
    # As a Path, a URL would lose a slash.
    path: Annotated[str, Field(pattern="://")] | Path = Field(union_mode="left_to_right")
    task: Task = "spt"
    fast: bool = False
    explain: bool = False
    significance: float | dict[str, float] = 0.1

    @model_validator(mode="after")
    def _fits_the_labels(self) -> Self:
        try:
            by_label(self.significance, LABELS[self.task])
        except ParameterError as error:
            raise ValueError(str(error).rstrip(".")) from None
        return self

    @model_validator(mode="after")
    def _has_a_fast_model(self) -> Self:
        if self.fast and self.task != "spt":
            raise ValueError("only the spt task has a fast model. Remove fast")
        return self


class ScoreSettings(Settings):
    corpora: dict[CorpusName, ScoredCorpus]
