"""The parameters that choose the corpus and its size."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from parasure.common.params import Settings
from parasure.tables.options import ReadOptions

BUILT_IN = ("mrpc", "starter")
_Rows = Annotated[int, Field(ge=1)]


class HubSettings(Settings):
    """Where `datasets` finds each public corpus."""

    mrpc: str | None = "nyu-mll/glue"
    """The Hub data set, or a local clone of it. With null, the Hub is not asked."""
    paws: str | None = "google-research-datasets/paws"
    """The same for PAWS."""


class CorpusSettings(ReadOptions):
    """The labelled pairs that the pipeline trains on."""

    name: str = Field(default="mrpc", pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]*$")
    """`mrpc`, `starter`, or your own name for the corpus at `path`."""
    allow_starter: bool = True
    """Use the starter corpus when there is no MRPC and no way to the Hub."""
    hub: HubSettings = HubSettings()
    path: str | None = Field(default=None, min_length=1)
    """Your labelled file, here or at a URL. The reading options can stand beside it."""
    label_column: str | int | None = None
    """That file's column of labels, if it isn't found."""
    terms: str | None = None
    """Your corpus's terms of use, for each bundle and report."""
    with_mrpc: bool = False
    """Train on all of MRPC as well as on your file."""

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if self.path and self.name in BUILT_IN:
            raise ValueError(
                f"path is set, but name is {self.name}. Give your corpus a name of its own, "
                "and set with_mrpc to true to train on MRPC too"
            )
        if not self.path and self.name not in BUILT_IN:
            raise ValueError(
                f"name is {self.name!r}. Use mrpc or starter, or set path to your labelled file"
            )
        if self.with_mrpc and not self.path:
            raise ValueError("with_mrpc goes with your own corpus. Set path, or turn it off")
        return self


class RowLimits(Settings):
    """The most rows that a profile takes from each source, as a fixed random sample."""

    corpus: _Rows | None = None
    """The most rows of the corpus. Null takes all."""
    irrelevant_train: _Rows | None = None
    """The most irrelevant pairs to make for training. Null fills `synthesis.share`."""
    paws_train: _Rows | None = None
    """The most PAWS rows that train its verifier. Null takes all."""
    paws_validation: _Rows = 200
    """The most PAWS rows that choose its best epoch."""
    paws_test: _Rows | None = None
    """The most PAWS rows that measure it. Null takes all."""
