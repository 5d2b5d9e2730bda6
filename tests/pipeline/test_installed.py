"""The package in a new environment outside the checkout, with no extras."""

import json
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import pytest

from support.workspace import ROOT, Workspace

pytestmark = pytest.mark.slow


@dataclass(frozen=True)
class Installed(Workspace):
    venv: Path

    def environment(self, **variables):
        own = super().environment(**variables)
        del own["PYTHONPATH"]
        own.pop("PYTHONDONTWRITEBYTECODE", None)  # or every stage would compile torch again
        return own | {"PATH": f"{self.venv}/bin:/usr/bin:/bin"}

    def pip(self, *arguments, check=True):
        return self.run("python", "-m", "pip", *map(str, arguments), "--quiet", check=check)


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """The checkout as a repository of its own."""
    copy = Workspace(tmp_path_factory.mktemp("source"))
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=ROOT, text=True).split("\0"):
        if (ROOT / name).is_file():
            (copy.path / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy.path / name)
    copy.run("git", "init", "--quiet")
    return copy


@pytest.fixture(scope="module")
def trained(source, tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    subprocess.run([sys.executable, "-m", "venv", folder / "venv"], check=True)
    outside = Installed(folder, folder / "venv")
    outside.pip("wheel", "--no-deps", source.path)
    # The build of torch that these tests run with, which may be the far smaller one for CPUs.
    torch = "install", "--no-compile", "--no-deps", f"torch=={version('torch')}"
    if outside.pip(*torch, check=False).returncode:
        uv = sys.executable, "-m", "uv", "pip", "install", "--python", str(outside.venv)
        outside.run(*uv, "--torch-backend", "cpu", *torch[2:])
    (wheel,) = folder.glob("*.whl")
    outside.pip("install", "--no-compile", "--constraint", ROOT / "requirements.lock", wheel)
    outside.run("parasure", "init", "a workspace", "--profile", "smoke")
    workspace = Installed(folder / "a workspace", outside.venv)
    workspace.set({"corpus.hub.mrpc": None, "corpus.hub.paws": None})
    workspace.run("parasure", "run")
    return workspace


def test_a_wheel_trains_and_answers(trained):
    done = trained.run("parasure", "compare", "The shop opens at nine.", "The shop opens at ten.")
    assert re.match(r"\w+ \((decided|ambiguous|outlier)\)\nPrediction set", done.stdout)
    assert (trained.path / "src/parasure").resolve().is_relative_to(trained.venv)
    assert trained.run("python", "-c", "import distributed", check=False).returncode
    assert "models/spt scores here" in trained.run("parasure", "doctor").stdout


def test_an_experiment_runs_in_a_copy_that_has_no_link_to_the_code(trained):
    trained.run("git", "add", ".")
    trained.run("git", "commit", "--message", "The first run")
    assert "src/parasure" not in trained.run("git", "ls-files").stdout
    done = trained.run("dvc", "exp", "run", "--temp", "-S", "split.seed=1", "resplit")
    assert "Running stage 'resplit'" in done.stdout


def test_an_upgrade_from_git_makes_the_affected_stages_stale(trained, source):
    with (source.path / "src/parasure/corpus/leakage.py").open("a") as module:
        module.write("# changed\n")
    source.run("git", "add", ".")
    source.run("git", "commit", "--message", "A later version")
    trained.pip("install", "--force-reinstall", "--no-deps", f"git+{source.path.as_uri()}")
    stale = json.loads(trained.run("dvc", "status", "--json").stdout)
    assert set(stale) == {"sources", "record", "resplit", "assemble"}
    assert trained.repro("assemble") == {"sources", "resplit", "assemble"}
    trained.run("parasure", "init", "../from git")
    assert (trained.path / "../from git/data/annotations/starter_pairs.jsonl").exists()
