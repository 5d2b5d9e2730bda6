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
    """Those parts of `text`. A number may be spelt in another way."""
    said, given = Sentence(text), [Sentence(first), Sentence(second)]
    known = [quantity for sentence in given for quantity in quantities(sentence)]
    words = {word for sentence in given for word in sentence.plain}
    found, counted = [], set[int]()
    for quantity in quantities(said):
        counted.update(place for place in quantity.span.places if said.at(place)[0].isdigit())
        if quantity.unit == CODE:
            is_known = words.issuperset(said.plain[slice(*quantity.span)])
        else:
            is_known = _is_of_the_pair(quantity, said) or any(_same(quantity, k) for k in known)
        if not is_known:
            found.append(said.written(quantity.span))
    for place, word in enumerate(said.words):
        opens = said.at(place - 1) in _ENDS and (word.plain in _OPENINGS or not word.is_content)
        has_digits = any(map(str.isdigit, word.plain)) and place not in counted
        if (has_digits or (word.is_capital and not opens)) and word.plain not in words:
            found.append(said.text[slice(*said.offsets[place])])
    return found


def _same(one: Quantity, other: Quantity) -> bool:
    """Whether `one` says no more than `other`: it may be a date's month, or an end of a range."""
    if one.unit == other.unit == DATE:
        return all(own in (None, given) for own, given in zip(one.date, other.date, strict=True))
    if other.unit == CODE:
        return f"{one.value:.15g}" == other.code
    given = [each for each in (other.value, other.top, *other.date) if each is not None]
    stated = (each for each in (one.value, one.top) if each is not None)
    units = [{reading.unit for reading in each.readings} for each in (one, other)]
    is_rate = one.unit.name and f"({one.unit.name})" in other.unit.name
    is_of_a_kind = is_rate or units[0] & units[1] or PLAIN in (one.unit, other.unit)
    return bool(is_of_a_kind) and all(any(isclose(a, b) for b in given) for a in stated)


def _is_of_the_pair(quantity: Quantity, said: Sentence) -> bool:
    """As in "the second sentence", "the two differ" and "only one says"."""
    start, stop = quantity.span
    if stop > start + 1 or quantity.unit not in (PLAIN, RANK):
        return False
    word, before = said.at(start), said.at(start - 1)
    if word == "two":
        return before == "the" or said.at(stop) in ("sentences", "different")
    return word in ("one", "first", "second")
