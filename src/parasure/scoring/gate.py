"""The rows for which a user wants a build to fail."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import polars as pl

from parasure.common.errors import ParameterError

ROWS_SHOWN = 5
_LONGEST_SHOWN = 200  # characters of a text


@dataclass
class Gate:
    """Counts the rows whose outcome is among `failing`, and keeps the first few."""

    failing: Sequence[str]
    rows: int = 0
    first: list[dict[str, Any]] = field(default_factory=list)

    @classmethod
    def on(cls, failing: Sequence[str], possible: Collection[str]) -> Self:
        """Raise `ParameterError` for an outcome that can't occur, as no build would ever fail."""
        failing = [name.strip() for name in failing]
        for name in failing:
            if name not in possible:
                raise ParameterError(f"--fail-on has {name!r}. Choose from {', '.join(possible)}.")
        return cls(failing)

    def check(self, start: int, outcomes: pl.Series, first: pl.Series, second: pl.Series) -> None:
        """Look at some rows, which are numbered from `start`, each with its two texts."""
        at_fault = outcomes.is_in(list(self.failing)).arg_true()
        self.rows += len(at_fault)
        for at in at_fault.head(ROWS_SHOWN - len(self.first)):
            texts = [(side[at] or "")[:_LONGEST_SHOWN] for side in (first, second)]
            self.first.append({"row": start + at, "outcome": outcomes[at], "texts": texts})

    def report(self) -> dict[str, Any]:
        """Return what a command's counts say of the gate, which is nothing if there is none."""
        return {"failed": {"rows": self.rows, "first": self.first}} if self.failing else {}


def check_has_summary(fail_on: Sequence[str] | None, output: object) -> None:
    """Raise `ParameterError` if a call has a gate, and will return no summary to report it in."""
    if fail_on and output is None:
        raise ParameterError("--fail-on needs an output. Without one, filter the returned rows.")
