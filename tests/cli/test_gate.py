"""`--fail-on`, and what else a build needs."""

import json
import shlex
from importlib.metadata import version
from pathlib import Path

import polars as pl
import pytest
import typer
from typer.testing import CliRunner

from parasure import ParasureError
from parasure.cli.main import app
from support import bundles
from support.commands import invoke

SAME, NEGATED = bundles.UNSEEN.pairs[:2]


@pytest.fixture
def run(small_bundle, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    flags = "--model", str(small_bundle)
    return lambda *arguments: CliRunner().invoke(app, [*arguments, *flags], catch_exceptions=False)


def test_score_writes_its_output_shows_the_first_rows_at_fault_and_exits_with_3(run):
    bundles.write(bundles.UNSEEN, "pairs.csv")
    done = run("score", "pairs.csv", "-o", "out.csv", "--fail-on", "not_paraphrase", "--json")
    assert (done.exit_code, pl.read_csv("out.csv").height) == (3, 60)
    assert "Failed: 30 of 60 rows" in done.stderr
    assert f"row 1: not_paraphrase\n  1: {NEGATED[0]}\n  2: {NEGATED[1]}" in done.stderr
    assert [row["row"] for row in json.loads(done.stdout)["failed"]["first"]] == [1, 3, 5, 7, 9]


@pytest.mark.parametrize(
    ("labels", "status"), [("not_paraphrase", 0), ("not_paraphrase,rejected", 3)]
)
def test_a_blank_answer_fails_the_build_if_rejected_is_named(run, labels, status):
    pl.DataFrame([SAME, (SAME[0], "")], ["text1", "text2"], orient="row").write_csv("pairs.csv")
    assert run("score", "pairs.csv", "-o", "out.csv", "--fail-on", labels).exit_code == status


@pytest.mark.parametrize(("pair", "status"), [(SAME, 0), (NEGATED, 3)])
def test_compare_prints_json_and_has_the_gate(run, pair, status):
    done = run("compare", *pair, "--json", "--fail-on", "not_paraphrase")
    result = json.loads(done.stdout)
    assert (done.exit_code, result["sentence2"]) == (status, pair[1])
    assert [change["place1"] for change in result["changes"]] == (
        ["line 1", None] if status else []
    )


@pytest.mark.parametrize(("verdicts", "status"), [("copy,contained", 3), ("variant", 0)])
def test_leaks_has_the_gate(run, verdicts, status):
    for name in ("test.txt", "train.txt"):
        Path(name).write_text("Which river flows through the city of Porto?")
    done = run(
        "leaks", "test.txt", "--against", "train.txt", "-o", "out.csv", "--fail-on", verdicts
    )
    assert (done.exit_code, "row 0: copy" in done.stderr) == (status, bool(status))


def test_a_label_that_the_model_lacks_is_refused_before_any_work(run):
    Path("none.csv").touch()
    with pytest.raises(ParasureError, match=r"'contradiction'\. Choose from paraphrase, not_para"):
        run("score", "none.csv", "-o", "out.csv", "--fail-on", "contradiction")


def test_the_version_is_printed():
    assert invoke("--version").stdout == f"parasure {version('parasure')}\n"


def test_the_help_lists_the_commands_by_task_and_each_has_an_example_that_parses(monkeypatch):
    monkeypatch.setattr("parasure.tables.inputs.check_exist", lambda _: None)
    assert "Search a collection:\n  mine " in invoke("--help").stdout
    for name, command in typer.main.get_command(app).commands.items():
        assert f"Example:\n  {command.epilog}\n" in invoke(name, "--help").stdout
        assert command.make_context(name, shlex.split(command.epilog)[2:]).args == []
