"""What this machine has, found without importing torch."""

import ctypes
import os
import platform
import re
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

_VECTOR_FLAGS = (
    *("avx2", "avx_vnni", "avx512f", "avx512_vnni", "avx512_bf16", "amx_int8", "amx_bf16"),
    *("asimd", "asimddp", "i8mm", "bf16", "sve"),
)


def cores() -> int:
    """Those that this process may use. `OMP_NUM_THREADS` lowers it."""
    usable = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return min(usable, int(asked) or usable) if asked.isdecimal() else usable


@cache
def processor() -> str:
    """Its name, and its vector instructions where the system lists them."""
    described = ""
    with suppress(OSError):
        described = Path("/proc/cpuinfo").read_text()
    name = re.search(r"^model name\s*: (.+)", described, re.MULTILINE)
    listed = re.search(r"^(?:flags|Features)\s*: (.+)", described, re.MULTILINE)
    flags = [flag for flag in _VECTOR_FLAGS if listed and flag in listed[1].split()]
    return (name[1] if name else platform.machine()) + (f" ({', '.join(flags)})" if flags else "")


def gpu() -> str | None:
    """`cuda` or `mps`, whether or not torch can use it. `PARASURE_DEVICE=cpu` hides it."""
    return None if os.environ.get("PARASURE_DEVICE") == "cpu" else _installed_gpu()


@cache
def _installed_gpu() -> str | None:
    if sys.platform == "darwin":
        return "mps" if platform.machine() == "arm64" else None
    return "cuda" if _cuda_count() else None


def cuda_devices() -> list[str]:
    """Each as `CUDA_VISIBLE_DEVICES` would name it."""
    count = _cuda_count() if gpu() == "cuda" else 0
    named = os.environ.get("CUDA_VISIBLE_DEVICES")
    return named.split(",")[:count] if named else [str(number) for number in range(count)]


@cache
def _cuda_count() -> int:
    count = ctypes.c_int(0)
    with suppress(OSError, AttributeError):
        driver = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
        if driver.cuInit(0) == 0:
            driver.cuDeviceGetCount(ctypes.byref(count))  # which heeds CUDA_VISIBLE_DEVICES
    return count.value
