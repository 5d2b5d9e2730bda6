"""A copy of the project in a temporary folder, driven as a user drives it."""

import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from ruamel.yaml import YAML

ROOT = Path(__file__).parents[2]
_FOLDERS = ("src", "stages", "scripts", "data/annotations", "data/samples")
_FILES = ("dvc.yaml", "params.yaml", ".dvc/config", ".dvcignore", ".gitignore")


@dataclass(frozen=True)
class Workspace:
    path: Path

    @classmethod
    def create(cls, path):
        """With the smoke profile, and no Hub data sets."""
        (path / ".dvc").mkdir(parents=True)
        for name in _FOLDERS:
            shutil.copytree(ROOT / name, path / name)
        for name in _FILES:
            shutil.copy(ROOT / name, path / name)
        (path / ".dvc/.gitignore").write_text("/cache\n/tmp\n/config.local\n")
        workspace = cls(path)
        workspace.set({"profile": "smoke", "corpus.hub.mrpc": None, "corpus.hub.paws": None})
        workspace.run("git", "init", "--quiet")
        return workspace

    def set(self, changes):
        yaml, file = YAML(), self.path / "params.yaml"
        params = yaml.load(file)
        for name, value in changes.items():
            *parents, last = name.split(".")
            node = params
            for parent in parents:
                node = node[parent]
            node[last] = value
        yaml.dump(params, file)

    def run(self, *command, check=True, **variables):
        environment = {
            **os.environ,
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "PYTHONPATH": str(self.path / "src"),
            "PREFECT_HOME": str(self.path / ".prefect"),
            "DVC_SITE_CACHE_DIR": str(self.path / ".dvc/tmp/site"),
            **{f"GIT_{who}_NAME": "Parasure tests" for who in ("AUTHOR", "COMMITTER")},
            **{f"GIT_{who}_EMAIL": "tests@localhost" for who in ("AUTHOR", "COMMITTER")},
            **{name: str(value) for name, value in variables.items()},
        }
        done = subprocess.run(
            command, cwd=self.path, env=environment, capture_output=True, text=True, check=False
        )
        assert not check or done.returncode == 0, done.stdout + done.stderr
        return done

    def repro(self, *arguments, **variables):
        """The stages that ran."""
        return stages_run(self.run("dvc", "repro", *arguments, **variables))

    def json(self, name):
        return json.loads((self.path / name).read_text())


def stages_run(done):
    return set(re.findall(r"Running stage '(.+?)'", done.stdout))


def error_of(done):
    """The one line with which a command failed."""
    assert done.returncode != 0
    assert "Traceback" not in done.stderr
    errors = [line for line in done.stderr.splitlines() if line.startswith("error: ")]
    assert errors, done.stderr
    return errors[0]
