"""A bundle's `manifest.json`. docs/formats.md describes the whole folder."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field

from parasure.common.errors import ModelError, damaged
from parasure.common.files import read_json, sha256, write_json
from parasure.common.labels import NONE_FILE
from parasure.conformal.measures import Measure
from parasure.conformal.predictors import AnyPredictor, for_one_model

FORMAT_VERSION = 5
_OLDEST_VERSION = 4  # which lacks only what is optional: directions, and calibration by groups
MANIFEST_FILE = "manifest.json"
TRANSFORMERS_FOLDER = "transformers"
FAST_FOLDER = "fast"
FOLDS_FOLDER = "folds"
DEFAULT_BACKEND = "onnx-float32"  # every bundle has it, and it is right on any processor
_INT8_BACKEND = "onnx-int8"
CROSS_BACKEND = "cross-onnx-float32"  # replaces the default in a bundle with fold models


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True)


class CalibrationRecord(_Record):
    """How a back end was calibrated, and which file holds its calibration logits."""

    file: str
    predictor: AnyPredictor
    measure: Measure
    smoothed: bool = False
    temperature: float = Field(gt=0)
    rows: dict[str, int]
    sha256: str | None = None  # of the file
    marks: int = 1  # the version of the quantity marks that its rows had, if the model reads any
    # If the rows have only coarse labels: each group's rows. `rows` counts best allowed labels.
    groups: dict[str, int] | None = None
    # Passages are calibrated apart. These are their rows by label or group, and `rows` lacks them.
    passages: dict[str, int] = {}
    passages_version: int = 0  # how they were read

    @property
    def kind(self) -> str:
        """Name the calibration for a message. Only `mondrian` bounds each class's error."""
        return "group" if self.groups else for_one_model(self.predictor)

    @property
    def is_mostly_passages(self) -> bool:
        """Whether more of the calibration rows are passages than not."""
        return sum(self.passages.values()) > sum(self.rows.values())

    @property
    def usual_rows(self) -> dict[str, int]:
        """Each label's rows of the usual kind, for which a run reports its error rates."""
        return (
            {label: self.passages.get(label, 0) for label in self.rows}
            if self.is_mostly_passages
            else self.rows
        )

    def rows_for(self, label: str, passages: bool = False) -> int:
        """Count the rows that a label's p-value rests on. With groups, it is the smallest one's."""
        rows = self.passages if passages else self.groups or self.rows
        if self.groups:
            return min(rows.values(), default=0)
        return rows.get(label, 0) if self.kind == "mondrian" else sum(rows.values())


class Cascade(_Record):
    """The rule of `--fast`: the student answers if its best logit leads by `margin`.

    The back end named by `full` scores the other pairs.
    """

    full: str
    margin: float


class Backend(_Record):
    """One way to run the model. Each has its own calibration, since their logits differ."""

    file: str
    sha256: str
    calibration: CalibrationRecord | None = None
    device: str = "cpu"  # `cpu` runs in ONNX Runtime, and any other device in torch
    precision: str = "float32"
    cascade: Cascade | None = None
    # For cross-conformal prediction: each fold model's folder, and the hash of `file` in it.
    folds: dict[str, str] = {}
    # Where it was calibrated, and its logits there for `served.PAIRS`.
    hardware: str | None = None
    reference: list[list[float]] | None = None

    @property
    def standard_name(self) -> str:
        """The name that its device and precision give it, without a suffix such as `-2`."""
        return backend_name(self.device, self.precision, bool(self.cascade), bool(self.folds))

    @property
    def members(self) -> list["Backend"]:
        """One back end for each fold model, or just this one if it has no folds."""
        return [
            self.model_copy(
                update={"file": f"{folder}/{self.file}", "sha256": file_hash, "folds": {}}
            )
            for folder, file_hash in self.folds.items()
        ] or [self]

    @property
    def tokenizer_folder(self) -> str:
        """The folder of its tokenizer and configuration, relative to the bundle."""
        parent = FAST_FOLDER if self.cascade else next(iter(self.folds), None)
        return f"{parent}/{TRANSFORMERS_FOLDER}" if parent else TRANSFORMERS_FOLDER

    def in_torch(self, bundle: Path, device: str, precision: str) -> "Backend":
        """Return an uncalibrated back end that runs this model's weights in torch."""
        folder = TRANSFORMERS_FOLDER if self.folds else self.tokenizer_folder
        return self.from_file(bundle, f"{folder}/model.safetensors", device, precision)

    def from_file(self, bundle: Path, file: str, device: str, precision: str) -> "Backend":
        """Return an uncalibrated back end that runs this model from another file."""
        folds = {folder: sha256(bundle / folder / file) for folder in self.folds}
        combined_hash = hashlib.sha256("".join(folds.values()).encode()).hexdigest()
        return Backend(
            file=file,
            sha256=combined_hash if folds else sha256(bundle / file),
            folds=folds,
            device=device,
            precision=precision,
            cascade=self.cascade,
        )


class Manifest(_Record):
    """What a bundle holds, and where it came from."""

    format_version: int = FORMAT_VERSION
    task: str
    labels: tuple[str, ...]
    max_length: int
    normalisation: int
    backends: dict[str, Backend]
    provenance: dict[str, Any]
    # How each faster back end compared with full precision on validation, even if it was dropped.
    checks: dict[str, dict[str, Any]] = {}
    # If they are not one to one: for each label, the outputs whose probabilities it sums.
    # A label with no outputs gets the logit 0, so a model with one score can give two labels.
    outputs: tuple[tuple[int, ...], ...] | None = None
    directions: tuple[int, ...] | None = None  # the output for each of `DIRECTIONS`
    rows_sha256: str | None = None  # of the held-out rows' text, if the bundle keeps it

    @property
    def portable(self) -> str:
        """The name of the fallback back end, which is valid on any processor."""
        return CROSS_BACKEND if CROSS_BACKEND in self.backends else DEFAULT_BACKEND

    @property
    def calibrated_on(self) -> str:
        """The name of the corpus or file that the calibration rows came from."""
        return str((self.provenance.get("calibrated_on") or self.provenance["corpus"])["name"])

    @property
    def quickest(self) -> str:
        """The name of the full model's fastest ONNX back end."""
        return _INT8_BACKEND if _INT8_BACKEND in self.backends else DEFAULT_BACKEND

    def with_backend(self, name: str, backend: Backend) -> Self:
        """Return a copy with this back end added or replaced."""
        return self.model_copy(update={"backends": {**self.backends, name: backend}})

    def with_check(self, name: str, check: dict[str, Any]) -> Self:
        """Return a copy that records how a back end compared with full precision."""
        return self.model_copy(update={"checks": {**self.checks, name: check}})

    def save(self, bundle: Path) -> None:
        """Write the manifest into a bundle's folder."""
        write_json(bundle / MANIFEST_FILE, self.model_dump(mode="json"))


def backend_name(device: str, precision: str, fast: bool = False, cross: bool = False) -> str:
    """Return a back end's standard name, such as `onnx-int8` or `fast-cuda-float16`."""
    kind = "fast-" if fast else "cross-" if cross else ""
    return f"{kind}{'onnx' if device == 'cpu' else device}-{precision}"


def read_manifest(bundle: Path) -> Manifest:
    """Read a bundle's manifest. Raises `ModelError` if it is missing, damaged or unsupported."""
    path = bundle / MANIFEST_FILE
    if (bundle / NONE_FILE).is_file():
        raise ModelError(
            f"There is no model bundle at {bundle}, as the corpus has only binary labels. "
            f"Add --model {bundle.with_name('binary')}."
        )
    if not path.is_file():
        raise ModelError(
            f"There is no model bundle at {bundle}. "
            "Train one with `parasure run`, or give --model the folder of one, or `general`."
        )
    try:
        content = read_json(path)
        if not _OLDEST_VERSION <= (version := content["format_version"]) <= FORMAT_VERSION:
            remedy = "Upgrade Parasure." if version > FORMAT_VERSION else "Train it again."
            raise ModelError(
                f"{bundle} has format version {version}, and this Parasure reads "
                f"{_OLDEST_VERSION} to {FORMAT_VERSION}. {remedy}"
            )
        return Manifest.model_validate(content)
    except (ValueError, KeyError, TypeError) as error:
        raise damaged(path, error) from error


@contextmanager
def known_as(copy: Path, name: str) -> Iterator[None]:
    """Make errors about a temporary copy of a bundle show `name` instead of the copy's path."""
    try:
        yield
    except ModelError as error:
        raise type(error)(str(error).replace(str(copy), name)) from error


def check_hash(path: Path, expected: str | None, what: str) -> None:
    """Raise `ModelError` if a bundle's file is unreadable or lacks the expected SHA-256."""
    try:
        if expected not in (None, sha256(path)):
            raise ValueError(f"it is not the {what} that the manifest describes")
    except (OSError, ValueError) as error:
        raise damaged(path, error) from error
