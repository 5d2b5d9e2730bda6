"""A test set's items, without the template that they share, and their words."""

import re
from collections import Counter
from collections.abc import Sequence

import regex

from parasure.text.normalise import composed

# Signs count where they can change a problem. In a script without spaces, a character is a word.
WORD = (
    r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]|\d+(?:[.,]\d+)*"
    r"|[[\p{L}\p{M}]--[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]]+|[+=<>^%]"
)
_LABELS = (
    "q|a|question|answer|problem|instruction|input|response|prompt|task|user|human|assistant|system"
)
# A label is skipped wherever it stands, as a copy may have its lines wrapped in another way.
LABEL = rf"(?i:\b(?:{_LABELS})(?: \d+)?[*\]>|]*:)"
_WORD = regex.compile(f"{LABEL}(*SKIP)(*FAIL)|{WORD}", regex.V1)
_LEADING_LABEL = re.compile(rf"(?im)^[ \t#*\[<|]*({_LABELS})( \d+)?[ \t*\]>|]*:[ \t*]*")
_AFTER_A_SENTENCE = re.compile(r"(?<=[.!?:]\s)(?<!\b\w\.\s)|(?<=\n)")  # and not after "B."
_CLAUSE_END = re.compile(r"([.:]|\),)\s+")
_FEWEST_WORDS = 4  # of a preamble, and of what follows it
_FEWEST_SHARING, _LEAST_SHARE = 3, 0.1  # of the items, for a sentence to be part of a template


def without_templates(texts: Sequence[str]) -> list[str]:
    """Take from each item its labels such as "Q:", and the opening or ending that many have."""
    split = [_AFTER_A_SENTENCE.split(_LEADING_LABEL.sub("", text)) for text in texts]
    counts = Counter(part for parts in split for part in {*map(str.strip, parts)})
    least = max(_FEWEST_SHARING, _LEAST_SHARE * len(texts))

    def core(parts: list[str]) -> str:
        own = [at for at, part in enumerate(parts) if counts[part.strip()] < least and words(part)]
        return "".join(parts[own[0] : own[-1] + 1]).strip() if own else ""

    return [core(parts) or text for parts, text in zip(split, texts, strict=True)]


def past_preamble(item: str, text: str) -> tuple[str, str]:
    """Drop an opening that both have word for word, such as a schema: what they ask comes next."""
    ends = [end for m in _CLAUSE_END.finditer(item) if text.startswith(item[: (end := m.end())])]
    for end in reversed(ends):
        if min(len(words(part)) for part in (item[:end], item[end:], text[end:])) >= _FEWEST_WORDS:
            return item[end:], text[end:]
    return item, text


def words(text: str) -> list[str]:
    """Return a text's words and figures in lower case, without labels such as "Question:"."""
    return [word for word, _, _ in placed_words(text)]


def placed_words(text: str) -> list[tuple[str, int, int]]:
    """Return each of `words` with its offsets."""
    return [(composed(m[0], "NFKC").lower(), *m.span()) for m in _WORD.finditer(text)]
