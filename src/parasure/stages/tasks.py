"""Which tasks this run trains. A corpus with only binary labels leaves some stages idle."""

from pathlib import Path

from parasure.common.files import read_json, write_json
from parasure.common.labels import NONE_FILE, Task

TASKS_FILE = Path("data/sources/settings/tasks.json")


def run_tasks() -> list[Task]:
    tasks: list[Task] = read_json(TASKS_FILE)["tasks"]
    return tasks


def is_idle(task: Task, *outputs: Path) -> bool:
    """If so, this writes the outputs that DVC expects: a folder, or a JSON file."""
    if task in run_tasks():
        return False
    for output in outputs:
        write_json(output if output.suffix == ".json" else output / NONE_FILE, {})
    return True
