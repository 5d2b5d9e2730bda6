"""Resume state for a fine-tuning run. It lives outside DVC's outputs, which a rerun deletes."""

import pickle
import time
from pathlib import Path
from typing import Any

import torch

from parasure.common.console import say
from parasure.common.files import replacing

FORMAT_VERSION = 1
_SECONDS_BETWEEN = 30
_TRAINING_PER_SAVING = 20


class Checkpoint:
    """One file, which only a run with the same fingerprint will resume from."""

    def __init__(self, path: Path, fingerprint: str) -> None:
        self._path = path
        self._header = {"format_version": FORMAT_VERSION, "fingerprint": fingerprint}
        self._due_at = time.monotonic() + _SECONDS_BETWEEN
        for abandoned in path.parent.glob(f".{path.name}.*.partial"):
            abandoned.unlink()

    def load(self) -> dict[str, Any] | None:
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

    def due(self) -> bool:
        return time.monotonic() >= self._due_at

    def save(self, state: dict[str, Any]) -> None:
        started = time.monotonic()
        # Through a Python file, a full disk raises an OSError that says so.
        with replacing(self._path) as aside, aside.open("wb") as file:
            torch.save({"header": self._header, "state": state}, file)
        ended = time.monotonic()
        # A large model's state is gigabytes, so a slow save puts the next one off.
        self._due_at = ended + max(_SECONDS_BETWEEN, _TRAINING_PER_SAVING * (ended - started))
