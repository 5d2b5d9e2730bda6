"""The labelled rows that calibrate a bundle. It holds their text only if the user asks for that."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from parasure.common.examples import Examples
from parasure.common.files import read_json, sha256, write_json
from parasure.runtime.calibration_file import CalibrationFile
from parasure.runtime.manifest import Manifest, damaged
from parasure.runtime.served import Advance, ServedModel
from parasure.runtime.traits import traits

ROWS_FILE = "calibration/rows.json"


@dataclass(frozen=True)
class HeldOutRows:
    validation: Examples  # may be empty
    calibration: Examples
    folds: tuple[Examples, ...] = ()  # what each model of a cross-conformal predictor didn't see

    def save(self, bundle: Path, manifest: Manifest) -> Manifest:
        """Write them into the bundle, and return the manifest that holds their hash."""

        def listed(rows: Examples) -> list[list[str]]:
            return [[*pair, rows.labels[n]] for pair, n in zip(rows.pairs, rows.truth, strict=True)]

        content: dict[str, Any] = {
            "validation": listed(self.validation),
            "calibration": listed(self.calibration),
            "folds": list(map(listed, self.folds)),
        }
        write_json(bundle / ROWS_FILE, content)
        return manifest.model_copy(update={"rows_sha256": sha256(bundle / ROWS_FILE)})

    @classmethod
    def read(cls, bundle: Path, manifest: Manifest) -> Self:
        path, labels = bundle / ROWS_FILE, manifest.labels

        def examples(rows: list[list[str]]) -> Examples:
            truth = np.array([labels.index(label) for _, _, label in rows], dtype=np.int64)
            return Examples([(first, second) for first, second, _ in rows], truth, labels)

        try:
            if manifest.rows_sha256 not in (None, sha256(path)):
                raise ValueError("these are not the rows that the manifest describes")
            content = read_json(path)
            folds = tuple(map(examples, content.get("folds", ())))
            return cls(examples(content["validation"]), examples(content["calibration"]), folds)
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise damaged(path, error) from error

    def are_those_of(self, stored: CalibrationFile, labels: tuple[str, ...]) -> bool:
        """Whether that calibration was made from these rows, by their labels and text traits."""
        folds = [fold.truth_among(labels).tolist() for fold in self.folds]
        return (
            np.array_equal(self.calibration.truth_among(labels), stored.truth)
            and (not stored.fold_truth or folds == [each.tolist() for each in stored.fold_truth])
            and (
                stored.traits is None or np.allclose(traits(self.calibration.pairs), stored.traits)
            )
        )

    def size(self, with_folds: bool) -> int:
        """How many pairs `run_through` runs."""
        return sum(len(rows.pairs) for rows in (self.calibration, *self.folds * with_folds))

    def run_through(
        self, model: ServedModel, labels: tuple[str, ...], with_folds: bool, advance: Advance
    ) -> CalibrationFile:
        """The model's logits for the calibration rows, and each fold model's for its own rows."""
        outputs, folds = model.run(self.calibration.pairs, advance), self.folds * with_folds
        return CalibrationFile(
            outputs.logits,
            self.calibration.truth_among(labels),
            traits(self.calibration.pairs),
            outputs.by_fold,
            tuple(model.run_fold(k, fold.pairs, advance).logits for k, fold in enumerate(folds)),
            tuple(fold.truth_among(labels) for fold in folds),
        )
