import pytest

from parasure.explain.inventions import inventions

PAIR = "Okoro paid $2.5 million for twelve boats on Monday.", "The A320 deal cost her 40%."


@pytest.mark.parametrize(
    "text",
    [
        "Both sentences concern Okoro's deal. However, only the first sentence has Monday.",
        "The first says 12 boats, and the second says forty percent of the A320.",
        "The two differ, as one gives $2,500,000.",
    ],
)
def test_what_the_pair_has_is_no_invention(text):
    assert inventions(text, *PAIR) == []


@pytest.mark.parametrize(
    ("text", "invented"),
    [
        ("The first sentence says $2.5 billion.", "$2.5 billion"),
        ("The first sentence says two boats.", "two"),
        ("The first sentence says Tuesday.", "Tuesday"),
        ("The second sentence names Lindqvist.", "Lindqvist"),
        ("Lindqvist is in both.", "Lindqvist"),
        ("It concerns the a380.", "a380"),
        ("The second sentence says 40 km.", "40 km"),
    ],
)
def test_another_number_or_name_is_one(text, invented):
    assert set(inventions(text, *PAIR)) == {invented}
