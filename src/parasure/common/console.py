"""Progress and notices, on standard error."""

import sys
from typing import Any

from tqdm import tqdm

# A log file keeps every redraw of a bar, so bars redraw seldom when there is no terminal.
_SECONDS_BETWEEN_LOG_LINES = 30


def say(message: str) -> None:
    """Print a notice on standard error, above any progress bar."""
    tqdm.write(message, file=sys.stderr)


def progress(
    title: str | None, total: int | None, unit: str = "pair", done: int = 0, delay: float = 0
) -> "tqdm[Any]":
    """Show a bar with the rate and the time left after `delay` seconds, unless `title` is None."""
    interval = 0.2 if sys.stderr.isatty() else _SECONDS_BETWEEN_LOG_LINES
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
