"""Each edit, on sentences whose right outcome can be worked out by hand."""

import re
from random import Random

import pytest

from parasure.corpus.augmentation import amounts, names, times, wording
from parasure.corpus.augmentation.editing import EditablePair
from parasure.corpus.augmentation.look_alikes import LookAlikes
from parasure.text.words import Sentence


def source(one, other=None, label="precise", name="id"):
    return EditablePair(name, label, Sentence(one), Sentence(other or one))


def made(edit, *given, **named):
    return [each for seed in range(60) for each in edit(source(*given, **named), Random(seed))]


def number(text):
    return float(re.search(r"\d[\d,]*(\.\d+)?", text)[0].replace(",", ""))


def test_a_changed_value_conflicts_and_the_same_change_on_both_sides_does_not():
    rows = made(
        amounts.change, "The mill employs 248 people.", "There are 248 workers at the mill."
    )
    assert {row.label for row in rows} == {"contradiction", "precise"}
    for row in rows:
        assert (number(row.first) == number(row.second)) == (row.label == "precise")
        assert number(row.second) != 250


@pytest.mark.parametrize(
    ("written", "others"),
    [
        ("42 seats", {"forty-two seats"}),
        ("seven seats", {"7 seats"}),
        ("12%", {"12 percent", "twelve percent"}),
        ("$2.5 million", {"$2,500,000", "2.5 million dollars"}),
    ],
)
def test_a_number_in_another_spelling_keeps_the_pairs_label(written, others):
    rows = made(amounts.respell, f"They gained {written}.", label="imprecise")
    same = {row.second for row in rows if row.label == "imprecise"}
    assert same == {f"They gained {other}." for other in others}
    wrong = {row.second for row in rows if row.label == "contradiction"}
    assert wrong
    assert not wrong & same


def test_a_rounding_is_near_and_a_wrong_one_is_far():
    rows = made(amounts.round_off, "The hall holds 1,243 chairs.")
    assert {number(row.second) for row in rows if row.label == "imprecise"} == {1200}
    wrong = [number(row.second) for row in rows if row.label == "contradiction"]
    assert wrong
    assert all(abs(each - 1243) > 300 for each in wrong)


def test_each_word_of_a_bound_comes_with_both_labels():
    rows = made(amounts.bound, "The hall holds 437 chairs.")
    seen = set()
    for row in rows:
        is_lower = bool(re.search(r"holds (more than|over|at least|upwards of)", row.second))
        assert ((number(row.second) < 437) == is_lower) == (row.label == "imprecise")
        seen.add((is_lower, row.label))
    assert len(seen) == 4


def test_a_right_conversion_is_right_and_a_wrong_one_is_far_off():
    rows = made(amounts.convert_unit, "The trail runs 26 kilometres.")
    rows = [row for row in rows if "miles" in row.second]
    assert {row.label for row in rows} == {"imprecise", "contradiction"}
    for row in rows:
        off = abs(number(row.second) * 1.609344 / number(row.first) - 1)
        assert off < 0.05 if row.label == "imprecise" else off > 0.3


def test_other_figures_conflict_only_in_one_period():
    rows = made(times.set_periods, "The shop sold 64 bicycles.")
    assert {row.label for row in rows} == {"relevant", "contradiction", "precise"}
    for row in rows:
        words = [set(re.findall(r"\w+", text.lower())) for text in row[2:4]]
        differing = min(2, len(words[0] - words[1]))  # the figure, and then the period
        assert row.label == ("precise", "contradiction", "relevant")[differing]


@pytest.mark.parametrize(
    ("edit", "text", "seconds"),
    [
        (wording.negate, "The gate is open.", {"The gate is not open.", "The gate isn't open."}),
        (names.swap, "Okoro hired Lindqvist.", {"Lindqvist hired Okoro."}),
        (names.swap, "It flew from Lima to Quito.", {"It flew from Quito to Lima."}),
        (names.reorder, "It suits Peru and Chile.", {"It suits Chile and Peru."}),
    ],
)
def test_words_are_edited_as_the_rule_says(edit, text, seconds):
    assert {row.second for row in made(edit, text)} == seconds


@pytest.mark.parametrize(
    ("edit", "text"),
    [
        (amounts.change, "It runs on Windows 95 machines."),
        (amounts.round_off, "A 137-page report came."),
        (times.set_periods, "The shop sold 64 bicycles on Monday."),
        (times.change_date, "It is late, she said Monday."),
        (wording.negate, "The gate is never open."),
        (wording.negate, "Those who are late pay more."),
        (names.swap, "Okoro married Lindqvist."),
        (names.reorder, "It cut Peru and Chile by 2 and 3 points respectively."),
    ],
)
def test_an_edit_whose_label_would_be_in_doubt_is_not_made(edit, text):
    assert made(edit, text) == []


def test_a_detail_on_one_side_is_imprecise_and_on_both_precise():
    rows = made(wording.add_detail, "The bridge reopened.")
    for row in (row for row in rows if "said" in row.second or "According" in row.first):
        on_both = "said" in row.second and "According" in row.first
        assert row.label == ("precise" if on_both else "imprecise")
    assert {row.label for row in rows} == {"precise", "imprecise"}


def test_a_look_alike_names_the_pair_that_gave_it_words():
    one = source("The bakery sold 30 loaves.", name="one")
    other = source("The museum borrowed 12 paintings.", name="other")
    alikes = LookAlikes([one, other])
    (frame,), (figure,) = (make(one, Random(0)) for make in (alikes.same_frame, alikes.same_number))
    assert (frame.second, frame.donor) == ("The museum sold 30 paintings.", "other")
    assert "museum borrowed 30 paintings" in figure.second


def test_names_change_places_freely_only_in_a_mutual_relation():
    rows = made(names.relate, "It suits Peru and Chile.") + made(names.relate, "By Peru or Chile.")
    labels = {"merged with": "precise", "married": "precise", "lost to": "contradiction"}
    for row in rows:
        is_reversed = (row.first.index("Peru") < row.first.index("Chile")) != (
            row.second.index("Peru") < row.second.index("Chile")
        )
        if " by " in row.second:
            assert (row.label == "precise") == is_reversed
        else:
            assert is_reversed
            assert all(row.label == label for verb, label in labels.items() if verb in row.first)
    assert {row.label for row in rows} == {"precise", "contradiction"}


def test_a_quotation_gets_another_speaker_or_a_shorter_name():
    one, other = source('"It is late," said Ada Okoro.'), source('"We won," Lindqvist said.')
    speakers = names.Speakers([one, other])
    rows = {row[1:4:2] for seed in range(20) for row in speakers.change(one, Random(seed))}
    assert rows == {
        ("contradiction", '"It is late," said Lindqvist.'),
        ("imprecise", '"It is late," said Okoro.'),
    }


def test_a_time_on_another_clock_is_precise_only_if_it_is_the_same():
    for row in made(times.set_clock, "The bridge reopened."):
        relations = [match.relation for match in source(row.first, row.second).matches]
        assert (relations == ["conflicting"]) == (row.label == "contradiction")


def test_an_opposite_conflicts_unless_both_sentences_get_it():
    rows = made(wording.oppose, "Exports rose in May.", "In May, exports rose.", label="imprecise")
    assert {(row.label, row.first, row.second) for row in rows} == {
        ("contradiction", "Exports rose in May.", "In May, exports fell."),
        ("imprecise", "Exports fell in May.", "In May, exports fell."),
    }
    assert not made(wording.oppose, "Exports rose.", "Exports went up, and imports fell.")
    assert not made(wording.oppose, "They met Rose.")


def test_another_name_ends_a_paraphrase_unless_both_sentences_get_it():
    pairs = source("They flew to Oslo.", "Oslo is where they flew."), source("We like Lima.")
    edit = names.Names(pairs).replace
    assert {row[1:4] for seed in range(60) for row in edit(pairs[0], Random(seed))} == {
        ("relevant", "They flew to Oslo.", "Lima is where they flew."),
        ("precise", "They flew to Lima.", "Lima is where they flew."),
    }
