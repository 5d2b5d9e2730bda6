"""DVC reruns a stage only for the files that it lists, so the lists must match the imports."""

import ast
import os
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
    """The module's file and its packages' files, where they hold more than a docstring."""
    parts = module.split(".")
    for depth in range(1, len(parts) + 1):
        base = ROOT.joinpath("studies" if parts[0] == "study" else "src", *parts[:depth])
        for path in (base.with_suffix(".py"), base / "__init__.py"):
            if path.is_file() and len(ast.parse(path.read_text()).body) > 1:
                yield path


def imports_of(node):
    if isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING":
        return
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    if isinstance(node, ast.ImportFrom):
        yield from (f"{node.module}.{alias.name}" for alias in node.names)
    for child in ast.iter_child_nodes(node):
        yield from imports_of(child)


def command_of(stage):
    """The one that writes its outputs."""
    command = STAGES[stage]["cmd"]
    return command if isinstance(command, str) else command[0]


def listed_by(stage):
    in_study = " -m study." in command_of(stage)
    return [os.path.normpath("studies/" * in_study + dep) for dep in STAGES[stage]["deps"]]


def code_of(stage):
    _, _, module, *arguments = command_of(stage).split()
    found, waiting = set(), list(files_of(module))
    if module == "parasure.stages":
        waiting += [*files_of(f"{module}.__main__"), *files_of(f"{module}.{arguments[0]}")]
    while waiting:
        path = waiting.pop()
        if path not in found:
            found.add(path)
            for module in imports_of(ast.parse(path.read_text())):
                waiting += files_of(module)
    return {path.relative_to(ROOT) for path in found}


@pytest.mark.parametrize("stage", CACHED)
def test_a_stage_lists_all_the_code_that_it_imports(stage):
    listed = listed_by(stage)
    code = code_of(stage)
    assert len(code) > 3
    assert sorted(str(path) for path in code if not any(map(path.is_relative_to, listed))) == []


@pytest.mark.parametrize("stage", CACHED)
def test_a_stage_lists_no_code_that_it_does_not_import(stage):
    listed = [dep for dep in listed_by(stage) if dep.startswith(("src/", "studies/study"))]
    code = code_of(stage)
    unused = [dep for dep in listed if not any(path.is_relative_to(dep) for path in code)]
    assert [dep for dep in unused if not dep.endswith("templates")] == []
