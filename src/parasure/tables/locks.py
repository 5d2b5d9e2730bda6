"""One job at a time on an output, wherever the output is."""

import hashlib
import json
import os
import socket
import tempfile
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from parasure.common.errors import BusyError, DataError, ParameterError
from parasure.tables.locations import Location

LEASE_SECONDS = 60


def local_scratch_path(place: Location) -> Path:
    """A path on this machine that stands for a remote place, the same in every run."""
    return private_folder() / hashlib.sha256(place.url.encode()).hexdigest()[:16]


def private_folder() -> Path:
    folder = Path(tempfile.gettempdir(), f"parasure-{os.getuid()}")
    folder.mkdir(mode=0o700, exist_ok=True)
    if folder.lstat().st_uid != os.getuid():
        raise DataError(f"{folder} belongs to another user. Set TMPDIR to a folder of your own.")
    return folder


@contextmanager
def locked(output: Location) -> Iterator[Callable[[], None]]:
    """Hold the output. Yields a function that raises if another job has taken it since."""
    lock = output.beside(f".{output.name}.lock")
    if lock.local:
        with _file_lock(lock.local, output):
            yield lambda: None
    else:
        path = local_scratch_path(lock)
        with (
            _file_lock(path, output),
            _lease(lock, output, f"{socket.gethostname()}:{path}") as ask,
        ):
            yield ask


@contextmanager
def _file_lock(path: Path, output: Location) -> Iterator[None]:
    """The system lets go of it when the process dies, so a killed job blocks nothing."""
    path.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(path, blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise _busy(output, "Wait for it") from None
    try:
        yield
    finally:
        path.unlink(missing_ok=True)
        lock.release()


@contextmanager
def _lease(lock: Location, output: Location, owner: str) -> Iterator[Callable[[], None]]:
    """Remote storage has no locks, so the holder keeps renewing a file there.

    The caller holds this machine's lock, so an earlier lease of the same `owner` is a dead job's.
    """
    job, done = uuid.uuid4().hex, threading.Event()
    renewing = threading.RLock()  # S3 fails a read of a file that is replaced meanwhile

    def content() -> bytes:
        return json.dumps({"owner": owner, "job": job, "renewed": time.time()}).encode()

    def check() -> None:
        with renewing:
            holder = json.loads(lock.read())["job"]
        if holder != job:
            raise _busy(output, "It took over while this one was cut off. Wait for it")

    def renew() -> None:
        while not done.wait(LEASE_SECONDS / 6):
            with renewing, suppress(DataError, ParameterError):  # the job's next step reports it
                check()
                lock.write(content())

    if not lock.create(content()):
        held = json.loads(lock.read())
        if held["owner"] != owner and time.time() - held["renewed"] < LEASE_SECONDS:
            host = held["owner"].partition(":")[0]
            raise _busy(
                output, f"It runs on {host}. If it was killed, wait {LEASE_SECONDS} seconds"
            )
        lock.write(content())
    renewer = threading.Thread(target=renew, daemon=True)
    renewer.start()
    try:
        yield check
    finally:
        done.set()
        renewer.join()
        with suppress(DataError, ParameterError):
            check()
            lock.remove()


def _busy(output: Location, remedy: str) -> BusyError:
    return BusyError(f"Another job is writing {output}. {remedy}, or give another output path.")
