"""`parasure mine` on a folder of documents."""

from pathlib import Path

import polars as pl
import pytest

from parasure import ParasureError
from support.commands import invoke
from support.documents import write_pdf

PLANS = """# Plans

## Basic plan

Logs are kept for 30 days.

## Team plan

Logs are kept for 365 days.

## Refunds

Refunds reach your card
within five working days.
"""


@pytest.fixture
def mine(small_bundle, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("docs/help").mkdir(parents=True)
    Path("docs/plans.md").write_text(PLANS)

    def mined(*arguments):
        invoke("mine", *arguments, "-o", "pairs.parquet", "--model", small_bundle)
        return pl.read_parquet("pairs.parquet")

    return mined


def test_each_side_has_its_place_and_two_plans_are_not_compared(mine):
    write_pdf("docs/help/faq.pdf", "Our office is in Leeds.", "Refunds take ten working days.")
    Path("docs/help/logs.html").write_text("<h1>Logs</h1>\n<p>The Team plan keeps logs for a week.")
    places = [f"{name}{side}" for side in (1, 2) for name in ("file", "line", "page", "heading")]
    assert mine("docs").select(places).rows() == [
        ("help/faq.pdf", None, 2, None, "plans.md", 13, None, "Plans > Refunds"),
        ("help/logs.html", 2, None, "Logs", "plans.md", 9, None, "Plans > Team plan"),
    ]


def test_a_text_file_is_a_list_of_lines_unless_it_is_called_a_document(mine):
    lines = ["Refunds take five days. Tea is free.", "Refunds take five days. Dogs must stay out."]
    Path("notes.txt").write_text("\n".join(lines))
    assert "file1" not in mine("notes.txt", "--min-similarity", 0.1)
    found = mine("notes.txt", "--documents").select("sentence1", "line1", "line2")
    assert found.rows() == [("Refunds take five days.", 1, 2)]


def test_documents_are_not_deduplicated(mine):
    with pytest.raises(ParasureError, match="is a document, and this needs records"):
        mine("docs", "--deduplicated", "clean.txt")


def test_a_list_of_long_texts_is_matched_on_all_of_each(mine):
    opening = "The committee met on Monday and heard the usual reports. " * 30
    endings = ["Glaciers lose ice as summers grow warmer. " * 60, "Bread needs yeast. " * 120]
    texts = [opening + endings[0], opening + endings[1], endings[0]]
    pl.DataFrame({"text": texts}).write_csv("texts.csv")
    assert (0, 2) in mine("texts.csv").select("position1", "position2").rows()
