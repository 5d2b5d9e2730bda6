"""Embedding a whole list, in chunks that an interrupted job keeps."""

import io
import math
from collections.abc import Sequence
from contextlib import suppress
from itertools import chain

import numpy as np
import xxhash
from numpy.typing import NDArray

from parasure.common.console import progress
from parasure.mining.embedders import Embed
from parasure.runtime.embedder import Vectors, unit
from parasure.scoring.state import read_checked, write_checked
from parasure.tables.locations import Location

CHUNK_TEXTS = 8192
_CHARACTERS_A_PART = 1000  # about the 256 tokens that the default embedder reads


def embed_list(texts: Sequence[str], embed: Embed, folder: Location) -> Vectors:
    """Embed the texts, and keep each chunk in `folder`, which must be for this embedder alone."""
    vectors = np.empty((0, 0), np.float32)
    with progress("Embedding", len(texts), "text", delay=2) as bar:
        for start in range(0, len(texts), CHUNK_TEXTS):
            chunk = _chunk_vectors(texts[start : start + CHUNK_TEXTS], embed, folder)
            if not start:
                vectors = np.empty((len(texts), chunk.shape[1]), np.float32)
            vectors[start : start + len(chunk)] = unit(chunk.astype(np.float32))
            bar.update(len(chunk))
    return vectors


def _chunk_vectors(texts: Sequence[str], embed: Embed, folder: Location) -> NDArray[np.float16]:
    """Read a chunk's vectors, or else compute and save them. Either way, they are in float16."""
    file = folder / f"{xxhash.xxh3_128_hexdigest(repr(texts).encode())}.npy"
    with suppress(ValueError, EOFError):  # a missing or damaged file is made again
        return np.asarray(np.load(io.BytesIO(read_checked(file))), np.float16)
    parts = [_parts(text) for text in texts]  # a long text is the mean of its parts
    starts = np.cumsum([0, *map(len, parts[:-1])])
    sums = np.add.reduceat(embed(list(chain.from_iterable(parts))), starts)
    vectors = unit(sums).astype(np.float16)
    np.save(content := io.BytesIO(), vectors)
    write_checked(file, content.getvalue())
    return vectors


def _parts(text: str) -> list[str]:
    size = math.ceil(len(text) / math.ceil(len(text) / _CHARACTERS_A_PART)) if text else 1
    return [text[start : start + size] for start in range(0, len(text) or 1, size)]
