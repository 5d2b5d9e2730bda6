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
from parasure.runtime.manifest import MANIFEST_FILE, Backend

GENERAL = "general"
SHIPPED = Path(__file__).with_name("general_model")
UNUSABLE_DEVICE = 3  # the exit code of the process that prepares it
_TRAINED_MODEL = "models/spt"


def default_model() -> str:
    """Return the model to use when none is named: the one trained here, or else `general`."""
    return _TRAINED_MODEL if Path(_TRAINED_MODEL).exists() else GENERAL


def is_general(location: object) -> bool:
    """Return whether a model's location means `general`, and not a user's bundle of that name."""
    return location == GENERAL and not Path(GENERAL, MANIFEST_FILE).exists()


def cached_bundle(device: str = "cpu") -> Path:
    """Return where the bundle for this processor and kind of device is, or will be."""
    hardware = _short_hash(processor(), onnxruntime.__version__)
    return cache_folder(GENERAL) / _version(SHIPPED) / f"{device}-{hardware}"


def prepared_bundle(device: str = "cpu") -> Path:
    """Return the bundle's folder, which must not be changed. The first call builds it.

    Raises:
        HardwareError: The device can't be used.
        ModelError: The encoder can't be downloaded, or the bundle can't be built.
    """
    folder = cached_bundle(device)
    if folder.exists():
        return folder
    command = [sys.executable, "-P", "-m", "parasure.export.general", SHIPPED, folder, device]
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


def fingerprint(backend: Backend) -> str:
    """Identify a back end's logits, so that it is equal on all machines on which they are.

    Exports in floating point agree wherever they are made, and int8 ones need not.
    """
    weights = (backend.sha256, backend.hardware) if backend.precision == "int8" else None
    return hashlib.sha256(
        repr((_version(SHIPPED), backend.standard_name, weights)).encode()
    ).hexdigest()


@cache
def _version(shipped: Path) -> str:
    files = (path for path in shipped.rglob("*") if path.suffix in (".json", ".safetensors"))
    return digest(sorted(files))[:16]


def _short_hash(*parts: str) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]
