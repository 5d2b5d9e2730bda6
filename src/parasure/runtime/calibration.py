"""What a bundle stores of its calibration: each back end's logits, and perhaps the rows' text."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from parasure.common.console import progress, say
from parasure.common.errors import ModelError, damaged
from parasure.common.files import cache_folder, read_json, replacing, sha256, write_json
from parasure.common.labels import Examples
from parasure.conformal.groups import GroupCalibration
from parasure.conformal.measures import MEASURES, Floats, Integers, Measure
from parasure.conformal.predictors import AnyPredictor, Calibration, CrossCalibration, is_cross
from parasure.runtime.manifest import Manifest, check_hash
from parasure.runtime.served import Advance, Outputs, ServedModel
from parasure.text.traits import traits

ROWS_FILE = "calibration/rows.json"
AnyCalibration = Calibration | CrossCalibration | GroupCalibration


@dataclass(frozen=True)
class CalibrationFile:
    """One back end's logits for the calibration rows, with the rows' labels and text traits."""

    logits: Floats
    truth: Integers
    traits: Floats
    by_fold: Floats | None = None  # shape (rows, fold models, labels)
    # For cross-conformal prediction: each fold's rows, scored by the model that didn't see them.
    fold_logits: tuple[Floats, ...] = ()
    fold_truth: tuple[Integers, ...] = ()
    # For rows with coarse labels: each row's allowed labels and its group. `truth` is then the
    # allowed label that the model likes best.
    allowed: NDArray[np.bool_] | None = None
    groups: Integers | None = None
    is_passage: NDArray[np.bool_] | None = None  # the rows that are calibrated as passages

    @classmethod
    def read(cls, path: Path, expected_hash: str | None) -> Self:
        """Read the file. Raises `ModelError` if it is damaged or has another SHA-256."""
        check_hash(path, expected_hash, "calibration")
        try:
            arrays = load_file(path)
            folds = range(sum(name.startswith("fold_truth.") for name in arrays))
            return cls(
                arrays["logits"],
                arrays["truth"],
                arrays["traits"],
                arrays.get("by_fold"),
                tuple(arrays[f"fold_logits.{number}"] for number in folds),
                tuple(arrays[f"fold_truth.{number}"] for number in folds),
                arrays.get("allowed"),
                arrays.get("groups"),
                arrays.get("is_passage"),
            )
        except (OSError, SafetensorError, KeyError, ValueError) as error:
            raise damaged(path, error) from error

    def save(self, path: Path) -> None:
        """Write the arrays to a safetensors file."""
        arrays: dict[str, Any] = {}
        for name, value in vars(self).items():
            if isinstance(value, tuple):
                arrays |= {f"{name}.{number}": fold for number, fold in enumerate(value)}
            elif value is not None:
                arrays[name] = value
        with replacing(path) as partial:
            partial.write_bytes(save({name: np.ascontiguousarray(a) for name, a in arrays.items()}))

    @property
    def passage_rows(self) -> NDArray[np.bool_]:
        """Which rows are passages. A file from before they were read as such has none."""
        return np.zeros(len(self.truth), bool) if self.is_passage is None else self.is_passage

    def fit(
        self, predictor: AnyPredictor, measure: Measure, passages: bool = False
    ) -> AnyCalibration:
        """Fit a conformal predictor to the rows that were read whole, or else to the `passages`.

        Passages are never calibrated cross-conformally, as all fold models read them together.
        """
        scores = MEASURES[measure]
        rows = self.passage_rows == passages
        if self.allowed is not None and self.groups is not None and rows.any():
            coarse = self.allowed[rows], self.groups[rows]
            return GroupCalibration.fit(scores(self.logits[rows]), *coarse)
        if is_cross(predictor) and not passages:
            fold_scores = list(map(scores, self.fold_logits))
            return CrossCalibration.fit(fold_scores, self.fold_truth, predictor)
        return Calibration.fit(scores(self.logits[rows]), self.truth[rows], predictor)


@dataclass(frozen=True)
class HeldOutRows:
    """The text and labels of the rows that the model didn't train on."""

    validation: Examples  # may be empty
    calibration: Examples
    folds: tuple[Examples, ...] = ()  # what each model of a cross-conformal predictor didn't see

    def save(self, bundle: Path, manifest: Manifest) -> Manifest:
        """Write the rows into the bundle, and return a manifest that records their hash."""

        def as_lists(rows: Examples) -> list[list[str]]:
            return [[*pair, rows.labels[n]] for pair, n in zip(rows.pairs, rows.truth, strict=True)]

        content: dict[str, Any] = {
            "validation": as_lists(self.validation),
            "calibration": as_lists(self.calibration),
            "folds": list(map(as_lists, self.folds)),
        }
        write_json(bundle / ROWS_FILE, content)
        return manifest.model_copy(update={"rows_sha256": sha256(bundle / ROWS_FILE)})

    @classmethod
    def read(cls, bundle: Path, manifest: Manifest) -> Self:
        """Read the rows that a bundle keeps. Raises `ModelError` if they are damaged."""
        path = bundle / ROWS_FILE
        labels = manifest.labels

        def examples(rows: list[list[str]]) -> Examples:
            truth = np.array([labels.index(label) for _, _, label in rows], dtype=np.int64)
            return Examples([(first, second) for first, second, _ in rows], truth, labels)

        check_hash(path, manifest.rows_sha256, "rows file")
        try:
            content = read_json(path)
            folds = tuple(map(examples, content["folds"]))
            return cls(examples(content["validation"]), examples(content["calibration"]), folds)
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise damaged(path, error) from error

    def are_those_of(self, stored: CalibrationFile, labels: tuple[str, ...]) -> bool:
        """Return whether `stored` was made from these rows, judging by labels and text traits."""
        folds = [fold.truth_among(labels).tolist() for fold in self.folds]
        return (
            np.array_equal(self.calibration.truth_among(labels), stored.truth)
            and (not stored.fold_truth or folds == [truth.tolist() for truth in stored.fold_truth])
            and np.allclose(traits(self.calibration.pairs), stored.traits)
        )

    def size(self, with_folds: bool) -> int:
        """Count the pairs that `run_through` scores."""
        return sum(len(rows.pairs) for rows in (self.calibration, *self.folds * with_folds))

    def run_through(
        self, model: ServedModel, outputs: Outputs, with_folds: bool, advance: Advance
    ) -> CalibrationFile:
        """Store the calibration rows' `outputs`. `with_folds`, score each fold with its model."""
        labels = model.manifest.labels
        folds = self.folds if with_folds else ()
        return CalibrationFile(
            outputs.logits,
            self.calibration.truth_among(labels),
            traits(self.calibration.pairs),
            outputs.by_fold,
            tuple(model.run_fold(k, fold.pairs, advance).logits for k, fold in enumerate(folds)),
            tuple(fold.truth_among(labels) for fold in folds),
            is_passage=outputs.is_passage,
        )


def recalibrate_for_marks(
    bundle: Path, manifest: Manifest, model: ServedModel, stored: CalibrationFile, fingerprint: str
) -> CalibrationFile:
    """Calibrate for the current quantity marks, or return `stored` if the bundle has no rows.

    The bundle itself never changes, since DVC or MLflow may track it. The result is kept in the
    user's cache, and holds no text.
    """
    if not (bundle / ROWS_FILE).exists():
        return stored
    cache = cache_folder("calibrations") / fingerprint
    for file in cache.glob("*.sha256"):  # each is named after its own hash
        with suppress(ModelError):
            return CalibrationFile.read(file, file.stem)
    rows = HeldOutRows.read(bundle, manifest)
    with_folds = bool(stored.fold_truth)
    if not rows.are_those_of(stored, manifest.labels):
        raise damaged(bundle / ROWS_FILE, ValueError("the bundle was calibrated on other rows"))
    say(
        "This bundle is from an earlier Parasure. It is calibrated once for the new quantity marks."
    )
    with progress("Calibrating", rows.size(with_folds), delay=2) as bar:
        outputs = model.run(rows.calibration.pairs, bar.update)
        calibration = rows.run_through(model, outputs, with_folds, bar.update)
    with suppress(OSError):  # without a cache, the next run does the same again
        calibration.save(cache / "new")
        (cache / "new").rename(cache / f"{sha256(cache / 'new')}.sha256")
    return calibration
