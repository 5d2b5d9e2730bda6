"""Each vector's nearest neighbours, by matrix products alone.

The search is exact when that is quick. Otherwise it is an inverted file: the vectors are clustered,
and each query is compared with those of its nearest clusters. FAISS and USearch would each bring an
OpenMP runtime, and a second one beside torch's can crash.
"""

import math
from collections.abc import Iterator

import numpy as np

from parasure.common.console import progress
from parasure.conformal.measures import Integers
from parasure.runtime.embedder import Vectors, unit

MOST_EXACT_COMPARISONS = 4 * 10**8
_ROWS_AT_ONCE = 2048  # of either side
_PROBES = 24  # the clusters in which a query is sought
_SAMPLES_A_CLUSTER, _ROUNDS = 32, 6  # of k-means

_Cell = tuple[
    Integers, Integers
]  # some queries, and the stored vectors that they are compared with


def nearest(
    queries: Vectors, among: Vectors | None, most: int, floor: float
) -> tuple[Integers, Integers, Vectors]:
    """Find the `most` nearest vectors to each query, down to a cosine of `floor`.

    Without `among`, the search is among the other queries.

    Returns:
        For each match, the query's row, its neighbour's row, and their cosine.
    """
    stored = queries if among is None else among
    cells = [(np.arange(len(queries)), np.arange(len(stored)))]
    if len(queries) * len(stored) > MOST_EXACT_COMPARISONS:
        cells = _clustered(queries, among)
    best = np.full((len(queries), min(most, len(stored))), -np.inf, np.float32)
    neighbours = np.zeros(best.shape, np.int32)
    to_beat = np.full(len(queries), floor, np.float32)
    blocks = list(_blocks(cells))
    with progress("Searching", len(blocks), "block", delay=2) as bar:
        for rows, members in blocks:
            cosines = queries[rows] @ stored[members].T
            if among is None:
                _, row, column = np.intersect1d(rows, members, True, return_indices=True)
                cosines[row, column] = -np.inf
            gains = cosines.max(axis=1) >= to_beat[rows]  # most queries find nothing in a block
            rows, cosines = rows[gains], np.hstack([best[rows[gains]], cosines[gains]])
            keys = np.hstack([neighbours[rows], np.tile(members.astype(np.int32), (len(rows), 1))])
            top = _largest(cosines, best.shape[1])
            best[rows] = np.take_along_axis(cosines, top, axis=1)
            neighbours[rows] = np.take_along_axis(keys, top, axis=1)
            to_beat[rows] = np.maximum(best[rows].min(axis=1), floor)
            bar.update()
    is_match = best >= floor
    return np.nonzero(is_match)[0], neighbours[is_match].astype(np.int64), best[is_match]


def _clustered(queries: Vectors, among: Vectors | None) -> list[_Cell]:
    """Cluster the stored vectors, and pair each cluster with the queries that are near it."""
    stored = queries if among is None else among
    centres = _centres(stored, min(len(stored), 2 * math.isqrt(len(stored))))
    home = _nearest_centres(stored, centres, 1)
    used, home = np.unique(home, return_inverse=True)  # an empty cluster would waste a probe
    centres = centres[used]
    probed = _nearest_centres(queries, centres, min(_PROBES, len(centres)))
    return list(
        zip(*(_rows_by_cluster(side, len(centres)) for side in (probed, home)), strict=True)
    )


def _centres(vectors: Vectors, count: int) -> Vectors:
    """Run spherical k-means on a sample. Its seed is fixed, so each search finds the same."""
    sample = vectors[
        np.random.default_rng(0).permutation(len(vectors))[: count * _SAMPLES_A_CLUSTER]
    ]
    centres = sample[:count].copy()
    for _ in range(_ROUNDS):
        clusters = _rows_by_cluster(_nearest_centres(sample, centres, 1), count)
        for number, rows in enumerate(clusters):
            if len(rows):
                centres[number] = unit(sample[rows].sum(axis=0))
    return centres


def _nearest_centres(vectors: Vectors, centres: Vectors, count: int) -> Integers:
    batches = (vectors[start : start + _ROWS_AT_ONCE] for start in _starts(vectors))
    return np.concatenate(
        [_largest(batch @ centres.T, count).astype(np.int32) for batch in batches]
    )


def _rows_by_cluster(clusters: Integers, count: int) -> list[Integers]:
    """From each row's clusters, list each cluster's rows."""
    rows = (clusters.ravel().argsort(kind="stable") // clusters.shape[1]).astype(np.int32)
    return np.split(rows, np.bincount(clusters.ravel(), minlength=count).cumsum()[:-1])


def _largest(values: Vectors, count: int) -> Integers:
    """Return the columns of each row's `count` largest values, in no order."""
    if count == 1:
        return np.expand_dims(values.argmax(axis=1), 1)
    return values.argpartition(-count, axis=1)[:, -count:]


def _blocks(cells: list[_Cell]) -> Iterator[_Cell]:
    for rows, members in cells:
        for row in _starts(rows):
            for member in _starts(members):
                yield rows[row : row + _ROWS_AT_ONCE], members[member : member + _ROWS_AT_ONCE]


def _starts(rows: Integers | Vectors) -> range:
    return range(0, len(rows), _ROWS_AT_ONCE)
