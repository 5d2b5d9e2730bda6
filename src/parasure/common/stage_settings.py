"""The settings that the `sources` stage works out for the later stages, one JSON file for each."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from parasure.common.console import say
from parasure.common.errors import (
    ParasureError,
    first_line,
    is_full_disk,
    is_transient,
    user_message,
)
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


@contextmanager
def optional(stage: str, note: Path) -> Iterator[None]:
    """Let a stage that no release needs fail without stopping the run, and say why in `note`.

    A full disk and a transient fault still fail it, since a second try may succeed.
    """
    try:
        yield
    except (ParasureError, MemoryError, RuntimeError) as error:
        if is_full_disk(error) or is_transient(error):
            raise
        cause = user_message(error) or f"{type(error).__name__}: {first_line(error)}."
        failure = (
            f"The optional stage {stage} failed. {cause} To try again, run "
            f"`dvc repro --force --single-item {stage}`."
        )
        say(f"warning: {failure}")
        write_json(note, {"failure": failure})
