"""The parameters of the evaluation."""

from pydantic import Field

from parasure.common.settings import Settings


class EvaluationSettings(Settings):
    significance: float = Field(gt=0, lt=1)
    bootstraps: int = Field(ge=1)
    redraws: int = Field(ge=1)
    seed: int = Field(ge=0)
