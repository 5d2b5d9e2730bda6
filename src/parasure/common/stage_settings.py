"""The settings that the `sources` stage works out for the later stages, one JSON file for each."""

from pathlib import Path
from typing import Any

from parasure.common.files import read_json, write_json
from parasure.common.labels import NONE_FILE, Task

SETTINGS_FOLDER = Path("data/settings")


def stage_settings(name: str) -> Any:
    """Read `data/settings/NAME.json`, which the calling stage must list in its `deps`."""
    return read_json(SETTINGS_FOLDER / f"{name}.json")


def run_tasks() -> list[Task]:
    """Return the tasks that this run trains. A corpus with only binary labels has no `spt`."""
    tasks: list[Task] = stage_settings("tasks")
    return tasks


def skips_task(task: Task, *outputs: Path) -> bool:
    """Say whether the run skips this task. If so, write the empty `outputs` that DVC expects."""
    if task in run_tasks():
        return False
    for output in outputs:
        write_json(output if output.suffix == ".json" else output / NONE_FILE, {})
    return True
