"""What a stage and the flow that started it tell each other, through DVC's command."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from parasure.common.errors import ParasureError, first_line, is_transient, user_message
from parasure.common.files import write_json

FAULT_FILE = "PARASURE_FAULT_FILE"  # where the stage says why it failed
ONLY_CACHED = "PARASURE_ONLY_CACHED"  # its outputs must come from the run cache
NO_FALLBACK = "PARASURE_NO_FALLBACK"  # the starter corpus must not be used in place of MRPC
GPU_POOL = "PARASURE_GPU_POOL"  # the GPU stages run on another pool's CUDA device


@contextmanager
def supervised() -> Iterator[None]:
    """Tell the flow why the block failed, and end with the flow. Outside one, do nothing."""
    if not (file := os.environ.get(FAULT_FILE)):
        yield
        return
    threading.Thread(target=_end_with_the_flow, daemon=True).start()
    killed = "It was killed. Check the machine's memory."
    write_json(Path(file), {"message": killed, "transient": True})
    try:
        if os.environ.get(ONLY_CACHED):
            raise ParasureError(
                "Its outputs didn't arrive from the GPU pool. "
                "Check that both workspaces have the same default DVC remote."
            )
        yield
    except BaseException as error:
        message = user_message(error) or f"{type(error).__name__}: {first_line(error)}."
        write_json(Path(file), {"message": message, "transient": is_transient(error)})
        raise
    Path(file).unlink()


def _end_with_the_flow() -> None:
    """Exit when standard input closes, which it does however the flow ends."""
    while os.read(0, 1):
        pass
    os._exit(1)
