"""Parasure: how two sentences relate, and how sure that is."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from parasure.common import telemetry
from parasure.common.errors import ParasureError

if TYPE_CHECKING:
    from parasure.scoring.drift import DriftWarning
    from parasure.scoring.scorer import Scorer

__all__ = ["DriftWarning", "ParasureError", "Scorer"]

telemetry.switch_off()


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `parasure.conformal` and `parasure.training` need no polars.
    if name in ("DriftWarning", "Scorer"):
        return getattr(import_module("parasure.scoring.scorer"), name)
    raise AttributeError(f"module 'parasure' has no attribute {name!r}")
