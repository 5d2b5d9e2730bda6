"""Finding the headings that name different things, such as two plans with rules of their own."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise

from parasure.text.sentences import Segment
from parasure.text.traits import overlap
from parasure.text.words import FUNCTION_WORDS, Sentence, stem

# These name a kind of document. A travel policy and an expenses policy can state one rule.
_KINDS_OF_DOCUMENT = frozenset(
    map(
        stem,
        """agreement appendix article chapter conditions details documentation faq guide guidelines
        handbook information manual notes notice overview page part policy procedure questions
        reference requirements rules schedule section step summary terms""".split(),  # noqa: SIM905
    )
)
_MIRRORING = 0.6  # the share of words by which two sentences are the same rule
_SENTENCES_COMPARED = 20  # of each section


def subject_headings(documents: Iterable[Sequence[Segment]]) -> set[str]:
    """Return the headings that tell one thing from another of its kind.

    Two such headings fill one pattern, as "Basic plan" and "Team plan" do. Or they head adjacent
    sections that mirror each other, as "Windows" and "Linux" may.
    """
    subjects: set[str] = set()
    by_pattern: defaultdict[tuple[str, ...], dict[str, frozenset[str]]] = defaultdict(dict)
    for segments in documents:
        sections: defaultdict[tuple[str, ...], list[str]] = defaultdict(list)
        for segment in segments:
            if segment.headings and segment.kind != "heading":
                sections[segment.headings].append(segment.text)
        for (path, texts), (next_path, next_texts) in pairwise(sections.items()):
            if path[:-1] == next_path[:-1] and _are_mirrored(texts, next_texts):
                subjects |= {path[-1], next_path[-1]}
        for heading in {heading for path in sections for heading in path}:
            pattern, filling = _pattern(heading)
            if pattern and filling:
                by_pattern[pattern][heading] = filling
    for fillings in by_pattern.values():
        if len(set(fillings.values())) > 1:
            subjects |= fillings.keys()
    return subjects


def subject_of(segment: Segment, subjects: set[str]) -> tuple[str, ...]:
    """Return those of a segment's headings that say which thing it is about."""
    return tuple(heading for heading in segment.headings if heading in subjects)


def _pattern(heading: str) -> tuple[tuple[str, ...], frozenset[str]]:
    """Divide a heading into the kind of thing that it names, and the words that say which."""
    words = Sentence(heading).words
    names = [w for w in words if w.plain[0].isalnum() and w.stem not in _KINDS_OF_DOCUMENT]
    if not 2 <= len(names) <= 5 or heading.endswith("?") or "and" in (w.plain for w in words):
        return (), frozenset()
    stems = [word.stem for word in names]
    is_label = len(stems[-1]) == 1 or stems[-1].isdigit()  # as in "Tier 2"
    if is_label or names[-2].plain in ("on", "in", "for", "with"):
        return (*stems[:-1], "*"), frozenset(stems[-1:])
    return ("*", stems[-1]), frozenset(stems[:-1]) - FUNCTION_WORDS


def _are_mirrored(one: list[str], other: list[str]) -> bool:
    fewer, more = sorted((one[:_SENTENCES_COMPARED], other[:_SENTENCES_COMPARED]), key=len)
    alike = sum(any(overlap(a, b) >= _MIRRORING for b in more) for a in fewer)
    return alike >= max(2, len(fewer) / 2)
