"""More pairs for a student to learn from, made by editing given ones.

An edit needn't give good English or a known label: the teacher says what each pair is.
"""

import re
from collections.abc import Callable, Sequence
from random import Random

from parasure.common.labels import Pair
from parasure.text.normalise import normalise

Words = list[str]

_HELPERS = "is are was were has have had will would can could should must may does do did"
_HELPER_VERBS = frozenset(_HELPERS.split())
_NEGATIONS = frozenset(("not", "never"))
_NUMBER_WORDS = ("two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "twelve")
_TRIES_A_PAIR = 10


def varied_pairs(pairs: Sequence[Pair], count: int, seed: int) -> list[Pair]:
    """Up to `count` distinct new pairs, from the words of `pairs` alone and a few negations."""
    random = Random(seed)
    split = [(normalise(first).split(), normalise(second).split()) for first, second in pairs]
    split = [pair for pair in split if all(pair)]
    made: dict[Pair, None] = {}
    for _ in range(count * _TRIES_A_PAIR if split else 0):
        first, second = _vary(random.choice(split), random.choice(split)[0], random)
        made[" ".join(first), " ".join(second)] = None
        if len(made) == count:
            break
    return list(made)


def negated_pairs(pairs: Sequence[Pair], count: int) -> list[Pair]:
    """Up to `count` sentences, every other one cut short, each beside its plain negation."""
    random, made = Random(0), list[Pair]()
    for words in filter(None, (normalise(first).split() for first, _ in pairs)):
        words = _opening(words, random) if len(made) % 2 else words
        if (negated := _negate(words, random)) != words:
            made.append((" ".join(words), " ".join(negated)))
    return made[:count]


def _vary(pair: tuple[Words, Words], unrelated: Words, random: Random) -> tuple[Words, Words]:
    first, second = random.sample(pair, 2)
    kind = random.random()
    if kind < 0.35:  # one sentence against an edit of itself, half of them short
        first = second = _opening(first, random) if random.random() < 0.5 else first
    elif kind < 0.55:
        first, second = _opening(first, random), _opening(second, random)
    elif kind < 0.6:
        first, second = _opening(first, random), _opening(unrelated, random)
    edits: list[Callable[[Words, Random], Words]] = [
        _negate,
        _change_number,
        _drop_some,
        _swap_two,
        lambda words, random: _replace_one(words, unrelated, random),
        lambda words, _: _shared_part(words, first),
    ]
    for edit in random.sample(edits, len(edits)):
        if (edited := edit(second, random)) != second:
            return first, edited
    return first, second


def _opening(words: Words, random: Random) -> Words:
    *start, last = words[: random.randint(4, 14)]
    return [*start, last.rstrip(",.;:") + "."]


def _negate(words: Words, random: Random) -> Words:
    if any(word in _NEGATIONS for word in words):
        return [word for word in words if word not in _NEGATIONS] or words
    places = [at for at, word in enumerate(words) if word in _HELPER_VERBS]
    past = [at for at, word in enumerate(words) if word.islower() and word.endswith("ed")]
    present = [at for at, word in enumerate(words[:6]) if word.islower() and word.endswith("s")]
    if places:
        at = random.choice(places)
        short = {"will": "won't", "can": "can't"}.get(words[at], words[at] + "n't")
        forms = [[words[at], "not"], [words[at], "not"], [short], [words[at], "never"]]
    elif past:
        at = random.choice(past)
        forms = [["did", "not", words[at][:-2]], ["didn't", words[at][:-1]], ["never", words[at]]]
    elif present:
        at = random.choice(present)
        forms = [["does", "not", words[at][:-1]], ["doesn't", words[at][:-1]]]
    else:
        return words
    return [*words[:at], *random.choice(forms), *words[at + 1 :]]


def _change_number(words: Words, random: Random) -> Words:
    places = [
        at for at, word in enumerate(words) if word in _NUMBER_WORDS or re.search(r"\d", word)
    ]
    if not places:
        return words
    at = random.choice(places)
    if words[at] in _NUMBER_WORDS:
        other = random.choice(_NUMBER_WORDS)
    else:
        other = re.sub(r"\d", str(random.randint(1, 9)), words[at], count=1)
    return [*words[:at], other, *words[at + 1 :]]


def _drop_some(words: Words, random: Random) -> Words:
    size = random.randint(1, max(1, len(words) // 2))
    start = random.choice([0, len(words) - size, random.randint(0, len(words) - size)])
    return words[:start] + words[start + size :] or words


def _swap_two(words: Words, random: Random) -> Words:
    """Names if there are two, or else neighbours."""
    names = [at for at, word in enumerate(words) if at and word.istitle()]
    at = random.randrange(len(words))
    one, other = random.sample(names, 2) if len(names) > 1 else (at, max(0, at - 1))
    swapped = list(words)
    swapped[one], swapped[other] = words[other], words[one]
    return swapped


def _replace_one(words: Words, source: Words, random: Random) -> Words:
    at = random.randrange(len(words))
    alike = [word for word in source if word.istitle() == words[at].istitle()] or source
    return [*words[:at], random.choice(alike), *words[at + 1 :]]


def _shared_part(words: Words, other: Words) -> Words:
    """Without a start and an end that the other sentence lacks."""
    shared = [at for at, word in enumerate(words) if len(word) > 3 and word in other]
    return words[shared[0] : shared[-1] + 1] if len(shared) > 2 else words
