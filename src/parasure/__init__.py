"""Parasure: how two texts relate, and how sure that is. docs/scoring.md lists the functions."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from parasure.common import calls, telemetry
from parasure.common.errors import CalibrationWarning, DataWarning, ParasureError, SpeedWarning

if TYPE_CHECKING:
    from parasure.evaluation.api import evaluate
    from parasure.export.api import calibrate
    from parasure.labelling.api import sample, select
    from parasure.mining.api import deduplicate, mine
    from parasure.mining.leaks.api import leaks
    from parasure.reports.api import compare, report
    from parasure.scoring.api import score
    from parasure.scoring.drift import DriftWarning
    from parasure.scoring.scorer import Scorer

__all__ = [
    "CalibrationWarning",
    "DataWarning",
    "DriftWarning",
    "ParasureError",
    "Scorer",
    "SpeedWarning",
    "calibrate",
    "compare",
    "deduplicate",
    "evaluate",
    "leaks",
    "mine",
    "report",
    "sample",
    "score",
    "select",
]

# Loaded on first use, so that importing Parasure is quick and `parasure.conformal` needs no polars.
_MODULES = calls.FUNCTIONS | dict.fromkeys(("DriftWarning", "Scorer"), "parasure.scoring.scorer")

telemetry.switch_off()


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return getattr(import_module(_MODULES[name]), name)
    raise AttributeError(f"module 'parasure' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
