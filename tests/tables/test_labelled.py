import polars as pl
import pytest

from parasure import ParasureError
from parasure.common.labels import LABELS
from parasure.tables.labelled import read_labelled


def read(path, task="binary", column=None, **columns):
    rows = len(next(iter(columns.values())))
    texts = {"sentence1": [f"Bus {n} is late." for n in range(rows)], "sentence2": "It rains."}
    table = pl.DataFrame(texts | columns)
    {".csv": table.write_csv, ".xlsx": table.write_excel, ".jsonl": table.write_ndjson}.get(
        path.suffix, table.write_parquet
    )(path)
    found = read_labelled(path, LABELS[task], column=column)
    return [found.labels[number] for number in found.truth]


@pytest.mark.parametrize("extension", ["csv", "xlsx", "jsonl", "parquet"])
@pytest.mark.parametrize(
    "written",
    [
        ["Paraphrase", "NOT_PARAPHRASE"],
        [" paraphrase ", "Not paraphrase"],
        ["Yes", "no"],
        ["TRUE", "False"],
        [True, False],
        [1, 0],
        [1.0, 0.0],
    ],
)
def test_binary_labels_are_read_as_people_write_them(extension, written, tmp_path):
    assert read(tmp_path / f"a.{extension}", label=written) == ["paraphrase", "not_paraphrase"]


def test_the_five_classes_take_any_case_but_no_yes(tmp_path):
    written = ["Precise", "imprecise paraphrase", "CONTRADICTION"]
    assert read(tmp_path / "a.csv", "spt", label=written) == [
        "precise",
        "imprecise",
        "contradiction",
    ]
    with pytest.raises(ParasureError, match=r"unknown labels: 'yes' \(1\)\. Use precise"):
        read(tmp_path / "a.csv", "spt", label=[*written, "yes"])


def test_every_unknown_label_is_named_with_its_count(tmp_path):
    with pytest.raises(ParasureError, match=r"'maybe' \(2\), '0.5' \(1\), '2' \(1\)"):
        read(tmp_path / "a.csv", label=["yes", "maybe", "0.5", "maybe", "2"])


def test_unlabelled_and_bad_rows_are_left_out_and_counted(tmp_path, capsys):
    columns = {"label": ["1", None, " ", "-1", "0", "1"], "sentence2": [*"abcde", " "]}
    assert read(tmp_path / "a.csv", **columns) == ["paraphrase", "not_paraphrase"]
    assert "3 with a blank or -1, and 1 bad" in capsys.readouterr().err
    assert read(tmp_path / "a.parquet", label=[float("nan"), 1]) == ["paraphrase"]


def test_the_column_is_found_by_name_or_by_content_or_asked_for(tmp_path):
    path, flags = tmp_path / "a.csv", [0, 0, 1]
    assert read(path, id=[0, 1, 1], is_duplicate=flags)[1] == "not_paraphrase"
    assert read(path, id=[7, 8, 9], verdict=["no", "no", "yes"])[1] == "not_paraphrase"
    assert read(path, column="b", a=[1, 1, 1], b=flags)[1] == "not_paraphrase"
    with pytest.raises(ParasureError, match="Can't tell which column"):
        read(path, a=[1, 1, 1], b=flags)
    with pytest.raises(ParasureError, match="holds no label"):
        read(path, label=["", ""])


@pytest.mark.parametrize("older", ["Label", "is_duplicate"])
def test_a_sheets_own_column_counts_whatever_else_holds_labels(older, tmp_path):
    path, drawn = tmp_path / "a.csv", {older: [1, 1], "row": [4, 2]}
    assert read(path, **drawn, label=["no", "no"], checked=["yes", "yes"])[0] == "not_paraphrase"
    with pytest.raises(ParasureError, match="holds no label"):
        read(path, **drawn, label=["", ""])
    with pytest.raises(ParasureError, match="unknown labels: 'same'"):
        read(path, **drawn, label=["same", "same"])
