"""Resuming a training run. Its checkpoint lives outside DVC's outputs, which a rerun deletes."""

import hashlib
import pickle
import time
from collections.abc import Container, Iterator
from pathlib import Path
from typing import Any

import torch

from parasure.common.console import progress, say
from parasure.common.files import digest, replacing
from parasure.training.optimiser import Optimiser

FORMAT_VERSION = 1
_SECONDS_BETWEEN_SAVES = 30
_TRAINING_TO_SAVING_RATIO = 20


def run_fingerprint(pretrained: Path, *inputs: object) -> str:
    """Hash the training code, the pretrained model's files and the `repr` of a run's inputs."""
    files = [*Path(__file__).parent.glob("*.py"), *filter(Path.is_file, pretrained.iterdir())]
    return hashlib.sha256(repr((inputs, digest(sorted(files)))).encode()).hexdigest()


class Checkpoint:
    """A file of training state, from which only a run with the same fingerprint resumes."""

    def __init__(self, path: Path, fingerprint: str) -> None:
        self._path = path
        self._header = {"format_version": FORMAT_VERSION, "fingerprint": fingerprint}
        self._due_at = time.monotonic() + _SECONDS_BETWEEN_SAVES
        for abandoned in path.parent.glob(f".{path.name}.*.partial"):
            abandoned.unlink()

    def remaining_steps(
        self,
        title: str,
        total: int,
        epoch_ends: Container[int],
        state: dict[str, Any],
        optimiser: Optimiser,
    ) -> Iterator[int]:
        """Restore `state` and `optimiser` in place, then yield the number of each step left.

        `state["step"]` counts the finished steps. Both are saved from time to time, and whenever
        that count is in `epoch_ends`.
        """
        if saved := self.load():
            optimiser.restore(saved)
            state.update({name: saved[name] for name in state})
            say(f"{title}: resuming at step {state['step']} of {total}.")
        with progress(title, total, "step", state["step"]) as bar:
            while state["step"] < total:
                yield state["step"]
                state["step"] += 1
                bar.update()
                if state["step"] in epoch_ends or time.monotonic() >= self._due_at:
                    self.save(state | optimiser.state())

    def load(self) -> dict[str, Any] | None:
        """Return the saved state, or None if it is missing, damaged or from another run."""
        if not self._path.exists():
            return None
        try:
            saved = torch.load(self._path, map_location="cpu", weights_only=True)
        except (OSError, RuntimeError, EOFError, KeyError, pickle.UnpicklingError):
            say(f"{self._path} is damaged, so training starts from the beginning.")
            return None
        if saved["header"] != self._header:
            say(f"{self._path} is from other data, parameters or code, so training starts anew.")
            return None
        state: dict[str, Any] = saved["state"]
        return state

    def save(self, state: dict[str, Any]) -> None:
        """Replace the saved state. If that fails, the earlier one survives."""
        started = time.monotonic()
        # Through a Python file, a full disk raises an OSError that says so.
        with replacing(self._path) as aside, aside.open("wb") as file:
            torch.save({"header": self._header, "state": state}, file)
        ended = time.monotonic()
        # A large model's state is gigabytes, so a slow save puts the next one off.
        pause = _TRAINING_TO_SAVING_RATIO * (ended - started)
        self._due_at = ended + max(_SECONDS_BETWEEN_SAVES, pause)
