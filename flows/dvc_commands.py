"""Running DVC in a workspace, several commands at once, until the flow is cancelled."""

import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import psutil

from parasure.common.errors import ParasureError
from parasure.common.files import read_json
from parasure.common.supervision import FAULT_FILE

_SECONDS_TO_END = 10


class StageError(ParasureError):
    """A stage could not run. If the failure is `transient`, another try may succeed."""

    def __init__(self, message: str, transient: bool = False) -> None:
        super().__init__(message)
        self.transient = transient  # so that another try may succeed


class DvcCommands:
    """Runs DVC commands from any thread. Leaving the `with` block ends those still running."""

    def __init__(self, workspace: Path, variables: Mapping[str, str]) -> None:
        self.workspace, self._variables = workspace, variables
        self.ended = threading.Event()
        self._running: set[subprocess.Popen[str]] = set()
        self._starting = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._starting:
            self.ended.set()
        end(list(self._running))

    def repro(self, stage: str, *flags: str, **variables: str) -> None:
        """Run one stage, unless it is up to date or in DVC's run cache."""
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "fault.json")
            variables = {**variables, FAULT_FILE: str(file)}
            status, _ = self._dvc("repro", "--single-item", *flags, stage, variables=variables)
            if status == 0:
                return
            fault = read_json(file) if file.exists() else None
        if fault is None:  # DVC's own
            fault = {"message": "Mend the cause above, then run again.", "transient": status < 0}
        raise StageError(f"The stage {stage} failed. {fault['message']}", fault["transient"])

    def stale(self, *stages: str) -> set[str]:
        """Return the stages, of these or of all, whose own inputs have changed."""
        status, listed = self._dvc("status", "--json", *stages, stdout=subprocess.PIPE)
        if status:
            raise StageError("`dvc status` failed. Mend the cause above, then run again.")
        return set(json.loads(listed))

    def transfer(self, *arguments: str) -> None:
        """Run `dvc push` or `dvc pull`."""
        if self._dvc(*arguments)[0]:
            message = f"`dvc {arguments[0]}` failed. Check the DVC remote and its credentials."
            raise StageError(message, transient=True)

    def check_goes_on(self) -> None:
        """Raise `StageError` if the flow was cancelled."""
        if self.ended.is_set():
            raise StageError("The run was cancelled.")

    def _dvc(
        self, *arguments: str, variables: Mapping[str, str] = {}, **streams: Any
    ) -> tuple[int, str]:
        command = [sys.executable, "-m", "dvc", "--wait-for-lock", *arguments]
        env = environment({**self._variables, **variables})
        with self._starting:
            self.check_goes_on()
            # A stage ends when this pipe closes: see `parasure.common.supervision`.
            process = subprocess.Popen(
                command, cwd=self.workspace, env=env, stdin=subprocess.PIPE, text=True, **streams
            )
            self._running.add(process)
        output = process.stdout.read() if process.stdout else ""
        process.wait()
        for stream in filter(None, (process.stdin, process.stdout)):
            stream.close()
        self._running.remove(process)
        self.check_goes_on()
        return process.returncode, output


def environment(variables: Mapping[str, str]) -> dict[str, str]:
    """Return the environment for a child process, in which `python` is this interpreter."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])
    return {**os.environ, "PATH": path, **variables}


def end(processes: Iterable[subprocess.Popen[Any]]) -> None:
    """Terminate the processes with all their descendants, and kill those that linger."""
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
    """Check a process without reaping it, which only its own parent may do."""
    with suppress(psutil.NoSuchProcess):
        return bool(process.is_running() and process.status() != psutil.STATUS_ZOMBIE)
    return False
