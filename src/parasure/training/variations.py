"""More pairs for a student to learn from, made by editing given ones.

An edit needn't give good English or a known label: the teacher says what each pair is.
"""

import re
from collections.abc import Callable, Sequence
from random import Random

from parasure.common.labels import Pair
from parasure.text.normalise import normalise

Words = list[str]

_AUXILIARY_WORDS = "is are was were has have had will would can could should must may does do did"
_AUXILIARIES = frozenset(_AUXILIARY_WORDS.split())
_NEGATIONS = frozenset(("not", "never"))
_NUMBER_WORDS = ("two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "twelve")
_TRIES_PER_PAIR = 10


def varied_pairs(pairs: Sequence[Pair], count: int, seed: int) -> list[Pair]:
    """Make up to `count` distinct pairs by editing `pairs` at random."""
    random = Random(seed)
    word_pairs = [(normalise(first).split(), normalise(second).split()) for first, second in pairs]
    word_pairs = [pair for pair in word_pairs if all(pair)]
    varied: dict[Pair, None] = {}
    for _ in range(count * _TRIES_PER_PAIR if word_pairs else 0):
        first, second = _vary(random.choice(word_pairs), random.choice(word_pairs)[0], random)
        varied[" ".join(first), " ".join(second)] = None
        if len(varied) == count:
            break
    return list(varied)


def negated_pairs(pairs: Sequence[Pair], count: int) -> list[Pair]:
    """Pair up to `count` sentences with their plain negations. Every other one is cut short."""
    random = Random(0)
    negations: list[Pair] = []
    for words in filter(None, (normalise(first).split() for first, _ in pairs)):
        words = _opening(words, random) if len(negations) % 2 else words
        if (negated := _negate(words, random)) != words:
            negations.append((" ".join(words), " ".join(negated)))
    return negations[:count]


def _vary(pair: tuple[Words, Words], unrelated: Words, random: Random) -> tuple[Words, Words]:
    """Perhaps shorten or replace a sentence, then apply one edit that changes the second."""
    first, second = random.sample(pair, 2)
    roll = random.random()
    if roll < 0.35:  # one sentence against an edit of itself, half of them short
        first = second = _opening(first, random) if random.random() < 0.5 else first
    elif roll < 0.55:
        first, second = _opening(first, random), _opening(second, random)
    elif roll < 0.6:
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
    """Cut the sentence off after a random number of words."""
    *start, last = words[: random.randint(4, 14)]
    return [*start, last.rstrip(",.;:") + "."]


def _negate(words: Words, random: Random) -> Words:
    """Remove the sentence's negations, or add one if it has none."""
    if any(word in _NEGATIONS for word in words):
        return [word for word in words if word not in _NEGATIONS] or words
    auxiliaries = [index for index, word in enumerate(words) if word in _AUXILIARIES]
    past = [index for index, word in enumerate(words) if word.islower() and word.endswith("ed")]
    present = [
        index for index, word in enumerate(words[:6]) if word.islower() and word.endswith("s")
    ]
    if auxiliaries:
        index = random.choice(auxiliaries)
        contraction = {"will": "won't", "can": "can't"}.get(words[index], words[index] + "n't")
        wordings = [
            [words[index], "not"],
            [words[index], "not"],
            [contraction],
            [words[index], "never"],
        ]
    elif past:
        index = random.choice(past)
        wordings = [
            ["did", "not", words[index][:-2]],
            ["didn't", words[index][:-1]],
            ["never", words[index]],
        ]
    elif present:
        index = random.choice(present)
        wordings = [["does", "not", words[index][:-1]], ["doesn't", words[index][:-1]]]
    else:
        return words
    return [*words[:index], *random.choice(wordings), *words[index + 1 :]]


def _change_number(words: Words, random: Random) -> Words:
    numbers = [
        index for index, word in enumerate(words) if word in _NUMBER_WORDS or re.search(r"\d", word)
    ]
    if not numbers:
        return words
    index = random.choice(numbers)
    if words[index] in _NUMBER_WORDS:
        replacement = random.choice(_NUMBER_WORDS)
    else:
        replacement = re.sub(r"\d", str(random.randint(1, 9)), words[index], count=1)
    return [*words[:index], replacement, *words[index + 1 :]]


def _drop_some(words: Words, random: Random) -> Words:
    size = random.randint(1, max(1, len(words) // 2))
    start = random.choice([0, len(words) - size, random.randint(0, len(words) - size)])
    return words[:start] + words[start + size :] or words


def _swap_two(words: Words, random: Random) -> Words:
    """Swap two names if there are two, and otherwise two neighbouring words."""
    names = [index for index, word in enumerate(words) if index and word.istitle()]
    index = random.randrange(len(words))
    one, other = random.sample(names, 2) if len(names) > 1 else (index, max(0, index - 1))
    swapped = list(words)
    swapped[one], swapped[other] = words[other], words[one]
    return swapped


def _replace_one(words: Words, source: Words, random: Random) -> Words:
    index = random.randrange(len(words))
    alike = [word for word in source if word.istitle() == words[index].istitle()] or source
    return [*words[:index], random.choice(alike), *words[index + 1 :]]


def _shared_part(words: Words, other: Words) -> Words:
    """Trim the words at either end that the other sentence lacks."""
    shared = [index for index, word in enumerate(words) if len(word) > 3 and word in other]
    return words[shared[0] : shared[-1] + 1] if len(shared) > 2 else words
