"""The parameters of the stages that make the splits."""

import math
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from parasure.common.settings import Settings

_Share = Annotated[float, Field(gt=0, lt=1)]
_Rows = Annotated[int, Field(ge=1)]


class HubSettings(Settings):
    """Where `datasets` finds each corpus. With null, the Hub is not asked."""

    mrpc: str | None
    paws: str | None


class CorpusSettings(Settings):
    name: Literal["mrpc", "starter"]
    allow_starter: bool
    hub: HubSettings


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
