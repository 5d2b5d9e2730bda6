"""A file without some of its records is otherwise the same file."""

import gzip
import json
import zipfile
from datetime import date
from decimal import Decimal

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq
import pytest

from parasure.common.errors import DataError
from parasure.mining.texts import read_list
from parasure.tables.copying import copy_without
from parasure.tables.locations import Location
from parasure.tables.options import ListOptions
from support.workspace import ROOT

FAILING = ROOT / "tests/mining/failing"
TEXTS = ["The café is open.", "This one goes away.", "=1+1 is two, they say."]


def without_second(source, folder):
    location = Location.at(source)
    options = ListOptions()
    target = folder / f"copy-{source.name}"
    copy_without(location, read_list(location, options), options, np.array([1]), target)
    return target


def as_csv(texts):
    rows = "".join(f'"{text}\r\nAnd so on.";-3,50;007\r\n' for text in texts)
    return f"Our export\r\n\r\ntext;amount;code\r\n{rows}"


def as_lines(texts):
    return "".join(f'{{"n": 1.10,  "text":{json.dumps(text)}}}\n' for text in texts)


@pytest.mark.parametrize(
    ("name", "written"),
    [
        ("a.csv", lambda texts: as_csv(texts).encode()),
        ("a.csv", lambda texts: as_csv(texts).encode("utf-8-sig")),
        ("a.csv", lambda texts: as_csv(texts).encode("utf-16")),
        ("a.txt", lambda texts: "\r\n".join(texts).encode()),
        ("a.jsonl", lambda texts: as_lines(texts).encode()),
        ("a.json", lambda texts: json.dumps([{"text": each} for each in texts], indent=2).encode()),
    ],
)
def test_a_text_file_keeps_every_other_byte(name, written, tmp_path):
    (tmp_path / name).write_bytes(written(TEXTS))
    assert without_second(tmp_path / name, tmp_path).read_bytes() == written(TEXTS[::2])


def test_a_compressed_file_stays_compressed(tmp_path):
    (tmp_path / "a.jsonl.gz").write_bytes(gzip.compress(as_lines(TEXTS).encode()))
    copy = without_second(tmp_path / "a.jsonl.gz", tmp_path)
    assert gzip.decompress(copy.read_bytes()).decode() == as_lines(TEXTS[::2])


@pytest.mark.parametrize(
    ("name", "write", "read"),
    [
        ("a.parquet", pq.write_table, pq.read_table),
        ("a.arrow", pa.feather.write_feather, pa.feather.read_table),
    ],
)
def test_a_columnar_file_keeps_its_types_and_metadata(name, write, read, tmp_path):
    columns = {
        "text": TEXTS,
        "price": pa.array([Decimal("1.10")] * 3, pa.decimal256(40, 2)),
        "kind": pa.array(list("abc")).dictionary_encode(),
        "view": pa.array(list("xyz"), pa.string_view()),
        "day": [date(2026, 1, 1), None, date(2026, 1, 3)],
    }
    write(pa.table(columns, metadata={"owner": "sales"}), tmp_path / name)
    original, copy = read(tmp_path / name), read(without_second(tmp_path / name, tmp_path))
    assert copy.schema.equals(original.schema, check_metadata=True)
    assert copy.to_pylist() == original.to_pylist()[::2]


def test_a_workbook_keeps_its_formats_and_other_tabs(tmp_path):
    def cells(path):
        book = openpyxl.load_workbook(path)
        return [
            [
                [
                    (cell.value, cell.number_format, cell.font.b)
                    for cell in row
                    if cell.data_type != "f"
                ]
                for row in sheet
            ]
            for sheet in book
        ]

    (first, *others), copy = (
        cells(FAILING / "cells.xlsx"),
        without_second(FAILING / "cells.xlsx", tmp_path),
    )
    assert others
    assert cells(copy) == [first[:2] + first[3:], *others]


def test_a_workbooks_formulas_follow_their_rows_and_the_removed_text_is_gone(tmp_path):
    book = openpyxl.Workbook()
    book.active.title = "My data"
    book.active.append(["text", "length"])
    for row, text in enumerate(["It is one.", TEXTS[1], "It is three."], 2):
        book.active.append([text, f"=LEN(A{row})"])
    book.create_sheet("Sum")["A1"] = "=SUM('My data'!B2:B4,'My data'!B4#)+A9&\"B4\""
    book.save(tmp_path / "a.xlsx")
    copy = without_second(tmp_path / "a.xlsx", tmp_path)
    book = openpyxl.load_workbook(copy)
    assert list(book.active.values)[1:] == [
        ("It is one.", "=LEN(A2)"),
        ("It is three.", "=LEN(A3)"),
    ]
    assert book["Sum"]["A1"].value == "=SUM('My data'!B2:B3,'My data'!B3#)+A9&\"B4\""
    with zipfile.ZipFile(copy) as parts:
        assert not any(TEXTS[1].encode() in parts.read(name) for name in parts.namelist())


@pytest.mark.parametrize("needs", ["formula", "merged cell"])
def test_a_row_that_a_kept_cell_needs_is_not_removed(needs, tmp_path):
    book = openpyxl.Workbook()
    for row in (["text", "total"], [TEXTS[0], 1], [TEXTS[1], 2], ["It is the third.", "=B3+1"]):
        book.active.append(row)
    if needs == "merged cell":
        book.active.merge_cells("B3:B4")
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(DataError, match=f"because the {needs}"):
        without_second(tmp_path / "a.xlsx", tmp_path)
