"""One line of the doctor's report."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Finding:
    topic: str
    found: str
    level: Literal["ok", "warning", "problem"] = "ok"  # a problem stops a run
    remedy: str = ""
