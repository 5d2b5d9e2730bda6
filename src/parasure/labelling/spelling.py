"""The ways in which people write a label."""

import re
from collections.abc import Sequence
from contextlib import suppress

from parasure.common.errors import ParameterError
from parasure.common.labels import NOT_PARAPHRASE, PARAPHRASE, PARAPHRASE_TYPES

YES_OR_NO = {
    **dict.fromkeys(("yes", "y", "true", "1"), True),
    **dict.fromkeys(("no", "n", "false", "0"), False),
}


def vocabulary(labels: Sequence[str]) -> dict[str, str]:
    """Each label by every folded way to write it."""
    words = {fold(label): label for label in labels}
    words |= {f"{label}paraphrase": label for label in labels if label in PARAPHRASE_TYPES}
    if set(labels) == {PARAPHRASE, NOT_PARAPHRASE}:
        words |= {word: PARAPHRASE if yes else NOT_PARAPHRASE for word, yes in YES_OR_NO.items()}
        words |= dict.fromkeys(("nonparaphrase", "notaparaphrase", "noparaphrase"), NOT_PARAPHRASE)
    return words


def named_label(name: str, labels: Sequence[str]) -> str:
    if (label := vocabulary(labels).get(fold(name))) is None:
        raise ParameterError(f"{name!r} is no label of this file. Use: {', '.join(labels)}.")
    return label


def fold(text: str) -> str:
    """Without case, spaces, hyphens and underscores. A whole number is its plain digits."""
    with suppress(ValueError):
        number = float(text)
        return str(int(number)) if number.is_integer() else text.strip()
    return re.sub(r"[\s_-]", "", text).casefold() or text.strip()
