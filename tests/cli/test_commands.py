import json
import sys

import polars as pl
import pytest

from parasure import ParasureError
from parasure.tables.reading import read_table
from support.commands import invoke
from support.workspace import error_of

TABLE = pl.DataFrame(
    {
        "status": ["open", "NA"],
        "left": ["The shop shuts at six.", "Café prices rose, again."],
        "right": ["The shop closes at six.", " "],
    }
)
WRITERS = {
    "csv": TABLE.write_csv,
    "tsv": lambda path: TABLE.write_csv(path, separator="\t"),
    "jsonl": TABLE.write_ndjson,
    "parquet": TABLE.write_parquet,
}


@pytest.fixture
def trained(workspace, bundle_folder):
    (workspace.path / "models").mkdir()
    (workspace.path / "models/spt").symlink_to(bundle_folder)
    return workspace


@pytest.mark.parametrize("extension", WRITERS)
def test_score_reads_and_writes_each_format(extension, bundle_folder, scorer, tmp_path):
    source, output = tmp_path / f"in.{extension}", tmp_path / f"new/out.{extension}"
    WRITERS[extension](source)
    result = invoke("score", source, "-o", output, "--model", bundle_folder, "--columns", "left", 2)
    scored, expected = read_table(output), scorer.score(TABLE, columns=("left", "right"))
    assert scored.columns == expected.columns
    assert scored.select("status_input", "left", "right").rows() == TABLE.rows()
    assert scored["status"].to_list() == [expected["status"][0], "rejected"]
    assert float(scored["p_precise"][0]) == expected["p_precise"][0]
    assert result.stdout == ""
    assert "1 rejected" in result.stderr


def test_a_file_with_only_a_header_gives_an_empty_versioned_output(bundle_folder, tmp_path):
    source, output = tmp_path / "in.csv", tmp_path / "out.parquet"
    source.write_text("sentence1,sentence2\n")
    invoke("score", source, "-o", output, "--model", bundle_folder, "--significance", 0.2)
    assert pl.read_parquet(output).shape == (0, 22)
    about = json.loads(pl.read_parquet_metadata(output)["parasure"])
    assert (about["format_version"], about["significance"]) == (1, 0.2)


def test_compare_prints_the_result_without_importing_a_training_stack(trained, scorer):
    pair = ("The shop shuts at six.", "The shop shuts at nine.")
    command = (
        sys.executable,
        "-X",
        "importtime",
        "-c",
        "from parasure.cli.main import main; main()",
    )
    done = trained.run(*command, "compare", *pair)
    row = scorer.score([pair]).row(0, named=True)
    assert done.stdout.startswith(f"{row['prediction']} ({row['status']})\n")
    assert f"{row['prob_contradiction']:.3f}" in done.stdout
    assert "corpus: starter" in done.stdout
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "onnxruntime" in imported
    assert not imported & {"torch", "transformers", "dvc", "mlflow", "prefect", "sklearn"}
    assert not imported & {
        "scipy.sparse",
        "scipy.stats",
    }  # Pint imports only the empty top of SciPy


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["compare", "a", "b", "--model", "nowhere"], "no model bundle at nowhere"),
        (["compare", "a", " "], "no text in sentence2"),
        (["compare", "a", "b", "--significance", "5"], "between 0 and 1"),
        (["score", "data/samples/pairs.csv", "-o", "data/../data/samples/pairs.csv"], "the input"),
        (["score", "data/samples/pairs.csv", "-o", "params.yaml/out.csv"], "params.yaml: File ex"),
        (["score", "data/samples/pairs.csv"], "Missing option '--output'"),
    ],
)
def test_a_mistake_gets_one_line_and_no_traceback(trained, arguments, message):
    done = trained.run("parasure", *arguments, check=False)
    assert message in error_of(done)
    assert len([line for line in done.stderr.splitlines() if not line.startswith("warning")]) == 1


@pytest.mark.parametrize(
    "command",
    [
        "score typo.csv -o out.csv",
        "mine - --against typo.csv -o out.csv",
        "leaks typo.csv --against - -o out.csv",
        "evaluate typo.csv",
    ],
)
def test_a_mistyped_path_is_refused_before_the_model_is_loaded(command):
    with pytest.raises(ParasureError, match=r"no file at typo\.csv"):
        invoke(*command.split(), "--model", "no such model")
