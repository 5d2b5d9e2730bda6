"""Reading a list of texts, as users have one."""

import gzip
import json

import polars as pl
import pytest
import xlsxwriter

from parasure.common.errors import DataError, ParameterError
from parasure.mining.texts import UNUSABLE, Texts
from parasure.storage.places import Place
from parasure.tables.options import ListOptions

TEXTS = [
    "The ferry, as usual, left late.",
    '"Not today," said the café\'s owner.',
    "Prices rose by 3,5 percent; wages didn't.",
    "=SUM(A1) is a formula, she wrote.",
]
TABLE = pl.DataFrame({"id": ["007", "NA", "x", "4"], "text": TEXTS, "kind": "question"})
LINES = "".join(f"{text}\r\n" for text in TEXTS)


def read(path, **options):
    output = Place.at(path.parent / "out.csv")
    return Texts.read([path], ListOptions(**options), [output], path.parent / "scratch")


@pytest.mark.parametrize(
    ("name", "content", "has_ids"),
    [
        ("a.txt", LINES.encode(), False),
        ("a.txt", LINES.encode("utf-8-sig").rstrip(), False),
        ("a.txt", LINES.encode("utf-16"), False),
        ("a.txt", LINES.encode("cp1252"), False),
        ("corpus.en.gz", gzip.compress(LINES.encode()), False),
        ("a.csv", TABLE.write_csv().encode(), True),
        ("a.csv", TABLE.write_csv(separator=";").encode(), True),
        ("a.csv", TABLE.rename({"text": "Review", "id": "ID"}).write_csv().encode(), True),
        ("a.csv", TABLE.select("text").write_csv().encode(), False),
        ("a.csv", TABLE.select(Review="text").write_csv().encode(), False),
        ("a.csv", TABLE.select("text").write_csv(include_header=False).encode(), False),
        ("a.csv", TABLE.select("id", "text").write_csv(include_header=False).encode(), False),
        ("a.csv", f"text\n{LINES}".encode(), False),
        ("a.csv", f"sep=,\n{TABLE.select('text').write_csv()}".encode(), False),
        ("a.csv", f"Our export\n\n{TABLE.select('text').write_csv()}".encode(), False),
        ("a.tsv", TABLE.write_csv(separator="\t", quote_style="never").encode(), True),
        ("a.jsonl", TABLE.write_ndjson().encode(), True),
        ("a.json", TABLE.write_json().encode(), True),
        ("a.json", json.dumps(TEXTS).encode(), False),
        ("a.json", json.dumps(TEXTS, indent=2).encode(), False),
        ("a.jsonl", "\n".join(map(json.dumps, TEXTS)).encode(), False),
    ],
)
def test_each_text_is_read_unchanged(name, content, has_ids, tmp_path):
    (tmp_path / name).write_bytes(content)
    texts = read(tmp_path / name)
    assert texts.text.to_list() == TEXTS
    assert (texts.ids.to_list() if has_ids else texts.ids) == (
        TABLE["id"].to_list() if has_ids else None
    )


def test_parquet_and_a_workbook_with_other_sheets(tmp_path):
    for name in "ab":
        (tmp_path / name).mkdir()
    TABLE.write_parquet(tmp_path / "a/list.parquet")
    with xlsxwriter.Workbook(tmp_path / "b/list.xlsx", {"strings_to_formulas": False}) as book:
        book.add_worksheet("Empty")
        book.add_worksheet("Texts").write_column(0, 0, ["Sentence", *TEXTS])
    assert read(tmp_path / "a/list.parquet").text.to_list() == TEXTS
    assert read(tmp_path / "b/list.xlsx").text.to_list() == TEXTS


def test_columns_are_chosen_by_name_or_position(tmp_path):
    table = pl.DataFrame({"key": range(4), "title": TEXTS[::-1], "body": TEXTS})
    for name, options in (("a", {}), ("b", {"column": "body", "id_column": "0"})):
        (tmp_path / name).mkdir()
        table.write_csv(path := tmp_path / name / "list.txt", separator="\t", quote_style="never")
        if options:
            texts = read(path, **options)
            assert (texts.text.to_list(), texts.ids.to_list()) == (TEXTS, list("0123"))
        else:
            with pytest.raises(DataError, match=r"which column .* 'title', 'body'.*--column"):
                read(path, separator="tab")


def test_copies_point_to_their_first_and_bad_lines_keep_their_place(tmp_path, capsys):
    lines = ["Où ça?".encode() * 9, b"A bus.", b"", b" A  bus. ", b"a bus.", b"\xff\xfe\xfd bad"]
    (tmp_path / "a.txt").write_bytes(b"\n".join(lines))
    assert read(tmp_path / "a.txt").first.tolist() == [0, 1, UNUSABLE, 1, 4, UNUSABLE]
    assert "1 blank records, and 1 bad, such as: line 6 is not valid" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "content"), [("a.txt", ""), ("a.txt", "\n \n"), ("a.csv", "text\n")]
)
def test_a_file_without_text_is_refused(name, content, tmp_path):
    (tmp_path / name).write_text(content)
    with pytest.raises(DataError, match="has no text"):
        read(tmp_path / name)


def test_no_output_may_be_the_input(tmp_path):
    (path := tmp_path / "a.txt").write_text(LINES)
    (tmp_path / "link.txt").symlink_to(path)
    outputs = [Place.at(tmp_path / name) for name in ("pairs.csv", "link.txt")]
    with pytest.raises(ParameterError, match="is the input itself"):
        Texts.read([path], ListOptions(), outputs, tmp_path / "scratch")
