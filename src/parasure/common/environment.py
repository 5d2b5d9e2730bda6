"""Setting environment variables for a while, for the libraries that take no argument instead."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager


@contextmanager
def default_variables(variables: Mapping[str, str]) -> Iterator[None]:
    """Set the variables that the user hasn't set, until the block ends."""
    added = {name: value for name, value in variables.items() if name not in os.environ}
    os.environ.update(added)
    try:
        yield
    finally:
        for name in added:
            os.environ.pop(name, None)
