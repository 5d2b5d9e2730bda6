"""The parameters of one fine-tuning run."""

from typing import Literal

from pydantic import Field

from parasure.common.settings import Settings

Precision = Literal["auto", "float32", "bfloat16", "float16"]


class Finishing(Settings):
    """One more epoch, on the corpus's own rows and a few of the others."""

    other_rows: int = Field(ge=0)
    learning_rate: float = Field(gt=0, lt=1)


class Recipe(Settings):
    encoder: str = Field(min_length=1)
    seed: int = Field(ge=0, lt=2**32)
    epochs: int = Field(ge=1)
    learning_rate: float = Field(gt=0, lt=1)
    batch_size: int = Field(default=16, ge=1)
    warmup: float = Field(default=0.1, ge=0, lt=1)
    weight_decay: float = Field(default=0.01, ge=0)
    class_weight_power: float = Field(default=0.5, ge=0, le=1)
    nli_head: bool = True
    freeze_embeddings: bool = True
    frozen_layers: int = Field(default=0, ge=0)
    layers: int | None = Field(default=None, ge=1)
    spread_layers: bool = False
    dropout: bool = True
    last_epoch: bool = False
    marks: bool = False
    finishing: Finishing | None = None
    max_length: int = Field(default=256, ge=16)
    precision: Precision = "auto"


class Student(Settings):
    """The small model of `--fast`. What isn't named here is as in the teacher's recipe."""

    encoder: str | None = Field(default=None, min_length=1)  # None starts from the teacher
    layers: int | None = Field(default=6, ge=1)
    frozen_layers: int = Field(default=0, ge=0)
    train_rows: int | None = Field(default=None, ge=1)
    extra_pairs: int = Field(default=6000, ge=0)
    seed: int = Field(default=0, ge=0, lt=2**32)
    epochs: int = Field(default=2, ge=1)
    learning_rate: float | None = Field(default=None, gt=0, lt=1)
    batch_size: int = Field(default=16, ge=1)
    most_changed: float = Field(default=0.02, ge=0, le=1)

    def recipe(self, teacher: Recipe) -> Recipe:
        own = self.model_dump(include={"layers", "frozen_layers", "seed", "epochs", "batch_size"})
        own["learning_rate"] = self.learning_rate or 3 * teacher.learning_rate
        fixed = {"spread_layers": True, "dropout": False, "finishing": None}
        return teacher.model_copy(update=own | fixed | {"encoder": self.encoder or teacher.encoder})
