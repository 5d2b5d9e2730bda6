"""Edits of when a thing holds: two figures conflict unless their periods differ."""

from calendar import day_name, month_name
from random import Random

from parasure.common.labels import CONTRADICTION, PRECISE, RELEVANT
from parasure.corpus.augmentation.amounts import changed_number, in_words, shared_figure
from parasure.corpus.augmentation.editing import (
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
_TIME_WORDS = frozenset(
    """
    today yesterday tomorrow tonight now ago last next since after before when year month week
    quarter season morning afternoon evening night spring summer autumn winter weekend will from
    """.split()  # noqa: SIM905
)
_MOST_WORDS = 26  # in a long sentence, one figure is seldom the main statement


def periods(random: Random) -> list[str]:
    """Pick two different periods of one kind, such as "in March" and "in June"."""
    return random.sample(random.choice(_PERIODS), 2)


def dated(text: str, period: str, random: Random) -> str:
    """Put a period at the start or the end of a sentence."""
    return opened_with(period, text) if random.random() < 0.35 else ended_with(text, f" {period}")


def is_undated(sentence: Sentence) -> bool:
    """Return whether the sentence is a plain statement that names no time."""
    has_date = any(quantity.unit.dimension in POINTS for quantity in quantities(sentence))
    return is_plain(sentence) and not has_date and _TIME_WORDS.isdisjoint(sentence.plain)


def set_periods(source: EditablePair, random: Random) -> list[EditedPair]:
    """Date two different figures: they are relevant in two periods, and conflict in one."""
    sentences = source.one, source.other
    if not all(len(sentence) <= _MOST_WORDS and is_undated(sentence) for sentence in sentences):
        return []
    if source.label != PRECISE or len(source.matches) > 1:  # the others would change too
        return []
    if not (figures := shared_figure(source, random)):
        return []
    figure = figures[1]
    period, other_period = periods(random)
    first = dated(source.one.text, period, random)
    second = figure.replaced(figure.written(changed_number(figure, random), figure.decimals))
    same_period = (
        EditedPair("same_period", CONTRADICTION, first, dated(second, period, random))
        if random.random() < 0.7
        else EditedPair("same_period", PRECISE, first, dated(source.other.text, period, random))
    )
    return [
        EditedPair("different_periods", RELEVANT, first, dated(second, other_period, random)),
        same_period,
    ]


def set_clock(source: EditablePair, random: Random) -> list[EditedPair]:
    """Add a time of day to both sentences, on a 24-hour and a 12-hour clock. It may differ."""
    if source.label != PRECISE or not (is_undated(source.one) and is_undated(source.other)):
        return []
    hour = random.randint(13, 22)
    minute = random.choice((0, 15, 30, 45))
    is_same = random.random() < 0.6
    pm_hour = hour - 12 + (0 if is_same else random.choice((1, 2)))
    spoken = {0: "{} o'clock", 15: "quarter past {}", 30: "half past {}", 45: "quarter to {}"}
    wordings = [
        f"{pm_hour}:{minute:02} p.m",
        spoken[minute].format(in_words(pm_hour + (minute == 45))),
    ]
    first = dated(source.one.text, f"at {hour}:{minute:02}", random)
    second = ended_with(source.other.text, f" at {random.choice(wordings)}")
    rule, label = ("respelled_number", PRECISE) if is_same else ("changed_date", CONTRADICTION)
    return [EditedPair(rule, label, first, second)]


def change_date(source: EditablePair, random: Random) -> list[EditedPair]:
    """Change the year, month or weekday of an event in the second sentence.

    Reported speech is skipped, since a thing can be said on two days.
    """
    dates = [m for m in source.matches if m.other.unit in (WEEKDAY, DATE)]
    dates = [m for m in dates if len(m.other.span.places) == 1]
    if source.label != PRECISE or not dates or "say" in source.other.stems:
        return []
    match = random.choice(dates)
    year, month, _ = match.other.date
    if year:
        new = str(year + random.choice((-10, -3, -2, -1, 1, 2, 4)))
    else:
        names, current = (_MONTHS, month - 1) if month else (_DAYS, int(match.other.value))
        new = random.choice(names[:current] + names[current + 1 :])
    second = replaced(source.other, (match.other.span, new))
    return [EditedPair("changed_date", CONTRADICTION, source.one.text, second)]
