"""The parameters of the augment stage."""

from pydantic import Field

from parasure.common.params import Settings


class AugmentSettings(Settings):
    """The most added training rows of each origin."""

    edited: int = Field(default=0, ge=0)
    """The most edits of training pairs. There are never more than rows to edit."""
    general: int | None = Field(default=0, ge=0)
    """The most general rows, for both models. They teach `more_detail` too. Null takes all."""
    starter: int | None = Field(default=0, ge=0)
    """The most rows of the starter corpus. Null takes all."""
    paws: int | None = Field(default=0, ge=0)
    """The most rows of PAWS. Null takes all."""
    binary: int = Field(default=0, ge=0)
    """The most edits of training pairs for the binary model. The others are for five classes."""
    seed: int = Field(default=0, ge=0)
    """Seeds the edits."""
