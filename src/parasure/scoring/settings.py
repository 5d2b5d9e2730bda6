"""The corpora that the pipeline scores."""

from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, model_validator

from parasure.common.errors import ParameterError
from parasure.common.labels import LABELS, Task
from parasure.common.params import Settings
from parasure.conformal.significance import by_label
from parasure.tables.options import ReadOptions

# A name becomes part of a stage's name, its command and a file name.
CorpusName = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]*$")]


class ScoredCorpus(ReadOptions):
    """One corpus for the `score` stage."""

    # As a Path, a URL would lose a slash.
    path: Annotated[str, Field(pattern="://")] | Path = Field(union_mode="left_to_right")
    """A file, a folder or a URL. The reading options can stand beside it."""
    task: Task = "spt"
    """The model: `spt` or `binary`."""
    fast: bool = False
    """As `--fast`."""
    explain: bool = False
    """As `--explain`."""
    significance: float | dict[str, float] = 0.1
    """A number, or a mapping by label."""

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
    """The corpora that the pipeline scores, by names of letters, digits, `_` and `-`."""

    corpora: dict[CorpusName, ScoredCorpus]
