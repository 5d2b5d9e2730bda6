"""Parasure: how two sentences relate, and how sure that is."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from parasure.common import telemetry
from parasure.common.errors import ParasureError

if TYPE_CHECKING:
    from parasure.scoring.scorer import Scorer

__all__ = ["ParasureError", "Scorer"]

telemetry.switch_off()


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `parasure.conformal` and `parasure.training` need no polars.
    if name == "Scorer":
        return import_module("parasure.scoring.scorer").Scorer
    raise AttributeError(f"module 'parasure' has no attribute {name!r}")
