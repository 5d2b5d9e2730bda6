"""An explanation made of fixed phrases and the pair's own words.

It shows what in the text bears on a label. It doesn't show what the model relied on.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from operator import itemgetter
from typing import NamedTuple, TypedDict

from parasure.common.console import printable
from parasure.common.labels import IRRELEVANT, NOT_PARAPHRASE, PARAPHRASE
from parasure.explain import conflicts
from parasure.explain.findings import Comparison, Finding, Kind

LONGEST_TEXT = 2000  # characters of each sentence
_LONGEST_QUOTE = 120
_MAX_SHARED, _MAX_REASONS = 3, 3

# No phrase may hold a name or a number.
VERDICTS = {
    "precise": "They say the same thing.",
    "imprecise": "The main statement is the same, but a detail differs.",
    "relevant": "The subject is the same, but the main statements differ.",
    "contradiction": "They can't both be true.",
    IRRELEVANT: "Their subjects are unrelated.",
    PARAPHRASE: "The main statement is the same.",
    NOT_PARAPHRASE: "They don't say the same thing.",
}
# What follows an explanation, for each value of `more_detail`.
MORE_DETAIL: dict[str | None, str] = {
    None: "",
    "first": " The first sentence says more.",
    "second": " The second sentence says more.",
    "both": " Each sentence has something that the other lacks.",
}
_IN_BOTH = "{0} in the first sentence and {1} in the second"
_PHRASES: dict[Kind, str] = {
    "equal": f"The same value is written as {_IN_BOTH}.",
    "rounded": f"The figures agree after rounding: {_IN_BOTH}.",
    "converted": f"The figures agree in other units: {_IN_BOTH}.",
    "bounded": f"The figures can both hold, by a bound: {_IN_BOTH}.",
    "value": f"The values differ: {_IN_BOTH}.",
    "time": f"The times differ: {_IN_BOTH}.",
    "opposite": f"The words are opposites: {_IN_BOTH}.",
    "roles": f"The roles are swapped: {_IN_BOTH}.",
    "name": f"The names differ: {_IN_BOTH}.",
    "negation": "Only the {side} sentence has the negation {0}.",
    "added": "Only the {side} sentence has {0}.",
    "replaced": "Where the first sentence has {0}, the second has {1}.",
}
_SIDES = {1: "first", 2: "second"}
_CONFLICTING, _COMPATIBLE = ("value", "time"), ("rounded", "converted", "bounded")


class Evidence(TypedDict):
    """A passage of one sentence that an explanation rests on."""

    sentence: int  # 1 or 2
    start: int  # in characters, as Python counts them
    end: int
    kind: Kind
    text: str


class Explanation(NamedTuple):
    """An explanation's text, and the passages that it quotes."""

    text: str
    evidence: list[Evidence]


def explain(first: str, second: str, label: str) -> Explanation:
    """Explain a label by quoting what the two sentences share and how they differ.

    Only the first `LONGEST_TEXT` characters of each are compared. Swapping the sentences gives the
    same evidence with the sides exchanged.
    """
    texts = _start_of(first), _start_of(second)
    order = -1 if texts[1] < texts[0] else 1
    pair = Comparison(*texts[::order])
    shared = list(islice(pair.shared(), _MAX_SHARED))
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
        passages = list(spans(finding))
        quotes = (quoted(passage["text"]) for passage in passages)
        return _PHRASES[finding.kind].format(*quotes, side=_SIDES[passages[0]["sentence"]])

    common = sorted((next(spans(finding)) for finding in shared), key=itemgetter("start"))
    quotes = _listed([*dict.fromkeys(quoted(passage["text"]) for passage in common)])
    parts = [
        f"The sentences share {quotes}." if shared else "The sentences share no content word.",
        VERDICTS.get(label, ""),
        missing,
        *map(phrase, reasons),
        *(f"Against this label, t{phrase(finding)[1:]}" for finding in against),
    ]
    if max(len(first), len(second)) > LONGEST_TEXT:
        parts.append("This compares only the start of each text.")
    evidence = list(chain.from_iterable(map(spans, [*reasons, *against, *shared])))
    return Explanation(" ".join(filter(None, parts)), evidence)


def caveats(status: str, prediction: str, prediction_set: Sequence[str], truncated: bool) -> str:
    """Return the sentences to append to the explanation of a row that is not decided."""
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
    """Return the findings for the label, a sentence if there are none, and those against it."""
    values = list(pair.values())
    conflicting, compatible, equal = (
        [finding for finding in values if finding.kind in kinds]
        for kinds in (_CONFLICTING, _COMPATIBLE, ("equal",))
    )
    no_evidence = "No evidence for that was found in their words."
    if label in ("contradiction", NOT_PARAPHRASE):
        strong = (conflicts.negations(pair, True), conflicts.opposites(pair))
        reasons = _top_reasons(chain(conflicting, *(islice(findings, 1) for findings in strong)))
        reasons = reasons or list(conflicts.swapped_roles(pair))
        if label == NOT_PARAPHRASE:
            reasons = reasons or _top_reasons(pair.main_differences())
            return reasons, "" if reasons else no_evidence, []
        # These are common in paraphrases too, so they count only when nothing else does.
        weaker = chain(
            conflicts.changed_names(pair),
            conflicts.negations(pair, False),
            conflicts.swapped_roles(pair, any_names=True),
        )
        if reasons := reasons or list(islice(weaker, 1)):
            return reasons, "", []
        missing = "No evidence for that was found: no conflicting value, negation, name or role."
        return _top_reasons(chain(compatible, pair.main_differences())), missing, []
    if label == IRRELEVANT:
        return _top_reasons(_longest_differences(pair)), "", []
    if label == "relevant":
        times = [finding for finding in conflicting if finding.kind == "time"][:1]
        reasons = _top_reasons(chain(times, _longest_differences(pair), conflicting))
        return reasons, "" if reasons and shares else no_evidence, []
    if label == "precise":
        reworded = [finding for finding in pair.differences if finding.kind == "replaced"]
        reasons = _top_reasons(chain(equal, compatible, reworded or pair.differences))
        return reasons, "" if shares or reasons else no_evidence, conflicting[:1]
    if label not in VERDICTS:  # a user's own label
        return _top_reasons(chain(conflicting, compatible, pair.main_differences())), "", []
    reasons = _top_reasons(chain(compatible, pair.main_differences()))
    is_supported = reasons or (shares and label == PARAPHRASE)
    return reasons, "" if is_supported else no_evidence, conflicting[:1]


def _longest_differences(pair: Comparison) -> list[Finding]:
    """Return the difference with the most new words in each sentence."""
    longest = []
    for side in (0, 1):
        size = {f: len(pair.novel(side, span)) for f in pair.differences if (span := f.spans[side])}
        longest += sorted(size, key=lambda finding: -size[finding])[:1]
    return longest


def _top_reasons(findings: Iterable[Finding]) -> list[Finding]:
    return list(islice(dict.fromkeys(findings), _MAX_REASONS))


def _start_of(text: str) -> str:
    """Cut a long text to `LONGEST_TEXT`, without the last word, which may be incomplete."""
    return text if len(text) <= LONGEST_TEXT else re.sub(r"\S{0,100}$", "", text[:LONGEST_TEXT])


def quoted(text: str) -> str:
    """Put a text in quotation marks, on one line, and without its middle if it is long."""
    text = printable(text)
    if len(text) > _LONGEST_QUOTE:  # only whole words go, so that no number is cut
        half = _LONGEST_QUOTE // 2
        opening, closing = text[:half].rpartition(" ")[0], text[-half:].partition(" ")[2]
        text = f"{opening} … {closing}".strip()
    return f"“{text}”"


def _listed(names: Sequence[str]) -> str:
    """Join names as in "a, b and c"."""
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
