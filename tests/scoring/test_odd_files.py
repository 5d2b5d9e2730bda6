"""Files that were once garbled, misread or overwritten, through the commands."""

import gzip
import json
import shutil
import unicodedata
from decimal import Decimal
from pathlib import Path

import openpyxl
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from parasure import ParasureError, Scorer
from parasure.tables import records
from parasure.text.normalise import composed
from support.commands import invoke
from support.workspace import ROOT

MODEL = ROOT / "tests/released/files/binary"


@pytest.fixture(autouse=True)
def _among_the_files(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(ROOT / "tests/tables/failing", tmp_path / "files"))


def score(source, *flags, output="out.parquet"):
    return invoke("score", source, "-o", output, "--model", MODEL, *flags).stderr


def scored():
    return pl.read_parquet("out.parquet")


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("cp1250.csv", "--encoding"),
        ("mac-roman.csv", "--encoding"),
        ("damaged.parquet", "not valid PARQUET"),
        ("damaged.xlsx", "not a valid Excel workbook"),
        ("deep.jsonl", "nested more than 32 deep"),
    ],
)
def test_a_file_that_cannot_be_read_rightly_is_refused_in_one_line(name, message):
    with pytest.raises(ParasureError, match=message) as raised:
        score(name)
    assert "\n" not in str(raised.value)
    assert not Path("out.parquet").exists()


def test_a_named_encoding_gives_the_right_text():
    score("cp1250.csv", "--encoding", "cp1250")
    assert scored()["sentence1"][0] == "Paweł Wałęsa mieszka w Łodzi."


@pytest.mark.parametrize(
    ("name", "flags", "parent"),
    [
        ("nested.jsonl", [], "pair"),
        ("nested.jsonl", ["--columns", "pair.sentence1", "pair.sentence2"], "pair"),
        ("label-studio.json", [], "data"),
    ],
)
@pytest.mark.parametrize("output", ["out.parquet", "out.csv"])
def test_nested_sentences_are_found_and_stay_found(name, flags, parent, output):
    said = score(name, *flags, output=output)
    assert f"comparing '{parent}.sentence1' with '{parent}.sentence2'" in said
    assert "0 rejected" in said
    invoke("report", output)
    assert 'class="sentence"' in Path("out.html").read_text()


def test_an_arrow_file_is_read():
    assert "Arrow; comparing 'sentence1'" in score("pairs.arrow")


def test_json_output_has_no_nan():
    score("nan.jsonl", output="out.jsonl")
    lines = Path("out.jsonl").read_text().splitlines()
    rows = [json.loads(line, parse_constant=pytest.fail) for line in lines]
    assert [(row["w"], row["tag"]) for row in rows] == [(None, 1), (0.5, "a")]


def test_a_spreadsheets_error_is_no_sentence():
    score("error-cells.xlsx")
    assert "spreadsheet error #N/A" in scored().filter(status="rejected")["reason"][0]


def test_a_users_apostrophe_before_a_number_is_written_as_it_is():
    score("apostrophe.csv", output="out.csv")
    assert pl.read_csv("out.csv")["phone"][0] == "'+4420"


def test_excel_gets_decimals_as_numbers_and_no_cell_that_it_would_cut():
    table = pl.DataFrame({"text1": ["a"], "text2": ["b"], "price": [Decimal("1.25")]})
    table.write_parquet("in.parquet")
    score("in.parquet", output="out.xlsx")
    assert openpyxl.load_workbook("out.xlsx").active["C2"].value == 1.25
    table.with_columns(note=pl.lit("😀" * 20_000)).write_parquet("in.parquet")
    with pytest.raises(ParasureError, match="too long for an Excel cell"):
        score("in.parquet", output="out.xlsx")


@pytest.mark.parametrize("name", ["big.csv.gz", "big.parquet"])
def test_a_file_that_unpacks_past_the_limit_is_refused(name, monkeypatch):
    monkeypatch.setattr(records, "MOST_UNPACKED_BYTES", 10**6)
    Path("big.csv.gz").write_bytes(gzip.compress(b"text1,text2\n" + b"\n" * 10**7))
    pq.write_table(
        pa.table({"text1": ["a" * 10**7], "text2": ["b"]}), "big.parquet", compression="zstd"
    )
    with pytest.raises(ParasureError, match="unpacks to more than"):
        score(name)


def test_deep_nesting_is_refused_in_any_format():
    value = 1
    for _ in range(40):
        value = [value]
    record = {"text1": "a", "text2": "b", "deep": value}
    Path("deep.json").write_text(json.dumps([record]))
    pq.write_table(pa.Table.from_pylist([record]), "deep.parquet")
    for name in ("deep.json", "deep.parquet"):
        with pytest.raises(ParasureError, match="nested more than 32 deep"):
            score(name)


def test_a_long_run_of_combining_marks_is_broken_up_before_it_is_sorted():
    text = "e" + "\u0301\u0323" * 40_000
    assert max(map(len, composed(text).split("\u034f"))) <= 31
    assert composed(text[:25]) == unicodedata.normalize("NFC", text[:25])
    assert Scorer.load(MODEL).score([(text, "e")])["status"][0] != "rejected"


def test_report_replaces_only_its_own_page_unless_it_is_named():
    score("pairs.arrow")
    for _ in range(2):
        invoke("report", "out.parquet")
    Path("out.html").write_text("<p>Mine</p>")
    with pytest.raises(ParasureError, match="not a page that this command wrote"):
        invoke("report", "out.parquet")
    assert Path("out.html").read_text() == "<p>Mine</p>"
    invoke("report", "out.parquet", "-o", "out.html")
    assert "Mine" not in Path("out.html").read_text()


def test_labels_are_replaced_only_if_they_come_again_with_the_input():
    for _ in range(2):
        score("own-corpus.csv", output="out.csv")
    pl.read_csv("out.csv").with_columns(checked=pl.lit("yes")).write_csv("checked.csv")
    for source, output in [
        ("pairs.arrow", "own-corpus.csv"),
        ("pairs.arrow", "out.csv"),
        ("own-corpus.csv", "checked.csv"),
    ]:
        before = Path(output).read_bytes()
        with pytest.raises(ParasureError, match="would be lost"):
            score(source, output=output)
        assert Path(output).read_bytes() == before
