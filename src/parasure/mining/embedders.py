"""The sentence embedders that pick candidates: the default one in int8, or any other in torch."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from parasure.common.console import say
from parasure.common.errors import ModelError, first_line, is_full_disk
from parasure.common.files import cache_folder, read_json, replacing
from parasure.mining.settings import DEFAULT_EMBEDDER
from parasure.runtime import embedder, general
from parasure.runtime.embedder import Vectors, unit
from parasure.runtime.engines import hardware
from parasure.runtime.engines.batching import equal_length_batches
from parasure.runtime.engines.onnx_engine import open_session

Embed = Callable[[Sequence[str]], Vectors]  # to vectors of length 1

_ONNX_BATCH_TOKENS = 512  # so that a batch stays in the core's cache
_TORCH_BATCH_TOKENS = 2048
_TEXTS_AT_ONCE = 2048


def load_embedder(name: str, device: str = "auto") -> Embed:
    """Load a sentence embedder. One in the local cache is used as it is, so this works offline."""
    on_cpu = device == "cpu" or (device == "auto" and hardware.gpu() != "cuda")
    return _in_int8() if name == DEFAULT_EMBEDDER and on_cpu else _in_torch(name, device)


def _in_int8() -> Embed:
    """Load the default embedder with fixed scales, so that a text's vector depends on it alone."""
    tokenizer = embedder.load_tokenizer()
    session = open_session(_quantised(tokenizer))

    def embed(texts: Sequence[str]) -> Vectors:
        encoded = tokenizer.encode_batch_fast(list(texts))
        vectors = np.empty((len(texts), embedder.DIMENSIONS), np.float32)

        def forward(rows: list[int]) -> None:
            inputs = embedder.inputs_of([encoded[row].ids for row in rows])
            vectors[rows] = session.run(None, inputs)[0].mean(axis=1)

        with ThreadPoolExecutor(hardware.cores()) as streams:
            list(streams.map(forward, equal_length_batches(encoded, _ONNX_BATCH_TOKENS)))
        return unit(vectors)

    return embed


def _quantised(tokenizer: Tokenizer) -> Path:
    """Return the int8 model's file in the user's cache. The first call makes it."""
    path = cache_folder("embedders") / f"{embedder.REVISION}-int8.onnx"
    if not path.exists():
        from parasure.export.quantise import quantise  # slow to import

        say(f"Preparing the embedder in {path.parent}. This is done once.")
        pairs = read_json(general.SHIPPED / "probes.json")["scales"]
        samples = (embedder.inputs_of([tokenizer.encode(text).ids]) for text, _ in pairs)
        with replacing(path) as draft:
            # Outliers in float32 would take 8% longer, and find no more pairs.
            quantise(embedder.download()[1], samples, draft, outliers=0)
    return path


def _in_torch(name: str, device: str) -> Embed:
    import torch
    from sentence_transformers import SentenceTransformer

    from parasure.runtime.engines.quiet import quiet_transformers
    from parasure.training.device import choose_compute

    native = choose_compute()
    device = native.device if device == "auto" else device.removeprefix("torch-")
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
    if device.startswith(native.device):
        model.to(getattr(torch, native.precision))
    tokens = _TORCH_BATCH_TOKENS * (1 if device == "cpu" else 16)

    def embed(texts: Sequence[str]) -> Vectors:
        # Longest first, so that a batch has little padding and a known size.
        order = np.argsort([-len(text) for text in texts], kind="stable")
        parts = []
        for start in range(0, len(texts), _TEXTS_AT_ONCE):
            chunk = [texts[row] for row in order[start : start + _TEXTS_AT_ONCE]]
            size = max(8, tokens // (len(chunk[0]) // 4 + 2))
            parts.append(model.encode(chunk, batch_size=size, show_progress_bar=False))
        return unit(np.concatenate(parts, dtype=np.float32)[order.argsort()])

    return embed
