"""Sentence embeddings, from any model that sentence-transformers loads."""

import os
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from parasure.common.console import progress
from parasure.common.errors import ModelError, first_line, is_full_disk
from parasure.runtime import hardware

Vectors = NDArray[np.float32]  # each of length 1
Embed = Callable[[Sequence[str]], Vectors]

_TEXTS_AT_ONCE = 2048
_TOKENS_A_BATCH = 2048
_CHARACTERS_SEEN = 8000  # far past any embedder's limit, and quick to tokenise
# On a CPU, torch keeps kernels for up to 1,024 shapes, which takes about a GB. Sorted texts
# seldom come back to a shape.
_KERNEL_CACHES = ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY")


def load_embedder(name: str, device: str = "auto") -> Embed:
    """A model in the local cache is used as it is, so this works offline."""
    for variable in _KERNEL_CACHES:
        os.environ.setdefault(variable, "16")
    import torch
    from sentence_transformers import SentenceTransformer
    from transformers.utils import logging

    from parasure.training.device import choose_compute

    logging.disable_progress_bar()
    if device == "auto":
        device = "cuda" if hardware.gpu() == "cuda" and torch.cuda.is_available() else "cpu"
    where = device.removeprefix("torch-")
    try:
        try:
            model = SentenceTransformer(name, device=where, local_files_only=True)
        except (OSError, ValueError):
            model = SentenceTransformer(name, device=where)
    except Exception as error:  # the Hub's errors share no base class with its client's
        if is_full_disk(error):
            raise
        raise ModelError(
            f"Can't load the embedder {name} ({first_line(error)}). "
            "Check its name and the network, or give --embedder a folder."
        ) from error
    # Several times as quick where the hardware has it, and cosines move by about 0.001.
    native = choose_compute()
    if where.startswith(native.device):
        model.to(getattr(torch, native.precision))
    tokens = _TOKENS_A_BATCH * (1 if where == "cpu" else 16)

    def embed(texts: Sequence[str]) -> Vectors:
        # Longest first, so that a batch has little padding and a known size.
        order = np.argsort([-len(text) for text in texts], kind="stable")
        vectors = np.empty((0, 0), np.float32)
        with progress("Embedding", len(texts), "text", delay=2) as bar:
            for start in range(0, len(texts), _TEXTS_AT_ONCE):
                rows = order[start : start + _TEXTS_AT_ONCE]
                some = [texts[row][:_CHARACTERS_SEEN] for row in rows]
                batch = max(8, tokens // (len(some[0]) // 4 + 2))
                found = np.asarray(model.encode(some, batch_size=batch, show_progress_bar=False))
                if not start:
                    vectors = np.empty((len(texts), found.shape[1]), np.float32)
                vectors[rows] = found
                vectors[rows] /= np.linalg.norm(vectors[rows], axis=1, keepdims=True).clip(1e-12)
                bar.update(len(rows))
        return vectors

    return embed
