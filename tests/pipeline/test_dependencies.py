"""DVC reruns a stage only for the folders that it lists, so the lists must match the imports."""

import ast
import os
import re
from pathlib import Path

import pytest
from ruamel.yaml import YAML

ROOT = Path(__file__).parents[2]
STAGES = {
    name: stage.get("do", stage)
    for folder in (ROOT, ROOT / "studies")
    for name, stage in YAML(typ="safe").load(folder / "dvc.yaml")["stages"].items()
}
CACHED = [name for name, stage in STAGES.items() if not stage.get("always_changed")]


def files_of(module):
    """The file of the module, or of the module that has this name in it."""
    parts = module.split(".")
    for depth in range(2, len(parts) + 1):
        base = ROOT.joinpath("studies" if parts[0] == "study" else "src", *parts[:depth])
        if base.with_suffix(".py").is_file():
            yield base.with_suffix(".py").resolve()


def imports_of(node):
    if isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING":
        return
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    if isinstance(node, ast.ImportFrom):
        yield from (f"{node.module}.{alias.name}" for alias in node.names)
    for child in ast.iter_child_nodes(node):
        yield from imports_of(child)


def listed_by(stage):
    in_study = " -m study." in str(STAGES[stage]["cmd"])
    return [os.path.normpath("studies/" * in_study + dep) for dep in STAGES[stage]["deps"]]


def code_of(stage):
    commands = str(STAGES[stage]["cmd"]).replace("parasure.stages ", "parasure.stages.")
    waiting = [path for module in re.findall(r"-m ([\w.]+)", commands) for path in files_of(module)]
    found = set()
    while waiting:
        path = waiting.pop()
        if path not in found:
            found.add(path)
            for module in imports_of(ast.parse(path.read_text())):
                waiting += files_of(module)
    return {path.relative_to(ROOT) for path in found}


@pytest.mark.parametrize("stage", CACHED)
def test_a_stage_lists_just_the_code_that_it_imports(stage):
    listed = [
        dep for dep in listed_by(stage) if dep.startswith(("src/", "stages/", "studies/study"))
    ]
    code = code_of(stage)
    assert len(code) > 3
    assert sorted(str(path) for path in code if not any(map(path.is_relative_to, listed))) == []
    assert [dep for dep in listed if not any(path.is_relative_to(dep) for path in code)] == []


def test_a_change_to_the_reports_or_the_command_line_retrains_nothing():
    above_training = ("src/parasure/reports", "src/parasure/release", "src/parasure/cli")
    stale = {name for name in CACHED if set(listed_by(name)) & set(above_training)}
    assert stale == {"evaluate", "report"}


def test_each_stage_has_the_script_of_its_name():
    stages = YAML(typ="safe").load(ROOT / "dvc.yaml")["stages"]
    assert all(f"parasure.stages {name}" in str(stage) for name, stage in stages.items())
    scripts = {path.stem for path in ROOT.glob("stages/[a-z]*.py")}
    assert scripts == {*stages, "params"}
