"""The parameters of training: for a classifier, its student and the generated explainer."""

from typing import Literal

from pydantic import Field

from parasure.common.params import Settings

SMALL_NLI_MODEL = "cross-encoder/nli-deberta-v3-xsmall"
Precision = Literal["auto", "float32", "bfloat16", "float16"]


class FinishingEpoch(Settings):
    """One more epoch, on the corpus's own rows and a few of the added ones."""

    other_rows: int = Field(ge=0)
    """How many added rows it has. Without `finishing`, there is no such epoch."""
    learning_rate: float = Field(gt=0, lt=1)
    """Its learning rate."""


class Recipe(Settings):
    """How one classifier is fine-tuned."""

    encoder: str = Field(default=SMALL_NLI_MODEL, min_length=1)
    """`general`, a folder, a Hub model or `name@revision`. A cached model is used as it is."""
    seed: int = Field(default=0, ge=0, lt=2**32)
    """Seeds the new outputs, the batches and dropout."""
    epochs: int = Field(default=1, ge=1)
    """Passes over the training rows."""
    learning_rate: float = Field(default=1e-4, gt=0, lt=1)
    """AdamW's highest rate."""
    batch_size: int = Field(default=16, ge=1)
    """Pairs in a step."""
    warmup: float = Field(default=0.1, ge=0, lt=1)
    """The share of steps over which the rate rises. Then it falls linearly."""
    weight_decay: float = Field(default=0.01, ge=0)
    """AdamW's weight decay."""
    class_weight_power: float = Field(default=0.5, ge=0, le=1)
    """A class weighs one over its count to this power. 0 is no weighting."""
    rows_per_class: int | None = Field(default=None, ge=1)
    """The most of the corpus's own rows that an epoch draws from a class. Null takes all."""
    nli_head: bool = True
    """Start the outputs from an NLI encoder's own. That learns faster, but makes sets larger."""
    freeze_embeddings: bool = True
    """Keep the embeddings as pretrained."""
    frozen_layers: int = Field(default=0, ge=0)
    """Keep this many layers as pretrained, from the bottom."""
    layers: int | None = Field(default=None, ge=1)
    """Use only this many of the encoder's layers. Null uses all."""
    spread_layers: bool = False
    """Take those evenly from the whole depth, and not from the bottom."""
    adapter_rank: int | None = Field(default=None, ge=1)
    """Train a LoRA adapter of this rank on the unfrozen layers. Null trains them whole."""
    dropout: bool = True
    """Whether training uses dropout."""
    last_epoch: bool = False
    """Keep the last epoch, not the best on validation, which has few contradictions."""
    marks: bool = False
    """Whether the model reads quantity marks."""
    finishing: FinishingEpoch | None = None
    max_length: int = Field(default=256, ge=16)
    """The most tokens of a pair. The longer sentence is cut first."""
    precision: Precision = "auto"
    """For training: `auto`, `float32`, `bfloat16` or `float16`."""


class StudentSettings(Settings):
    """The small model of `--fast`. What isn't named here is as in the `spt` recipe."""

    encoder: str | None = Field(default=None, min_length=1)
    """The model to start from, such as `general-student`. Null is the five-class model itself."""
    layers: int | None = Field(default=6, ge=1)
    """Its layers, taken evenly from that model's depth. Null keeps all."""
    frozen_layers: int = Field(default=0, ge=0)
    """Keep this many layers as they are, from the bottom."""
    train_rows: int | None = Field(default=None, ge=1)
    """The most training rows to use. Null takes all."""
    extra_pairs: int = Field(default=6000, ge=0)
    """Edits of training pairs, to learn from as well."""
    seed: int = Field(default=0, ge=0, lt=2**32)
    """Seeds the edits and the batches."""
    epochs: int = Field(default=2, ge=1)
    """Passes over those pairs, with no dropout and no finishing epoch."""
    learning_rate: float | None = Field(default=None, gt=0, lt=1)
    """Null is three times that of `spt`."""
    batch_size: int = Field(default=16, ge=1)
    """Pairs in a step."""
    most_changed: float = Field(default=0.02, ge=0, le=1)
    """The share of predictions that may differ from the full model's. It retrains nothing."""

    def recipe(self, teacher: Recipe) -> Recipe:
        """Return the teacher's recipe with the student's settings applied."""
        changes = self.model_dump(
            include={"layers", "frozen_layers", "seed", "epochs", "batch_size"}
        )
        changes["learning_rate"] = self.learning_rate or 3 * teacher.learning_rate
        changes["encoder"] = self.encoder or teacher.encoder
        unset = dict.fromkeys(("finishing", "adapter_rank", "rows_per_class"))
        return teacher.model_copy(
            update=changes | unset | {"spread_layers": True, "dropout": False}
        )


class ExplainerSettings(Settings):
    """The generated explainer. A number of rows is the most to use, and null takes all."""

    model: str | None = Field(default=None, min_length=1)
    """A T5 model, named as an `encoder` is. With null, no explainer is trained."""
    seed: int = Field(default=0, ge=0, lt=2**32)
    """Seeds the batches and dropout."""
    label_rows: int | None = Field(default=1000, ge=0)
    """Rows for the first epoch, on labels alone."""
    rows: int | None = Field(default=900, ge=1)
    """Rows with explanations: the corpus's own first, then the starter corpus's."""
    validation_rows: int | None = Field(default=64, ge=1)
    """Rows that choose the epoch."""
    test_rows: int | None = Field(default=200, ge=1)
    """Rows that measure it."""
    epochs: int = Field(default=2, ge=1)
    """Passes over the rows with explanations."""
    learning_rate: float = Field(default=7e-4, gt=0, lt=1)
    """AdamW's highest rate."""
    batch_size: int = Field(default=8, ge=1)
    """Rows in a step."""
    precision: Precision = "auto"
    """As in a recipe. T5 overflows in float16, so float32 takes its place."""
