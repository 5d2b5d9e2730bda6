"""Sentence pairs to token ids, the same way for training and for scoring."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import Encoding, Tokenizer

from parasure.common.errors import ModelError, first_line
from parasure.common.files import read_json
from parasure.runtime.normalise import canonical_pair, normalise

Pair = tuple[str, str]
Batch = dict[str, NDArray[np.int64]]


@dataclass(frozen=True)
class EncodedPair:
    ids: list[int]
    segments: list[int]
    truncated: bool


class PairEncoder:
    """The tokenizer of a `transformers` folder, without importing `transformers` or torch."""

    def __init__(self, folder: Path, max_length: int) -> None:
        path = folder / "config.json"
        try:
            self._padding_id = read_json(path).get("pad_token_id") or 0
            path = folder / "tokenizer.json"
            self._tokenizer = Tokenizer.from_file(str(path))
        except Exception as error:  # tokenizers raises nothing narrower
            raise ModelError(
                f"Can't read {path} ({first_line(error)}). "
                "Use a model that has this file, or copy it again."
            ) from error
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._tokenizer.encode_special_tokens = True  # "[SEP]" in a sentence is text
        self.max_length = max_length

    def encode(self, pairs: Sequence[Pair]) -> list[EncodedPair]:
        """Encode each pair in its canonical order."""
        return self._encode([canonical_pair(*pair) for pair in pairs])

    def encode_in_order(self, pairs: Sequence[Pair]) -> list[EncodedPair]:
        """Encode each pair as given, for a model to which the order matters."""
        return self._encode([(normalise(first), normalise(second)) for first, second in pairs])

    def pad(self, pairs: Sequence[EncodedPair]) -> Batch:
        shape = (len(pairs), max(len(pair.ids) for pair in pairs))
        ids = np.full(shape, self._padding_id, dtype=np.int64)
        segments, mask = np.zeros_like(ids), np.zeros_like(ids)
        for row, pair in enumerate(pairs):
            ids[row, : len(pair.ids)] = pair.ids
            segments[row, : len(pair.ids)] = pair.segments
            mask[row, : len(pair.ids)] = 1
        return {"input_ids": ids, "attention_mask": mask, "token_type_ids": segments}

    def _encode(self, pairs: list[Pair]) -> list[EncodedPair]:
        return [self._fit(encoding) for encoding in self._tokenizer.encode_batch(pairs)]

    def _fit(self, encoding: Encoding) -> EncodedPair:
        """Cut the longer sentence first.

        The tokenizer's own truncation also builds every combination of the pieces that it cut
        off, which takes quadratic time and memory on two long texts.
        """
        ids, segments = encoding.ids, encoding.type_ids
        if len(ids) <= self.max_length:
            return EncodedPair(ids, segments, truncated=False)
        special = encoding.special_tokens_mask
        second = [at for at, owner in enumerate(encoding.sequence_ids) if owner == 1]
        start = second[0] if second else len(ids)
        first = [at for at in range(start) if not special[at]]
        room = self.max_length - (len(ids) - len(first) - len(second))
        for_first = min(len(first), max(room // 2, room - len(second)))
        cut = {*first[for_first:], *second[room - for_first :]}
        kept = [at for at in range(len(ids)) if at not in cut]
        return EncodedPair([ids[at] for at in kept], [segments[at] for at in kept], truncated=True)
