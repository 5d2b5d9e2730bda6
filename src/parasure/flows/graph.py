"""The pipeline's graph, as DVC reads it."""

from graphlib import TopologicalSorter
from pathlib import Path

from dvc.exceptions import DvcException
from dvc.repo import Repo

from parasure.common.errors import ParameterError


def find_workspace(start: Path) -> Path:
    for folder in (start, *start.parents):
        if (folder / "dvc.yaml").is_file() and (folder / ".dvc").is_dir():
            return folder
    raise ParameterError(f"There is no dvc.yaml in or above {start}. Run this in a Parasure clone.")


def stage_graph(workspace: Path) -> dict[str, list[str]]:
    """Each stage of the workspace's own `dvc.yaml` with the stages that it needs, those first."""
    try:
        with Repo(str(workspace)) as repo:
            graph = repo.index.graph
            own = [stage for stage in graph if Path(stage.path) == workspace.resolve() / "dvc.yaml"]
            needs = {
                stage.name: sorted(other.name for other in graph.successors(stage) if other in own)
                for stage in own
            }
    except DvcException as error:
        problem = " ".join(str(error).split())[:200]
        raise ParameterError(
            f"DVC can't read the pipeline ({problem}). Mend params.yaml or dvc.yaml."
        ) from error
    return {name: needs[name] for name in TopologicalSorter(needs).static_order()}
