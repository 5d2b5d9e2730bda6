"""Progress and notices, on standard error."""

import logging
import sys
import warnings
from typing import Any

from parasure.common.calls import is_python_call, warn

# In a notebook without widgets, tqdm would warn that it falls back to text bars.
with warnings.catch_warnings(action="ignore"):
    from tqdm.auto import tqdm

# A log file keeps every redraw of a bar, so bars redraw seldom when nobody watches.
_SECONDS_BETWEEN_LOG_LINES = 30


def say(message: str, warning: type[Warning] | None = None) -> None:
    """Print a notice on standard error, above any progress bar.

    In a Python call of a public function it is logged instead, or given as this kind of `warning`.
    """
    if not is_python_call():
        tqdm.write(message, file=sys.stderr)
    elif warning:
        warn(message, warning)
    else:
        logging.getLogger("parasure").info(message)


def progress(
    title: str | None, total: int | None, unit: str = "pair", done: int = 0, delay: float = 0
) -> "tqdm[Any]":
    """Show a bar with the rate and the time left after `delay` seconds, unless `title` is None."""
    is_watched = sys.stderr.isatty() or "ipykernel" in sys.modules
    interval = 0.2 if is_watched else _SECONDS_BETWEEN_LOG_LINES
    return tqdm(
        desc=title,
        total=total,
        initial=done,
        unit=unit,
        delay=delay,
        disable=title is None,
        mininterval=interval,
        maxinterval=_SECONDS_BETWEEN_LOG_LINES,
        miniters=1,
        smoothing=0.05,
        dynamic_ncols=True,
    )


def printable(text: str) -> str:
    """Return the text on one line, without characters that a terminal would obey."""
    if text.isprintable():
        return text
    return " ".join("".join(char if char.isprintable() else " " for char in text).split())
