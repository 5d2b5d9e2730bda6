"""The base of every group of parameters."""

from pydantic import BaseModel, ConfigDict


class Settings(BaseModel):
    """Frozen, and a misspelt name is an error instead of a silent default."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)
