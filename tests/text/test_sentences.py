"""Splitting long texts into sentences with their context."""

import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from parasure.text.sentences import is_passage, segments
from parasure.text.subjects import subject_headings

PROSE = [
    "Dr. Okafor of Acme Inc. pays $1.50 a day, i.e. less than before.",
    "Invoices are due within 30 days of the day on which they are received.",
    "Is VAT included?",
]


def texts(text):
    return [segment.standalone for segment in segments(text)]


@pytest.mark.parametrize("width", [30, 55, 72, 500])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_wrapping_and_abbreviations_end_no_sentence(width, line_end):
    assert texts(line_end.join(textwrap.wrap(" ".join(PROSE), width))) == PROSE


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "You may not:\n\n- smoke\n- sing",
            ["You may not:", "You may not: smoke", "You may not: sing"],
        ),
        ("• Dogs are welcome.\n• Cats are not.", ["Dogs are welcome.", "Cats are not."]),
        ("1.1 Pay in May.\n\n1.2 Leave in June.", ["Pay in May.", "Leave in June."]),
        ("2.5 GB is enough.", ["2.5 GB is enough."]),
        ("| Plan | Seats |\n| - | - |\n| Team | 5 |", ["Plan: Team; Seats: 5"]),
        ("Run **only** `ls`.", ["Run only ls."]),
        ("```\nx = 1. Y = 2\n```", ["x = 1. Y = 2"]),
    ],
)
def test_lists_tables_and_code_become_statements_that_can_be_read_alone(text, expected):
    assert texts(text) == expected


def test_a_sentence_has_the_headings_that_are_open_above_it():
    text = "# Plans\n## Basic\nIt is free.\n## Team\nIt is not.\n# Help\nContact Us\n\nWrite to us."
    assert {s.text: s.headings for s in segments(text) if s.kind != "heading"} == {
        "It is free.": ("Plans", "Basic"),
        "It is not.": ("Plans", "Team"),
        "Write to us.": ("Help", "Contact Us"),
    }


@given(st.lists(st.sampled_from([*"ab.#>-|*` \t\r\n\x0c\0é🚌", "\n\n", "1. ", "```", "Go on. "])))
def test_no_word_is_lost_and_the_segments_lie_in_the_text_in_order(parts):
    text = "".join(parts)
    split = segments(text, longest=20)
    covered = {offset for segment in split for offset in range(segment.start, segment.end)}
    assert covered <= set(range(len(text)))
    assert {at for at, char in enumerate(text) if char == "G"} <= covered or "```" in text
    assert [segment.start for segment in split] == sorted(segment.start for segment in split)


def test_a_text_without_punctuation_is_cut_to_size():
    split = segments("word " * 1000, longest=100)
    assert max(len(segment.text) for segment in split) <= 100
    assert sum(len(segment.text.split()) for segment in split) == 1000


def test_a_passage_has_three_sentences_that_are_not_tiny():
    assert is_passage(" ".join(PROSE))
    assert not is_passage(" ".join(PROSE[:2]))
    assert not is_passage("Yes. No. It rains a lot.")


def test_only_headings_that_name_things_of_one_kind_are_subjects():
    text = "".join(
        f"# {heading}\n{rule}\n"
        for heading, rule in {
            "Basic plan": "It has one seat.",
            "Team plan": "Support answers in a day.",
            "Travel policy": "Book early.",
            "Expenses policy": "Keep receipts.",
        }.items()
    )
    assert subject_headings([segments(text)]) == {"Basic plan", "Team plan"}
