"""Which text of a pair says more: by position for a user, and by length for a model."""

from parasure.common.labels import Pair
from parasure.text.normalise import length_order, normalise


def sides(pair: Pair) -> tuple[str, str, str]:
    """Return the value of `more_detail` that each of `DIRECTIONS` means for this pair.

    Of two equal texts, neither says more than the other.

    Example:
        >>> sides(("It rained.", "It rained all day."))
        ('second', 'first', 'both')
    """
    one, other = (length_order(normalise(text)) for text in pair)
    if one == other:
        return "both", "both", "both"
    return ("first", "second", "both") if one > other else ("second", "first", "both")
