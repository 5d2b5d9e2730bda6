"""Differences between two wordings of one rule that a model is apt to overlook."""

import re

from parasure.text.quantities.matching import match_quantities
from parasure.text.words import Sentence, is_negation

_DUTY = re.compile(
    r"(?i)\b(must|shall|mandatory|compulsory|(is|are) (required|obliged)|(has|have|needs?) to)\b"
)
_CHOICE = re.compile(
    r"\b(may|can|possible|[Oo]ptional(ly)?|(allowed|permitted|entitled|free) to)\b"
)
# With these, a permission is a duty in other words: "may pay only in cash", "must pay in cash".
_RESTRICTION = re.compile(
    r"(?i)\b(only|unless|until|if|provided|once|up to|at most|maximum|limit\w*|within)\b"
)


def obligations_differ(one: str, other: str) -> bool:
    """Return whether one text states a plain duty where the other leaves a free choice.

    Example:
        >>> obligations_differ("Guests must sign in.", "Guests may sign in.")
        True
    """
    for duty, choice in ((one, other), (other, one)):
        is_duty = _DUTY.search(duty) and not _CHOICE.search(duty)
        is_choice = _CHOICE.search(choice) and not _DUTY.search(choice)
        is_negated = any(map(is_negation, Sentence(f"{duty} {choice}").plain))
        if is_duty and is_choice and not is_negated and not _RESTRICTION.search(choice):
            return True
    return False


def limits_differ(one: str, other: str) -> bool:
    """Return whether one text has a bound where the other has another figure within it.

    In two reports both can be true. In two versions of a rule, the limit has moved.

    Example:
        >>> limits_differ("Return it within 30 days.", "You have 14 days to return it.")
        True
    """
    matches = match_quantities(Sentence(one), Sentence(other))
    return any(m.relation == "bounded" and m.one.value != m.other.value for m in matches)
