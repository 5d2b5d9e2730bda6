"""The parameters of the evaluation and of the label audit."""

from pydantic import Field, field_validator

from parasure.common.params import Settings
from parasure.training.settings import Recipe


class EvaluationSettings(Settings):
    """How the bundles are measured on the test split."""

    significance: float = Field(default=0.1, gt=0, lt=1)
    """The significance at which error and set size are reported."""
    bootstraps: int = Field(default=2000, ge=1)
    """The resamples behind each interval."""
    redraws: int = Field(default=2000, ge=1)
    """The redraws of calibration and test rows behind the averaged errors."""
    seed: int = Field(default=0, ge=0)
    """Seeds both."""


class AuditSettings(Settings):
    """The label audit. What isn't named here is as in the `spt` recipe."""

    rows: int | None = Field(default=None, ge=50)
    """The most rows to audit. Null takes all."""
    folds: int = Field(default=2, ge=0)
    """The five-class fold models to train for it, or 0 for none. They have no finishing epoch."""
    epochs: int = Field(default=2, ge=1)
    """The fold models' epochs."""
    encoder: str | None = Field(default=None, min_length=1)
    """The fold models' encoder. Null takes that of `spt`."""
    learning_rate: float | None = Field(default=None, gt=0, lt=1)
    """The fold models' learning rate. Null takes that of `spt`."""

    def recipe(self, spt: Recipe) -> Recipe:
        """Return the recipe of the fold models."""
        overrides = self.model_dump(
            include={"epochs", "encoder", "learning_rate"}, exclude_none=True
        )
        return spt.model_copy(update=overrides | {"finishing": None})

    @field_validator("folds")
    @classmethod
    def _not_one(cls, folds: int) -> int:
        if folds == 1:
            raise ValueError("one fold leaves no rows to train on. Give 0, or 2 or more")
        return folds
