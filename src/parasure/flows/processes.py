"""Starting this environment's programs, and ending them with all that they started."""

import os
import subprocess
import sys
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

_SECONDS_TO_END = 10


def environment(variables: Mapping[str, str]) -> dict[str, str]:
    """Each stage's command starts with `python`, which must be this one."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])
    return {**os.environ, "PATH": path, **variables}


def end(processes: Iterable[subprocess.Popen[Any]]) -> None:
    family = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.poll() is None:
                parent = psutil.Process(process.pid)
                family += [parent, *parent.children(recursive=True)]
    for member in family:
        with suppress(psutil.NoSuchProcess):
            member.terminate()
    deadline = time.monotonic() + _SECONDS_TO_END
    while any(map(_is_alive, family)) and time.monotonic() < deadline:
        time.sleep(0.05)
    for member in filter(_is_alive, family):
        with suppress(psutil.NoSuchProcess):
            member.kill()


def _is_alive(process: psutil.Process) -> bool:
    """Without reaping it, which is for its own parent."""
    with suppress(psutil.NoSuchProcess):
        return bool(process.is_running() and process.status() != psutil.STATUS_ZOMBIE)
    return False
