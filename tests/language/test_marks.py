import hashlib
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from parasure.corpus.schemas import pairs_of
from parasure.evaluation.behaviour import read_suite
from parasure.language.marks import marked
from parasure.runtime.model_input import MARKS_VERSION
from parasure.runtime.normalise import canonical_pair
from support.workspace import ROOT


@pytest.mark.parametrize(
    ("one", "other", "mark"),
    [
        ("12 days", "12 days", ""),
        ("twelve days", "12 days", " [same]"),
        ("ten years", "a decade", " [same]"),
        ("$2.48 billion", "about $2.5 billion", " [near]"),
        ("3 kilometres", "2 miles", " [near]"),
        ("more than 100", "112", " [near]"),
        ("3 kilometres", "5 miles", " [conflict]"),
        ("Monday", "Friday", " [time]"),
    ],
)
def test_a_mark_follows_both_quantities(one, other, mark):
    found = marked(f"It was {one} at last.", f"In the end it was {other}.")
    assert found == (f"It was {one}{mark} at last.", f"In the end it was {other}{mark}.")


def test_an_ordinal_is_a_time_only_beside_a_period():
    assert "[time]" in marked("It fell in the third quarter.", "It fell in the fourth quarter.")[0]
    assert "[conflict]" in marked("She took third prize.", "She took fourth prize.")[0]


def test_a_users_own_text_is_no_mark():
    assert marked("It is 5 [conflict].", "It is 5.") == ("It is 5 (conflict).", "It is 5.")


PIECES = "a an half twice of and - / $ % . 0 1 07 2.5 3rd ½ 9:30 pm noon about over minus million"
MORE = ["km", "mile", "hour", "°C", "°F", "May", "Monday", "1990", "s", "in", "dozen", "9" * 400]
TEXTS = st.lists(st.sampled_from([*PIECES.split(), *MORE]), max_size=12).map(" ".join)


@given(TEXTS, TEXTS)
def test_marks_come_in_pairs_and_leave_the_text_as_it_was(first, second):
    found = marked(first, second)
    assert found[0].count("[") == found[1].count("[")
    for mark in (" [same]", " [near]", " [conflict]", " [time]"):
        found = tuple(text.replace(mark, "") for text in found)
    assert found == (first, second)


def test_the_released_marks_have_not_changed():
    """Bundles are calibrated on them. A change needs a new version beside this one."""
    lines = (ROOT / "data/annotations/starter_pairs.jsonl").read_text("utf-8").splitlines()
    pairs = [(row["sentence1"], row["sentence2"]) for row in map(json.loads, lines)]
    pairs += pairs_of(read_suite(ROOT / "studies/rule_pairs.tsv"))
    found = json.dumps([marked(*canonical_pair(*pair)) for pair in pairs])
    assert (MARKS_VERSION, hashlib.sha256(found.encode()).hexdigest()[:16]) == (
        1,
        "e837d6061695b660",
    )
