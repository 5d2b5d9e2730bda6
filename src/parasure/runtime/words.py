"""Sentences to token ids, with each word tokenised once.

Most tokenizers treat the words of a sentence apart, and looking a word up is many times quicker
than tokenising it again. Other tokenizers get whole sentences.
"""

import json
import re
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, TypeAlias

from tokenizers import Tokenizer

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


class WordTokenizer:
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
