"""The pipeline's graph, as DVC reads it."""

from collections.abc import Sequence
from dataclasses import dataclass
from graphlib import TopologicalSorter
from pathlib import Path
from typing import Any

from dvc.exceptions import DvcException
from dvc.repo import Repo
from ruamel.yaml import YAML

from parasure.common.errors import ParameterError


@dataclass(frozen=True)
class Stage:
    """A stage of `dvc.yaml`, the stages that it needs, and whether it takes a GPU."""

    name: str
    needs: tuple[str, ...]
    gpu: bool


def read_stages(workspace: Path, targets: Sequence[str] = ()) -> dict[str, Stage]:
    """Return the stages by name, each after those that it needs.

    With `targets`, only those and what they need. A target such as `export` names all its items.
    """
    try:
        with Repo(str(workspace)) as repo:
            graph = repo.index.graph
            file = workspace.resolve() / "dvc.yaml"
            declared = [stage for stage in graph if Path(stage.path) == file]
            stages = {}
            for stage in declared:
                needs = sorted(other.name for other in graph.successors(stage) if other in declared)
                meta = stage.meta if isinstance(stage.meta, dict) else {}
                stages[stage.name] = Stage(stage.name, tuple(needs), bool(meta.get("gpu")))
    except DvcException as error:
        problem = " ".join(str(error).split())[:200]
        raise ParameterError(
            f"DVC can't read the pipeline ({problem}). Mend params.yaml or dvc.yaml."
        ) from error
    order = list(TopologicalSorter({s.name: s.needs for s in stages.values()}).static_order())
    wanted = {name for target in targets for name in _named(target, order)} or set(order)
    for name in reversed(order):
        if name in wanted:
            wanted.update(stages[name].needs)
    return {name: stages[name] for name in order if name in wanted}


def has_remote(workspace: Path) -> bool:
    """Say whether the workspace has a default DVC remote."""
    with Repo(str(workspace)) as repo:
        return bool(repo.config["core"].get("remote"))


def lock_entries(workspace: Path) -> dict[str, Any]:
    """Read each stage's entry in `dvc.lock`, under DVC's own lock."""
    with Repo(str(workspace), _wait_for_lock=True) as repo, repo.lock:
        entries: dict[str, Any] = YAML(typ="safe").load(workspace / "dvc.lock")["stages"]
    return entries


def _named(target: str, names: list[str]) -> list[str]:
    if matching := [name for name in names if target in (name, name.partition("@")[0])]:
        return matching
    raise ParameterError(f"There is no stage {target!r}. `dvc stage list` shows them.")
