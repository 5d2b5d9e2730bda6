"""Choosing which of a bundle's back ends to score with."""

import re
import shlex
from dataclasses import dataclass

from parasure.common.errors import ModelError, ParameterError
from parasure.runtime.engines import hardware
from parasure.runtime.manifest import CROSS_BACKEND, Manifest
from parasure.runtime.model_uri import is_general, is_registered

_PRECISIONS = ("int8", "float16", "bfloat16", "float32")  # fastest first
_DEVICES = re.compile(r"auto|cpu|mps|torch-cpu|cuda(:[0-9]{1,3})?")


@dataclass(frozen=True)
class BackendOptions:
    """The user's choice of `--fast`, `--device` and `--precision`."""

    fast: bool = False
    device: str = "auto"
    precision: str = "auto"

    def __post_init__(self) -> None:
        if not _DEVICES.fullmatch(self.device):
            raise ParameterError(
                f"The device is {self.device!r}. Use auto, cpu, cuda, cuda:N or mps."
            )
        if self.precision not in ("auto", *_PRECISIONS):
            raise ParameterError(
                f"The precision is {self.precision!r}. Use one of: auto, {', '.join(_PRECISIONS)}."
            )

    @property
    def kind(self) -> str:
        """The device without its number. For `auto`, the best kind that this machine has."""
        return self.device.partition(":")[0] if self.device != "auto" else hardware.gpu() or "cpu"


def options_for(backend: str) -> BackendOptions:
    """Return options with the kind of device and of model that a back end's name gives."""
    kinds = (kind for kind in ("cuda", "mps", "torch-cpu") if kind in backend)
    return BackendOptions(backend.startswith("fast-"), next(kinds, "cpu"))


def candidates(manifest: Manifest, requested: BackendOptions, location: str) -> list[str]:
    """List the calibrated back ends that fit the options, best first.

    The portable back end comes last as a fallback, unless a GPU or a precision was requested.
    Raises `ModelError`, which names `location`, if none fits.
    """
    with_folds = manifest.portable == CROSS_BACKEND and not requested.fast

    def matching(kind: str) -> list[str]:
        """Rank by precision, then prefer this processor's calibration, then the latest."""
        ranks = {
            name: (_PRECISIONS.index(backend.precision), backend.hardware != hardware.processor())
            for name, backend in reversed(manifest.backends.items())
            if backend.calibration
            and backend.device == kind
            and bool(backend.cascade) == requested.fast
            and bool(backend.folds) == with_folds
            and backend.precision in _PRECISIONS
            and requested.precision in ("auto", backend.precision)
        }
        return sorted(ranks, key=ranks.__getitem__)

    portable = manifest.backends.get(manifest.portable)
    if portable is None or portable.calibration is None:
        raise ModelError(
            f"{location} holds no calibration for the {manifest.portable} back end. "
            f"Run `dvc repro calibrate`, and use the bundle in models/{manifest.task}."
        )
    if requested.fast and not any(backend.cascade for backend in manifest.backends.values()):
        raise ModelError(f"{location} holds no calibrated fast model. Score without --fast.")
    names = matching(requested.kind) + (matching("cpu") if requested.device == "auto" else [])
    if not names:
        calibrated = [name for name, backend in manifest.backends.items() if backend.calibration]
        precision = f" in {requested.precision}" if requested.precision != "auto" else ""
        asked = requested.kind + precision + (" with --fast" if requested.fast else "")
        raise ModelError(
            f"{location} holds no calibration for {asked}, only for {', '.join(calibrated)}. "
            f"{remedy(requested, location)}"
        )
    if requested.device in ("auto", "cpu") and requested.precision == "auto":
        names.append(manifest.portable)
    return list(dict.fromkeys(names))


def remedy(requested: BackendOptions, location: str) -> str:
    """Say how to get a calibration for these options."""
    if requested.precision != "auto" and (requested.kind == "cpu" or is_general(location)):
        return "Leave out --precision."
    if is_general(location):
        return "The general model doesn't pass its check there, so use --device cpu."
    if is_registered(location):
        return "Release a model that was calibrated there: see release.devices in params.yaml."
    precision = f" --precision {requested.precision}" if requested.precision != "auto" else ""
    device = requested.kind if requested.device == "auto" else requested.device
    command = f"parasure adapt --model {shlex.quote(location)} --device {device}{precision}"
    return f"To calibrate it here, run `{command}`."
