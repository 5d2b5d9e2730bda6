"""The errors that a user can act on, and how a command reports them."""

import errno
import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from pathlib import Path

# Libraries written in Rust or C report a full disk as text, not as an OSError.
_FULL_DISK_TEXTS = ("No space left on device", "Disk quota exceeded", "database or disk is full")
_CREDENTIALS = re.compile(r"(?<=://)[^/@]*@")
# By name, as each HTTP library has classes of its own.
_NETWORK_ERRORS = {
    *("ConnectionError", "TimeoutError", "gaierror", "TransportError", "ClientConnectionError"),
    "HTTPClientError",
}


class ParasureError(Exception):
    """A failure whose message names the cause and the remedy."""


class ParameterError(ParasureError):
    """A parameter or an option is wrong."""


class DataError(ParasureError):
    """A corpus or a user's file can't be used."""


class StorageError(DataError):
    """Remote storage failed, which says nothing about the file."""


class BusyError(ParameterError):
    """Another job holds the output."""


class ModelError(ParasureError):
    """A model can't be downloaded, trained, exported or loaded."""


class NotFiniteError(ModelError):
    """A logit is infinite or not a number."""


class HardwareError(ModelError):
    """A back end can't run on this machine."""


class MismatchError(HardwareError):
    """A back end gives other logits here than where it was calibrated."""


class SpeedWarning(UserWarning):
    """Scoring takes a slower path than it could."""


class CalibrationWarning(UserWarning):
    """The calibration rows are too few for what was asked."""


class DataWarning(UserWarning):
    """Some of the input was left out."""


def first_line(error: BaseException) -> str:
    """Shorten another library's error message, to quote it in ours."""
    lines = str(error).strip().splitlines()
    return lines[0][:200].rstrip(".: ") if lines else type(error).__name__


def user_message(error: BaseException) -> str | None:
    """Return the message for an expected failure, or None for a bug, which keeps its traceback."""
    if is_full_disk(error):
        return "The disk is full. Free some space, then run the same command again."
    if isinstance(error, ParasureError):
        return str(error)
    if "CUDA out of memory" in str(error):
        return "The GPU is out of memory. Lower batch_size in params.yaml, or free the GPU."
    if isinstance(error, OSError) and error.filename:
        return f"Can't use {error.filename}: {error.strerror}. Check the path and its permissions."
    return None


@contextmanager
def short_errors() -> Iterator[None]:
    """Report each warning, and an expected failure, as one line on standard error."""
    warnings.formatwarning = lambda message, *_, **__: f"warning: {message}\n"
    try:
        yield
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        raise SystemExit(130) from None
    except Exception as error:
        message = user_message(error)
        if message is None:
            raise
        print(f"error: {message}", file=sys.stderr)
        raise SystemExit(1) from None


def without_credentials(text: str) -> str:
    """Remove the user name and the password from each URL in the text."""
    return _CREDENTIALS.sub("", text)


def is_transient(error: BaseException | None) -> bool:
    """Say whether the network caused the error, so that a retry may succeed."""
    if error is None:
        return False
    status = getattr(getattr(error, "response", None), "status_code", 0)
    return (
        not _NETWORK_ERRORS.isdisjoint(kind.__name__ for kind in type(error).__mro__)
        or status in (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.REQUEST_TIMEOUT)
        or status >= HTTPStatus.INTERNAL_SERVER_ERROR
        or is_transient(error.__cause__ or error.__context__)
    )


def is_full_disk(error: BaseException | None) -> bool:
    """Say whether a full disk caused the error."""
    if error is None:
        return False
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return True
    says_so = not isinstance(error, ParasureError) and any(
        text in str(error) for text in _FULL_DISK_TEXTS
    )
    return says_so or is_full_disk(error.__cause__ or error.__context__)


def damaged(path: Path, error: Exception) -> ModelError:
    """Return the error for a file of a bundle that can't be read."""
    return ModelError(f"{path} is missing or damaged ({first_line(error)}). Copy the bundle again.")
