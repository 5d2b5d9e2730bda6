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
from parasure.conformal.predictors import AnyPredictor

FORMAT_VERSION = 4
MANIFEST_FILE = "manifest.json"
TRANSFORMERS_FOLDER = "transformers"
FAST_FOLDER = "fast"
FOLDS_FOLDER = "folds"
DEFAULT_BACKEND = "onnx-float32"  # every bundle has it, and it is right on any processor
INT8_BACKEND = "onnx-int8"
CROSS_BACKEND = "cross-onnx-float32"  # takes the default's place in a bundle with fold models


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True)


class CalibrationRecord(_Record):
    file: str
    predictor: AnyPredictor
    measure: Measure
    smoothed: bool = False
    temperature: float = Field(gt=0)
    rows: dict[str, int]
    sha256: str | None = None  # of the file
    marks: int = 1  # the version of the quantity marks that its rows had, if the model reads any


class Cascade(_Record):
    """A student answers if its best logit leads by `margin`. The back end `full` gets the rest."""

    full: str
    margin: float


class Backend(_Record):
    """One way to run the model. Its logits are its own, and so is its calibration."""

    file: str
    sha256: str
    calibration: CalibrationRecord | None = None
    device: str = "cpu"  # through ONNX Runtime; any other is through torch
    precision: str = "float32"
    cascade: Cascade | None = None
    # Several models run together if this has their folders, each with the hash of its `file`.
    folds: dict[str, str] = {}
    # Where it was calibrated, and its logits there for `runtime.reference.PAIRS`.
    hardware: str | None = None
    reference: list[list[float]] | None = None

    @property
    def standard_name(self) -> str:
        return backend_name(self.device, self.precision, bool(self.cascade), bool(self.folds))

    @property
    def members(self) -> list["Backend"]:
        """Each of its models as a back end of its own."""
        return [
            self.model_copy(update={"file": f"{folder}/{self.file}", "sha256": found, "folds": {}})
            for folder, found in self.folds.items()
        ] or [self]

    @property
    def tokenizer_folder(self) -> str:
        parent = FAST_FOLDER if self.cascade else next(iter(self.folds), None)
        return f"{parent}/{TRANSFORMERS_FOLDER}" if parent else TRANSFORMERS_FOLDER

    def in_torch(self, bundle: Path, device: str, precision: str) -> "Backend":
        """The same model from its `transformers` folder, not yet calibrated."""
        folder = TRANSFORMERS_FOLDER if self.folds else self.tokenizer_folder
        return self.from_file(bundle, f"{folder}/model.safetensors", device, precision)

    def from_file(self, bundle: Path, file: str, device: str, precision: str) -> "Backend":
        """The same model in another form, not yet calibrated."""
        folds = {folder: sha256(bundle / folder / file) for folder in self.folds}
        together = hashlib.sha256("".join(folds.values()).encode()).hexdigest()
        return Backend(
            file=file,
            sha256=together if folds else sha256(bundle / file),
            folds=folds,
            device=device,
            precision=precision,
            cascade=self.cascade,
        )


class Manifest(_Record):
    format_version: int = FORMAT_VERSION
    task: str
    labels: tuple[str, ...]
    max_length: int
    normalisation: int
    backends: dict[str, Backend]
    provenance: dict[str, Any]
    # Each faster form against full precision on validation, by its name, whether kept or not.
    checks: dict[str, dict[str, Any]] = {}
    # Where the labels are not the model's own: for each, the outputs whose probabilities it sums.
    # A label with none has the logit 0, which makes two labels of a model's one score.
    outputs: tuple[tuple[int, ...], ...] | None = None
    rows_sha256: str | None = None  # of the held-out rows' text, if the bundle keeps it

    @property
    def portable(self) -> str:
        """The back end that scores where no other can."""
        return CROSS_BACKEND if CROSS_BACKEND in self.backends else DEFAULT_BACKEND

    @property
    def calibrated_on(self) -> str:
        return str((self.provenance.get("calibrated_on") or self.provenance["corpus"])["name"])

    @property
    def quickest(self) -> str:
        """Of the full model's exported back ends."""
        return INT8_BACKEND if INT8_BACKEND in self.backends else DEFAULT_BACKEND

    def with_backend(self, name: str, backend: Backend) -> Self:
        return self.model_copy(update={"backends": {**self.backends, name: backend}})

    def with_check(self, name: str, check: dict[str, Any]) -> Self:
        return self.model_copy(update={"checks": {**self.checks, name: check}})

    def save(self, bundle: Path) -> None:
        write_json(bundle / MANIFEST_FILE, self.model_dump(mode="json"))


def backend_name(device: str, precision: str, fast: bool = False, cross: bool = False) -> str:
    kind = "fast-" if fast else "cross-" if cross else ""
    return f"{kind}{'onnx' if device == 'cpu' else device}-{precision}"


def read_manifest(bundle: Path) -> Manifest:
    path = bundle / MANIFEST_FILE
    if (bundle / NONE_FILE).is_file():
        raise ModelError(
            f"There is no model bundle at {bundle}, as the corpus has only binary labels. "
            f"Add --model {bundle.with_name('binary')}."
        )
    if not path.is_file():
        raise ModelError(
            f"There is no model bundle at {bundle}. "
            "Train one with `parasure run`, or give the folder of one with --model."
        )
    try:
        content = read_json(path)
        if (version := content["format_version"]) != FORMAT_VERSION:
            remedy = "Upgrade Parasure." if version > FORMAT_VERSION else "Train it again."
            raise ModelError(
                f"{bundle} has format version {version}, and this Parasure reads "
                f"{FORMAT_VERSION}. {remedy}"
            )
        return Manifest.model_validate(content)
    except (ValueError, KeyError, TypeError) as error:
        raise damaged(path, error) from error


@contextmanager
def known_as(copy: Path, name: str) -> Iterator[None]:
    """Errors about a working copy of a bundle name the original."""
    try:
        yield
    except ModelError as error:
        raise type(error)(str(error).replace(str(copy), name)) from error
