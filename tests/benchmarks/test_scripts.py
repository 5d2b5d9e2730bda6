"""The benchmarks run, and report what they say. No test looks at a speed."""

import json
import re
import sys
from dataclasses import replace

import polars as pl
import pytest

from support import bundles
from support.corpora import starter_pairs
from support.workspace import ROOT, Workspace

pytestmark = pytest.mark.slow


def write_splits(folder):
    folder.mkdir(parents=True)
    splits = {"train": bundles.TRAIN, "validation": bundles.VALIDATION, "test": bundles.UNSEEN}
    for name, rows in splits.items():
        first, second = zip(*rows.pairs, strict=True)
        table = {"pair_id": "", "sentence1": first, "sentence2": second}
        table |= {"label": pl.Series(["precise", "contradiction"]).gather(rows.truth)}
        table |= {"is_paraphrase": rows.truth == 0, "origin": "corpus"}
        pl.DataFrame(table).write_parquet(folder / f"{name}.parquet")


def test_the_scoring_benchmark_races_the_real_peer(small_bundle, tmp_path):
    write_splits(tmp_path / "data/splits")
    flags = ["--model", small_bundle, "--rounds", "1", "--device", "cpu"]
    done = Workspace(tmp_path).run(sys.executable, ROOT / "benchmarks/scoring.py", *flags)
    (result,) = json.loads((tmp_path / "reports/benchmarks/scoring.json").read_text())
    found = result["contenders"]
    assert {name: each["macro_f1"] for name, each in found.items()} == {
        "Parasure": 1,
        "Parasure --fast": 1,
        "Parasure --precision float32": 1,
        "CrossEncoder": 1,
        "CrossEncoder, bfloat16": 1,
    }
    assert found["CrossEncoder"]["times_the_peer"]["long"]["median"] == 1
    assert result["tokens"]["corpus"] < result["tokens"]["long"]
    assert result["against_the_best"]["corpus"]["peer"].startswith("CrossEncoder")
    assert set(result["matmul"]) == {"int8", "float32"}
    assert result["processor"] in done.stdout


def test_the_training_benchmark_measures_both_trainers_on_rows_in_order(small_bert, tmp_path):
    write_splits(tmp_path / "data/splits")
    flags = "--encoder", small_bert, "--seeds=0", "--epochs=5", "--learning-rate=5e-4"
    flags += "--frozen-layers=2", "--run", "parasure", "trainer-best"
    done = Workspace(tmp_path).run(sys.executable, ROOT / "benchmarks/training.py", *flags)
    assert len(re.findall(r"(?m)^\S+: \d+ s, test macro F1 1.000", done.stdout)) == 2


def test_irrelevant_pairs_are_measured_in_a_file_with_binary_labels(bundle_folder, tmp_path):
    command = ROOT / "benchmarks/irrelevant.py", bundles.write(bundles.UNSEEN, tmp_path / "bus.csv")
    done = Workspace(tmp_path).run(sys.executable, *command, "--model", bundle_folder, "--rows=20")
    assert re.fullmatch(r"bus.csv: F1 [01]\.\d+, precision \S+, recall \S+\n", done.stdout)


@pytest.mark.parametrize(
    ("part", "lines"),
    [
        ("recall", [r"120 texts, [\d,]+ candidates, with \S+% of 30 paraphrases"]),
        ("peers", ["Parasure with .*: F1", "paraphrase_mining at .*: F1", "semhash at .*: F1"]),
        ("removals", ["removals, .* with a label", *["--fdr .* wrong on average"] * 3]),
        ("scale", [r"^200 texts: .* candidates, \S+ s, \S+ MB", r"hold \S+% of the known"]),
    ],
)
def test_mining_is_measured_on_a_file_with_binary_labels(small_bundle, tmp_path, part, lines):
    pairs = [(pair["sentence1"], pair["sentence2"]) for pair in starter_pairs()[:60]]
    file = bundles.write(replace(bundles.UNSEEN, pairs=pairs), tmp_path / "pairs.csv")
    flags = "--model", small_bundle, "--sizes=200", "--sheet=5"
    script = ROOT / "benchmarks/mining.py"
    done = Workspace(tmp_path).run(sys.executable, script, part, file, *flags)
    assert all(re.search(*each) for each in zip(lines, done.stdout.splitlines(), strict=True))


def test_the_gpu_checks_pass_on_the_cpu_with_no_network(tmp_path):
    command = sys.executable, ROOT / "benchmarks/gpu.py", "--device", "torch-cpu"
    offline = {"HF_HUB_OFFLINE": 1, "HF_HOME": tmp_path / "empty"}
    Workspace(tmp_path).run(*command, "--skip", "race", **offline)  # the race is above
    checks = json.loads((tmp_path / "reports/benchmarks/gpu.json").read_text())["checks"]
    assert {"pipeline", "resuming", "agreement", "batching", "general"} < set(checks)
    assert all(check["passed"] for check in checks.values())
    assert checks["resuming"]["found"].endswith("weights differ by 0")


@pytest.mark.parametrize(
    ("command", "line"),
    [
        ("documents.py --part development --rows 2", r"planted changes found: \d of 3 "),
        ("leaks.py accuracy --rows 6", r"the same words \| 6 \| 100.0% \| 100.0%"),
        ("leaks.py scale --rows 20 --records 300", r"300 records, .* 2 of 2 planted items found"),
    ],
)
def test_documents_and_leaks_are_measured(bundle_folder, tmp_path, command, line):
    script, *flags = command.split()
    flags += "--model", bundle_folder
    done = Workspace(tmp_path).run(sys.executable, ROOT / "benchmarks" / script, *flags)
    assert re.search(line, done.stdout)


def test_the_bulk_benchmark_scores_with_the_model_taken_out(bundle_folder, tmp_path):
    flags = "--model", bundle_folder, "--text", bundles.write(bundles.UNSEEN, tmp_path / "bus.csv")
    command = sys.executable, ROOT / "benchmarks/bulk.py", *flags, "--rows", "200"
    figures = json.loads(Workspace(tmp_path).run(*command).stdout)
    assert (figures["rows"], figures["distinct_pairs"]) == (200, 190)
