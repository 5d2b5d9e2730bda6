"""`parasure runs` and `parasure diff`, on a real store."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import f1_score

from parasure import ParasureError
from parasure.common.labels import LABELS
from parasure.evaluation.classification import paired_difference
from parasure.release.tracking import RunRecord, record
from support.commands import invoke

TRUTH = np.arange(400) % 2


def wrong_in(rows):
    return np.where(np.isin(np.arange(400), rows), 1 - TRUTH, TRUTH)


def log(name, predicted, first_id=0):
    labels, path = pl.Series(LABELS["binary"]), Path("reports/predictions/binary.parquet")
    path.parent.mkdir(parents=True, exist_ok=True)
    ids = [f"{first_id + n:03}" for n in range(400)]
    columns = {"actual": labels.gather(TRUTH), "prediction": labels.gather(predicted)}
    pl.DataFrame({"pair_id": ids, **columns, "group": range(400)}).write_parquet(path)
    metrics = {
        "binary": {"macro_f1": f1_score(TRUTH, predicted, average="macro")},
        "rows": first_id,
    }
    run = RunRecord(
        name, {"profile": "cpu", "seed": name}, metrics, {}, {"corpus": {"name": "x"}}, [path]
    )
    return record(run, "parasure")


@pytest.fixture(scope="module")
def ids(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("runs"))
        yield [
            log("old", wrong_in(range(100))),
            log("new\x1b[2J", wrong_in(range(88))),
            log("moved", TRUTH, first_id=100),
            log("moved", TRUTH, first_id=100),
        ]


def test_runs_are_listed_latest_first_and_names_stay_text(ids):
    assert [run["id"] for run in json.loads(invoke("runs", "--json").stdout)] == ids[::-1]
    lines = invoke("runs", "--limit", 3).stdout.splitlines()
    assert len(lines) == 4
    assert lines[3].startswith(ids[1][:8])
    assert "0.780" in lines[3]
    assert "\x1b" not in lines[3]


def test_a_small_steady_gain_on_the_same_rows_is_more_than_noise(ids):
    done = invoke("diff", "old", ids[1][:8])
    (line,) = (line for line in done.stdout.splitlines() if line.startswith("binary/accuracy"))
    assert (line.split()[1], line.split()[-1]) == ("+0.030", "better")
    assert "seed" in done.stdout
    assert "profile" not in done.stdout
    assert done.stderr == ""


def test_other_test_rows_get_a_warning_and_no_interval(ids):
    done = invoke("diff", "old", ids[2])
    assert "not the same (400 and 400, of which 300 are in both)" in done.stderr
    assert "interval" not in done.stdout
    assert "--all shows 1 more" in done.stdout


@pytest.mark.parametrize(("name", "message"), [("moved", "2 runs have"), ("gone", "No runs have")])
def test_a_name_must_be_one_runs(ids, name, message):
    with pytest.raises(ParasureError, match=message):
        invoke("diff", "old", name)


def test_listing_makes_no_store(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ParasureError, match=r"There is no mlflow\.db"):
        invoke("runs")
    assert not list(tmp_path.iterdir())


def test_the_interval_is_that_of_paired_differences_and_widens_with_groups():
    first, second = wrong_in(range(60)), wrong_in(range(40, 90))
    differences = (second == TRUTH).astype(int) - (first == TRUTH)
    change = paired_difference(TRUTH, first, second, np.arange(400), 2)["accuracy"]
    assert change.value == pytest.approx(differences.mean())
    assert change.high - change.low == pytest.approx(2 * 1.96 * differences.std() / 20, rel=0.1)
    grouped = paired_difference(TRUTH, first, second, np.arange(400) // 10, 2)["accuracy"]
    assert grouped.high - grouped.low > 2 * (change.high - change.low)
