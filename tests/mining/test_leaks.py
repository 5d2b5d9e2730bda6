"""`parasure leaks`, with a small model. Paraphrases are in `tests/scoring/test_long_texts.py`."""

import json
import textwrap
from pathlib import Path

import polars as pl
import pytest

from parasure import ParasureError
from parasure.mining.leaks import job, search
from parasure.mining.leaks.items import past_preamble, without_templates
from parasure.tables.records import CHUNK_ROWS
from support.commands import invoke
from support.documents import write_pdf

FAILING = Path(__file__).parent / "failing"
ITEM = "Odalys bakes 14 trays of 18 rolls and packs them in bags of 6. How many bags does she fill?"
CLEAN = "Which river flows through the city of Porto?"
FILLER = "The committee met on Monday and heard the usual reports. " * 400
CHAT = [{"role": "user", "content": ITEM}, {"role": "assistant", "content": "42 bags."}]


@pytest.fixture
def leaks(bundle_folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("test.csv").write_bytes(f'id;question\r\n007;"{ITEM}"\r\n008;{CLEAN}\r\n009;\r\n'.encode())

    def run(against, *flags, test="test.csv"):
        flags = "--against", against, "-o", "out.parquet", "--model", bundle_folder, *flags
        return invoke("leaks", test, *flags), pl.read_parquet("out.parquet")

    return run


def write_records(*records):
    lines = (json.dumps({"id": f"t{number}", **record}) for number, record in enumerate(records))
    Path("train.jsonl").write_text("\n".join(lines))


@pytest.mark.parametrize(
    ("record", "verdict", "field"),
    [
        ({"text": textwrap.fill(ITEM.upper(), 30)}, "copy", "text"),
        ({"text": f"Question: {ITEM}"}, "copy", "text"),
        (
            {"text": f"Solve this.\n### Instruction:\n{ITEM}\n### Response:\n42"},
            "contained",
            "text",
        ),
        ({"messages": CHAT}, "copy", "messages.0"),
        ({"title": "Minutes", "body": f"{FILLER}{ITEM} {FILLER}"}, "contained", "body"),
        ({"text": ITEM.replace("14", "9").replace("Odalys", "Ines")}, "variant", "text"),
    ],
    ids=["wrapped", "labelled", "template", "chat", "buried", "variant"],
)
def test_a_leak_is_found_with_its_record_and_its_place(leaks, record, verdict, field):
    write_records({"text": "Bread needs yeast."}, record)
    _, found = leaks("train.jsonl")
    assert found["verdict"].to_list() == [verdict, "clean", None]
    row = found.row(0, named=True)
    assert (row["id"], row["train_id"], row["train_position"]) == ("007", "t1", 1)
    assert row["train_field"] == field
    source = record.get(field, ITEM)
    assert source[row["train_start"] : row["train_end"]] == row["train_text"]
    assert row["train_text"].lower().endswith("fill?")


def test_the_clean_records_are_copied_unchanged_and_the_summary_has_the_shares(leaks):
    write_records({"text": ITEM})
    done, _ = leaks("train.jsonl", "--clean", "clean.csv", "--json")
    assert Path("clean.csv").read_bytes() == f"id;question\r\n008;{CLEAN}\r\n009;\r\n".encode()
    assert "1 of 2 test records (50.0%) leaked" in done.stderr
    assert "1 copy (50.0%), 0 contained (0.0%)" in done.stderr
    assert json.loads(done.stdout)["leaked"] == 1
    assert not list(Path().glob(".*"))


@pytest.mark.parametrize(("name", "verdict"), [("leak", "copy"), ("contained", "contained")])
def test_a_long_item_and_a_contained_one_have_leaked(leaks, name, verdict):
    _, found = leaks(FAILING / f"{name}_train.jsonl", test=FAILING / f"{name}_test.jsonl")
    assert found["verdict"].to_list() == [verdict]


def test_all_the_documents_and_tables_of_a_folder_are_searched(leaks):
    Path("docs").mkdir()
    Path("docs/a.md").write_text(FILLER)
    write_pdf("docs/quiz.pdf", "Round one.", CLEAN)
    Path("docs/chat.jsonl").write_text(json.dumps({"messages": CHAT}))
    found = leaks("docs")[1].select("verdict", "train_file")[:2]
    assert found.rows() == [("copy", "chat.jsonl"), ("contained", "quiz.pdf")]


def test_an_interrupted_search_goes_on_where_it_was(leaks, monkeypatch):
    texts = [ITEM, *(f"Ferry {number}." for number in range(2 * CHUNK_ROWS)), CLEAN]
    pl.DataFrame({"text": texts}).write_parquet("train.parquet")
    monkeypatch.setattr(job, "SECONDS_BETWEEN_SAVES", 0)
    searched, add = [], search.ItemSearch.add

    def watched(self, chunk):
        searched.append(chunk.first)
        if len(searched) == 2:
            raise RuntimeError("interrupted")
        return add(self, chunk)

    monkeypatch.setattr(search.ItemSearch, "add", watched)
    with pytest.raises(RuntimeError, match="interrupted"):
        leaks("train.parquet")
    _, found = leaks("train.parquet")
    assert searched.count(0) == 1
    assert found["train_position"].to_list() == [0, len(texts) - 1, None]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("empty.jsonl",), "is empty"),
        (("train.jsonl", "--clean", "test.csv"), "input"),
        (("train.jsonl", "--clean", "train.jsonl"), "input"),
        (("train.jsonl", "--against-column", "txet"), "txet"),
    ],
)
def test_a_slip_is_an_error_and_never_a_clean_result(leaks, flags, message):
    write_records({"text": ITEM})
    Path("empty.jsonl").touch()
    with pytest.raises(ParasureError, match=message):
        leaks(*flags)
    assert not Path("out.parquet").exists()


def test_a_template_is_taken_from_the_ends_of_the_items_and_their_choices_stay():
    items = [
        f"Why is the {thing} blue?\nA. Light\nB. {thing} dye" for thing in ("sky", "sea", "jay")
    ]
    wrapped = [f"Answer briefly.\nQ: {item}\nThink step by step." for item in items]
    assert without_templates(wrapped) == items


def test_a_shared_schema_is_no_evidence():
    asked = "Find the newest reading of each sensor.", "Count the readings of last week."
    both = (f"The table readings(sensor, time) has temperatures. {text}" for text in asked)
    assert past_preamble(*both) == asked
