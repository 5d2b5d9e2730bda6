"""The parameters of the augment stage."""

from pydantic import Field

from parasure.common.settings import Settings


class AugmentSettings(Settings):
    """The most rows of each origin. With null, a corpus gives all that it has."""

    edited: int = Field(default=0, ge=0)
    starter: int | None = Field(default=0, ge=0)
    paws: int | None = Field(default=0, ge=0)
    seed: int = Field(default=0, ge=0)
