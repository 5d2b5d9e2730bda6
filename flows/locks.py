"""One flow at a time in a workspace, and one stage at a time on each GPU."""

import hashlib
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path

from filelock import FileLock, Timeout

from parasure.common.console import say
from parasure.flows.dvc_commands import StageError
from parasure.runtime.engines import hardware
from parasure.tables.locks import private_folder

_LOCK, _TOKEN = Path(".dvc/tmp/parasure/flow.lock"), Path(".dvc/tmp/parasure/flow")


@contextmanager
def workspace_lock(workspace: Path, wait: bool = True) -> Iterator[str | None]:
    """Hold the workspace, and yield a token. Without `wait`, yield None if it is held already."""
    (workspace / _LOCK).parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(workspace / _LOCK)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        if wait:
            say(f"Waiting for the run that is under way in {workspace}.")
            lock.acquire()
    if not lock.is_locked:
        yield None
        return
    try:
        (workspace / _TOKEN).write_text(token := uuid.uuid4().hex)
        yield token
    finally:
        (workspace / _TOKEN).unlink(missing_ok=True)
        lock.release()


def holds_lock(workspace: Path, token: str) -> bool:
    """Say whether the flow with that token runs in this very workspace."""
    return (workspace / _TOKEN).exists() and (workspace / _TOKEN).read_text() == token


def check_cuda() -> None:
    """Raise `StageError` unless training can use CUDA here."""
    if fault := hardware.cuda_fault():
        raise StageError(f"This is a GPU run, and it never falls back to the CPU. {fault}")


@contextmanager
def free_gpu(devices: list[str], ended: threading.Event) -> Iterator[dict[str, str]]:
    """Wait for a device that no flow of this user holds, and yield the variables that choose it."""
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
