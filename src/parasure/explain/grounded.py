"""An explanation made of fixed phrases and the pair's own words.

It says what in the text bears on a label. It can't say what the model went by.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple, TypedDict

from parasure.common.console import printable
from parasure.common.labels import IRRELEVANT, NOT_PARAPHRASE, PARAPHRASE
from parasure.explain import conflicts
from parasure.explain.findings import Comparison, Finding, Kind

LONGEST_TEXT = 2000  # characters of each sentence
_LONGEST_QUOTE = 120
_MOST_SHARED, _MOST_REASONS = 3, 3

# No phrase may hold a name or a number.
_VERDICTS = {
    "precise": "They say the same thing.",
    "imprecise": "The main statement is the same, but a detail differs.",
    "relevant": "The subject is the same, but the main statements differ.",
    "contradiction": "They can't both be true.",
    IRRELEVANT: "Their subjects are unrelated.",
    PARAPHRASE: "The main statement is the same.",
    NOT_PARAPHRASE: "They don't say the same thing.",
}
_EACH = "{0} in the first sentence and {1} in the second"
_PHRASES: dict[Kind, str] = {
    "equal": f"The same value is written as {_EACH}.",
    "rounded": f"The figures agree after rounding: {_EACH}.",
    "converted": f"The figures agree in other units: {_EACH}.",
    "bounded": f"The figures can both hold, by a bound: {_EACH}.",
    "value": f"The values differ: {_EACH}.",
    "time": f"The times differ: {_EACH}.",
    "opposite": f"The words are opposites: {_EACH}.",
    "roles": f"The roles are swapped: {_EACH}.",
    "name": f"The names differ: {_EACH}.",
    "negation": "Only the {side} sentence has the negation {0}.",
    "added": "Only the {side} sentence has {0}.",
    "replaced": "Where the first sentence has {0}, the second has {1}.",
}
_SIDES = {1: "first", 2: "second"}
_CONFLICTING, _COMPATIBLE = ("value", "time"), ("rounded", "converted", "bounded")


class Evidence(TypedDict):
    sentence: int  # 1 or 2
    start: int  # in characters, as Python counts them
    end: int
    kind: Kind
    text: str


class Explanation(NamedTuple):
    text: str
    evidence: list[Evidence]


def explain(first: str, second: str, label: str) -> Explanation:
    """With the sentences swapped, it has the same evidence, and the sides changed."""
    texts = _start_of(first), _start_of(second)
    order = -1 if texts[1] < texts[0] else 1
    pair = Comparison(*texts[::order])
    shared = list(islice(pair.shared(), _MOST_SHARED))
    reasons, missing, against = _reasons(pair, label, bool(shared))
    sentences = pair.sentences[::order]

    def spans(finding: Finding) -> Iterator[Evidence]:
        for side, span in enumerate(finding.spans[::order]):
            if span:
                start, end = sentences[side].characters(span)
                text = texts[side][start:end]
                yield Evidence(
                    sentence=side + 1, start=start, end=end, kind=finding.kind, text=text
                )

    def phrase(finding: Finding) -> str:
        own = list(spans(finding))
        quotes = (_quoted(each["text"]) for each in own)
        return _PHRASES[finding.kind].format(*quotes, side=_SIDES[own[0]["sentence"]])

    common = sorted((next(spans(each)) for each in shared), key=lambda each: each["start"])
    quotes = _listed([*dict.fromkeys(_quoted(each["text"]) for each in common)])
    parts = [
        f"The sentences share {quotes}." if shared else "The sentences share no content word.",
        _VERDICTS.get(label, ""),
        missing,
        *map(phrase, reasons),
        *(f"Against this label, t{phrase(finding)[1:]}" for finding in against),
    ]
    if max(len(first), len(second)) > LONGEST_TEXT:
        parts.append("This compares only the start of each text.")
    evidence = list(chain.from_iterable(map(spans, [*reasons, *against, *shared])))
    return Explanation(" ".join(filter(None, parts)), evidence)


def caveats(status: str, prediction: str, prediction_set: Sequence[str], truncated: bool) -> str:
    """What to add to the explanation of a row that is not decided."""
    parts = []
    if status == "outlier":
        parts.append("No label fits this pair well: the prediction set is empty.")
    elif list(prediction_set) != [prediction]:
        holds = "holds" if prediction in prediction_set else "leaves it out, and holds"
        parts.append(
            f"The label is ambiguous: the prediction set {holds} {_listed(prediction_set)}."
        )
    if truncated:
        parts.append("The model saw only part of this pair.")
    return "".join(f" {part}" for part in parts)


def _reasons(
    pair: Comparison, label: str, shares: bool
) -> tuple[list[Finding], str, list[Finding]]:
    """What supports the label; a phrase if nothing does; and what speaks against it."""
    values = list(pair.values())
    conflicting, compatible, equal = (
        [each for each in values if each.kind in kinds]
        for kinds in (_CONFLICTING, _COMPATIBLE, ("equal",))
    )
    none_found = "No evidence for that was found in their words."
    if label in ("contradiction", NOT_PARAPHRASE):
        plain = (conflicts.negations(pair, True), conflicts.opposites(pair))
        found = _first(chain(conflicting, *(islice(each, 1) for each in plain)))
        found = found or list(conflicts.swapped_roles(pair))
        if label == NOT_PARAPHRASE:
            found = found or _first(pair.main_differences())
            return found, "" if found else none_found, []
        # These are common in paraphrases too, so they count only when nothing else does.
        weaker = chain(
            conflicts.changed_names(pair),
            conflicts.negations(pair, False),
            conflicts.swapped_roles(pair, any_names=True),
        )
        if found := found or list(islice(weaker, 1)):
            return found, "", []
        missing = "No evidence for that was found: no conflicting value, negation, name or role."
        return _first(chain(compatible, pair.main_differences())), missing, []
    if label == IRRELEVANT:
        return _first(_of_each_side(pair)), "", []
    if label == "relevant":
        times = [each for each in conflicting if each.kind == "time"][:1]
        found = _first(chain(times, _of_each_side(pair), conflicting))
        return found, "" if found and shares else none_found, []
    if label == "precise":
        reworded = [each for each in pair.differences if each.kind == "replaced"]
        found = _first(chain(equal, compatible, reworded or pair.differences))
        return found, "" if shares or found else none_found, conflicting[:1]
    if label not in _VERDICTS:  # a user's own label
        return _first(chain(conflicting, compatible, pair.main_differences())), "", []
    found = _first(chain(compatible, pair.main_differences()))
    return found, "" if found or (shares and label == PARAPHRASE) else none_found, conflicting[:1]


def _of_each_side(pair: Comparison) -> list[Finding]:
    """The longest difference in each sentence."""
    tops = []
    for side in (0, 1):
        own = {f: len(pair.novel(side, span)) for f in pair.differences if (span := f.spans[side])}
        tops += sorted(own, key=lambda finding: -own[finding])[:1]
    return tops


def _first(findings: Iterable[Finding]) -> list[Finding]:
    return list(islice(dict.fromkeys(findings), _MOST_REASONS))


def _start_of(text: str) -> str:
    """Without the last word, which the limit may have cut."""
    return text if len(text) <= LONGEST_TEXT else re.sub(r"\S{0,100}$", "", text[:LONGEST_TEXT])


def _quoted(text: str) -> str:
    text = printable(text)
    if len(text) > _LONGEST_QUOTE:  # only whole words go, so that no number is cut
        half = _LONGEST_QUOTE // 2
        opening, closing = text[:half].rpartition(" ")[0], text[-half:].partition(" ")[2]
        text = f"{opening} … {closing}".strip()
    return f"“{text}”"


def _listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
