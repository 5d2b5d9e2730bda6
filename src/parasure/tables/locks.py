"""Locking an output, local or remote, so that one job at a time writes it."""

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


def local_scratch_path(location: Location) -> Path:
    """Return a path on this machine that stands for a remote location, the same in every run."""
    return private_folder() / hashlib.sha256(location.url.encode()).hexdigest()[:16]


def private_folder() -> Path:
    """Return this user's temporary folder, creating it with no access for others."""
    folder = Path(tempfile.gettempdir(), f"parasure-{os.getuid()}")
    folder.mkdir(mode=0o700, exist_ok=True)
    if folder.lstat().st_uid != os.getuid():
        raise DataError(f"{folder} belongs to another user. Set TMPDIR to a folder of your own.")
    return folder


@contextmanager
def locked(output: Location) -> Iterator[Callable[[], None]]:
    """Lock the output, or raise `BusyError` if another job holds it.

    Yields a function that raises `BusyError` if another job has taken the lock over since.
    """
    lock = output.beside(f".{output.name}.lock")
    if lock.local:
        with _file_lock(lock.local, output):
            yield lambda: None
    else:
        path = local_scratch_path(lock)
        owner = f"{socket.gethostname()}:{path}"
        with _file_lock(path, output), _lease(lock, output, owner) as check:
            yield check


@contextmanager
def _file_lock(path: Path, output: Location) -> Iterator[None]:
    """Hold a lock that the system releases when the process dies, so a killed job blocks none."""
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
    """Keep renewing a lease file, which stands in for the lock that remote storage lacks.

    The caller holds this machine's lock, so an earlier lease of the same `owner` is a dead job's.
    """
    job = uuid.uuid4().hex
    done = threading.Event()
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
