"""The differences that keep both texts, whatever the model says."""

from itertools import combinations

import pytest

from parasure.mining.differences import visible_difference
from support.workspace import ROOT


@pytest.mark.parametrize(
    ("one", "other", "named"),
    [
        ("Take 5 mg at night.", "At night, take 50 mg.", "figures"),
        ("It is fixed in 3.1.", "It was mended in 3.10.", "figures"),
        ("Agent 007 called.", "Agent 7 called.", "figures"),
        ("Stop when x < 5.", "Stop when x <= 5.", "symbols"),
        ("Run grep -r on it.", "Run grep -R on it.", "symbols"),
        ("See https://example.org/a for more.", "See https://example.org/b for more.", "symbols"),
        ("The hotel was 👍", "The hotel was 👎", "symbols"),
        ("How do I call getUser?", "How do I call getuser?", "identifiers"),
        ("如何删除账户", "如何创建账户", "symbols"),
        ("We sell china online.", "We sell China online.", "letter case"),
        ("How do I fly to Lyon?", "How can I take a plane to Porto?", "names"),
        ("if a:\n    run\n    stop", "if a:\n    run\nstop", "indentation"),
        (
            "You are a helpful tutor who always answers in full. Explain tides to a child.",
            "You are a helpful tutor who always answers in full. Describe volcanoes to a child.",
            "template",
        ),
        ("Reset my password.", "Reset my admin password.", "detail"),
        ("Deploy to staging is stuck", "Deploy to production is stuck", "one word"),
        ("The index is being rebuilt.", "The index has been rebuilt.", "tense"),
        ("Move it from savings to checking.", "Move it to savings from checking.", "direction"),
        ('It is 12" wide.', "It is 12' wide.", "symbols"),
        ("The balance is (500) today.", "The balance is 500 today.", "symbols"),
        ("Mb is the unit here.", "MB is the unit here.", "letter case"),
        ("Raise the price by $5.", "Raise the price to $5.", "before a value"),
        ("How do I log in?", "How do I log out?", "particle"),
        ("The tenant must pay the fee.", "The tenant pays the fee.", "detail"),
        ("The shop is open.", "The shop isn't open.", "negation"),
        ("How does it fail?", "Why does it fail?", "question words"),
        ("You must sign it.", "You may sign it.", "obligation"),
        ("Add salt and pepper.", "Add salt or pepper.", "`or`"),
    ],
)
def test_a_difference_that_matters_is_named_in_either_order(one, other, named):
    assert named in visible_difference(one, other)
    assert visible_difference(other, one) == visible_difference(one, other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("How do I reset my password?", "How can I reset my password, please?"),
        ("The fire destroyed twelve houses.", "12 houses were destroyed by the fire."),
        ("Cast Iron Pan With Lid", "Cast iron pan with lid"),
        ("the ferry leaves at noon", "The ferry leaves at noon."),
        ("The parcel arrived with a cracked lid.", "The package came with its lid cracked."),
    ],
)
def test_a_rewording_is_left_to_the_model(one, other):
    assert visible_difference(one, other) is None


def test_no_two_tasks_under_one_template_pass():
    tasks = (ROOT / "tests/mining/failing/shared-template.txt").read_text().splitlines()
    assert len(tasks) == 6
    assert all(visible_difference(*pair) for pair in combinations(tasks, 2))
