"""The sentence embedder for long texts and mining. It runs in ONNX Runtime, and needs no torch."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer

from parasure.common.errors import ModelError, damaged, first_line
from parasure.runtime.engines.hardware import cores
from parasure.runtime.engines.onnx_engine import open_session
from parasure.text.tokens import Batch

# sentence-transformers/all-MiniLM-L6-v2, exported to ONNX. Apache-2.0.
NAME = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
_FILES = ("tokenizer.json", "onnx/model.onnx")
DIMENSIONS, _MOST_TOKENS = 384, 256

Vectors = NDArray[np.float32]  # each of length 1


def embed(texts: Sequence[str]) -> Vectors:
    """Embed each text by itself, so that its vector doesn't depend on the others."""
    _load()  # before the threads, so that it happens once

    def vector(text: str) -> Vectors:
        return unit(_token_states(text)[0].mean(axis=0))

    numbers = {text: number for number, text in enumerate(dict.fromkeys(texts))}
    with ThreadPoolExecutor(cores()) as streams:
        vectors = list(streams.map(vector, numbers))
    return np.array([vectors[numbers[text]] for text in texts], np.float32).reshape(-1, DIMENSIONS)


def embed_words(text: str, spans: Sequence[tuple[int, int]]) -> Vectors:
    """Embed the words at these offsets, in the sense that they have in the text."""
    states, offsets = _token_states(text)
    starts, ends = np.array(spans, np.int64).reshape(-1, 2).T
    is_in_word = (offsets[:, 0] < ends[:, None]) & (offsets[:, 1] > starts[:, None])
    return unit(is_in_word.astype(np.float32) @ states)


def unit(vectors: Vectors) -> Vectors:
    """Scale each vector to length 1. A zero vector stays zero."""
    scaled: Vectors = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-12)
    return scaled


@lru_cache(maxsize=128)  # a sentence is embedded as a whole first, and then word by word
def _token_states(text: str) -> tuple[Vectors, NDArray[np.int64]]:
    tokenizer, session = _load()
    tokens = tokenizer.encode(text)
    return session.run(None, inputs_of([tokens.ids]))[0][0], np.array(tokens.offsets)


def download() -> list[Path]:
    """Return the embedder's files, from the Hugging Face cache if they are there."""
    from huggingface_hub import hf_hub_download  # slow to import

    def files(cached: bool) -> list[Path]:
        return [
            Path(hf_hub_download(NAME, name, revision=REVISION, local_files_only=cached))
            for name in _FILES
        ]

    with suppress(OSError):
        return files(cached=True)
    try:
        return files(cached=False)
    except Exception as error:  # the Hub's errors share no base class with its client's
        raise ModelError(
            f"Long texts and mining need {NAME}, which could not be downloaded "
            f"({first_line(error)}). Connect "
            f"once, or run `hf download {NAME} {' '.join(_FILES)} --revision {REVISION}` on "
            "another machine and copy its Hugging Face cache here."
        ) from error


def load_tokenizer() -> Tokenizer:
    """Load the embedder's tokenizer, which pads nothing."""
    vocabulary, _ = download()
    try:
        tokenizer = Tokenizer.from_file(str(vocabulary))
    except Exception as error:  # tokenizers raises nothing narrower
        raise damaged(vocabulary.parent, error) from error
    tokenizer.no_padding()
    tokenizer.enable_truncation(_MOST_TOKENS)
    return tokenizer


def inputs_of(texts: Sequence[Sequence[int]]) -> Batch:
    """Stack the token ids of texts of one length into the embedder's input."""
    ids = np.array(texts, np.int64)
    return {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}


@cache
def _load() -> tuple[Tokenizer, onnxruntime.InferenceSession]:
    return load_tokenizer(), open_session(download()[1])
