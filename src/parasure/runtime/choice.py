"""Which of a bundle's back ends to score with."""

import re
import shlex
from dataclasses import dataclass

from parasure.common.errors import ModelError, ParameterError
from parasure.registry.names import is_registered
from parasure.runtime import hardware
from parasure.runtime.manifest import CROSS_BACKEND, Manifest

PRECISIONS = ("int8", "float16", "bfloat16", "float32")  # the quickest first
_DEVICES = re.compile(r"auto|cpu|mps|torch-cpu|cuda(:[0-9]{1,3})?")


@dataclass(frozen=True)
class Wish:
    fast: bool = False
    device: str = "auto"
    precision: str = "auto"

    def __post_init__(self) -> None:
        if not _DEVICES.fullmatch(self.device):
            raise ParameterError(
                f"The device is {self.device!r}. Use auto, cpu, cuda, cuda:N or mps."
            )
        if self.precision not in ("auto", *PRECISIONS):
            raise ParameterError(
                f"The precision is {self.precision!r}. Use one of: auto, {', '.join(PRECISIONS)}."
            )

    @property
    def kind(self) -> str:
        """Of the device. For `auto`, of the best that the machine has."""
        return self.device.partition(":")[0] if self.device != "auto" else hardware.gpu() or "cpu"


def candidates(manifest: Manifest, wish: Wish, location: str) -> list[str]:
    """The calibrated back ends that meet the wish, the best first, and then the portable one.

    That stands in only on a CPU, and not when the user has named a precision.
    """
    with_folds = manifest.portable == CROSS_BACKEND and not wish.fast

    def matching(kind: str) -> list[str]:
        """Among equals, the latest first."""
        found = {
            name: (PRECISIONS.index(backend.precision), backend.hardware != hardware.processor())
            for name, backend in reversed(manifest.backends.items())
            if backend.calibration
            and backend.device == kind
            and bool(backend.cascade) == wish.fast
            and bool(backend.folds) == with_folds
            and backend.precision in PRECISIONS
            and wish.precision in ("auto", backend.precision)
        }
        return sorted(found, key=found.__getitem__)

    portable = manifest.backends.get(manifest.portable)
    if portable is None or portable.calibration is None:
        raise ModelError(
            f"{location} holds no calibration for the {manifest.portable} back end. "
            f"Run `dvc repro calibrate`, and use the bundle in models/{manifest.task}."
        )
    if wish.fast and not any(backend.cascade for backend in manifest.backends.values()):
        raise ModelError(f"{location} holds no calibrated fast model. Score without --fast.")
    names = matching(wish.kind) + (matching("cpu") if wish.device == "auto" else [])
    if not names:
        held = ", ".join(name for name, each in manifest.backends.items() if each.calibration)
        asked = [wish.kind, wish.precision] if wish.precision != "auto" else [wish.kind]
        what = " in ".join(asked) + (" with --fast" if wish.fast else "")
        raise ModelError(
            f"{location} holds no calibration for {what}, only for {held}. {remedy(wish, location)}"
        )
    if wish.device in ("auto", "cpu") and wish.precision == "auto":
        names.append(manifest.portable)
    return list(dict.fromkeys(names))


def remedy(wish: Wish, location: str) -> str:
    """How to get a calibration for the wish."""
    if wish.kind == "cpu" and wish.precision != "auto":
        return "Leave out --precision."
    if is_registered(location):
        return "Release a model that was calibrated there: see release.devices in params.yaml."
    precision = f" --precision {wish.precision}" if wish.precision != "auto" else ""
    device = wish.kind if wish.device == "auto" else wish.device
    command = f"parasure adapt --model {shlex.quote(location)} --device {device}{precision}"
    return f"To calibrate it here, run `{command}`."
