"""The package in a new environment outside the checkout, with no extras."""

import json
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from importlib.metadata import Distribution, distribution
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from support.workspace import ROOT, SMOKE, Workspace

pytestmark = pytest.mark.slow


@dataclass(frozen=True)
class Installed(Workspace):
    venv: Path

    def environment(self, **variables):
        own = super().environment(**variables)
        del own["PYTHONPATH"]
        return own | {"PATH": f"{self.venv}/bin:/usr/bin:/bin"}

    def pip(self, *arguments, check=True):
        return self.run("python", "-m", "pip", *map(str, arguments), "--quiet", check=check)


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """The checkout as a repository of its own."""
    copy = Workspace(tmp_path_factory.mktemp("source"))
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=ROOT, text=True).split("\0"):
        if (ROOT / name).is_file() or (ROOT / name).is_symlink():
            (copy.path / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy.path / name, follow_symlinks=False)
    copy.run("git", "init", "--quiet")
    return copy


def link_requirements(requirements, site, extra="", seen=None):
    """Lend an environment this one's packages, but only those that the requirements bring."""
    seen = set() if seen is None else seen
    for needed in map(Requirement, requirements or ()):
        if needed.marker and not needed.marker.evaluate({"extra": extra}):
            continue
        installed = distribution(needed.name)
        assert needed.specifier.contains(installed.version, prereleases=True), needed
        for its_extra in ("", *needed.extras):
            if (installed.name, its_extra) not in seen:
                seen.add((installed.name, its_extra))
                link_requirements(installed.requires, site, its_extra, seen)
        for top in {file.parts[0] for file in installed.files} - {"..", "__pycache__"}:
            if not (site / top).exists():
                (site / top).symlink_to(installed.locate_file(top))


@pytest.fixture(scope="module")
def trained(source, tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    subprocess.run([sys.executable, "-m", "venv", folder / "venv"], check=True)
    outside = Installed(folder, folder / "venv")
    outside.pip("wheel", "--no-deps", source.path)
    outside.pip("install", "--no-deps", *folder.glob("*.whl"))
    (site,) = outside.venv.glob("lib/*/site-packages")
    link_requirements(Distribution.at(*site.glob("parasure-*.dist-info")).requires, site)
    (outside.venv / "bin/dvc").write_text('#!/bin/sh\nexec python -m dvc "$@"\n')
    (outside.venv / "bin/dvc").chmod(0o755)
    outside.run("parasure", "init", "a workspace", "--profile", "smoke")
    workspace = Installed(folder / "a workspace", outside.venv)
    workspace.set(SMOKE)
    workspace.run("parasure", "run")
    return workspace


def test_a_wheel_trains_and_answers(trained):
    done = trained.run("parasure", "compare", "The shop opens at nine.", "The shop opens at ten.")
    assert re.match(r"\w+ \((decided|ambiguous|outlier)\)\nPrediction set", done.stdout)
    assert (trained.path / "src/parasure").resolve().is_relative_to(trained.venv)
    assert trained.run("python", "-c", "import distributed", check=False).returncode
    assert "models/spt scores here" in trained.run("parasure", "doctor").stdout


def answer_outside_the_workspace(installed):
    texts = "The lake is 3 km long.", "The lake is 5 miles long."
    done = Installed(installed.venv, installed.venv).run("parasure", "compare", *texts, "--json")
    return [json.loads(done.stdout)[key] for key in ("model", "prediction")]


def test_a_wheel_answers_with_the_general_model(trained, with_general):
    assert answer_outside_the_workspace(trained) == ["general", "contradiction"]


def test_an_experiment_runs_in_a_copy_that_has_no_link_to_the_code(trained):
    trained.run("git", "add", ".")
    trained.run("git", "commit", "--message", "The first run")
    assert not {"src/parasure", "stages"} & set(trained.run("git", "ls-files").stdout.split())
    done = trained.run("dvc", "exp", "run", "--temp", "-S", "split.seed=1", "resplit")
    assert "Running stage 'resplit'" in done.stdout


def test_an_upgrade_from_git_makes_the_affected_stages_stale(trained, source, with_general):
    with (source.path / "stages/resplit.py").open("a") as module:
        module.write("# changed\n")
    source.run("git", "add", ".")
    source.run("git", "commit", "--message", "A later version")
    trained.pip("install", "--force-reinstall", "--no-deps", f"git+{source.path.as_uri()}")
    stale = json.loads(trained.run("dvc", "status", "--json").stdout)
    assert set(stale) == {"sources", "record", "resplit"}
    assert trained.repro("assemble") == {"sources", "resplit"}
    trained.run("parasure", "init", "../from git")
    assert (trained.path / "../from git/data/annotations/starter_pairs.jsonl").exists()
    assert answer_outside_the_workspace(trained) == ["general", "contradiction"]
    trained.run("parasure", "run")
