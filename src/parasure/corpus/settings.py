"""The parameters of the stages that make the splits."""

import math
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from parasure.common.settings import Settings
from parasure.tables.options import ReadOptions

BUILT_IN = ("mrpc", "starter")
_Share = Annotated[float, Field(gt=0, lt=1)]
_Rows = Annotated[int, Field(ge=1)]


class HubSettings(Settings):
    """Where `datasets` finds each corpus. With null, the Hub is not asked."""

    mrpc: str | None
    paws: str | None


class CorpusSettings(ReadOptions):
    name: str = Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]*$")
    allow_starter: bool
    hub: HubSettings
    # For the user's own corpus, as are the reading options.
    path: str | None = Field(default=None, min_length=1)
    label_column: str | int | None = None
    terms: str | None = None
    with_mrpc: bool = False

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
    """The most rows that a profile takes from each source. With null, it takes all."""

    corpus: _Rows | None
    paws_train: _Rows | None
    paws_validation: _Rows
    paws_test: _Rows | None


class Shares(Settings):
    train: _Share
    validation: _Share
    calibration: _Share
    test: _Share

    @model_validator(mode="after")
    def _add_up(self) -> Self:
        total = sum(self.model_dump().values())
        if not math.isclose(total, 1):
            raise ValueError(f"they add up to {total:g}. Make them add up to 1")
        return self


class SplitSettings(Settings):
    rule: Literal["groups", "paper", "official"]
    seed: int = Field(ge=0)
    shares: Shares


class SynthesisSettings(Settings):
    share: float = Field(gt=0, le=0.5)
    surplus: float = Field(ge=1, le=100)
    seed: int = Field(ge=0)
