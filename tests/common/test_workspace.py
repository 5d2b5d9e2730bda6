"""`parasure init`, and what an upgrade does to its workspace."""

import shutil

import pytest

from parasure.common import workspace
from parasure.common.errors import ParameterError
from parasure.common.params import read_params
from parasure.common.workspace import PACKAGE
from parasure.flows.graph import read_stages
from support.commands import invoke
from support.workspace import ROOT


@pytest.fixture
def made(tmp_path):
    invoke("init", tmp_path / "a new one", "--profile", "smoke")
    return tmp_path / "a new one"


@pytest.fixture
def upgraded(made, tmp_path, monkeypatch):
    """The package now has another dvc.yaml, whose text this is."""
    template = shutil.copytree(made, tmp_path / "template", symlinks=True)
    (template / "dvc.yaml").write_text(text := (ROOT / "dvc.yaml").read_text() + "# newer\n")
    monkeypatch.setattr(workspace, "TEMPLATE", template)
    return text


def test_it_has_the_repositorys_graph_and_sees_the_installed_code(made):
    assert read_stages(made) == read_stages(ROOT)
    assert read_params(made) == read_params(ROOT) | {"profile": "smoke"}
    assert (made / "src/parasure").resolve() == PACKAGE
    assert (made / "stages").resolve() == ROOT / "stages"
    assert workspace.pipeline_digest(made) == workspace.pipeline_digest(ROOT)


def test_a_second_init_keeps_what_is_the_users(made):
    own = ("params.yaml", "dvc.yaml", "prefect.yaml", "data/annotations/corrections.csv")
    for name in own:
        (made / name).write_text("# mine")
    ignored = (made / ".gitignore").read_text()
    (made / "src/parasure").unlink()  # as in a clone of the workspace
    invoke("init", made)
    assert {(made / name).read_text() for name in own} == {"# mine"}
    assert (made / ".gitignore").read_text() == ignored
    assert (made / "src/parasure").resolve() == PACKAGE


def test_another_projects_files_are_left_alone(tmp_path):
    (tmp_path / ".gitignore").write_text("secrets")
    (tmp_path / "params.yaml").write_text("theirs: 1")
    with pytest.raises(ParameterError, match=r"holds a params\.yaml"):
        invoke("init", tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == {".gitignore", "params.yaml"}
    (tmp_path / "params.yaml").unlink()
    invoke("init", tmp_path)
    assert {"secrets", "/models/"} <= set((tmp_path / ".gitignore").read_text().splitlines())


def test_a_flow_follows_an_upgrade_that_dvc_alone_refuses(made, upgraded):
    with pytest.raises(ParameterError, match=r"dvc\.yaml .* Run `parasure init \.`"):
        workspace.check_up_to_date(made)
    workspace.prepare(made)
    assert (made / "dvc.yaml").read_text() == upgraded


def test_an_upgrade_sets_an_edited_graph_aside_only_when_asked(made, upgraded):
    (made / "dvc.yaml").write_text("# mine")
    with pytest.raises(ParameterError, match="parasure init"):
        workspace.prepare(made)
    assert "dvc.yaml.1.old" in invoke("init", made).stderr
    assert (made / "dvc.yaml.1.old").read_text() == "# mine"
    assert (made / "dvc.yaml").read_text() == upgraded


def test_it_works_without_git(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    invoke("init", tmp_path)
    assert "finetune" in read_stages(tmp_path)
