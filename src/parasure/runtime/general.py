"""Finding `general`, the model that ships with Parasure, in the user's cache.

The package holds only its adapter and its calibration. `parasure.export.general` makes a bundle of
them on first use. That runs in a process of its own, so that scoring never imports torch.
"""

import hashlib
import subprocess
import sys
from functools import cache
from pathlib import Path

import onnxruntime

from parasure.common.errors import HardwareError, ModelError
from parasure.common.files import cache_folder, digest
from parasure.runtime.engines.hardware import processor

GENERAL = "general"
STUDENT = "general-student"  # its small model for `--fast`, as the pipeline names an encoder
SHIPPED = Path(__file__).with_name("general_model")
UNUSABLE_DEVICE = 3  # the exit code of the process that prepares it
_TRAINED_MODEL = "models/spt"


def default_model() -> str:
    """Return the model to use when none is named: the one trained here, or else `general`."""
    return _TRAINED_MODEL if Path(_TRAINED_MODEL).exists() else GENERAL


def cached_bundle(device: str = "cpu", fast: bool = False) -> Path:
    """Return where the bundle for this processor and kind of device is, or will be."""
    hardware = _short_hash(processor(), onnxruntime.__version__)
    kind = "fast" if fast else device.partition(":")[0]
    return cache_folder(GENERAL) / version() / f"{kind}-{hardware}"


def prepared_bundle(device: str = "cpu", fast: bool = False) -> Path:
    """Return the bundle's folder, which must not be changed. The first call builds it.

    With `fast`, it is the CPU's bundle with the student added, whose encoder is another download.

    Raises:
        HardwareError: The device can't be used.
        ModelError: The encoder can't be downloaded, or the bundle can't be built.
    """
    folder = cached_bundle(device, fast)
    if folder.exists():
        return folder
    command: list[object] = [sys.executable, "-P", "-m", "parasure.export.general", SHIPPED]
    command += [cached_bundle(device), device, *([folder] if fast else [])]
    done = subprocess.run(
        list(map(str, command)), stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, encoding="utf-8"
    )
    if done.returncode:
        kind = HardwareError if done.returncode == UNUSABLE_DEVICE else ModelError
        raise kind(
            done.stdout.strip()
            or f"Preparing the general model stopped with exit code {done.returncode}. "
            "It needs about 4 GB of free memory. Run the same command again."
        )
    return folder


def merged_model(name: str = GENERAL) -> Path:
    """Return an encoder with its adapter merged in, as `transformers` loads it."""
    bundle = prepared_bundle(fast=True) / "fast" if name == STUDENT else prepared_bundle()
    return bundle / "transformers"


def version() -> str:
    """Identify the adapter and its calibration."""
    return _version(SHIPPED)


@cache
def _version(shipped: Path) -> str:
    files = (path for path in shipped.rglob("*") if path.suffix in (".json", ".safetensors"))
    return digest(sorted(files))[:16]


def _short_hash(*parts: str) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]
