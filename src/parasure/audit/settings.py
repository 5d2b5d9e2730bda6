"""The parameters of the audit."""

from pydantic import Field, field_validator

from parasure.common.settings import Settings
from parasure.training.settings import Recipe


class AuditSettings(Settings):
    rows: int | None = Field(default=None, ge=50)
    folds: int = Field(default=2, ge=0)
    epochs: int = Field(default=2, ge=1)
    # Of the fold models. None takes the five-class model's.
    encoder: str | None = Field(default=None, min_length=1)
    learning_rate: float | None = Field(default=None, gt=0, lt=1)

    def recipe(self, spt: Recipe) -> Recipe:
        own = self.model_dump(include={"epochs", "encoder", "learning_rate"}, exclude_none=True)
        return spt.model_copy(update=own | {"finishing": None})

    @field_validator("folds")
    @classmethod
    def _not_one(cls, folds: int) -> int:
        if folds == 1:
            raise ValueError("one fold leaves no rows to train on. Give 0, or 2 or more")
        return folds
