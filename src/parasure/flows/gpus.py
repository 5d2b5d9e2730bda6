"""This machine's CUDA devices: whether torch can use them, and one stage at a time on each."""

import hashlib
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path

from filelock import FileLock, Timeout

from parasure.flows.commands import StageError
from parasure.runtime import hardware
from parasure.storage.locks import private_folder

_PROBE = "import torch; (torch.ones(1, device='cuda') + 1).item()"


def cuda_fault() -> str | None:
    """Why training can't use CUDA here, with the remedy."""
    if not hardware.cuda_devices():
        return (
            "There is no CUDA device. Check `nvidia-smi`, CUDA_VISIBLE_DEVICES and PARASURE_DEVICE."
        )
    done = subprocess.run([sys.executable, "-c", _PROBE], capture_output=True, text=True)
    if done.returncode:
        cause = done.stderr.strip().rpartition("\n")[2][:200].rstrip(".")
        return f"torch can't use the CUDA device ({cause}). Install a CUDA build of torch."
    return None


def check_cuda() -> None:
    if fault := cuda_fault():
        raise StageError(f"This is a GPU run, and it never falls back to the CPU. {fault}")


@contextmanager
def free_gpu(devices: list[str], ended: threading.Event) -> Iterator[dict[str, str]]:
    """Wait for one that no flow of this user holds. Yields the variables that choose it."""
    if not devices:
        yield {}
        return
    for tried, device in enumerate(cycle(devices), 1):
        lock = FileLock(_lock_file(device), blocking=False)
        try:
            lock.acquire()
        except Timeout:
            if tried % len(devices) == 0 and ended.wait(1):
                raise StageError("The run was cancelled.") from None
            continue
        try:
            yield {"CUDA_VISIBLE_DEVICES": device}
        finally:
            lock.release()
        return


def _lock_file(device: str) -> Path:
    return private_folder() / f"gpu-{hashlib.sha256(device.encode()).hexdigest()[:8]}.lock"
