"""Sentence pairs to token ids, the same way for training and for scoring."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from parasure.common.errors import ModelError, first_line
from parasure.common.files import read_json
from parasure.runtime.model_input import MARKS_KEY, marker
from parasure.runtime.normalise import canonical_pair, normalise
from parasure.runtime.readability import Readability
from parasure.runtime.words import Ids, WordTokenizer, as_ids

Pair = tuple[str, str]
Batch = dict[str, NDArray[np.int64]]


@dataclass(frozen=True)
class EncodedPair:
    ids: Ids
    segments: Ids
    truncated: bool


class PairEncoder:
    """The tokenizer of a `transformers` folder, without importing `transformers` or torch."""

    def __init__(self, folder: Path, max_length: int) -> None:
        path = folder / "config.json"
        try:
            config = read_json(path)
            self._padding_id = config.get("pad_token_id") or 0
            path = folder / "tokenizer.json"
            self._tokenizer = Tokenizer.from_file(str(path))
        except Exception as error:  # tokenizers raises nothing narrower
            raise ModelError(
                f"Can't read {path} ({first_line(error)}). "
                "Use a model that has this file, or copy it again."
            ) from error
        self._mark, self.is_marked = marker(config, folder), bool(config.get(MARKS_KEY))
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._tokenizer.encode_special_tokens = True  # "[SEP]" in a sentence is text
        self.max_length = max_length
        self._words = WordTokenizer(self._tokenizer)
        self.readability = Readability(self._tokenizer)
        # A pair of like sentences shows where the special tokens go.
        pattern = self._tokenizer.encode("a", "a")
        own = [at for at, special in enumerate(pattern.special_tokens_mask) if not special]
        self._slots = own[0], own[len(own) // 2]
        self._slot_size = len(own) // 2
        self._pattern = EncodedPair(as_ids(pattern.ids), as_ids(pattern.type_ids), truncated=False)

    def encode(self, pairs: Sequence[Pair]) -> list[EncodedPair]:
        """Encode each pair in its canonical order."""
        return self._encode([canonical_pair(*pair) for pair in pairs])

    def encode_in_order(self, pairs: Sequence[Pair]) -> list[EncodedPair]:
        """Encode each pair as given, for a model to which the order matters."""
        return self._encode([(normalise(first), normalise(second)) for first, second in pairs])

    def pad(self, pairs: Sequence[EncodedPair], width: int | None = None) -> Batch:
        lengths = np.array([len(pair.ids) for pair in pairs])
        used = np.arange(width or lengths.max()) < lengths[:, None]
        ids = np.full(used.shape, self._padding_id, dtype=np.int64)
        segments = np.zeros(used.shape, dtype=np.int64)
        ids[used] = np.frombuffer(b"".join([pair.ids for pair in pairs]), np.intc)
        segments[used] = np.frombuffer(b"".join([pair.segments for pair in pairs]), np.intc)
        mask = used.astype(np.int64)
        return {"input_ids": ids, "attention_mask": mask, "token_type_ids": segments}

    def _encode(self, pairs: list[Pair]) -> list[EncodedPair]:
        ids = self._words.ids([sentence for pair in pairs for sentence in self._mark(*pair)])
        return list(map(self._joined, ids[::2], ids[1::2]))

    def _joined(self, first: Ids, second: Ids) -> EncodedPair:
        """Cut the longer sentence first.

        The tokenizer's own truncation also builds every combination of the pieces that it cut
        off, which takes quadratic time and memory on two long texts.
        """
        ids, types = self._pattern.ids, self._pattern.segments
        (one, other), size = self._slots, self._slot_size
        room = self.max_length - (len(ids) - 2 * size)
        truncated = len(first) + len(second) > room
        if truncated:
            first = first[: max(room // 2, room - len(second))]
            second = second[: room - len(first)]

        def filled(pattern: Ids, a: Ids, b: Ids) -> Ids:
            return pattern[:one] + a + pattern[one + size : other] + b + pattern[other + size :]

        segments = filled(
            types, types[one : one + 1] * len(first), types[other : other + 1] * len(second)
        )
        return EncodedPair(filled(ids, first, second), segments, truncated)
