"""When two sentences or two pairs count as the same, and which pairs belong together."""

import hashlib
import unicodedata
from collections.abc import Iterable

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components


def sentence_key(text: str) -> str:
    """The sentence without case, spacing or punctuation, in any script."""
    folded = unicodedata.normalize("NFKC", text).casefold()
    key = "".join(char for char in folded if unicodedata.category(char)[0] in "LMN")
    return key or "".join(folded.split())


def pair_id(first: str, second: str) -> str:
    """An id that follows from the pair's content, whichever sentence comes first."""
    keys = sorted((sentence_key(first), sentence_key(second)))
    return hashlib.sha256("\t".join(keys).encode()).hexdigest()[:16]


def sentence_groups(pairs: Iterable[tuple[str, str]]) -> list[str]:
    """Name each pair's group by the group's smallest sentence key.

    Pairs that share a sentence, directly or through other pairs, are in one group.
    """
    keyed = [(sentence_key(first), sentence_key(second)) for first, second in pairs]
    if not keyed:
        return []
    keys = sorted({key for pair in keyed for key in pair})
    node = {key: number for number, key in enumerate(keys)}
    starts, ends = np.array([(node[first], node[second]) for first, second in keyed]).T
    graph = coo_array((np.ones(len(keyed)), (starts, ends)), shape=(len(keys), len(keys)))
    _, component = connected_components(graph, directed=False)
    _, smallest = np.unique(component, return_index=True)
    return [keys[smallest[component[start]]] for start in starts]


def draw(seed: int, key: str) -> float:
    """A number in [0, 1) that is fixed by the seed and the key, on every platform and version."""
    digest = hashlib.sha256(f"{seed}:{key}".encode()).digest()
    return (int.from_bytes(digest[:8]) >> 11) / 2**53
