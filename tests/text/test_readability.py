"""A model is never sure about text that it can't read."""

import pytest

from parasure import Scorer
from parasure.text.readability import UNKNOWN_DIFFERENCE, UNKNOWN_SCRIPT
from parasure.text.tokens import PairEncoder
from support.workspace import ROOT


@pytest.mark.parametrize("model", ["small_bert", "small_deberta"])
@pytest.mark.parametrize(
    ("one", "other", "reason"),
    [
        ("วันนี้อากาศดีมาก", "ฉันต้องการคืนสินค้า", UNKNOWN_SCRIPT),
        ("Сегодня идёт дождь.", "It is raining today.", UNKNOWN_SCRIPT),
        ("如何删除账户", "发票在哪里下载", UNKNOWN_SCRIPT),
        ("The hotel was 👍", "The hotel was 👎", UNKNOWN_DIFFERENCE),
        (
            "What does the word 猫 mean here?",
            "What does the word 犬 mean here?",
            UNKNOWN_DIFFERENCE,
        ),
        ("It is great 👍 really", "It really is great 👎", UNKNOWN_DIFFERENCE),
        ("The café is shut 👍", "The cafe has closed 👍", None),
        ("Take 50 μg at night.", "Take 50 mg at night.", None),
        ("José lives in Łódź.", "José moved to São Paulo.", None),
    ],
)
def test_what_an_english_model_cannot_read(model, one, other, reason, request):
    readability = PairEncoder(request.getfixturevalue(model), 64).readability
    assert readability.why_unread(one, other) == readability.why_unread(other, one) == reason


def test_an_unread_pair_has_every_label_at_any_significance_and_says_why():
    scorer = Scorer.load(ROOT / "tests/released/files/binary")
    row = scorer.score([("आज मौसम अच्छा है", "मुझे पैसे चाहिए")], 0.9, explain=True).row(0, named=True)
    assert (row["status"], row["reason"]) == ("ambiguous", UNKNOWN_SCRIPT)
    assert row["prediction_set"] == list(scorer.labels)
    assert row["explanation"] == f"No label can be ruled out, because {UNKNOWN_SCRIPT}."
