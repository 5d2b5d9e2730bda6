"""When two sentences or two pairs count as the same, and which pairs belong together."""

import hashlib
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

import regex

from parasure.text.normalise import composed

_PUNCTUATION = regex.compile(
    r"""
    ["'`\p{Pi}\p{Pf}()\[\]\u2026\u00bf\u00a1\u3001\u3002\uff01\uff0c\uff1f\p{Cf}]
    | [.,;:!?](?![\d=]) | (?<=\p{L})\p{Pd}+(?=\p{L}) | (?<!\S)(?:\p{Pd}{1,3}|_)(?!\S)
    """,
    regex.VERBOSE,
)
# Letter case tells flags apart, as in -r and -R, and units, as in 5 Mb and 5 MB.
_CASED = regex.compile(r"((?<!\w)-\p{L}\b|\d\s*[mMkK]\p{L}\b|\d\s*[GT][bB]\b)")


def sentence_key(text: str) -> str:
    """Reduce a sentence to its letters and digits, without case, in any script.

    Sentences with one key are so alike that they must not be in two splits.
    """
    folded = composed(text, "NFKC").casefold()
    key = "".join(char for char in folded if unicodedata.category(char)[0] in "LMN")
    return key or "".join(folded.split())


def pair_id(first: str, second: str) -> str:
    """Return an id that follows from the pair's sentence keys, whichever sentence comes first."""
    return _hashed(sorted((sentence_key(first), sentence_key(second))))


def exact_pair_id(first: str, second: str) -> str:
    """Return an id that keeps decimal points, signs and symbols, as in 3.5 mg, -5, C++ and $5."""
    return _hashed(["exact", *sorted((_exact_key(first), _exact_key(second)))])


def corpus_pair_ids(pairs: Sequence[tuple[str, str]]) -> list[str]:
    """Return an id for each pair of a corpus, which only true copies share.

    It is `pair_id`, unless that would make two different pairs one. Each of those then gets its
    `exact_pair_id`.
    """
    ids = [(pair_id(*pair), exact_pair_id(*pair)) for pair in pairs]
    variants = Counter(rough for rough, _ in set(ids))
    return [rough if variants[rough] == 1 else exact for rough, exact in ids]


def _exact_key(text: str) -> str:
    parts = _CASED.split(_PUNCTUATION.sub("", composed(text)))
    cased = "".join(part if index % 2 else part.casefold() for index, part in enumerate(parts))
    return regex.sub(r"\s+(?!\d)|(?<!\d)\s+", "", cased)


def _hashed(keys: list[str]) -> str:
    return hashlib.sha256("\t".join(keys).encode()).hexdigest()[:16]


def sentence_groups(pairs: Iterable[tuple[str, str]]) -> list[str]:
    """Name each pair's group by the group's smallest sentence key.

    Pairs that share a sentence, directly or through other pairs, are in one group.
    """
    from scipy.cluster.hierarchy import DisjointSet  # slow to import

    keyed = [(sentence_key(first), sentence_key(second)) for first, second in pairs]
    groups = DisjointSet(key for pair in keyed for key in pair)
    for first, second in keyed:
        groups.merge(first, second)
    smallest = {groups[key]: key for key in map(min, groups.subsets())}
    return [smallest[groups[first]] for first, _ in keyed]


def draw(seed: int, key: str) -> float:
    """Return a number in [0, 1) that depends only on the seed and the key, on every platform."""
    digest = hashlib.sha256(f"{seed}:{key}".encode()).digest()
    return (int.from_bytes(digest[:8]) >> 11) / 2**53
