"""Sentence embeddings, and each text's nearest neighbours among them.

The search is exact when that is quick, and otherwise uses Voyager's HNSW graph. FAISS and USearch
each bring an OpenMP runtime, and a second one beside torch's can crash.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain

import numpy as np
from voyager import Index, RecallError, Space

from parasure.common.console import progress
from parasure.common.errors import ModelError, first_line, is_full_disk
from parasure.conformal.measures import Integers
from parasure.runtime.embedder import Vectors, unit
from parasure.runtime.engines import hardware

Embed = Callable[[Sequence[str]], Vectors]

_TEXTS_AT_ONCE = 2048
_TOKENS_A_BATCH = 2048
_CHARACTERS_A_PART = 1000  # about the 256 tokens that the default embedder reads

MOST_EXACT_COMPARISONS = 4 * 10**8
_COSINES_AT_ONCE = 10**7
_ROWS_AT_ONCE = 1024
_LINKS = 12  # of each node in the graph, which HNSW calls M
_BREADTH = 64  # of a search through the graph, which HNSW calls ef


def load_embedder(name: str, device: str = "auto") -> Embed:
    """Load a sentence embedder, and return a function from texts to vectors of length 1.

    A model in the local cache is used as it is, so this works offline.
    """
    import torch
    from sentence_transformers import SentenceTransformer

    from parasure.runtime.engines.quiet import quiet_transformers
    from parasure.training.device import choose_compute

    if device == "auto":
        device = choose_compute().device
    device = device.removeprefix("torch-")
    try:
        with quiet_transformers():
            try:
                model = SentenceTransformer(name, device=device, local_files_only=True)
            except (OSError, ValueError):
                model = SentenceTransformer(name, device=device)
    except Exception as error:  # the Hub's errors share no base class with its client's
        if is_full_disk(error):
            raise
        raise ModelError(
            f"Can't load the embedder {name} ({first_line(error)}). "
            "Check its name and the network, or give --embedder a folder."
        ) from error
    # Half precision is several times as quick where it is native, and moves cosines by about 0.001.
    native = choose_compute()
    if device.startswith(native.device):
        model.to(getattr(torch, native.precision))
    tokens = _TOKENS_A_BATCH * (1 if device == "cpu" else 16)

    def embed(texts: Sequence[str]) -> Vectors:
        """Embed a long text as the mean of its parts, so that all of it counts."""
        if all(len(text) <= _CHARACTERS_A_PART for text in texts):
            return embed_parts(texts)
        parts = [_parts(text) for text in texts]
        starts = np.cumsum([0, *map(len, parts[:-1])])
        return unit(np.add.reduceat(embed_parts(list(chain.from_iterable(parts))), starts))

    def embed_parts(texts: Sequence[str]) -> Vectors:
        # Longest first, so that a batch has little padding and a known size.
        order = np.argsort([-len(text) for text in texts], kind="stable")
        vectors = np.empty((0, 0), np.float32)
        with progress("Embedding", len(texts), "text", delay=2) as bar:
            for start in range(0, len(texts), _TEXTS_AT_ONCE):
                rows = order[start : start + _TEXTS_AT_ONCE]
                chunk = [texts[row] for row in rows]
                batch_size = max(8, tokens // (len(chunk[0]) // 4 + 2))
                encoded = np.asarray(
                    model.encode(chunk, batch_size=batch_size, show_progress_bar=False)
                )
                if not start:
                    vectors = np.empty((len(texts), encoded.shape[1]), np.float32)
                vectors[rows] = unit(encoded.astype(np.float32))
                bar.update(len(rows))
        return vectors

    return embed


def _parts(text: str) -> list[str]:
    size = math.ceil(len(text) / math.ceil(len(text) / _CHARACTERS_A_PART)) if text else 1
    return [text[start : start + size] for start in range(0, len(text) or 1, size)]


def nearest(
    queries: Vectors, among: Vectors | None, most: int, floor: float
) -> tuple[Integers, Integers, Vectors]:
    """Find the `most` nearest vectors to each query, down to a cosine of `floor`.

    Without `among`, the search is among the other queries.

    Returns:
        For each match, the query's row, its neighbour's row, and their cosine.
    """
    stored = queries if among is None else among
    count = min(most + (among is None), len(stored))
    is_small = len(queries) * len(stored) <= MOST_EXACT_COMPARISONS
    search = partial(_exact_search, stored, count) if is_small else _graph_search(stored, count)
    matches = []
    with progress("Searching", len(queries), "text", delay=2) as bar:
        for rows in _batches(len(queries), _ROWS_AT_ONCE):
            keys = search(queries[rows])
            cosines = np.array(
                [stored[near] @ queries[row] for row, near in zip(rows, keys, strict=True)]
            )
            if among is None:
                cosines[keys == rows[:, None]] = -np.inf
            ranks = (-cosines).argsort(axis=1, kind="stable").argsort(axis=1)
            query, column = np.nonzero((cosines >= floor) & (ranks < most))
            matches.append((rows[query], keys[query, column], cosines[query, column]))
            bar.update(len(rows))
    query_rows, neighbours, cosines = map(np.concatenate, zip(*matches, strict=True))
    return query_rows, neighbours, cosines


def _exact_search(stored: Vectors, count: int, queries: Vectors) -> Integers:
    batches = _batches(len(queries), max(1, _COSINES_AT_ONCE // len(stored)))
    best = ((queries[rows] @ stored.T).argpartition(-count)[:, -count:].copy() for rows in batches)
    return np.concatenate(list(best))


def _graph_search(stored: Vectors, count: int) -> Callable[[Vectors], Integers]:
    index = Index(Space.Cosine, stored.shape[1], _LINKS, _BREADTH, max_elements=len(stored))
    with progress("Indexing", len(stored), "text", delay=2) as bar:
        for rows in _batches(len(stored), _ROWS_AT_ONCE):
            # With more threads, the graph would depend on their timing.
            index.add_items(stored[rows], rows.tolist(), num_threads=1)
            bar.update(len(rows))
    breadth = max(_BREADTH, 2 * count)

    def search(queries: Vectors) -> Integers:
        try:
            keys, _ = index.query(queries, count, hardware.cores(), query_ef=breadth)
        except RecallError:  # a part of the graph is cut off from the rest
            return _exact_search(stored, count, queries)
        return np.asarray(keys, dtype=np.int64)

    return search


def _batches(rows: int, size: int) -> list[Integers]:
    return np.array_split(np.arange(rows), range(size, rows, size))
