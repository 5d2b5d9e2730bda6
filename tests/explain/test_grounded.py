import json
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from parasure.common.labels import LABELS
from parasure.explain.grounded import LONGEST_TEXT, caveats, explain

STARTER = Path(__file__).parents[2] / "data/annotations/starter_pairs.jsonl"
ANY_LABEL = [*LABELS["spt"], *LABELS["binary"], "duplicate"]


def deciding(explanation):
    reasons = [passage for passage in explanation.evidence if passage["kind"] != "shared"]
    return [(passage["kind"], passage["sentence"], passage["text"]) for passage in reasons]


@pytest.mark.parametrize(
    ("first", "second", "label", "kind", "texts"),
    [
        (
            "Fire took twelve huts.",
            "Fire took 7 huts.",
            "contradiction",
            "value",
            ("twelve huts", "7 huts"),
        ),
        ("We met on Monday.", "We met on Friday.", "contradiction", "time", ("Monday", "Friday")),
        (
            "The lift works.",
            "The lift doesn 't work.",
            "contradiction",
            "negation",
            (None, "doesn 't work"),
        ),
        (
            "Rents rose in town.",
            "Rents fell in town.",
            "contradiction",
            "opposite",
            ("rose", "fell"),
        ),
        (
            "The deal is lawful.",
            "The deal is unlawful.",
            "contradiction",
            "opposite",
            ("lawful", "unlawful"),
        ),
        (
            "Ola sued Vint.",
            "Vint sued Ola.",
            "contradiction",
            "roles",
            ("Ola sued Vint", "Vint sued Ola"),
        ),
        (
            "It was won by Ola Berg.",
            "It was won by Vint.",
            "contradiction",
            "name",
            ("Ola Berg", "Vint"),
        ),
        ("The mill shut.", "The mill shut on Friday.", "imprecise", "added", (None, "on Friday")),
        (
            "It cost $2.48.",
            "It cost about $2.50.",
            "imprecise",
            "rounded",
            ("$2.48", "about $2.50"),
        ),
        ("We walked 3 km.", "We walked 2 miles.", "imprecise", "converted", ("3 km", "2 miles")),
        ("Tax is 5%.", "Tax is five percent.", "precise", "equal", ("5%", "five percent")),
        (
            "Sales were low in 2019.",
            "Sales were low in 2021.",
            "relevant",
            "time",
            ("2019", "2021"),
        ),
        (
            "The shop shuts early.",
            "The shop closes early.",
            "precise",
            "replaced",
            ("shuts", "closes"),
        ),
    ],
)
def test_the_deciding_words_are_named_with_their_sentence(first, second, label, kind, texts):
    for order in (1, -1):
        explanation = explain(*(first, second)[::order], label)
        expected = [(kind, side, text) for side, text in enumerate(texts[::order], 1) if text]
        assert deciding(explanation) == expected
        assert "No evidence" not in explanation.text


def test_the_text_is_right_about_which_sentence_is_which():
    short, long = "The mill employs 40 people.", "The mill in Tarvin employs 45 people."
    assert explain(long, short, "contradiction").text == (
        "The sentences share “mill”, “employs” and “people”. They can't both be true. The values "
        "differ: “45 people” in the first sentence and “40 people” in the second."
    )
    assert "Only the first sentence has “in Tarvin”." in explain(long, short, "imprecise").text
    assert "Only the second sentence has “in Tarvin”." in explain(short, long, "imprecise").text


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Ola and Vint came.", "Vint and Ola came."),
        ("Ola sued Vint.", "Vint was sued by Ola."),
        ("It seats no more than five.", "It seats at most five."),
        ("She is No. 2 in the firm.", "She is second in the firm."),
        ("Prosecutors say he lied.", "According to them, he lied."),
    ],
)
def test_no_conflict_is_made_up_for_a_wrong_label(first, second):
    assert "No evidence for that was found" in explain(first, second, "contradiction").text


def test_a_conflict_is_named_even_against_the_label():
    text = explain("The van holds 8 crates.", "The van holds 9 crates.", "imprecise").text
    assert "Against this label, the values differ: “8 crates” in the first" in text


def test_other_wording_is_not_offered_beside_a_real_detail():
    first = "The co-op will mend the pier, said Ana Reyes."
    second = "The coop will repair the pier."
    evidence = explain(first, second, "imprecise").evidence
    assert [passage["text"] for passage in evidence if passage["kind"] != "shared"] == [
        "said Ana Reyes"
    ]


def test_doubts_name_the_set():
    assert caveats("decided", "precise", ["precise"], False) == ""
    assert "holds precise and imprecise" in caveats(
        "ambiguous", "precise", ["precise", "imprecise"], False
    )
    assert "leaves it out, and holds relevant" in caveats(
        "ambiguous", "precise", ["relevant"], False
    )
    assert "is empty" in caveats("outlier", "precise", [], False)
    assert "only part" in caveats("ambiguous", "precise", ["precise"], True)


def test_each_quote_is_from_the_sentence_that_it_is_credited_to_and_nothing_else_is_stated():
    for line in STARTER.read_text().splitlines():
        row = json.loads(line)
        texts = {"first": row["sentence1"], "second": row["sentence2"]}
        text = explain(*texts.values(), row["label"]).text
        for side, quote in re.findall(r"(first|second)(?: sentence)? has [a-z ]*“(.*?)”", text):
            assert all(part.strip() in texts[side] for part in quote.split("…"))
        for quote, side in re.findall(r"“([^“]*?)” in the (first|second)", text):
            assert all(part.strip() in texts[side] for part in quote.split("…"))
        assert not re.search(r"\d|(?<!\. )(?<!^)[A-Z]", re.sub("“.*?”", "", text))


TEXT = st.text("ab 1.,'$-\u0301\u00a0\n\x1b😀é字", max_size=30) | st.text(max_size=30)


@given(TEXT, TEXT, st.sampled_from(ANY_LABEL))
def test_evidence_is_the_users_own_text_in_either_order(first, second, label):
    explanation, swapped = explain(first, second, label), explain(second, first, label)
    for passage in explanation.evidence:
        assert (first, second)[passage["sentence"] - 1][
            passage["start"] : passage["end"]
        ] == passage["text"]
    assert explanation.text.isprintable()
    mirrored = [{**passage, "sentence": 3 - passage["sentence"]} for passage in swapped.evidence]
    assert sorted(map(str, mirrored)) == sorted(map(str, explanation.evidence))


def test_a_long_text_is_compared_at_its_start_and_no_number_is_cut():
    start = "word " * (LONGEST_TEXT // 5 - 1)
    explanation = explain(f"{start}123456789", f"{start}987654321", "contradiction")
    assert explanation.text.endswith("This compares only the start of each text.")
    assert not re.search(r"\d", explanation.text)
