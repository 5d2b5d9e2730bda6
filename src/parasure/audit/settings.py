"""The parameters of the audit."""

from pydantic import Field, field_validator

from parasure.common.settings import Settings


class AuditSettings(Settings):
    rows: int | None = Field(default=None, ge=50)
    folds: int = Field(default=2, ge=0)
    epochs: int = Field(default=2, ge=1)

    @field_validator("folds")
    @classmethod
    def _not_one(cls, folds: int) -> int:
        if folds == 1:
            raise ValueError("one fold leaves no rows to train on. Give 0, or 2 or more")
        return folds
