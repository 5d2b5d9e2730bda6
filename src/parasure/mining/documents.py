"""Documents as a list of sentences, each with its place and the thing that it is about."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import polars as pl

from parasure.common.console import progress
from parasure.tables.documents.document import Document
from parasure.tables.documents.reading import read_document
from parasure.tables.formats import DOCUMENTS, extension_of
from parasure.tables.inputs import InputFile
from parasure.tables.options import ListOptions
from parasure.tables.readers.text_files import spelt_out
from parasure.text.normalise import normalise
from parasure.text.sentences import Segment, segments
from parasure.text.subjects import subject_headings, subject_of
from parasure.text.words import Sentence

PLACES = ("file", "line", "page", "heading")
_SCHEMA = pl.Schema(
    {
        **{"text": pl.String(), "subject": pl.List(pl.String)},
        **dict(zip(PLACES, (pl.String(), pl.Int64(), pl.Int64(), pl.String()), strict=True)),
    }
)
_FEWEST_WORDS = 3
_PRONOUNS = ("it", "its", "it's", "they", "their", "he", "his", "she", "her")


def is_document(file: InputFile, options: ListOptions) -> bool:
    """Return whether a file is read as a document, and not as a list or a table."""
    return options.documents or extension_of(file.location.name) in DOCUMENTS


def read_sentences(files: Sequence[InputFile], options: ListOptions) -> pl.DataFrame:
    """Return the sentences that state something, with their `subject` and their `PLACES`.

    A subject is the stems of the words that say which thing a sentence is about, or none. A plain
    text file among the documents gives its lines.
    """
    split = []
    with progress("Reading", len(files), "document", delay=2) as bar:
        for file in files:
            document = read_document(file.location, options.encoding)
            parts = segments(document.text) if is_document(file, options) else _lines(document)
            split.append((spelt_out(file.label or str(file.location)), document, parts))
            bar.update()
    headings = subject_headings(parts for _, _, parts in split)
    named: defaultdict[str, set[frozenset[str]]] = defaultdict(set)
    for subject in filter(None, map(_stems, headings)):
        named[min(subject)].add(subject)

    def rows() -> Iterator[dict[str, Any]]:
        for name, document, parts in split:
            for segment in filter(_states_something, parts):
                text, subject = _with_subject(segment, headings, named)
                yield {
                    "text": text,
                    "subject": sorted(subject),
                    "file": name,
                    "page" if document.unit == "page" else "line": document.number_at(
                        segment.start
                    ),
                    "heading": " > ".join(segment.headings) or None,
                }

    return pl.DataFrame(rows(), _SCHEMA)


def about_one_thing(first: pl.Series, second: pl.Series) -> pl.Series:
    """Tell for each pair of subjects whether they can be the same thing."""
    own, other = (
        a.list.set_difference(b).list.len() for a, b in ((first, second), (second, first))
    )
    return (own == 0) | (other == 0)


def _lines(document: Document) -> list[Segment]:
    ends = [*document.starts[1:], len(document.text)]
    return [
        Segment(start, end, text, "paragraph", number)
        for number, (start, end) in enumerate(zip(document.starts, ends, strict=False))
        if (text := normalise(document.text[start:end]))
    ]


def _states_something(segment: Segment) -> bool:
    is_prose = segment.kind not in ("code", "heading") and not segment.is_title
    return is_prose and len(segment.standalone.split()) >= _FEWEST_WORDS


def _with_subject(
    segment: Segment, headings: set[str], named: dict[str, set[frozenset[str]]]
) -> tuple[str, frozenset[str]]:
    """Return a sentence with the heading that it needs, and the stems of its subject."""
    text = segment.standalone
    context = subject_of(segment, headings)
    if not context and text.split()[0].lower() in _PRONOUNS:
        context = segment.headings[-1:]
    subject = _stems(" ".join(context))
    if segment.kind == "row":  # its first cell names it
        subject |= _stems(text.partition("; ")[0])
    elif not context:
        stems = _stems(text)
        mentioned = [name for stem in stems for name in named.get(stem, ()) if name <= stems]
        subject = subject.union(*mentioned)
    return f"{', '.join(context)}: {text}" if context else text, subject


def _stems(text: str) -> frozenset[str]:
    words = Sentence(text).words
    return frozenset(w.stem for w in words if w.is_content or (w.is_capital and len(w.plain) == 1))
