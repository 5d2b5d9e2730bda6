"""The parameters of the generated explainer."""

from pydantic import Field

from parasure.common.settings import Settings
from parasure.training.settings import Precision


class ExplainerSettings(Settings):
    """With null, a number of rows means all that there are."""

    model: str | None = Field(default=None, min_length=1)  # None trains no explainer
    seed: int = Field(default=0, ge=0, lt=2**32)
    label_rows: int | None = Field(default=1000, ge=0)
    rows: int | None = Field(default=900, ge=1)
    validation_rows: int | None = Field(default=64, ge=1)
    test_rows: int | None = Field(default=200, ge=1)
    epochs: int = Field(default=2, ge=1)
    learning_rate: float = Field(default=7e-4, gt=0, lt=1)
    batch_size: int = Field(default=8, ge=1)
    precision: Precision = "auto"
