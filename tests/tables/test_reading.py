"""Files as people and programs save them."""

import csv
import gzip
import io
import json
from datetime import datetime

import openpyxl
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from parasure.common.errors import DataError, ParameterError
from parasure.tables import records
from parasure.tables.columns import text_columns
from parasure.tables.locations import Location
from parasure.tables.options import ReadOptions, from_flags
from parasure.tables.readers import json_records
from parasure.tables.readers.delimited import Dialect
from parasure.tables.reading import read_records, read_table
from parasure.tables.schemas import CommonSchema, conformed

PAIRS = [
    ("The café shuts at six, I think.", "It closes at six; that is early."),
    ('"We are late," she said.', "She said that they were late."),
    ("The ferry left on time.", "The boat didn\u2019t wait for us."),
]
NAMES = ("id", "sentence1", "sentence2")
ROWS = [(f"00{number}", *pair) for number, pair in enumerate(PAIRS)]
OBJECTS = [dict(zip(NAMES, row, strict=True)) for row in ROWS]


def delimited(rows=(NAMES, *ROWS), **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return text.getvalue()


def bare(rows=(NAMES, *ROWS)):
    return "".join("\t".join(row) + "\n" for row in rows)


def workbook(**sheets):
    book, content = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(content)
    return content.getvalue()


class Read:
    def __init__(self, path, content, **options):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        opened = read_records(Location.at(path), ReadOptions(**options))
        (chunk,) = opened.chunks
        self.table, self.faults = chunk.table, chunk.faults
        self.found, self.oddities = ", ".join(opened.description), +opened.oddities
        names = text_columns(self.table, options.get("columns"))
        self.pairs = list(zip(*(self.table[name] for name in names), strict=True))


@pytest.fixture
def read(tmp_path):
    return lambda content, name="pairs.csv", **options: Read(tmp_path / name, content, **options)


CSV, LINES = delimited(), "".join(f"{json.dumps(each)}\n" for each in OBJECTS)
LAYOUTS = {
    "semicolons": (delimited(delimiter=";"), "semicolon-separated"),
    "bars": (delimited(delimiter="|"), "bar-separated"),
    "quoted tabs": (delimited(delimiter="\t"), "tab-separated, CSV quoting"),
    "bare tabs with a BOM": ("\ufeff" + bare(), "quotes as text"),
    "all quoted": (delimited(quoting=csv.QUOTE_ALL), "CSV quoting"),
    "backslash escapes": (CSV.replace('"""We are late,""', '"\\"We are late,\\"'), "backslash"),
    "an index with no name": (delimited([NAMES[1:], *ROWS]), "header in line 1"),
    "a trailing field in each row": (delimited([NAMES, *((*r, "a b") for r in ROWS)]), "line 1"),
    "JSON lists with a header": (json.dumps([NAMES, *ROWS]), "a JSON array"),
    "a sep line": ("sep=:\n" + delimited(delimiter=":"), "':'-separated"),
    "CRLF": (delimited(lineterminator="\r\n"), "UTF-8"),
    "CR": (delimited(lineterminator="\r"), "UTF-8"),
    "no last line end": (CSV.rstrip(), "UTF-8"),
    "UTF-16 with a BOM": (CSV.encode("utf-16"), "UTF-16"),
    "UTF-16-LE": (CSV.encode("utf-16-le"), "UTF-16-LE"),
    "UTF-16-BE": (bare().encode("utf-16-be"), "UTF-16-BE"),
    "gzip": (gzip.compress(CSV.encode()), "UTF-8"),
    "a title": ('Pairs, "draft\n\n# Exported: today\nValues,,\n' + CSV, "header in line 5"),
    "a fence": (f"```csv\n{CSV}```\n", "header in line 2"),
    "empty rows": (CSV.replace("\n001", "\n\n  \n,,\n001") + ",,\n\n", "header in line 1"),
    "a separator at each end": (CSV.replace("\n", ",\n"), "header in line 1"),
    "spaces after separators": (CSV.replace(",s", ", s").replace("0,", "0, "), "comma"),
    "other spellings": (delimited([("ID", "SENTENCE_A ", "Sentence B"), *ROWS]), "line 1"),
    "reversed columns": (delimited(row[::-1] for row in (NAMES, *ROWS)), "line 1"),
    "unknown names": ("My pairs\n" + delimited([("no", "Draft", "Edit"), *ROWS]), "line 2"),
    "numbers for names": (delimited([("0", "1"), *PAIRS]), "header in line 1"),
    "no header": (delimited(PAIRS), "no header"),
    "no header, semicolons": (delimited(ROWS, delimiter=";"), "semicolon-separated"),
    "no header, ragged": (bare([ROWS[0], (*ROWS[1], "a", "b"), ROWS[2]]), "no header"),
    "JSON Lines": (LINES, "JSON Lines"),
    "JSON Lines, untidy": ("```json\n// all\n" + LINES.replace("}\n", ",},\r\n \n"), "JSON Lines"),
    "JSON lists": ("\n".join(map(json.dumps, PAIRS)), "JSON Lines"),
    "a JSON array": (json.dumps(OBJECTS).encode("utf-16"), "a JSON array"),
    "an untidy array": ("// [\n" + json.dumps(OBJECTS, indent=1)[:-2] + ",\n]", "a JSON array"),
    "indented objects": ("\n".join(json.dumps(each, indent=2) for each in OBJECTS), "objects"),
    "Excel": (workbook(data=[NAMES, *ROWS]), "Excel sheet 'data', header in row 1"),
    "Excel, with notes and an offset": (
        workbook(notes=[["Read me"]], data=[["Title"], [], *((None, *r) for r in (NAMES, *ROWS))]),
        "Excel sheet 'data', header in row 3",
    ),
}


@pytest.mark.parametrize("name", ["pairs.CSV", "no extension"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_is_read_whole_and_unchanged_whatever_its_name(read, layout, name):
    content, found = LAYOUTS[layout]
    result = read(content, name)
    assert (result.pairs, result.faults) == (PAIRS, {})
    assert found in result.found


@given(
    st.lists(st.lists(st.text('a"\\,;\t\r\n\0 é', max_size=6), min_size=2, max_size=2)),
    st.sampled_from(",;\t"),
)
def test_whatever_a_csv_writer_wrote_is_read_back(rows, separator):
    lines = io.StringIO(delimited(rows, delimiter=separator, lineterminator="\r\n"), newline="")
    assert [row.cells for row in Dialect(separator).rows(lines, 2)] == rows


@pytest.mark.parametrize(
    ("line", "fault"),
    [
        (b'9,"Never closed,Other\n', "line 3 has a stray quote"),
        (b"9,Yes, it is,Other\n", "line 3 has 4 fields, not 3"),
        (b"9,About 2,000 ran,Other\n", "line 3 has 4 fields, not 3"),
        (b"9,It costs 1,5 euros,Other\n", "line 3 has 4 fields, not 3"),
        (b"9,Bad \xff byte,Other\n", "line 3 is not valid UTF-8"),
        (b"\xef\xbb\xbfid,sentence1,sentence2\n", "line 3 repeats the header"),
    ],
)
def test_a_bad_line_is_one_bad_record_and_spoils_no_other(read, line, fault):
    result = read(CSV.encode().replace(b"001,", line + b"001,"), encoding="utf-8")
    assert result.pairs[:1] + result.pairs[2:] == PAIRS
    assert list(result.faults) == [1]
    assert result.faults[1].startswith(fault)
    kept = ",".join(filter(None, result.table.row(1)))
    assert kept == line.decode("utf-8-sig", "backslashreplace").strip()


@pytest.mark.parametrize("layout", ["{}\n{}\n{}\n{}", "[{},{},{},{}]"])
@pytest.mark.parametrize(
    ("bad", "fault", "kept"),
    [
        ('{"id": oops}', "is not a JSON object", '{"id": oops}'),
        ("null", "is not a JSON object", "null"),
        ('{"sentence1": "cut \\ud83d"}', "has half a character", "cut \\ud83d"),
    ],
)
def test_a_bad_json_record_is_kept_and_spoils_no_other(read, layout, bad, fault, kept):
    first, *rest = map(json.dumps, OBJECTS)
    result = read(layout.format(first, bad, *rest), "pairs.json")
    assert result.pairs[:1] + result.pairs[2:] == PAIRS
    assert [(row, why.split(" ", 1)[1]) for row, why in result.faults.items()] == [
        (1, f"2 {fault}")
    ]
    assert kept in result.table.row(1)


@pytest.mark.parametrize("block", [1, 2, 7])
def test_a_json_array_may_be_cut_into_blocks_anywhere(read, monkeypatch, block):
    monkeypatch.setattr(json_records, "BLOCK", block)
    objects = [{**each, "note": '\\"}],//'} for each in OBJECTS]
    assert read(json.dumps(objects)).table.to_dicts() == objects


def test_extra_and_missing_fields_are_kept_and_counted(read):
    result = read("sentence1,sentence2,label\na,b,1,x,y\nc,d\n\n")
    assert result.table.rows() == [("a", "b", "1", "x,y"), ("c", "d", None, None)]
    assert (result.faults, list(result.oddities.values())) == ({}, [1, 1, 1])


@pytest.mark.parametrize("separator", ",\t")
def test_sparks_escapes_hold_for_the_whole_file(read, separator):
    pairs = [('He said "no",\nand left', 'He wrote "," here'), ('It is 6"', "")]
    rows = [[f'"{text}"'.replace(text, text.replace('"', '\\"'), 1) for text in p] for p in pairs]
    content = "\n".join(map(separator.join, [NAMES[1:], *rows]))
    assert read(content).pairs == pairs


def test_a_backslash_before_a_csv_quote_is_text(read):
    pairs = [("In C:\\, or D:\\", json.dumps('a "b" c'))]
    assert read(delimited([NAMES[1:], *pairs])).pairs == pairs


def test_each_line_is_parsed_a_few_times_however_many_quotes_stray(monkeypatch):
    parsed = []
    monkeypatch.setattr(
        "parasure.tables.readers.delimited.doubling_quotes", lambda s: parsed.append(s) or s
    )
    rows = list(Dialect(",", escaped=True).rows(['7,A pipe of 5","It is long\n'] * 500, 3))
    assert [row.line for row in rows if row.fault] == list(range(1, 501))
    assert len(parsed) <= 1000


def test_a_workbooks_escapes_are_undone_once(read):
    pairs, content = [("my_x0041_var", "a\rb")], io.BytesIO()
    pl.DataFrame(pairs, NAMES[1:], orient="row").write_excel(content)
    assert read(content.getvalue()).pairs == pairs


def test_sparks_far_dates_and_a_pandas_index_survive_parquet(tmp_path):
    far = datetime(9999, 12, 31)
    frame = pd.DataFrame({"until": [far, far]}, pd.RangeIndex(7, 9, name="id"))
    frame.to_parquet(tmp_path / "a.parquet", use_deprecated_int96_timestamps=True)
    assert read_table(tmp_path / "a.parquet").rows() == [(7, far), (8, far)]


def test_balanced_bare_quotes_in_a_csv_are_text(read):
    assert read('text_a,text_b\n"Stop" she said,b\n').pairs == [('"Stop" she said', "b")]


def test_columns_of_one_name_are_all_kept(read):
    names = read("id,text_a,id,text_b\n1,a,2,b\n").table.columns
    assert names == ["id", "text_a", "id_", "text_b"]


def test_the_first_quote_may_come_late(tmp_path):
    rows = [NAMES, *[("1", "a" * 100, "b")] * 12_000, ROWS[0], ROWS[1]]
    (tmp_path / "late.tsv").write_bytes(delimited(rows, delimiter="\t").encode())
    assert read_table(tmp_path / "late.tsv").rows() == rows[1:]


def test_a_stray_nul_at_the_end_of_a_line_is_not_taken_for_utf_16(read):
    rows = read("text_a,text_b\nOne.,Two.\0\nThree.,Four.\n").table.rows()
    assert rows == [("One.", "Two.\0"), ("Three.", "Four.")]


RUSSIAN = "text_a,text_b\nИдёт дождь,Льёт дождь\n"


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (RUSSIAN, "cp1251"),
        (RUSSIAN.partition("\n")[2] * 3, "utf-16-le"),
        (CSV, "cp1252"),
        (CSV, "mac-roman"),
        ("text_a,text_b\n" + "a b,c d\n" * 3000 + "Łódź,Dvořák\n", "cp1250"),
        ("text_a,text_b\n雨です,雨だ\n", "shift-jis"),
    ],
    ids=range(6),
)
def test_text_that_is_not_utf_8_is_refused_until_its_encoding_is_named(read, text, encoding):
    with pytest.raises(DataError, match=r"is not UTF-8.*--encoding"):
        read(text.encode(encoding))
    options = {"header": 1, "columns": (0, 1), "separator": ","}
    assert read(text.encode(encoding), encoding=encoding, **options).table.equals(
        read(text, **options).table
    )


@pytest.mark.parametrize(
    ("content", "flag", "options", "first"),
    [
        ("cat,dog\nsun,moon\n", "--header", {"header": "none", "columns": (0, 1)}, "cat"),
        ("cat,dog\nsun,moon\n", "--header", {"header": "1", "columns": (0, 1)}, "sun"),
        (delimited([("Good day", "Hi all"), *PAIRS]), "--header", {"header": "none"}, "Good day"),
        ("1;2,3\n4;5,6\n", "--separator", {"separator": ";", "columns": (0, 1)}, "1"),
        (delimited([(*p, p[0]) for p in PAIRS]), "--columns", {"columns": (2, 1)}, PAIRS[0][0]),
        (
            delimited([("sentence1", "notes"), *PAIRS]),
            "--columns",
            {"columns": ("sentence1", "notes")},
            PAIRS[0][0],
        ),
        ("text_a,text_a,text_b\na,b,c\n", "--columns", {"columns": (1, 2)}, "b"),
        (workbook(a=[NAMES, ROWS[0]], b=[NAMES, ROWS[2]]), "--sheet", {"sheet": "b"}, PAIRS[2][0]),
    ],
    ids=range(8),
)
def test_what_is_ambiguous_names_the_flag_that_settles_it(read, content, flag, options, first):
    with pytest.raises(DataError, match=flag):
        read(content)
    assert read(content, **options).pairs[0][0] == first


def test_quoting_can_be_chosen_where_the_content_does_not_show_it(read):
    content = 'text_a\ttext_b\n"All of it."\tb\n'
    assert read(content).pairs == [('"All of it."', "b")]
    assert read(content, quoting="csv").pairs == [("All of it.", "b")]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", b"", "is empty"),
        ("a.json", b"[ ]", "is empty"),
        ("a.json", json.dumps(OBJECTS)[:-9], "cut off"),
        ("a.json", json.dumps({"a": "My own pairs", "b": "Use them well", "c": OBJECTS}), "inside"),
        ("a.csv.gz", gzip.compress(CSV.encode())[:-20], "cut off or damaged"),
        ("a.xlsx", workbook(a=ROWS)[:-99], "not a valid Excel workbook"),
        ("a.xlsx", b"\xd0\xcf\x11\xe0 and so on", "password-protected"),
        ("a.txt", "One sentence a line.\nAnd no more.\n", "two text columns"),
        ("a.csv", CSV + "a" * (records.LONGEST_RECORD + 1), "line 5, is longer than the limit"),
        ("a.json", '[{"a": "' + "a" * records.LONGEST_RECORD, "longer than the limit"),
        ("a.jsonl", json.dumps(dict.fromkeys(range(16_001))), "more than 16,000 columns"),
    ],
    ids=range(11),
)
def test_a_file_that_cannot_be_read_whole_is_refused(read, name, content, message):
    with pytest.raises(DataError, match=message):
        read(content, name)


@pytest.mark.parametrize(
    "flag", [{"header": "x"}, {"separator": "ab"}, {"quoting": "x"}, {"encoding": "hex"}]
)
def test_a_wrong_flag_is_named(flag):
    with pytest.raises(ParameterError, match=f"--{next(iter(flag))}: "):
        from_flags(**flag)


@pytest.mark.parametrize(
    ("values", "kind"),
    [
        ([None, "a"], pl.String),
        ([1, 0.5], pl.Float64),
        ([2**53 + 1, 0.5], pl.Object),
        ([1, "a"], pl.Object),
        ([True, 1], pl.Object),
        ([[], ["a"]], pl.List(pl.String)),
        ([{"a": None}, {"a": 1}], pl.Struct({"a": pl.Int64})),
        ([{"a": 1}, {"b": 1}], pl.Object),
    ],
)
def test_chunks_of_different_types_get_one_that_changes_no_value(values, kind):
    tables, common = [pl.DataFrame([{"x": value}]) for value in values], CommonSchema()
    for table in tables:
        common.add(table)
    assert common.schema["x"] == kind
    assert [conformed(table, common.schema)["x"].to_list()[0] for table in tables] == values
