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
Batch = dict[str, NDArray[np.int64]]
Marker = Callable[[str, str], tuple[str, str]]
# Works as `map` does, on parts of a list of pairs.
MapParts = Callable[
    [Callable[[Sequence[Pair]], list[Pair]], Iterable[Sequence[Pair]]], Iterable[list[Pair]]
]

# The key in a model's `config.json` for the version of the quantity marks that it was trained on.
MARKS_KEY = "parasure_marks"
MARKS_VERSION = 2  # a model that was trained on earlier marks reads these too
# The key that is true if the model reads the longer text first, as an NLI model reads its premise.
LONGER_FIRST_KEY = "parasure_longer_first"

_PAIRS_IN_A_PART = 256
_MAX_CACHED_CHARACTERS = 1_000_000
# Beside other characters, such as a combining accent, a normaliser may change the space itself.
_SPACE_IN_ASCII = re.compile(r" (?<=[!-~] )(?=[!-~])")
# With only these normalisers and pre-tokenizers, a word's ids don't depend on its neighbours.
_HARMLESS_STEPS: list[dict[str, Any]] = [
    *({"type": name} for name in ("BertNormalizer", "Precompiled", "Strip", "NFC", "NFKC")),
    {"type": "Replace", "pattern": {"Regex": " {2,}"}, "content": " "},
]
_SPLITTING_STEPS: list[dict[str, Any]] = [
    {"type": "BertPreTokenizer"},
    {"type": "Metaspace", "prepend_scheme": "always", "split": True},
]


@dataclass(frozen=True)
class EncodedPair:
    """A pair's token ids and segment ids, special tokens included, and whether it was cut short."""

    ids: Ids
    segments: Ids
    truncated: bool


class PairEncoder:
    """Turns pairs into a model's input, without importing `transformers` or torch.

    It reads `config.json` and `tokenizer.json` from a `transformers` folder, and raises
    `ModelError` if either can't be read. `max_length` is the most tokens that a pair may have.
    """

    def __init__(self, folder: Path, max_length: int) -> None:
        try:
            config = {**read_json(folder / "config.json")}  # TypeError unless it is an object
        except (OSError, ValueError, TypeError) as error:
            raise _unreadable(folder / "config.json", error) from error
        try:
            self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        except Exception as error:  # tokenizers raises nothing narrower
            raise _unreadable(folder / "tokenizer.json", error) from error
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._tokenizer.encode_special_tokens = True  # "[SEP]" in a sentence is text
        self.max_length = max_length
        self.is_marked = bool(config.get(MARKS_KEY))
        self.readability = Readability(self._tokenizer)
        self._mark = marker(config, folder)
        self._longer_first = bool(config.get(LONGER_FIRST_KEY))
        self._padding_id = config.get("pad_token_id") or 0
        self._words = _WordCache(self._tokenizer) if _treats_words_apart(self._tokenizer) else None
        # Encoding a pair of equal sentences shows where the special tokens go.
        template = self._tokenizer.encode("a", "a")
        in_text = [at for at, special in enumerate(template.special_tokens_mask) if not special]
        self._slot_size = len(in_text) // 2
        self._slots = in_text[0], in_text[self._slot_size]
        self._template = array("i", template.ids), array("i", template.type_ids)

    def encode(self, pairs: Sequence[Pair], map_parts: MapParts = map) -> list[EncodedPair]:
        """Encode each pair with its sentences ordered by length, so that a swap has no effect.

        `map_parts` prepares the text, and may do so in other processes.
        """
        starts = range(0, len(pairs), _PAIRS_IN_A_PART)
        parts = (pairs[start : start + _PAIRS_IN_A_PART] for start in starts)
        prepare = partial(prepared_pairs, mark=self._mark, longer_first=self._longer_first)
        return [pair for part in map_parts(prepare, parts) for pair in self._encode(part)]

    def encode_in_order(self, pairs: Sequence[Pair]) -> list[EncodedPair]:
        """Encode each pair as given, for a model to which the order matters."""
        return self._encode([self._mark(*map(normalise, pair)) for pair in pairs])

    def pad(self, pairs: Sequence[EncodedPair], width: int | None = None) -> Batch:
        """Stack the pairs into a model's input arrays, padded to `width` or to the longest pair."""
        lengths = np.array([len(pair.ids) for pair in pairs])
        used = np.arange(width or lengths.max()) < lengths[:, None]
        ids = np.full(used.shape, self._padding_id, dtype=np.int64)
        segments = np.zeros(used.shape, dtype=np.int64)
        ids[used] = np.frombuffer(b"".join([pair.ids for pair in pairs]), np.intc)
        segments[used] = np.frombuffer(b"".join([pair.segments for pair in pairs]), np.intc)
        mask = used.astype(np.int64)
        return {"input_ids": ids, "attention_mask": mask, "token_type_ids": segments}

    def _encode(self, pairs: list[Pair]) -> list[EncodedPair]:
        ids = self._tokenise([sentence for pair in pairs for sentence in pair])
        return list(map(self._joined, ids[::2], ids[1::2]))

    def _tokenise(self, sentences: list[str]) -> list[Ids]:
        """Return the ids of normalised sentences, without special tokens."""
        if self._words is None:
            encodings = self._tokenizer.encode_batch_fast(sentences, add_special_tokens=False)
            return [array("i", encoding.ids) for encoding in encodings]
        split = (s.split(" ") if s.isascii() else _SPACE_IN_ASCII.split(s) for s in sentences)
        return [array("i", b"".join(map(self._words.__getitem__, words))) for words in split]

    def _joined(self, first: Ids, second: Ids) -> EncodedPair:
        """Join two sentences with special tokens. If they don't fit, cut the longer one first.

        The tokenizer's own truncation also builds every combination of the pieces that it cut
        off, which takes quadratic time and memory on two long texts.
        """
        ids, types = self._template
        one, other = self._slots
        size = self._slot_size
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


def prepared_pairs(pairs: Sequence[Pair], mark: Marker, longer_first: bool) -> list[Pair]:
    """Return the text that a model reads: normalised, ordered by length, and marked."""
    return [mark(*canonical_pair(*pair)[:: -1 if longer_first else 1]) for pair in pairs]


def marker(config: Mapping[str, Any], model: Path | str) -> Marker:
    """Return the function that adds quantity marks to a pair, if the model was trained on them.

    For any other model, the function returns the pair unchanged. Raises `ModelError`, naming
    `model`, if `config` asks for newer marks than this Parasure writes.
    """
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


def _unreadable(path: Path, error: Exception) -> ModelError:
    return ModelError(
        f"Can't read {path} ({first_line(error)}). "
        "Use a model that has this file, or copy it again."
    )


class _WordCache(dict[str, bytes]):
    """Each word's token ids, since a look-up is many times quicker than tokenising again.

    The ids are kept as bytes, which join several times faster than lists.
    """

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self._characters = 0

    def __missing__(self, word: str) -> bytes:
        if self._characters > _MAX_CACHED_CHARACTERS:
            self.clear()
            self._characters = 0
        self._characters += len(word)
        ids = array("i", self._tokenizer.encode(word, add_special_tokens=False).ids).tobytes()
        self[word] = ids
        return ids


def _treats_words_apart(tokenizer: Tokenizer) -> bool:
    """Return whether tokenising word by word gives the same ids as tokenising whole sentences."""

    def is_among(step: dict[str, Any], kinds: list[dict[str, Any]]) -> bool:
        return any(kind.items() <= step.items() for kind in kinds)

    splitting = list(_steps(tokenizer.pre_tokenizer))
    return (
        len(splitting) == 1
        and is_among(splitting[0], _SPLITTING_STEPS)
        and all(is_among(step, _HARMLESS_STEPS) for step in _steps(tokenizer.normalizer))
        and all(token.special for token in tokenizer.get_added_tokens_decoder().values())
    )


def _steps(component: Any) -> Iterator[dict[str, Any]]:
    """Yield the settings of each step in a tokenizer's normaliser or pre-tokenizer."""
    if component is not None:
        described = json.loads(component.__getstate__())
        yield from described.get("normalizers", described.get("pretokenizers", [described]))
