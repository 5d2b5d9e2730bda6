"""A bundle's `manifest.json`. docs/formats.md describes the whole folder."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from parasure.common.errors import ModelError, first_line
from parasure.common.files import read_json, write_json
from parasure.conformal.measures import Measure
from parasure.conformal.predictors import Predictor

FORMAT_VERSION = 1
MANIFEST_FILE = "manifest.json"
TRANSFORMERS_FOLDER = "transformers"
DEFAULT_BACKEND = "onnx-float32"


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True)


class CalibrationRecord(_Record):
    file: str
    predictor: Predictor
    measure: Measure
    temperature: float = Field(gt=0)
    rows: dict[str, int]


class Backend(_Record):
    """One way to run the model. Its logits are its own, and so is its calibration."""

    file: str
    sha256: str
    calibration: CalibrationRecord | None = None


class Manifest(_Record):
    format_version: int = FORMAT_VERSION
    task: str
    labels: tuple[str, ...]
    max_length: int
    normalisation: int
    backends: dict[str, Backend]
    provenance: dict[str, Any]

    def save(self, bundle: Path) -> None:
        write_json(bundle / MANIFEST_FILE, self.model_dump(mode="json"))


def read_manifest(bundle: Path) -> Manifest:
    path = bundle / MANIFEST_FILE
    if not path.is_file():
        raise ModelError(
            f"There is no model bundle at {bundle}. "
            "Train one with `make run`, or give the folder of one with --model."
        )
    try:
        content = read_json(path)
        if content["format_version"] > FORMAT_VERSION:
            raise ModelError(
                f"{bundle} has format version {content['format_version']}, and this Parasure "
                f"reads up to {FORMAT_VERSION}. Upgrade Parasure."
            )
        return Manifest.model_validate(content)
    except (ValueError, KeyError, TypeError) as error:
        raise damaged(path, error) from error


def damaged(path: Path, error: Exception) -> ModelError:
    return ModelError(f"{path} is missing or damaged ({first_line(error)}). Copy the bundle again.")
