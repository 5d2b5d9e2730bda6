"""Running shards on a Dask cluster. Workers get text and give logits, and keep no state."""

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
def on_cluster(cluster: Any, bundle: Bundle) -> Iterator[Runner]:
    """`cluster` is a scheduler's address, or a Dask client, which stays open."""
    if not isinstance(cluster, str):
        yield partial(_run, cluster, bundle)
        return
    with reaching(cluster):
        client = distributed.Client(cluster, **CLIENT_OPTIONS)
    with client:
        yield partial(_run, client, bundle)


@contextmanager
def reaching(address: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError) as error:
        raise ParameterError(
            f"No Dask scheduler answers at {address} ({first_line(error)}). "
            "Start one, or correct the address, as in tcp://HOST:8786."
        ) from error


def score_blocks(
    location: str, fingerprint: str, blocks: list[list[Pair]], backend: str = DEFAULT_BACKEND
) -> Computed:
    """This runs on a worker."""
    with _LOADING:
        bundle = _loaded(location, fingerprint, backend)
    return compute(bundle.model, blocks)


@lru_cache(maxsize=2)
def _loaded(location: str, fingerprint: str, backend: str) -> Bundle:
    remedy = "Every worker needs the same bundle at that path or URL."
    try:
        bundle = Bundle.load_backend(location, backend)
    except HardwareError as error:
        raise HardwareError(f"A Dask worker reports: {error}") from error
    except ParasureError as error:
        cause = str(error).partition(". ")[0]
        raise ModelError(f"A Dask worker reports: {cause}. {remedy}") from error
    if bundle.fingerprint != fingerprint:
        raise ModelError(f"A Dask worker has another bundle at {location}. {remedy}")
    say(f"Loaded the {bundle.manifest.task} bundle {fingerprint[:12]}.")
    return bundle


def _run(client: Any, bundle: Bundle, shards: Iterator[Shard]) -> Iterator[tuple[Shard, Computed]]:
    """Keeps two shards a thread under way. Dask hands a lost worker's to the others."""
    running: dict[Any, Shard] = {}
    had_workers = True
    while True:
        with _naming_faults():
            threads = sum(client.nthreads().values())
        if had_workers and not threads:
            say("Waiting for a Dask worker to join.")
        had_workers = threads > 0
        while len(running) < max(1, 2 * threads) and (shard := next(shards, None)):
            # As one bound argument, so that Dask doesn't search the text for names of its tasks.
            task = partial(
                score_blocks, bundle.location, bundle.fingerprint, shard.blocks, bundle.backend
            )
            with _naming_faults():
                running[client.submit(task, pure=False)] = shard
        if not running:
            return
        # `distributed.wait` needs a global client, which would take over a caller's own Dask work.
        look_again = time.monotonic() + _SECONDS_TO_ANSWER
        while not any(future.done() for future in running) and time.monotonic() < look_again:
            time.sleep(0.02)
        finished = [future for future in running if future.done()]
        for future in finished:
            try:
                with _naming_faults():
                    # If its worker has just died, the result is being computed again.
                    computed = future.result(timeout=_SECONDS_TO_ANSWER)
            except TimeoutError:
                continue
            yield running.pop(future), computed


@contextmanager
def _naming_faults() -> Iterator[None]:
    again = "Then run the same command again: it resumes."
    try:
        yield
    except (ParasureError, TimeoutError):
        raise
    except distributed.KilledWorker as error:
        raise ParasureError(
            f"Dask workers keep dying on one shard. Give them more memory. {again}"
        ) from error
    except Exception as error:
        raise ParasureError(
            f"The Dask cluster failed ({first_line(error)}). Check that it runs, and that each "
            f"worker has this version of Parasure. {again}"
        ) from error
