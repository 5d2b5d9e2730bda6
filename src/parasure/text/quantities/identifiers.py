"""Numbers that name something and measure nothing: ids, versions, ports and telephone numbers."""

import re

from parasure.text.quantities.numbers import DASHES
from parasure.text.quantities.quantity import CODE, Quantity
from parasure.text.words import Sentence, Span

_JOINTS = frozenset((*DASHES, ".", "/", ":", "_", ","))
_NAMED_BY_A_NUMBER = frozenset(
    """
    account apartment article build bus case channel chapter clause code error exit extension figure
    flat flight floor form gate grade id invoice isbn issue item level line lot model number order
    page part phase pin platform port postcode release revision room route rule seat section serial
    sku stage status step suite table ticket tier track train type unit version zip zone
    """.split()  # noqa: SIM905
)
_MEASURED_TOO = frozenset(("error", "figure", "grade", "level", "line", "number", "order"))
_NAMED_IN_LISTS = frozenset(("chapter", "page", "port", "room", "section", "version"))
_TELEPHONE = re.compile(
    r"(?:\+\d{1,3} ?)?(?:\(\d{1,5}\) ?)?\d{1,5}(?:[ -]\d{2,8}){1,4}\b", re.ASCII
)
_MIN_TELEPHONE_DIGITS = 9


def is_joined(sentence: Sentence, place: int) -> bool:
    """Return whether an identifier, such as `MW-7` or `1.2.3`, goes on across this place."""
    if not sentence.touches_previous(place):
        return False
    before, after = sentence.at(place - 1), sentence.at(place)
    if after in _JOINTS:
        before = after if before[-1].isalnum() else ""
        place += 1
    elif before in _JOINTS:
        is_tied = sentence.touches_previous(place - 1) and sentence.at(place - 2)[-1].isalnum()
        before = before if is_tied else ""
    elif not before[-1].isalnum():
        return False
    after = sentence.at(place) if sentence.touches_previous(place) else ""
    if before == ",":  # only between digits, as in 1,2,3
        return after[:1].isdigit() and sentence.at(place - 2)[-1].isdigit()
    return bool(before) and (after[:1].isalnum() or after[:1] == "." != after)


def code_around(sentence: Sentence, place: int, last_stop: int) -> Quantity:
    """Return the identifier that this word is part of, starting no earlier than `last_stop`."""
    start, stop = place, place + 1
    while start > last_stop and is_joined(sentence, start):
        start -= 1
    while is_joined(sentence, stop):
        stop += 1
    return code_of(sentence, Span(start, stop))


def code_of(sentence: Sentence, span: Span) -> Quantity:
    """Return the span as an identifier, with plain hyphens and without the "v" of a version."""
    code = re.sub(r"^[vV](?=\d)", "", sentence.written(span))
    return Quantity(span, 0, unit=CODE, code=re.sub(f"[{''.join(DASHES)}]", "-", code))


def telephone_at(sentence: Sentence, start: int) -> Quantity | None:
    """Return the telephone number that starts at this word, or None if none does."""
    match = _TELEPHONE.match(sentence.text, sentence.offsets[start][0])
    if match is None or sum(map(str.isdigit, match[0])) < _MIN_TELEPHONE_DIGITS:
        return None
    is_amount = re.fullmatch(r"[1-9]\d{0,2}( \d{3})+|[1-9]\d*0-\d+0", match[0])
    stop = sentence.place_after(match.end())
    if is_amount or stop is None or is_joined(sentence, stop):
        return None
    return code_of(sentence, Span(start, stop))


def is_label(sentence: Sentence, span: Span) -> bool:
    """Return whether the words before a number show that it names something, as in "port 8080"."""
    place = span.start - 1
    if sentence.at(place) == "#" or sentence.plain[max(0, place - 1) : span.start] == ["no", "."]:
        return True
    noun = sentence.at(place - (sentence.at(place) in (":", "=", "is", "was")))
    if "." in sentence.written(span) and (noun in _MEASURED_TOO or is_code_word(sentence, place)):
        return False  # "the level is 2.5" and "CHF 12.50", unlike "version 2.5"
    counts = sentence.is_plural(span.stop)
    if noun in _NAMED_BY_A_NUMBER or (sentence.at(place)[:-1] in _NAMED_IN_LISTS and not counts):
        return True
    is_name = place > 0 and sentence.words[place].is_capital and sentence.words[place].is_content
    return is_name and sentence.at(place - 1) not in '.!?:"' and not counts


def is_code_word(sentence: Sentence, place: int) -> bool:
    """Return whether this word is three capitals, as a currency's code is."""
    return len(sentence.at(place)) == 3 and sentence.written_at(place).isupper()


def compare_codes(one: str, other: str) -> bool | None:
    """Return whether two identifiers are the same, or None if their spelling leaves that open."""
    if one == other:
        return True
    short, long = sorted((one.lower(), other.lower()), key=len)
    bare_short, bare_long = (re.sub(r"[-+() _/:]", "", code) for code in (short, long))
    if (bare_short + bare_long).isdigit() and len(bare_short) >= _MIN_TELEPHONE_DIGITS:
        if bare_short == bare_long:
            return True
        return None if bare_long.endswith(bare_short.lstrip("0")) else False  # a country's code
    is_part = any(long.startswith(short + joint) for joint in _JOINTS)  # 3.1 and 3.1.4
    is_padded = len(long) < 4 and long.lstrip("0") == short.lstrip("0")
    is_reversed = short.split("-") == long.split("-")[::-1]  # a score, told from the other side
    if (
        bare_short == bare_long
        or is_reversed
        or is_part
        or is_padded
        or re.sub(r"(?<=[a-z])20(?=\d\d$)", "", long) == short  # FY2024 and FY24
        or _shape(short) != _shape(long)
    ):
        return None
    return False


def _shape(code: str) -> str:
    """Return an identifier's pattern of letters and digits.

    Identifiers of different shapes, such as `COVID-19` and `SARS-CoV-2`, may name one thing.
    """
    return re.sub(r"[\d.]+", "9", re.sub(r"[^\W\d]+", "a", code))
