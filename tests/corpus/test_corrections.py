import polars as pl
import pytest

from parasure.common.errors import DataError
from parasure.corpus.sources.corrections import as_table, implied_binary, read_corrections
from parasure.corpus.splits.corrected import corrected

A, B, C = "00000000000000a1", "1234567890123456", "12e4567890123456"
ROWS = pl.DataFrame(
    {
        "pair_id": [A, B, C],
        "sentence1": ["It rains.", "It snows.", "It hails."],
        "sentence2": "It is wet.",
        "label": ["precise", "relevant", "relevant"],
        "is_paraphrase": [True, False, False],
        "split": ["train", "train", "test"],
    }
)


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "corrections.csv").write_bytes(text.encode(encoding))
    return read_corrections(tmp_path / "corrections.csv")


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_labels_go_to_their_task_however_the_file_was_saved(tmp_path, separator, encoding):
    lines = ["Pair_ID,label,note", f"{A.upper()},Relevant,", f"{A},no,x", f"{B},precise,", f"{C},,"]
    found = read(tmp_path, "\r\n".join(lines).replace(",", separator), encoding)
    assert found == {"spt": {A: "relevant", B: "precise"}, "binary": {A: "not_paraphrase"}}


def test_a_header_alone_corrects_nothing(tmp_path):
    assert read(tmp_path, "pair_id,label,note\n") == {"spt": {}, "binary": {}}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"{A},precise\n", "must name the columns pair_id and label"),
        (f"pair_id,label\n{A},precise\n{B},presise\n", "record 2, 'presise' is not a label"),
        ("pair_id,label\n1.23457E+15,precise\n", "a spreadsheet can turn one into a number"),
        (f"pair_id,label\n{A},precise\n{A},relevant\n", "is relevant, but earlier it is precise"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, cause):
    with pytest.raises(DataError, match=cause):
        read(tmp_path, text)


def test_only_a_change_across_the_paraphrase_boundary_implies_a_binary_one():
    new = {A: "imprecise", B: "precise", "f" * 16: "precise"}
    assert implied_binary(new, ROWS) == {B: "paraphrase"}


def test_each_task_changes_its_own_column_and_test_rows_get_a_warning(tmp_path, capsys):
    as_table({A: "precise", C: "contradiction"}).write_parquet(tmp_path / "spt.parquet")
    rows, counts = corrected(ROWS, "spt", tmp_path)
    assert rows.equals(ROWS.with_columns(label=pl.Series(["precise", "relevant", "contradiction"])))
    assert counts == {"train": 0, "validation": 0, "calibration": 0, "test": 1}
    assert "calibration and test labels: 1." in capsys.readouterr().err

    as_table({B: "paraphrase", "f" * 16: "paraphrase"}).write_parquet(tmp_path / "binary.parquet")
    rows, counts = corrected(ROWS, "binary", tmp_path)
    assert rows.equals(ROWS.with_columns(is_paraphrase=pl.Series([True, True, False])))
    (warning,) = capsys.readouterr().err.splitlines()
    assert f"doesn't have: 1, such as {'f' * 16}" in warning
