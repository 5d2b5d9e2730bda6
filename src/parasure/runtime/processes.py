"""Spreading work that is written in Python over the cores, which threads can't do."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from parasure.common.environment import default_variables
from parasure.runtime.engines.hardware import cores

_Part = TypeVar("_Part")
_Result = TypeVar("_Result")

_MOST_PROCESSES = 6  # which give results as fast as the caller can tokenise them
_IDLE_SECONDS = 10  # after which a process ends, even if its parent was killed


def map_in_processes(
    function: Callable[[_Part], _Result], parts: Iterable[_Part]
) -> Iterator[_Result]:
    """Work as `map` does, in processes that later calls use again."""
    from joblib import Parallel, delayed  # slow to import

    pool = Parallel(
        min(cores(), _MOST_PROCESSES),
        backend="loky",
        return_as="generator",
        idle_worker_timeout=_IDLE_SECONDS,
    )
    # Otherwise, a file such as `random.py` among the user's data would be imported.
    with default_variables({"PYTHONSAFEPATH": "1"}):
        results: Iterator[_Result] = pool(map(delayed(function), parts))
    return results
