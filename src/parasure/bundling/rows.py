"""The rows that a bundle was calibrated on, kept in it so that it can be calibrated elsewhere."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from parasure.common.examples import Examples
from parasure.common.files import read_json, write_json
from parasure.runtime.manifest import damaged

ROWS_FILE = "calibration/rows.json"


@dataclass(frozen=True)
class HeldOutRows:
    validation: Examples  # may be empty
    calibration: Examples
    folds: tuple[Examples, ...] = ()  # what each model of a cross-conformal predictor didn't see

    def save(self, bundle: Path) -> None:
        def listed(rows: Examples) -> list[list[str]]:
            return [[*pair, rows.labels[n]] for pair, n in zip(rows.pairs, rows.truth, strict=True)]

        content: dict[str, Any] = {
            "validation": listed(self.validation),
            "calibration": listed(self.calibration),
            "folds": list(map(listed, self.folds)),
        }
        write_json(bundle / ROWS_FILE, content)

    @classmethod
    def read(cls, bundle: Path, labels: tuple[str, ...]) -> Self:
        def examples(rows: list[list[str]]) -> Examples:
            truth = np.array([labels.index(label) for _, _, label in rows], dtype=np.int64)
            return Examples([(first, second) for first, second, _ in rows], truth, labels)

        try:
            content = read_json(bundle / ROWS_FILE)
            folds = tuple(map(examples, content.get("folds", ())))
            return cls(examples(content["validation"]), examples(content["calibration"]), folds)
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise damaged(bundle / ROWS_FILE, error) from error
