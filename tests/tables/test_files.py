import csv
import json
import os
from datetime import UTC, datetime

import openpyxl
import polars as pl
import pytest

from parasure.common.errors import DataError, StorageError, user_message
from parasure.tables.columns import beside_results, text_columns
from parasure.tables.locations import Location
from parasure.tables.reading import read_table
from parasure.tables.writing import write_table

AWKWARD = pl.DataFrame(
    {
        "id": ["007", "NA", "null", "1e3"],
        "sentence1": ['"Stop," she said.', "a, b\tc", "two\nlines", " café\u2028 "],
        "sentence2": ['He is 6" tall', "None", "true", 'An "open quote'],
    }
)


@pytest.mark.parametrize("extension", ["csv", "tsv", "jsonl", "parquet", "xlsx", "jsonl.gz"])
def test_text_survives_a_round_trip(extension, tmp_path):
    path = tmp_path / f"pairs [1].{extension}"
    write_table(AWKWARD, path, {}, verbatim=False)
    assert read_table(path).equals(AWKWARD)


@pytest.mark.parametrize(
    "rows",
    [
        [('"It is late," he said.', "b"), ("c", "d")],
        [("a", '"An open quote'), ("c", 'is closed here"')],
        [('"A whole quotation."', "b")],
        [('"A whole quotation."', 'An empty "" inside')],
        [("a", '"Never closed'), ("c", "d")],
    ],
)
def test_bare_quotes_in_a_tsv_are_text(rows, tmp_path):
    lines = ["\ufeffa\tb", *map("\t".join, rows), "", ""]
    (tmp_path / "pairs.tsv").write_text("\r\n".join(lines), encoding="utf-8")
    table = read_table(tmp_path / "pairs.tsv")
    assert (table.columns, table.rows()) == (["a", "b"], rows)


def test_excels_quotes_around_commas_in_a_tsv_are_quoting(tmp_path):
    (tmp_path / "pairs.tsv").write_text('a\tb\n"Yes, now"\tLater\n')
    assert read_table(tmp_path / "pairs.tsv").rows() == [("Yes, now", "Later")]


@pytest.mark.parametrize("extension", ["csv", "tsv", "jsonl", "parquet"])
def test_odd_column_names_survive(extension, tmp_path):
    table, path = (
        pl.DataFrame({name: ["x"] for name in ("", "*", "^a$")}),
        tmp_path / f"t.{extension}",
    )
    write_table(table, path, {}, verbatim=False)
    assert read_table(path).to_dicts() == table.to_dicts()


def test_json_values_that_share_no_type_are_unchanged(tmp_path):
    records = [
        {"id": 1, "big": 2**53 + 1, "meta": {"a": 1}, "empty": {}, "flag": True, "tags": ["x"]},
        {"id": "a7", "big": 1.5, "meta": {"b": 2}, "empty": {}, "flag": 2, "tags": []},
    ]
    (tmp_path / "in.jsonl").write_text("\n".join(map(json.dumps, records)))
    table = read_table(tmp_path / "in.jsonl")
    for name in ("out.jsonl", "out.parquet", "out.csv"):
        write_table(table, tmp_path / name, {}, verbatim=False)
    assert (tmp_path / "out.jsonl").read_text().splitlines() == list(map(json.dumps, records))
    as_text = ("1", "9007199254740993", '{"a": 1}', "{}", "true")
    assert read_table(tmp_path / "out.parquet").row(0) == (*as_text, ["x"])
    assert read_table(tmp_path / "out.csv").row(0) == (*as_text, '["x"]')


def test_a_jsonl_column_may_be_null_for_long_and_then_text(tmp_path):
    (tmp_path / "pairs.jsonl").write_text('{"a": null}\n' * 500 + '{"a": "text", "b": 1}\n\n')
    assert read_table(tmp_path / "pairs.jsonl").rows() == [(None, None)] * 500 + [("text", 1)]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("pairs.csv", b"a,b\n1,2\n1,Yes, now\n", "line 3 has 3 fields"),
        ("pairs.csv", b'a,b\n1,"2\n', "line 2 has a stray quote"),
        ("pairs.csv", b"\n", "is empty"),
        ("pairs.jsonl", b'{"a": 1}\n[1]\n', "line 2 is not a JSON object"),
        ("pairs.parquet", b"PAR1 cut off", "not valid PARQUET"),
        ("pairs.csv", None, "no file at"),
    ],
)
def test_an_unreadable_file_is_refused_with_the_cause(name, content, message, tmp_path):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(DataError, match=message):
        read_table(tmp_path / name)


def test_a_spreadsheet_runs_nothing_in_a_csv_unless_asked(tmp_path):
    texts = ["=1+1", " @SUM(A1)", "+cmd", "-2+3", "-2.5", "a=b"]
    table, path = pl.DataFrame({"=name": texts}), tmp_path / "out.csv"
    write_table(table, path, {}, verbatim=False)
    escaped = ["'=name", "'=1+1", "' @SUM(A1)", "'+cmd", "'-2+3", "-2.5", "a=b"]
    assert path.read_text().splitlines() == escaped
    write_table(table, path, {}, verbatim=True)
    assert read_table(path).equals(table)


def test_excel_output_runs_nothing_and_changes_no_text(tmp_path):
    texts = ["=1+1", "{=A1}", "@SUM(A1)", "007", "http://a.example", "<r>&</r>", "bell\x07", " a "]
    write_table(pl.DataFrame({"=name": texts}), tmp_path / "out.xlsx", {}, verbatim=True)
    cells = [row[0] for row in openpyxl.load_workbook(tmp_path / "out.xlsx").active.rows]
    assert {(cell.data_type, cell.hyperlink) for cell in cells} == {("s", None)}
    assert read_table(tmp_path / "out.xlsx").to_dict(as_series=False) == {"=name": texts}


def test_excel_output_has_as_text_what_excel_would_round(tmp_path):
    day = datetime(2026, 3, 1, 9)
    row = {"id": 2**53 + 1, "n": 7, "x": float("inf"), "at": day, "utc": day.replace(tzinfo=UTC)}
    write_table(pl.DataFrame([row]), tmp_path / "out.xlsx", {}, verbatim=False)
    expected = ("9007199254740993", 7, "inf", day, "2026-03-01 09:00:00.000000+00:00")
    assert read_table(tmp_path / "out.xlsx").row(0) == expected


def test_lists_and_bytes_are_written_as_text_in_csv(tmp_path):
    columns = {"prediction_set": [["a", "b"], []], "tags": [["é"], None], "raw": [b"\xff", b""]}
    write_table(pl.DataFrame(columns), tmp_path / "out.csv", {}, verbatim=False)
    rows = list(csv.reader((tmp_path / "out.csv").read_text(encoding="utf-8").splitlines()))
    assert rows[1:] == [["a|b", '["é"]', "ff"], ["", "", ""]]


@pytest.mark.parametrize("extension", ["csv", "jsonl", "parquet"])
def test_a_full_disk_is_named_and_the_old_output_survives(extension, tmp_path, full_disk):
    path = tmp_path / f"out.{extension}"
    path.write_text("old")
    (tmp_path / f".{path.name}.{os.getpid()}.partial").symlink_to(full_disk)
    with pytest.raises((OSError, pl.exceptions.PolarsError)) as failure:
        write_table(AWKWARD, path, {}, verbatim=False)
    assert user_message(failure.value).startswith("The disk is full")
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


def schema(*names):
    return pl.Schema(dict.fromkeys(names, pl.String))


@pytest.mark.parametrize(
    ("names", "chosen", "found"),
    [
        (("id", "Sentence_1", "SENTENCE 2"), None, ("Sentence_1", "SENTENCE 2")),
        (("hypothesis", "premise"), None, ("premise", "hypothesis")),
        (("x", "y", "z"), ("z", "0"), ("z", "x")),
        (("1", "0", "z"), ("0", 2), ("0", "z")),
    ],
)
def test_text_columns_are_found_by_usual_name_name_or_position(names, chosen, found):
    assert text_columns(schema(*names).to_frame(), chosen) == found


@pytest.mark.parametrize(
    ("names", "chosen"),
    [
        (("id", "text"), None),
        (("sentence1", "sentence2", "premise", "hypothesis"), None),
        (("x", "y"), ("x", "2")),
        (("x", "y"), ("x", "0")),
    ],
)
def test_unclear_columns_are_never_guessed(names, chosen):
    with pytest.raises(DataError, match="--columns"):
        text_columns(schema(*names).to_frame(), chosen)


def test_an_input_column_gives_way_to_a_result_column():
    table = pl.DataFrame({"status": ["open"], "status_input": ["older"]})
    joined = beside_results(table, pl.DataFrame({"status": ["decided"]}))
    expected = {"status_input_input": "open", "status_input": "older", "status": "decided"}
    assert joined.to_dicts() == [expected]


def test_a_bug_in_reading_a_remote_file_is_not_blamed_on_the_storage(tmp_path):
    file = Location.at(f"memory://{tmp_path.name}/pairs.csv")
    file.write(b"a,b\n")
    with pytest.raises(KeyError), file.open():
        raise KeyError("a bug")
    with pytest.raises(StorageError, match="reset"), file.open():
        raise ConnectionError("reset")
    file.remove()
