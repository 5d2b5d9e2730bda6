"""An explanation of two passages, from the changes that were found between their sentences."""

from collections.abc import Sequence
from typing import get_args

from parasure.common.labels import CONTRADICTION, IRRELEVANT, RELEVANT, Pair
from parasure.explain.grounded import VERDICTS, Evidence, Explanation, explain, quoted
from parasure.text.changes import Change, Kind

_MOST_QUOTED = 3


def explain_passages(pair: Pair, label: str, changes: Sequence[Change]) -> Explanation:
    """Count the changes, and quote the first few."""
    parts = [VERDICTS[label], f"Compared sentence by sentence, they have {count_changes(changes)}."]
    if label in (RELEVANT, IRRELEVANT):
        return Explanation(" ".join(parts), [])
    for change in changes[:_MOST_QUOTED]:
        one, other = (
            quoted(text[slice(*span)]) if span else ""
            for text, span in zip(pair, change, strict=True)
        )
        if one and other:
            parts.append(f"The first has {one} where the second has {other}.")
        else:
            parts.append(f"Only the {'first' if one else 'second'} has what is in {one or other}.")
    evidence = [span for change in changes for span in evidence_in(pair, change)]
    return Explanation(" ".join(parts), evidence)


def evidence_in(pair: Pair, change: Change) -> list[Evidence]:
    """Return the words in which two sentences conflict, or all of one that a text lacks."""
    if not (change.first and change.second):
        side, span = (0, change.first) if change.first else (1, change.second)
        assert span
        text = pair[side][slice(*span)]
        return [Evidence(sentence=side + 1, start=span[0], end=span[1], kind="added", text=text)]
    spans = change.first, change.second
    first, second = (text[slice(*span)] for text, span in zip(pair, spans, strict=True))
    evidence = [e for e in explain(first, second, CONTRADICTION).evidence if e["kind"] != "shared"]
    for entry in evidence:
        offset = spans[entry["sentence"] - 1][0]
        entry["start"] += offset
        entry["end"] += offset
    return evidence


def count_changes(changes: Sequence[Change]) -> str:
    """Count the changes in words, as in "1 contradiction and 2 additions"."""
    nouns = dict(zip(get_args(Kind), ("contradiction", "removal", "addition"), strict=True))
    counts = {noun: sum(c.kind == kind for c in changes) for kind, noun in nouns.items()}
    parts = [f"{count:,} {noun}{'s' * (count > 1)}" for noun, count in counts.items() if count]
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]])) or "no change"
