"""Nearest neighbours: exact when that is quick, and otherwise from Voyager's HNSW graph.

FAISS and USearch each bring an OpenMP runtime, and a second one beside torch's can crash.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from voyager import Index, RecallError, Space

from parasure.common.console import progress
from parasure.conformal.measures import Integers
from parasure.mining.embedding import Vectors
from parasure.runtime.hardware import cores

MOST_EXACT_COMPARISONS = 4 * 10**8
_COSINES_AT_ONCE = 10**7
_ROWS_AT_ONCE = 1024
_LINKS, _BREADTH = 12, 64  # of each node in the graph, and of a search through it


def nearest(
    queries: Vectors, among: Vectors | None, most: int, floor: float
) -> tuple[Integers, Integers, Vectors]:
    """Each query's row with those of its `most` nearest, and their cosines, down to `floor`.

    Without `among`, they are the other queries.
    """
    stored = queries if among is None else among
    count = min(most + (among is None), len(stored))
    is_small = len(queries) * len(stored) <= MOST_EXACT_COMPARISONS
    search = partial(_exact, stored, count) if is_small else _by_a_graph(stored, count)
    found = []
    with progress("Searching", len(queries), "text", delay=2) as bar:
        for rows in _runs(len(queries), _ROWS_AT_ONCE):
            keys = search(queries[rows])
            cosines = np.array(
                [stored[k] @ queries[row] for row, k in zip(rows, keys, strict=True)]
            )
            if among is None:
                cosines[keys == rows[:, None]] = -np.inf
            ranks = (-cosines).argsort(axis=1, kind="stable").argsort(axis=1)
            at, place = np.nonzero((cosines >= floor) & (ranks < most))
            found.append((rows[at], keys[at, place], cosines[at, place]))
            bar.update(len(rows))
    own, others, cosines = map(np.concatenate, zip(*found, strict=True))
    return own, others, cosines


def _exact(stored: Vectors, count: int, queries: Vectors) -> Integers:
    runs = _runs(len(queries), max(1, _COSINES_AT_ONCE // len(stored)))
    best = ((queries[rows] @ stored.T).argpartition(-count)[:, -count:].copy() for rows in runs)
    return np.concatenate(list(best))


def _by_a_graph(stored: Vectors, count: int) -> Callable[[Vectors], Integers]:
    index = Index(Space.Cosine, stored.shape[1], _LINKS, _BREADTH, max_elements=len(stored))
    with progress("Indexing", len(stored), "text", delay=2) as bar:
        for rows in _runs(len(stored), _ROWS_AT_ONCE):
            # With more threads, the graph would depend on their timing.
            index.add_items(stored[rows], rows.tolist(), num_threads=1)
            bar.update(len(rows))

    def search(queries: Vectors) -> Integers:
        try:
            keys, _ = index.query(queries, count, cores(), query_ef=max(_BREADTH, 2 * count))
        except RecallError:  # a part of the graph is cut off from the rest
            return _exact(stored, count, queries)
        return np.asarray(keys, dtype=np.int64)

    return search


def _runs(rows: int, size: int) -> list[Integers]:
    return np.array_split(np.arange(rows), range(size, rows, size))
