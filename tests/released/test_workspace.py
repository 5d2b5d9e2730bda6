"""A workspace that version 0.1.0 made: its record, parameters, deployments and inbox."""

import shutil
from functools import partial
from pathlib import Path
from pkgutil import resolve_name

import pytest
from ruamel.yaml import YAML

from parasure import ParasureError, Scorer
from parasure.common.params import read_params, validate
from parasure.common.workspace import check_up_to_date, set_profile
from parasure.scoring.inbox import Inbox
from parasure.scoring.job import score_file
from parasure.stages.params import Profile, check_params
from support.commands import invoke
from support.workspace import ROOT


@pytest.fixture
def _in_the_workspace(monkeypatch):
    Path("workspace/dvc.yaml.txt").rename("workspace/dvc.yaml")
    for folder in ("data/annotations", "data/samples", "src"):
        Path("workspace", folder).mkdir(parents=True)
    shutil.copy("corrections.csv", "workspace/data/annotations")
    shutil.copy("pairs.csv", "workspace/data/samples")
    Path("workspace/src/parasure").symlink_to("an uninstalled release")
    monkeypatch.chdir("workspace")


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def only(values, written):
    """The part of `values` that `written` has names for."""
    if not isinstance(written, dict):
        return values
    return {name: only(values[name], written[name]) for name in written}


@pytest.mark.usefixtures("_in_the_workspace")
@pytest.mark.parametrize("edit", [b"", b"# A stage of my own\n"])
def test_init_renews_it_and_keeps_the_users_files(edit):
    graph = Path("dvc.yaml").read_bytes() + edit
    Path("dvc.yaml").write_bytes(graph)
    users = contents("data") | {
        path: path.read_bytes() for path in (Path("params.yaml"), Path("prefect.yaml"))
    }
    with pytest.raises(ParasureError, match=r"Run `parasure init \.`"):
        check_up_to_date(Path())
    assert ". is up to date" in invoke("init", ".").stderr
    check_up_to_date(Path())
    assert {path: path.read_bytes() for path in users} == users
    for name in ("dvc.yaml", "src/parasure/__init__.py", "stages/params.py"):
        assert Path(name).read_bytes() == (ROOT / name).read_bytes()
    assert [path.read_bytes() for path in Path().glob("*.old")] == ([graph] if edit else [])


@pytest.mark.usefixtures("_in_the_workspace")
@pytest.mark.parametrize("name", ["cpu", "quick", "gpu", "smoke"])
def test_its_parameters_hold(name):
    set_profile(name)
    written, (params, profile) = read_params(), check_params()
    assert only(params.model_dump(mode="json"), written) == written
    recipes = written["profiles"][name]
    assert only(profile.model_dump(mode="json"), recipes) == recipes


def test_its_smoke_profile_is_todays():  # the others have new recipes
    released = read_params(Path("workspace"))["profiles"]["smoke"]
    todays = validate(read_params(ROOT)["profiles"]["smoke"], Profile)
    assert only(todays.model_dump(mode="json"), released) == released


def test_its_pull_step_enters_the_workspace(monkeypatch):
    workspace = Path("workspace").resolve()
    monkeypatch.setenv("PARASURE_WORKSPACE", str(workspace))
    ((step, arguments),) = (
        item for step in YAML().load(workspace / "prefect.yaml")["pull"] for item in step.items()
    )
    assert resolve_name(step)(**arguments) == {"directory": str(workspace)}
    assert Path.cwd() == workspace


def test_its_deployments_find_their_flows_which_take_their_parameters():
    names = []
    for deployment in YAML(typ="safe").load(Path("workspace/prefect.yaml"))["deployments"]:
        flow = resolve_name(deployment["entrypoint"])
        names.append(f"{flow.name}/{deployment['name']}")
        if given := deployment.get("parameters"):
            assert only(flow.validate_parameters(given), given) == given
    assert names == ["parasure-pipeline/retrain", "parasure-inbox/inbox", "parasure-stage/gpu"]


@pytest.mark.parametrize("rescore", [False, True])
def test_its_inbox_scores_a_file_again_only_once_that_changes(rescore):
    Path("inbox").mkdir()
    file, output = Path(shutil.copy("pairs.csv", "inbox")), Path("inbox-output/pairs.csv.parquet")
    load, job = partial(Scorer.load, "binary"), partial(score_file, significance=0.1)
    inbox, before = Inbox("inbox", "inbox-output", load, job, rescore), output.read_bytes()
    done = inbox.empty(0)
    assert (done.scored, done.unfinished, done.set_aside, done.failed) == ([], [], {}, {})
    assert output.read_bytes() == before
    file.write_bytes(file.read_bytes() + b"011,It rains.,It is raining.\n")
    assert inbox.empty(0).scored == ["pairs.csv"]
