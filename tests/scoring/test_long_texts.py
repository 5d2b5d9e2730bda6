"""What the general model finds in long texts."""

from pathlib import Path

import polars as pl
import pytest

from parasure import Scorer
from parasure.scoring.passages.routing import model_outputs
from support.commands import invoke
from support.workspace import ROOT

pytestmark = pytest.mark.usefixtures("with_general")

FAILING = Path(__file__).parent / "failing"
RULES = [
    "The library opens at nine on weekdays.",
    "Members may borrow up to six books at a time.",
    "A lost card is replaced for a fee of £2.",
]
REWORDED = [
    "Replacing a lost card costs £2.",
    "On weekdays, the library opens at 9.",
    "Members can have as many as six books on loan at once.",
]


def test_two_versions_of_an_agreement_differ_in_just_their_changed_clauses():
    old, new = ((FAILING / f"policy_v{number}.md").read_text() for number in (1, 2))
    result = Scorer.load("general").score([(old, new)], explain=True).row(0, named=True)
    assert result["prediction_set"] == ["contradiction"]
    conflicts = [
        *("thirty", "no more than", "only in the", "shall not", "24", "owns", "99.95", "refund"),
        *("indemnify", "England", "must obtain"),
    ]
    expected = [*(("contradiction", words) for words in conflicts), ("removed", "audit")]
    for change, (kind, words) in zip(
        result["changes"], [*expected, ("added", "arbitration")], strict=True
    ):
        assert change["kind"] == kind
        assert words in " ".join((change["text1"] or change["text2"]).split())


@pytest.mark.parametrize(
    ("second", "prediction", "more_detail"),
    [
        (REWORDED, "precise", None),
        (
            [f"{RULES[0][:-1]}, and members may borrow up to six books at a time.", RULES[2]],
            "precise",
            None,
        ),
        ([*REWORDED, "The reading room has free printing."], "imprecise", "second"),
        (REWORDED[:2], "imprecise", "first"),
        ([*REWORDED[:2], "Members can have up to ten books on loan."], "contradiction", None),
    ],
    ids=["moved", "merged", "added", "removed", "conflict"],
)
def test_a_pair_of_passages_gets_one_answer(second, prediction, more_detail):
    result = Scorer.load("general").score([(" ".join(RULES), " ".join(second))])
    assert result.select("prediction", "more_detail").row(0) == (prediction, more_detail)
    assert prediction in result["prediction_set"][0]


def test_rules_that_moved_to_the_other_plan_are_changes():
    plans = (
        "# Basic plan\n\nLogs are kept for {} days.\n\n# Team plan\n\nLogs are kept for {} days."
    )
    pair = (f"{RULES[0]}\n\n{plans.format(*days)}" for days in ((30, 365), (365, 30)))
    (changes,) = Scorer.load("general").score([tuple(pair)], explain=True)["changes"]
    assert [change["kind"] for change in changes] == ["contradiction"] * 2


def test_a_paraphrase_has_leaked_and_another_question_on_its_topic_has_not(tmp_path):
    test, train, output = (tmp_path / name for name in ("test.txt", "train.txt", "out.csv"))
    test.write_text("In what year did Iceland become a republic?\nWhat is a baby hare called?")
    buried = " ".join([*RULES, "When was the Icelandic republic proclaimed?", *REWORDED])
    train.write_text(f"{buried}\nWhat is a hare's resting place called?")
    invoke("leaks", test, "--against", train, "-o", output, "--model", "general")
    found = pl.read_csv(output)
    assert found["verdict"].to_list() == ["paraphrase", "clean"]
    assert found["train_text"][0] == "When was the Icelandic republic proclaimed?"


def test_a_moved_deadline_and_a_short_removed_promise_are_found():
    pair = [(ROOT / f"data/samples/returns_v{number}.md").read_text() for number in (1, 2)]
    (changes,) = Scorer.load("general").score([pair], explain=True)["changes"]
    assert [(change["kind"], change["text1"]) for change in changes] == [
        ("contradiction", "You may return any item within 30 days of delivery."),
        ("removed", "Return postage is free."),
        ("added", None),
    ]


def test_fast_reads_brief_passages_by_sentence_only_if_they_seem_precise():
    first, conflict = " ".join(RULES), "Members may borrow up to ten books at a time."
    pairs = [
        (first, " ".join(REWORDED)),
        (first, " ".join([RULES[0], conflict, RULES[2]])),
        (" ".join(RULES * 3), " ".join([*RULES * 2, RULES[0], conflict, RULES[2]])),
    ]
    scorer = Scorer.load("general", fast=True)
    outputs = model_outputs(scorer.bundle.model, pairs)
    assert list(outputs.findings) == [0, 2]
    assert outputs.is_passage.all()
    results = scorer.score(pairs, explain=True)
    assert results["prediction"].to_list()[:2] == ["precise", "contradiction"]
    assert [change["text2"] for change in results["changes"][1]] == [conflict]
