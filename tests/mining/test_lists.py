"""Reading a list of texts, as users have one."""

import gzip
import json
import shutil
from pathlib import Path

import polars as pl
import pytest
import xlsxwriter

from parasure.common.errors import DataError, ParameterError
from parasure.mining.texts import UNUSABLE, Texts
from parasure.tables.locations import Location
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
    output = Location.at(path.parent / "out.csv")
    return Texts.read([path], ListOptions(**options), [output], path.parent / "scratch")


@pytest.mark.parametrize(
    ("name", "content", "has_ids"),
    [
        ("a.txt", LINES.encode(), False),
        ("a.txt", LINES.encode("utf-8-sig").rstrip(), False),
        ("a.txt", LINES.encode("utf-16"), False),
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
    assert read(tmp_path / "a.txt", encoding="utf-8").first.tolist() == [
        0,
        1,
        UNUSABLE,
        1,
        4,
        UNUSABLE,
    ]
    assert "1 blank records, and 1 bad, such as: line 6 is not valid" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "content"), [("a.txt", ""), ("a.txt", "\n \n"), ("a.csv", "text\n")]
)
def test_a_file_without_text_is_refused(name, content, tmp_path):
    (tmp_path / name).write_text(content)
    with pytest.raises(DataError, match="has no text"):
        read(tmp_path / name)


FAILING = Path(__file__).parent / "failing"


def texts_of(name, tmp_path, **options):
    return read(Path(shutil.copy(FAILING / name, tmp_path)), **options)


@pytest.mark.parametrize(
    ("name", "options", "first", "distinct"),
    [
        ("tabs-in-text.csv", {}, "The shop\tis open.", 3),
        ("no-header.csv", {}, "How do I reset my password today?", 3),
        ("starts-with-bracket.txt", {}, "[[Paris]] is the capital of France.", 3),
        ("two-columns.csv", {"column": "input"}, "The road is shut.", 2),
        (
            "two-columns.csv",
            {"column": ["instruction", "input"]},
            "Translate this into French.\nThe road is shut.",
            3,
        ),
        ("chat-messages.jsonl", {"column": "messages.user"}, "How do I reset my password?", 3),
        ("chat-messages.jsonl", {"column": "messages.gpt"}, "Use the link on the login page.", 2),
        (
            "chat-messages.jsonl",
            {},
            "user: How do I reset my password?\nassistant: Use the link on the login page.",
            3,
        ),
    ],
)
def test_the_texts_are_found_whole(name, options, first, distinct, tmp_path):
    texts = texts_of(name, tmp_path, **options)
    assert (texts.text[0], len(texts.text), len(texts.distinct)) == (first, 3, distinct)


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (
            "id,text\n1,Call me,later\n2,Call me,today\n3,It is late.\n4,It snows.\n5,It is dry.",
            {},
        ),
        ("a,b\nIt rains.,\n,It rains.\n", {"column": ["a", "b"]}),
        ("instruction,input\nPut this into French.,cat\nPut this into French.,dog\n", {}),
        ('text\n"s.split(""  "")"\n"s.split("" "")"\n"  x\ny"\n"x\ny"\n', {}),
        ("text\n#N/A\n#N/A\nIt rains.\n", {}),
        ('text\n"if a:\n  b\nc"\n"if a:\n  b\n  c"\nrm -r /tmp\nrm -r / tmp\nrm -R /tmp\n', {}),
    ],
)
def test_records_that_only_seem_to_be_copies_are_none(content, options, tmp_path):
    (tmp_path / "a.csv").write_text(content)
    first = read(tmp_path / "a.csv", **options).first.tolist()
    assert all(own in (at, UNUSABLE) for at, own in enumerate(first))


@pytest.mark.parametrize(
    "values",
    [
        ["plain", {"t": 1}, {"t": 2}, ["a"], ["b"]],
        [[{"role": "assistant", "content": "", "tool_calls": [name]}] for name in ("get", "drop")],
    ],
)
def test_what_is_no_text_still_tells_records_apart(values, tmp_path):
    lines = (json.dumps({"q": "Do it now.", "c": value}) for value in values)
    (tmp_path / "a.jsonl").write_text("\n".join(lines))
    assert len(read(tmp_path / "a.jsonl", column=["q", "c"]).distinct) == len(values)


def test_categories_with_short_texts_are_not_taken_for_the_texts(tmp_path):
    (tmp_path / "a.csv").write_text("question,Reset password\ncomplaint,Late bus\ncomplaint,No tea")
    with pytest.raises(DataError, match="--header"):
        read(tmp_path / "a.csv")


def test_no_output_may_be_the_input(tmp_path):
    (path := tmp_path / "a.txt").write_text(LINES)
    (tmp_path / "link.txt").symlink_to(path)
    outputs = [Location.at(tmp_path / name) for name in ("pairs.csv", "link.txt")]
    with pytest.raises(ParameterError, match="is the input itself"):
        Texts.read([path], ListOptions(), outputs, tmp_path / "scratch")
