"""One flow at a time in a workspace. The system frees the lock however a flow ends."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from parasure.common.console import say

_LOCK, _TOKEN = Path(".dvc/tmp/parasure/flow.lock"), Path(".dvc/tmp/parasure/flow")


@contextmanager
def turn(workspace: Path, wait: bool = True) -> Iterator[str | None]:
    """Yields a token for this turn, or None if another flow has its turn and `wait` is off."""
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


def is_turn_of(workspace: Path, token: str) -> bool:
    """Whether the flow with that token runs in this very workspace."""
    return (workspace / _TOKEN).exists() and (workspace / _TOKEN).read_text() == token
