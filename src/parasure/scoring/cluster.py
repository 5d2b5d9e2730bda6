"""Running shards on a Dask cluster. Workers turn text into logits, and keep no job state."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from typing import Any

from parasure.common.console import say
from parasure.common.errors import (
    HardwareError,
    ModelError,
    ParameterError,
    ParasureError,
    first_line,
)
from parasure.common.labels import Pair
from parasure.runtime.bundle import Bundle
from parasure.runtime.general import GENERAL
from parasure.runtime.manifest import DEFAULT_BACKEND
from parasure.scoring.shards import Computed, Runner, Shard, compute

try:
    import distributed
except ImportError as missing:
    raise ParameterError("Scoring on a cluster needs Dask. Install parasure[dask].") from missing

_SECONDS_TO_ANSWER = 10
CLIENT_OPTIONS: dict[str, Any] = {"timeout": _SECONDS_TO_ANSWER, "set_as_default": False}
_LOADING = threading.Lock()


@contextmanager
def on_cluster(cluster: Any) -> Iterator[Runner]:
    """Yield a runner for a scheduler's address, or for a Dask client, which is left open."""
    if not isinstance(cluster, str):
        yield partial(_run, cluster)
        return
    with reaching(cluster):
        client = distributed.Client(cluster, **CLIENT_OPTIONS)
    with client:
        yield partial(_run, client)


@contextmanager
def reaching(address: str) -> Iterator[None]:
    """Turn a failure to connect to the scheduler at `address` into a `ParameterError`."""
    try:
        yield
    except (OSError, ValueError) as error:
        raise ParameterError(
            f"No Dask scheduler answers at {address} ({first_line(error)}). "
            "Start one, or correct the address, as in tcp://HOST:8786."
        ) from error


def _run(client: Any, bundle: Bundle, shards: Iterator[Shard]) -> Iterator[tuple[Shard, Computed]]:
    """Keep two shards under way for each thread. Dask reassigns those of a lost worker."""
    running: dict[Any, Shard] = {}
    had_workers = True
    while True:
        with _translating_dask_errors():
            threads = sum(client.nthreads().values())
        if had_workers and not threads:
            say("Waiting for a Dask worker to join.")
        had_workers = threads > 0
        while len(running) < max(1, 2 * threads) and (shard := next(shards, None)):
            # Binding the arguments keeps Dask from searching the text for names of its tasks.
            task = partial(
                _on_worker, bundle.location, bundle.fingerprint, bundle.backend, shard.blocks
            )
            with _translating_dask_errors():
                running[client.submit(task, pure=False)] = shard
        if not running:
            return
        # `distributed.wait` needs a global client, which would take over a caller's own Dask work.
        deadline = time.monotonic() + _SECONDS_TO_ANSWER
        while not any(future.done() for future in running) and time.monotonic() < deadline:
            time.sleep(0.02)
        finished = [future for future in running if future.done()]
        for future in finished:
            try:
                with _translating_dask_errors():
                    # If its worker has just died, the result is being computed again.
                    computed = future.result(timeout=_SECONDS_TO_ANSWER)
            except TimeoutError:
                continue
            yield running.pop(future), computed


def _on_worker(location: str, fingerprint: str, backend: str, blocks: list[list[Pair]]) -> Computed:
    with _LOADING:
        bundle = _load_bundle(location, fingerprint, backend)
    return compute(bundle.model, blocks)


@lru_cache(maxsize=2)
def _load_bundle(location: str, fingerprint: str, backend: str) -> Bundle:
    remedy = "Every worker needs the same bundle at that path or URL."
    # Each worker exports the general model for itself, and only float32 is sure to come out equal.
    fault = HardwareError if location == GENERAL and backend != DEFAULT_BACKEND else ModelError
    try:
        bundle = Bundle.load_backend(location, backend)
    except HardwareError as error:
        raise HardwareError(f"A Dask worker reports: {error}") from error
    except ParasureError as error:
        if location == GENERAL:
            raise fault(f"A Dask worker reports: {error}") from error
        cause = str(error).partition(". ")[0]
        raise fault(f"A Dask worker reports: {cause}. {remedy}") from error
    if bundle.fingerprint != fingerprint:
        raise fault(f"A Dask worker has another bundle at {location}. {remedy}")
    say(f"Loaded the {bundle.manifest.task} bundle {fingerprint[:12]}.")
    return bundle


@contextmanager
def _translating_dask_errors() -> Iterator[None]:
    resume = "Then run the same command again: it resumes."
    try:
        yield
    except (ParasureError, TimeoutError):
        raise
    except distributed.KilledWorker as error:
        raise ParasureError(
            f"Dask workers keep dying on one shard. Give them more memory. {resume}"
        ) from error
    except Exception as error:  # only Dask's calls are wrapped, and its errors share no base class
        raise ParasureError(
            f"The Dask cluster failed ({first_line(error)}). Check that it runs, and that each "
            f"worker has this version of Parasure. {resume}"
        ) from error
