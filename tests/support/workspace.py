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
_FOLDERS = ("src", "stages", "flows", "scripts", "data/annotations", "data/samples")
_FILES = ("dvc.yaml", "params.yaml", "prefect.yaml", ".dvc/config", ".dvcignore", ".gitignore")

SMALL_BERT = "sentence-transformers/all-MiniLM-L6-v2"


def tiny(role, **more):
    """The changes that make one of the smoke profile's models train in seconds."""
    recipe = {"encoder": SMALL_BERT, "layers": 2, "frozen_layers": 1, "nli_head": False}
    recipe |= {"learning_rate": 1e-3, **more}
    return {f"profiles.smoke.{role}.{name}": value for name, value in recipe.items()}


SMOKE = {"profile": "smoke", "corpus.hub.mrpc": None, "corpus.hub.paws": None}
# The binary model stays an NLI model, as one that is trained in seconds passes no irrelevant pair.
SMOKE |= {**tiny("paws"), **tiny("spt", epochs=6, frozen_layers=0), "evaluation.redraws": 500}


@dataclass(frozen=True)
class Workspace:
    path: Path

    @classmethod
    def create(cls, path):
        """With the smoke profile, tiny models and no Hub data sets."""
        (path / ".dvc").mkdir(parents=True)
        for name in _FOLDERS:
            shutil.copytree(ROOT / name, path / name, symlinks=True)
        for name in _FILES:
            shutil.copy(ROOT / name, path / name)
        (path / ".dvc/.gitignore").write_text("/cache\n/tmp\n/config.local\n")
        workspace = cls(path)
        workspace.set(SMOKE)
        workspace.run("git", "init", "--quiet")
        return workspace

    def copy_to(self, folder, without=("mlflow.db", "mlruns")):
        def link_weights(source, target):  # DVC replaces an output, and never writes into it
            (os.link if Path(source).stat().st_size > 10**7 else shutil.copy2)(source, target)

        path, ignore = folder / "a workspace", shutil.ignore_patterns(*without)
        shutil.copytree(self.path, path, symlinks=True, ignore=ignore, copy_function=link_weights)
        return Workspace(path)

    def set(self, changes, name="params.yaml"):
        yaml, file = YAML(), self.path / name
        params = yaml.load(file)
        for key, value in changes.items():
            *parents, last = (int(part) if part.isdecimal() else part for part in key.split("."))
            node = params
            for parent in parents:
                node = node[parent]
            node[last] = value
        yaml.dump(params, file)

    def environment(self, **variables):
        return {
            **os.environ,
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "PYTHONPATH": str(self.path / "src"),
            "PREFECT_HOME": str(self.path / ".prefect"),
            "DVC_SITE_CACHE_DIR": str(self.path / ".dvc/tmp/site"),
            **{f"GIT_{who}_NAME": "Parasure tests" for who in ("AUTHOR", "COMMITTER")},
            **{f"GIT_{who}_EMAIL": "tests@localhost" for who in ("AUTHOR", "COMMITTER")},
            **{name: str(value) for name, value in variables.items()},
        }

    def run(self, *command, check=True, **variables):
        where = {"cwd": self.path, "env": self.environment(**variables)}
        done = subprocess.run(command, capture_output=True, text=True, check=False, **where)
        assert not check or done.returncode == 0, done.stdout + done.stderr
        return done

    def repro(self, *arguments, **variables):
        """The stages that ran."""
        return stages_run(self.run("dvc", "repro", *arguments, **variables))

    def mlflow(self):
        from mlflow import MlflowClient  # slow to import

        return MlflowClient(f"sqlite:///{self.path / 'mlflow.db'}")

    def mlflow_runs(self):
        """The latest first."""
        client = self.mlflow()
        return client.search_runs([client.get_experiment_by_name("parasure").experiment_id])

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
