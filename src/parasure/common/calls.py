"""How the public functions behave when a program calls them, and not the `parasure` command.

They then log their notices in place of printing them, and their messages name arguments in place of
options.
"""

import inspect
import re
import sys
import warnings
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import ParamSpec, TypeVar

from parasure.common.errors import ParasureError, user_message

P = ParamSpec("P")
R = TypeVar("R")

FUNCTIONS = {
    "compare": "parasure.reports.api",
    "score": "parasure.scoring.api",
    "mine": "parasure.mining.api",
    "deduplicate": "parasure.mining.api",
    "leaks": "parasure.mining.leaks.api",
    "sample": "parasure.labelling.api",
    "calibrate": "parasure.export.api",
    "evaluate": "parasure.evaluation.api",
    "select": "parasure.labelling.api",
    "report": "parasure.reports.api",
}
_COMMAND = re.compile(rf"`parasure ({'|'.join(FUNCTIONS)})`")
_OPTION = re.compile(r"(?<![^\s(])--([a-z]+(?:-[a-z]+)*)(?: [A-Z]+\b)*")
_READING = ("header", "separator", "quoting", "encoding", "sheet", "split", "keep_going")

_is_command = ContextVar("is_command", default=False)
_arguments: ContextVar[Collection[str]] = ContextVar("arguments", default=())  # of the running call


def public(function: Callable[P, R]) -> Callable[P, R]:
    """Make a function quiet, and make each failure that a user can mend a `ParasureError`."""
    names = {*inspect.signature(function).parameters, *_READING}

    @wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> R:
        if _is_command.get():
            return function(*args, **kwargs)
        token = _arguments.set(names)
        try:
            return function(*args, **kwargs)
        except ParasureError as error:
            error.args = (_reworded(str(error)),)
            raise
        except Exception as error:
            if message := user_message(error):
                raise ParasureError(message) from error
            raise
        finally:
            _arguments.reset(token)

    return call


@contextmanager
def as_command() -> Iterator[None]:
    """Let the public functions print their notices and name options, as the command does."""
    token = _is_command.set(True)
    try:
        yield
    finally:
        _is_command.reset(token)


def is_python_call() -> bool:
    """Tell whether a public function is running, and a program has called it."""
    return bool(_arguments.get())


def warn(message: str, category: type[Warning]) -> None:
    """Give a warning that points to the line at which the user's program called Parasure."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith(
        ("parasure.", "contextlib")
    ):
        frame, level = frame.f_back, level + 1
    warnings.warn(_reworded(message), category, stacklevel=level)


def _reworded(message: str) -> str:
    """In a Python call, turn `--label-column NAME` into `label_column`, and so on."""

    def argument(option: re.Match[str]) -> str:
        name = option[1].replace("-", "_")
        return f"`{name}`" if name in _arguments.get() else option[0]

    if not is_python_call():
        return message
    return _COMMAND.sub(r"`parasure.\1`", _OPTION.sub(argument, message))
