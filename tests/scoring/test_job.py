"""Bulk jobs: their inputs and outputs."""

import gzip
import json
import os
import threading
from datetime import date
from decimal import Decimal

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from polars.testing import assert_frame_equal

from parasure import ParasureError
from parasure.scoring.job import score_file
from parasure.tables import outputs, records
from parasure.tables.options import ReadOptions
from parasure.tables.reading import read_table
from parasure.tables.values import as_text
from support.jobs import pairs_table, start_scoring

TABLE = pairs_table(12)


@pytest.fixture(autouse=True)
def small_parts(monkeypatch, tmp_path):
    monkeypatch.setattr(records, "CHUNK_ROWS", 5)
    monkeypatch.setattr(outputs, "PART_ROWS", 10)
    monkeypatch.chdir(tmp_path)
    TABLE.write_csv("in.csv")


def listed(folder):
    return sorted(path.name for path in folder.iterdir())


def test_repeats_in_any_part_and_either_order_are_computed_once(scorer, computed, tmp_path):
    swapped = TABLE.select("id", sentence1="sentence2", sentence2="sentence1")
    table = pl.concat([TABLE, TABLE[:1].with_columns(sentence1=pl.lit(" ")), swapped[::-1], TABLE])
    table.write_csv("in.csv")
    counts = score_file(scorer, "in.csv", "out.parquet", 0.3)
    assert (counts["rows"], counts["distinct_pairs"], len(computed)) == (37, 12, 12)
    scored = pl.read_parquet("out.parquet")
    assert_frame_equal(scored, scorer.score(table, 0.3), abs_tol=1e-5)
    assert counts["status"]["rejected"] == 1
    assert counts["prediction"] == {x: (scored["prediction"] == x).sum() for x in scorer.labels}
    assert listed(tmp_path) == ["in.csv", "out.parquet"]


@pytest.mark.parametrize("name", ["out.csv", "out.tsv.gz", "out.jsonl", "out.xlsx"])
def test_each_format_holds_every_part_under_one_header(scorer, tmp_path, name):
    score_file(scorer, "in.csv", name, 0.1)
    scored, expected = read_table(tmp_path / name), scorer.score(TABLE)
    assert scored.columns == expected.columns
    assert scored.select(TABLE.columns).equals(TABLE)
    assert scored["prediction"].equals(expected["prediction"])


def test_json_columns_may_appear_and_change_type_in_later_parts(scorer, tmp_path):
    objects = [{**row, "note": None, "key": n} for n, row in enumerate(TABLE.to_dicts())]
    objects[-1] |= {"note": "late", "key": "k", "new": [1]}
    objects[6]["sentence2"], objects[7]["sentence2"] = float("nan"), {"a": "b"}
    (tmp_path / "in.jsonl").write_text("\n".join(map(json.dumps, objects)) + "\n{broken")
    for name in ("out.jsonl", "out.parquet"):
        score_file(scorer, "in.jsonl", name, 0.1)
    written = list(map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines()))
    assert [row["key"] for row in written] == [*range(11), "k", None]
    scored = pl.read_parquet("out.parquet")
    assert scored.select("note", "key", "new").row(11) == ("late", "k", [1])
    assert scored.filter(status="rejected").select("row", "reason", "unparsed").rows() == [
        (6, "no text in sentence2", None),
        (7, "no text in sentence2", None),
        (12, "line 13 is not a JSON object", "{broken"),
    ]


def test_a_folder_a_glob_and_a_list_are_read_in_order(scorer, tmp_path, capsys):
    folder = tmp_path / "export"
    (folder / "later").mkdir(parents=True)
    (folder / "a [1].csv.gz").write_bytes(gzip.compress(TABLE[:4].write_csv().encode()))
    TABLE[4:8].write_parquet(folder / "b.parquet")
    TABLE[8:].write_json(folder / "later/c.json")
    for name in ("_SUCCESS", ".hidden.csv", "empty.csv"):
        (folder / name).touch()
    files = ["export/a [1].csv.gz", "export/b.parquet", "export/later"]
    for source in (files, "export/**/*.*", "export"):
        score_file(scorer, source, "out.parquet", 0.1)
        scored = pl.read_parquet("out.parquet")
        assert scored.select(TABLE.columns).equals(TABLE)
        assert scored["row"].to_list() == list(range(12))
    assert scored["source_file"][::4].to_list() == ["a [1].csv.gz", "b.parquet", "later/c.json"]
    assert "empty.csv: 0 records; empty." in capsys.readouterr().err


def test_a_small_last_file_is_read_as_the_files_before_it(scorer, tmp_path):
    TABLE.rename({"sentence1": "a", "sentence2": "b"}).write_csv("1.csv")
    (tmp_path / "2.csv").write_text("id,a,b\nx,Yes,No\n")
    (tmp_path / "3.jsonl").write_text('{"id": "y", "a": "Alone"}')
    score_file(scorer, "[123].*", "out.parquet", 0.1)
    last = pl.read_parquet("out.parquet").select("id", "reason").rows()[12:]
    assert last == [("x", None), ("y", "no text in b")]


@pytest.mark.parametrize("name", ["out.csv", "out.jsonl", "out.xlsx", "out.parquet"])
def test_every_type_of_parquet_has_a_form_in_every_format(scorer, tmp_path, name):
    columns = {
        "map": (pa.array([[(date(2020, 1, 2), "a")]], pa.map_(pa.date32(), pa.string())), "01-02"),
        "image": (pa.array([{"bytes": b"\x89P"}]), "8950"),
        "json": (pa.array(['{"k": 1}'], pa.json_()), '"k": 1'),
        "huge": (pa.array([Decimal("1.25")], pa.decimal256(60, 2)), "1.25"),
        "zoned": (pa.array([0], pa.timestamp("s", "+05:30")), "1970"),
        "far": (pa.array([3_000_000], pa.date32()), "10183"),
    }
    table = {"text_a": ["a"], "text_b": ["b"], **{n: column for n, (column, _) in columns.items()}}
    pq.write_table(pa.table(table), "in.parquet")
    score_file(scorer, "in.parquet", name, 0.1)
    scored = read_table(tmp_path / name)
    for column, (_, text) in columns.items():
        assert text in as_text(scored[column])[0], column


@pytest.mark.parametrize("mode", [0o600, 0o400])
def test_an_output_keeps_its_link_and_its_permissions(scorer, tmp_path, mode):
    (tmp_path / "real.csv").touch(mode)
    (tmp_path / "link.csv").symlink_to("real.csv")
    score_file(scorer, "in.csv", "link.csv", 0.1)
    assert read_table(tmp_path / "real.csv").height == 12
    assert (tmp_path / "real.csv").stat().st_mode & 0o777 == mode


def test_standard_input_is_scored_and_the_counts_come_as_json(bundle_folder):
    job = start_scoring("-", "-o", "out.parquet", "--model", bundle_folder, "--json", stdin=-1)
    printed, said = job.communicate(TABLE.write_csv(separator=";"))
    assert json.loads(printed)["rows"] == 12
    assert pl.read_parquet("out.parquet").select(TABLE.columns).equals(TABLE)
    assert said.splitlines()[0] == (
        "standard input: 12 records; UTF-8, semicolon-separated, CSV quoting, header in line 1; "
        "comparing 'sentence1' with 'sentence2'."
    )
    assert "12/12" in said


def test_a_named_pipe_is_read_once(scorer, tmp_path):
    os.mkfifo("pipe")
    threading.Thread(target=(tmp_path / "pipe").write_text, args=[TABLE.write_ndjson()]).start()
    assert score_file(scorer, "pipe", "out.csv", 0.1)["rows"] == 12


def test_a_hub_data_set_is_read_through_datasets(scorer, tmp_path):
    """`datasets` takes a local folder of that name for the repository."""
    (tmp_path / "owner/pairs").mkdir(parents=True)
    TABLE[:8].write_parquet("owner/pairs/train.parquet")
    TABLE[8:].write_parquet("owner/pairs/test.parquet")
    with pytest.raises(ParasureError, match=r"splits train, test.*--split"):
        score_file(scorer, "hf://owner/pairs", "out.parquet", 0.1)
    options = ReadOptions(split="test")
    score_file(scorer, "hf://datasets/owner/pairs/default", "out.parquet", 0.1, options=options)
    assert pl.read_parquet("out.parquet").select(TABLE.columns).equals(TABLE[8:])


def test_a_folder_of_parts_replaces_only_an_earlier_one(scorer, tmp_path):
    score_file(scorer, "in.csv", "out/", 0.1)
    assert listed(tmp_path / "out") == ["_SUCCESS", "part-00000.parquet", "part-00001.parquet"]
    assert pl.read_parquet("out")["id"].equals(TABLE["id"])
    TABLE[:2].write_csv("in.csv")
    score_file(scorer, "in.csv", "out", 0.1)
    assert (pl.read_parquet("out").height, listed(tmp_path)) == (2, ["in.csv", "out"])
    with pytest.raises(ParasureError, match="--state is inside the output"):
        score_file(scorer, "in.csv", "out/", 0.1, state="out/state")
    TABLE.write_parquet("out/part-00001.parquet")
    with pytest.raises(ParasureError, match=r"other files, such as part-00001"):
        score_file(scorer, "in.csv", "out/", 0.1)


@pytest.mark.parametrize(
    ("source", "output", "message"),
    [
        ("in.csv", "link.csv", "is the input itself"),
        ("*.csv", "new.csv", "would be part of the input"),
        (".", "new.parquet", "would be part of the input"),
        ("in.csv", "out.doc", "Can't tell the format"),
        ("*.tsv", "out.csv", "none matches"),
        ("gone.csv", "out.csv", "no file at gone.csv"),
        ("nowhere://a/b.csv", "out.csv", "Can't use nowhere://a/b.csv"),
    ],
)
def test_a_wrong_path_is_refused_and_leaves_nothing(scorer, tmp_path, source, output, message):
    os.link("in.csv", "link.csv")
    with pytest.raises(ParasureError, match=message):
        score_file(scorer, source, output, 0.1)
    assert listed(tmp_path) == ["in.csv", "link.csv"]
    assert read_table(tmp_path / "in.csv").equals(TABLE)


def test_mostly_bad_first_rows_stop_the_job_unless_told(scorer, computed, monkeypatch):
    monkeypatch.setattr(records, "CHUNK_ROWS", 200)
    TABLE.with_columns(sentence2=pl.Series(["A text."] + [None] * 11)).write_parquet("in.parquet")
    with pytest.raises(ParasureError, match=r"11 of the first 12.*no text in sentence2"):
        score_file(scorer, "in.parquet", "out.csv", 0.1)
    counts = score_file(scorer, "in.parquet", "out.csv", 0.1, options=ReadOptions(keep_going=True))
    assert (counts["status"]["rejected"], len(computed)) == (11, 1)


def test_an_overlong_sentence_is_rejected_unseen_and_kept(scorer, computed):
    long = "word " * 200_001
    TABLE[:2].with_columns(sentence1=pl.Series(["Short.", long])).write_csv("in.csv")
    score_file(scorer, "in.csv", "out.parquet", 0.1)
    row = pl.read_parquet("out.parquet").select("sentence1", "reason").row(1)
    assert row == (long, "sentence1 is over the limit of 1,000,000 characters")
    assert len(computed) == 1


def test_what_excel_cannot_hold_is_refused_before_scoring(scorer, computed, monkeypatch, tmp_path):
    TABLE.with_columns(notes=pl.Series([""] * 11 + ["a" * 32_768])).write_csv("long.csv")
    with pytest.raises(ParasureError, match="'notes' is too long for an Excel cell in row 11"):
        score_file(scorer, "long.csv", "out.xlsx", 0.1)
    monkeypatch.setattr("parasure.tables.workbooks.MOST_ROWS", 11)
    with pytest.raises(ParasureError, match="at most 11 records"):
        score_file(scorer, "in.csv", "out.xlsx", 0.1)
    assert (computed, listed(tmp_path)) == ([], ["in.csv", "long.csv"])
