"""From pairs of texts to token ids, the same way for training and for scoring."""

import json
import re
from array import array
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from parasure.common.errors import ModelError, first_line
from parasure.common.files import read_json
from parasure.common.labels import Pair
from parasure.text.normalise import canonical_pair, normalise
from parasure.text.readability import Readability

Ids: TypeAlias = "array[int]"
as_ids: Callable[[bytes | Iterable[int]], Ids] = partial(array, "i")

_MOST_CHARACTERS = 1_000_000  # of the words that are remembered
# Beside other characters, such as a combining accent, a normaliser may change the space itself.
_SPACE_IN_ASCII = re.compile(r" (?<=[!-~] )(?=[!-~])")
_HARMLESS_STEPS: list[dict[str, Any]] = [
    *({"type": name} for name in ("BertNormalizer", "Precompiled", "Strip", "NFC", "NFKC")),
    {"type": "Replace", "pattern": {"Regex": " {2,}"}, "content": " "},
]
_SPLITTING_STEPS: list[dict[str, Any]] = [
    {"type": "BertPreTokenizer"},
    {"type": "Metaspace", "prepend_scheme": "always", "split": True},
]
Batch = dict[str, NDArray[np.int64]]

# In a model's `config.json`: the version of the marks that it was trained on, if any.
MARKS_KEY = "parasure_marks"
MARKS_VERSION = 2  # a model that was trained on earlier marks reads these too

Marker = Callable[[str, str], tuple[str, str]]


class WordTokenizer:
    """Tokenises each distinct word once, where the tokenizer treats words apart.

    Looking a word up is many times quicker than tokenising it again.
    """

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self.by_word = _treats_words_apart(tokenizer)
        self._known = _KnownWords(tokenizer)

    def ids(self, sentences: Sequence[str]) -> list[Ids]:
        """Without special tokens. The sentences are normalised, so their spaces are single."""
        if not self.by_word:
            encodings = self._tokenizer.encode_batch_fast(sentences, add_special_tokens=False)
            return [as_ids(encoding.ids) for encoding in encodings]
        split = (s.split(" ") if s.isascii() else _SPACE_IN_ASCII.split(s) for s in sentences)
        return [as_ids(b"".join(map(self._known.__getitem__, words))) for words in split]


class _KnownWords(dict[str, bytes]):
    """Each word's ids as bytes, which join several times faster than lists."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer, self._characters = tokenizer, 0

    def __missing__(self, word: str) -> bytes:
        if self._characters > _MOST_CHARACTERS:
            self.clear()
            self._characters = 0
        self._characters += len(word)
        ids = as_ids(self._tokenizer.encode(word, add_special_tokens=False).ids).tobytes()
        self[word] = ids
        return ids


def _treats_words_apart(tokenizer: Tokenizer) -> bool:
    def is_among(step: dict[str, Any], kinds: list[dict[str, Any]]) -> bool:
        return any(all(step.get(key) == value for key, value in kind.items()) for kind in kinds)

    splitting = list(_steps(tokenizer.pre_tokenizer))
    return (
        len(splitting) == 1
        and is_among(splitting[0], _SPLITTING_STEPS)
        and all(is_among(step, _HARMLESS_STEPS) for step in _steps(tokenizer.normalizer))
        and all(token.special for token in tokenizer.get_added_tokens_decoder().values())
    )


def _steps(component: Any) -> Iterator[dict[str, Any]]:
    if component is not None:
        described = json.loads(component.__getstate__())
        yield from described.get("normalizers", described.get("pretokenizers", [described]))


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


def marker(config: Mapping[str, Any], model: Path | str) -> Marker:
    version = config.get(MARKS_KEY)
    if not version:
        return lambda first, second: (first, second)
    if version > MARKS_VERSION:
        raise ModelError(
            f"{model} needs quantity marks of version {version}, and this Parasure has "
            f"{MARKS_VERSION}. Upgrade Parasure."
        )
    from parasure.text.marks import marked  # other models needn't wait for its imports

    return marked
