import hashlib
import json
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from parasure.corpus.splits.schemas import pairs_of
from parasure.evaluation.bundle import read_suite
from parasure.explain.grounded import explain
from parasure.text.marks import marked
from parasure.text.normalise import canonical_pair
from parasure.text.tokens import MARKS_VERSION
from support.workspace import ROOT

HERE = Path(__file__).parent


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
    texts = marked(f"It was {one} at last.", f"In the end it was {other}.")
    assert texts == (f"It was {one}{mark} at last.", f"In the end it was {other}{mark}.")


def cases():
    lines = (HERE / "marks.txt").read_text("utf-8").splitlines()
    return [line.split(" | ") for line in lines if line and not line.startswith("#")]


def marks_of(first, second):
    return re.findall(r"\[(\w+)\]", marked(*canonical_pair(first, second))[0])


@pytest.mark.parametrize(("mark", "frame", "one", "other"), cases())
def test_a_quantity_is_marked_rightly_or_not_at_all(mark, frame, one, other):
    first, second = frame.replace("_", one), frame.replace("_", other)
    assert marks_of(first, second) == ([] if mark == "none" else mark.split())
    assert marked(first, second) == marked(second, first)[::-1]
    is_claimed = "The same value" in explain(first, second, "precise").text
    assert not is_claimed or "same" in mark


def labelled_pairs():
    lines = (HERE / "failing_pairs.tsv").read_text("utf-8").splitlines()
    return [line.split("\t") for line in lines[1:]]


@pytest.mark.parametrize(("kind", "first", "second", "allowed"), labelled_pairs())
def test_a_mark_fits_a_label_that_the_guide_allows(kind, first, second, allowed):
    fitting = {"precise": {"same"}, "imprecise": {"near"}, "contradiction": {"conflict", "time"}}
    right = {mark for label in allowed.split("|") for mark in fitting.get(label, ())}
    marks = marks_of(first, second)
    assert set(marks) <= right
    assert bool(marks) == (
        kind not in ("antonym", "opposite-question", "negation", "symbol", "identical")
    )


def test_an_ordinal_is_a_time_only_beside_a_period():
    assert "[time]" in marked("It fell in the third quarter.", "It fell in the fourth quarter.")[0]
    assert "[conflict]" in marked("She took third prize.", "She took fourth prize.")[0]


def test_a_users_own_text_is_no_mark():
    assert marked("It is 5 [conflict].", "It is 5.") == ("It is 5 (conflict).", "It is 5.")


PIECES = "a an half twice of and - / $ % . 0 1 07 2.5 3rd ½ 9:30 pm noon about over minus million"
MORE = [
    "between",
    "to",
    "^",
    "k",
    "v2",
    "/s",
    "(",
    "per",
    "a day",
    "³",
    "+",
    "000",
    "km",
    "mile",
    "hour",
    "°C",
    "°F",
    "May",
    "Monday",
    "1990",
    "s",
    "in",
    "dozen",
    "9" * 400,
]
TEXTS = st.lists(st.sampled_from([*PIECES.split(), *MORE]), max_size=12).map(" ".join)


@given(TEXTS, TEXTS)
def test_marks_come_in_pairs_and_leave_the_text_as_it_was(first, second):
    texts = marked(first, second)
    assert texts[0].count("[") == texts[1].count("[")
    for mark in (" [same]", " [near]", " [conflict]", " [time]"):
        texts = tuple(text.replace(mark, "") for text in texts)
    assert texts == (first, second)


def test_the_marks_change_only_with_their_version():
    """Bundles are calibrated on them, and know by the version when to calibrate again."""
    lines = (ROOT / "data/annotations/starter_pairs.jsonl").read_text("utf-8").splitlines()
    pairs = [(row["sentence1"], row["sentence2"]) for row in map(json.loads, lines)]
    pairs += pairs_of(read_suite(ROOT / "studies/rule_pairs.tsv"))
    texts = json.dumps([marked(*canonical_pair(*pair)) for pair in pairs])
    assert (MARKS_VERSION, hashlib.sha256(texts.encode()).hexdigest()[:16]) == (
        2,
        "b3799cba74577288",
    )
