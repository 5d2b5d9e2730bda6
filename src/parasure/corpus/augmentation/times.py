"""Edits of when a thing holds: two figures conflict unless their periods differ."""

from calendar import day_name, month_name
from random import Random

from parasure.corpus.augmentation.amounts import changed, in_words, shared_figure
from parasure.corpus.augmentation.editing import (
    CONTRADICTION,
    PRECISE,
    RELEVANT,
    EditablePair,
    EditedPair,
    ended_with,
    is_plain,
    opened_with,
    replaced,
)
from parasure.text.quantities.parsing import quantities
from parasure.text.quantities.quantity import DATE, POINTS, WEEKDAY
from parasure.text.words import Sentence

_DAYS, _MONTHS = list(day_name), list(month_name)[1:]
_ORDINALS = ("first", "second", "third", "fourth")
_PERIODS = [
    *([[f"in {year}" for year in range(start, start + 6)] for start in (1994, 2008, 2018)]),
    *([[f"in {month}" for month in _MONTHS]] * 3),
    *([[f"on {day}" for day in _DAYS]] * 2),
    [f"in the {nth} quarter" for nth in _ORDINALS],
    *([f"in the {nth} {span}" for nth in _ORDINALS] for span in ("week", "year")),
    *([f"last {span}", f"this {span}"] for span in ("year", "month", "week", "season")),
    ["in spring", "in summer", "in autumn", "in winter"],
    ["in the morning", "in the afternoon", "in the evening", "at night"],
    ["yesterday", "today"],
    ["ten years ago", "today"],
    ["on weekdays", "at weekends"],
]
_OF_TIME = frozenset(
    """
    today yesterday tomorrow tonight now ago last next since after before when year month week
    quarter season morning afternoon evening night spring summer autumn winter weekend will from
    """.split()  # noqa: SIM905
)
_LONGEST = 26  # words. In a long sentence, one figure is seldom the main statement.


def periods(random: Random) -> list[str]:
    """Two that differ, such as "in March" and "in June"."""
    return random.sample(random.choice(_PERIODS), 2)


def dated(text: str, period: str, random: Random) -> str:
    return opened_with(period, text) if random.random() < 0.35 else ended_with(text, f" {period}")


def is_undated(sentence: Sentence) -> bool:
    named = any(each.unit.dimension in POINTS for each in quantities(sentence))
    return is_plain(sentence) and not named and _OF_TIME.isdisjoint(sentence.plain)


def set_periods(source: EditablePair, random: Random) -> list[EditedPair]:
    sentences = source.one, source.other
    if not all(len(each) <= _LONGEST and is_undated(each) for each in sentences):
        return []
    if source.label != PRECISE or len(source.matches) > 1:  # the others would change too
        return []
    if not (found := shared_figure(source, random)):
        return []
    figure, (then, later) = found[1], periods(random)
    first = dated(source.one.text, then, random)
    second = figure.replaced(figure.written(changed(figure, random), figure.decimals))
    same_period = (
        EditedPair("same_period", CONTRADICTION, first, dated(second, then, random))
        if random.random() < 0.7
        else EditedPair("same_period", PRECISE, first, dated(source.other.text, then, random))
    )
    return [
        EditedPair("different_periods", RELEVANT, first, dated(second, later, random)),
        same_period,
    ]


def set_clock(source: EditablePair, random: Random) -> list[EditedPair]:
    """The same time of day on two kinds of clock, or another time."""
    if source.label != PRECISE or not (is_undated(source.one) and is_undated(source.other)):
        return []
    hour, minute = random.randint(13, 22), random.choice((0, 15, 30, 45))
    is_same = random.random() < 0.6
    own = hour - 12 + (0 if is_same else random.choice((1, 2)))
    spoken = {0: "{} o'clock", 15: "quarter past {}", 30: "half past {}", 45: "quarter to {}"}
    forms = [f"{own}:{minute:02} p.m", spoken[minute].format(in_words(own + (minute == 45)))]
    first = dated(source.one.text, f"at {hour}:{minute:02}", random)
    second = ended_with(source.other.text, f" at {random.choice(forms)}")
    rule, label = ("respelled_number", PRECISE) if is_same else ("changed_date", CONTRADICTION)
    return [EditedPair(rule, label, first, second)]


def change_date(source: EditablePair, random: Random) -> list[EditedPair]:
    """Of one event. A thing can be said on two days, so reports of speech are left."""
    dates = [m for m in source.matches if m.other.unit in (WEEKDAY, DATE)]
    dates = [m for m in dates if len(m.other.span.places) == 1]
    if source.label != PRECISE or not dates or "say" in source.other.stems:
        return []
    match = random.choice(dates)
    year, month, _ = match.other.date
    if year:
        new = str(year + random.choice((-10, -3, -2, -1, 1, 2, 4)))
    else:
        names, own = (_MONTHS, month - 1) if month else (_DAYS, int(match.other.value))
        new = random.choice(names[:own] + names[own + 1 :])
    second = replaced(source.other, (match.other.span, new))
    return [EditedPair("changed_date", CONTRADICTION, source.one.text, second)]
