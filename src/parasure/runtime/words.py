"""Sentences to token ids, with each word tokenised once.

Most tokenizers treat the words of a sentence apart, and looking a word up is many times quicker
than tokenising it again. Other tokenizers get whole sentences.
"""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import chain, filterfalse
from typing import Any

from tokenizers import Tokenizer

_MOST_CHARACTERS = 1_000_000  # of the words that are remembered
_WORTH_THREADS = 2000  # characters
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
        self._known: dict[str, tuple[int, ...]] = {}
        self._size = 0

    def ids(self, sentences: Sequence[str]) -> list[list[int]]:
        """Without special tokens. The sentences are normalised, so their spaces are single."""
        if not self.by_word:
            return self._tokenise(sentences)
        split = [s.split(" ") if s.isascii() else _SPACE_IN_ASCII.split(s) for s in sentences]
        if self._size > _MOST_CHARACTERS:
            self._known, self._size = {}, 0  # not cleared, as another thread may be reading it
        known = self._known
        new = list(set(filterfalse(known.__contains__, chain.from_iterable(split))))
        known.update(zip(new, map(tuple, self._tokenise(new)), strict=True))
        self._size += sum(map(len, new))
        return [list(chain.from_iterable(map(known.__getitem__, words))) for words in split]

    def _tokenise(self, texts: Sequence[str]) -> list[list[int]]:
        if sum(map(len, texts)) < _WORTH_THREADS:
            return [self._tokenizer.encode(text, add_special_tokens=False).ids for text in texts]
        encodings = self._tokenizer.encode_batch_fast(texts, add_special_tokens=False)
        return [encoding.ids for encoding in encodings]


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
