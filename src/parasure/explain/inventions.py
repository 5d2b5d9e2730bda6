"""Whether a free text states a number or a name that neither sentence has."""

from math import isclose

from parasure.text.quantities.parsing import quantities
from parasure.text.quantities.quantity import CODE, DATE, RANK, Quantity
from parasure.text.quantities.units import PLAIN
from parasure.text.words import Sentence

# Words that start a sentence of an explanation, beside function words.
_OPENINGS = frozenset(("both", "only", "neither", "one", "nothing", "apart", "despite"))
_ENDS = (".", "!", "?", ":", '"', "")


def inventions(text: str, first: str, second: str) -> list[str]:
    """Return the numbers and names in `text` that neither sentence has.

    A number that is only spelt another way doesn't count.
    """
    said = Sentence(text)
    given = [Sentence(first), Sentence(second)]
    known = [quantity for sentence in given for quantity in quantities(sentence)]
    words = {word for sentence in given for word in sentence.plain}
    invented = []
    counted: set[int] = set()
    for quantity in quantities(said):
        counted.update(place for place in quantity.span.places if said.at(place)[0].isdigit())
        if quantity.unit == CODE:
            is_known = words.issuperset(said.plain[slice(*quantity.span)])
        else:
            is_given = any(_is_implied(quantity, other) for other in known)
            is_known = is_given or _counts_the_sentences(quantity, said)
        if not is_known:
            invented.append(said.written(quantity.span))
    for place, word in enumerate(said.words):
        opens = said.at(place - 1) in _ENDS and (word.plain in _OPENINGS or not word.is_content)
        has_digits = any(map(str.isdigit, word.plain)) and place not in counted
        if (has_digits or (word.is_capital and not opens)) and word.plain not in words:
            invented.append(said.written_at(place))
    return invented


def _is_implied(one: Quantity, other: Quantity) -> bool:
    """Return whether `one` says no more than `other`, like a date's month or a range's end."""
    if one.unit == other.unit == DATE:
        return all(part in (None, given) for part, given in zip(one.date, other.date, strict=True))
    if other.unit == CODE:
        return f"{one.value:.15g}" == other.code
    given = [value for value in (other.value, other.top, *other.date) if value is not None]
    stated = (value for value in (one.value, one.top) if value is not None)
    units = [{reading.unit for reading in quantity.readings} for quantity in (one, other)]
    is_rate = one.unit.name and f"({one.unit.name})" in other.unit.name
    is_of_a_kind = is_rate or units[0] & units[1] or PLAIN in (one.unit, other.unit)
    return bool(is_of_a_kind) and all(any(isclose(a, b) for b in given) for a in stated)


def _counts_the_sentences(quantity: Quantity, said: Sentence) -> bool:
    """Return whether a number refers to the pair itself, as in "the second sentence"."""
    start, stop = quantity.span
    if stop > start + 1 or quantity.unit not in (PLAIN, RANK):
        return False
    word, before = said.at(start), said.at(start - 1)
    if word == "two":
        return before == "the" or said.at(stop) in ("sentences", "different")
    return word in ("one", "first", "second")
