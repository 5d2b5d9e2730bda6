"""Detecting this machine's processor and GPUs, without importing torch."""

import ctypes
import os
import platform
import re
import subprocess
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

_PROBE = "import torch; (torch.ones(1, device='cuda') + 1).item()"
_VECTOR_FLAGS = (
    *("avx2", "avx_vnni", "avx512f", "avx512_vnni", "avx512_bf16", "amx_int8", "amx_bf16"),
    *("asimd", "asimddp", "i8mm", "bf16", "sve"),
)


def cores() -> int:
    """Count the cores that this process may use, within any container's quota.

    `OMP_NUM_THREADS` lowers the count.
    """
    usable = _allowed_cores()
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return min(usable, int(limit) or usable) if limit.isdecimal() else usable


@cache
def _allowed_cores() -> int:
    from joblib import cpu_count  # slow to import

    return int(cpu_count())


@cache
def processor() -> str:
    """Name the processor, with its vector instructions where the system lists them."""
    cpuinfo = ""
    with suppress(OSError):
        cpuinfo = Path("/proc/cpuinfo").read_text()
    name = re.search(r"^model name\s*: (.+)", cpuinfo, re.MULTILINE)
    listed = re.search(r"^(?:flags|Features)\s*: (.+)", cpuinfo, re.MULTILINE)
    flags = [flag for flag in _VECTOR_FLAGS if listed and flag in listed[1].split()]
    return (name[1] if name else platform.machine()) + (f" ({', '.join(flags)})" if flags else "")


def gpu() -> str | None:
    """Return `cuda` or `mps` if there is a GPU, whether or not torch can use it.

    `PARASURE_DEVICE=cpu` hides it.
    """
    return None if os.environ.get("PARASURE_DEVICE") == "cpu" else _installed_gpu()


@cache
def _installed_gpu() -> str | None:
    if sys.platform == "darwin":
        return "mps" if platform.machine() == "arm64" else None
    return "cuda" if _cuda_count() else None


def cuda_devices() -> list[str]:
    """List the CUDA devices, as `CUDA_VISIBLE_DEVICES` would name them."""
    count = _cuda_count() if gpu() == "cuda" else 0
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    return visible.split(",")[:count] if visible else [str(number) for number in range(count)]


def cuda_fault() -> str | None:
    """Return why training can't use CUDA here, with the remedy, or None if it can."""
    if not cuda_devices():
        return (
            "There is no CUDA device. Check `nvidia-smi`, CUDA_VISIBLE_DEVICES and PARASURE_DEVICE."
        )
    done = subprocess.run([sys.executable, "-c", _PROBE], capture_output=True, text=True)
    if done.returncode:
        cause = done.stderr.strip().rpartition("\n")[2][:200].rstrip(".")
        return (
            f"torch can't use the CUDA device ({cause}). Install a CUDA build of torch that "
            "fits the card and its driver, as `make install` does."
        )
    return None


@cache
def _cuda_count() -> int:
    count = ctypes.c_int(0)
    with suppress(OSError, AttributeError):
        driver = ctypes.CDLL("libcuda.so.1")
        if driver.cuInit(0) == 0:
            driver.cuDeviceGetCount(ctypes.byref(count))  # which heeds CUDA_VISIBLE_DEVICES
    return count.value
