"""Training one arm of the ablation, on three quarters of the pipeline's training rows."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl
from pydantic import Field
from ruamel.yaml import YAML

from parasure.common.files import read_json, write_json
from parasure.common.labels import LABELS, Examples
from parasure.common.params import Settings, validate
from parasure.corpus.augmentation.rows import added_rows
from parasure.corpus.augmentation.settings import AugmentSettings
from parasure.corpus.sources.ingest import read_starter
from parasure.corpus.splits import schemas
from parasure.corpus.splits.finished import SPLITS_FOLDER, examples, read_split, without_added
from parasure.corpus.splits.folds import cross_folds
from parasure.training.finetune import finetune, finish
from parasure.training.pretrained import locate, resolve
from parasure.training.settings import Recipe
from parasure.training.verifier import Verifier

MODELS = Path("runs/ablation")
_FOLDS = 4
# MRPC's judges are split on these, and all but agree on the other two classes.
_DIVIDED = ("imprecise", "relevant", "contradiction")


class Arm(Settings):
    recipe: dict[str, Any] = Field(default_factory=dict)
    augment: AugmentSettings = AugmentSettings()
    second_task: bool = False
    teacher: str | None = None
    finishes: str | None = None  # the arm that differs only in having no finishing epoch


class Ablation(Settings):
    recipe: dict[str, Any]
    arms: dict[str, Arm]
    ensembles: list[list[str]]

    @classmethod
    def read(cls, path: Path = Path("ablation.yaml")) -> Self:
        return validate(YAML(typ="safe").load(path.read_text()), cls)

    def recipe_of(self, name: str) -> Recipe:
        return validate(self.recipe | self.arms[name].recipe, Recipe, f"arms.{name}.recipe")


@dataclass(frozen=True)
class Rows:
    """Of a finished run's workspace. Its calibration and test rows are not read."""

    workspace: Path
    train: pl.DataFrame
    validation: pl.DataFrame
    held_out: pl.DataFrame  # the last quarter, and validation

    @classmethod
    def of(cls, workspace: Path) -> Self:
        train, validation = (
            read_split(name, "spt", workspace / SPLITS_FOLDER) for name in ("train", "validation")
        )
        fold = cross_folds(without_added(train), _FOLDS)[0]
        return cls(workspace, fold.train, validation, pl.concat([fold.held_out, validation]))

    def training(self, settings: AugmentSettings) -> pl.DataFrame:
        starter = read_starter(self.workspace / "data/annotations")
        paws = schemas.read(self.workspace / "data/raw/paws.parquet", schemas.PAWS)
        own = self.train.filter(origin="corpus")
        added = added_rows(own, self.held_out, starter, paws, settings)
        return pl.concat([self.train, added.select(self.train.columns)])


def is_trained(ablation: Ablation, name: str) -> bool:
    record = MODELS / name / "arm.json"
    return record.exists() and read_json(record) == _described(ablation, name)


def train(ablation: Ablation, name: str, rows: Rows) -> None:
    arm, recipe = ablation.arms[name], ablation.recipe_of(name)
    table = rows.training(arm.augment)
    as_examples = _with_binary_label if arm.second_task else lambda part: examples(part, "spt")
    teacher = arm.teacher and Verifier(MODELS / arm.teacher, "auto")
    checkpoint = Path(f".checkpoints/ablation-{name}.pt")
    given = as_examples(table), as_examples(rows.validation), recipe
    places: dict[str, Any] = {"output": MODELS / name, "checkpoint_file": checkpoint}
    if arm.finishes:
        finish(MODELS / arm.finishes, *given, title=f"Training {name}", **places)
    else:
        taught = teacher.logits(schemas.pairs_of(table), "Asking the teacher") if teacher else None
        start = locate(resolve(recipe.encoder))
        finetune(start, *given, title=f"Training {name}", teacher=taught, **places)
    write_json(MODELS / name / "arm.json", _described(ablation, name))
    checkpoint.unlink(missing_ok=True)


def class_logits(name: str, pairs: list[tuple[str, str]]) -> Any:
    """The five classes', also of a model that has the second task."""
    logits = Verifier(MODELS / name, "auto").logits(pairs, f"Measuring {name}")
    classes = len(LABELS["spt"])
    for extra, label in enumerate(_DIVIDED[: logits.shape[1] - classes], classes):
        own = LABELS["spt"].index(label)
        logits[:, own] = np.logaddexp(logits[:, own], logits[:, extra])
    return logits[:, :classes]


def _with_binary_label(rows: pl.DataFrame) -> Examples:
    """One output for each combination, so that a class's probability is the sum of two."""
    plain = examples(rows, "spt")
    labels = (*plain.labels, *(f"{label}_paraphrase" for label in _DIVIDED))
    names = [
        f"{label}_paraphrase" if flag and label in _DIVIDED else label
        for label, flag in rows.select("label", "is_paraphrase").rows()
    ]
    return replace(plain, truth=np.array([labels.index(name) for name in names]), labels=labels)


def _described(ablation: Ablation, name: str) -> dict[str, Any]:
    recipe = ablation.recipe_of(name).model_dump(exclude_none=True)
    return ablation.arms[name].model_dump(exclude_none=True) | {"recipe": recipe}
