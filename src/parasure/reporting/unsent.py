"""Runs that wait on disk until the MLflow server can be reached."""

import shutil
import uuid
from dataclasses import asdict
from pathlib import Path

from filelock import FileLock

from parasure.common.console import say
from parasure.common.errors import ParasureError
from parasure.common.files import read_json, write_json
from parasure.registry.store import home
from parasure.reporting.tracking import Run, record

FORMAT_VERSION = 1
FOLDER = Path("mlruns/unsent")
_ABOUT = "run.json"


def keep(run: Run, experiment: str, run_id: str | None) -> str:
    """Returns the name of its folder. `run_id` is that of a run which it continues."""
    folder = home() / FOLDER / uuid.uuid4().hex
    run.copied_to(folder / "files")
    content = asdict(run) | {"artifacts": list(map(str, run.artifacts))}
    del content["root"]
    about = {"experiment": experiment, "run_id": run_id, "run": content}
    write_json(folder / _ABOUT, {"format_version": FORMAT_VERSION, **about})
    return folder.name


def forget(name: str) -> None:
    shutil.rmtree(home() / FOLDER / name, ignore_errors=True)


def waiting() -> list[Path]:
    return sorted((home() / FOLDER).glob(f"*/{_ABOUT}"))


def send_waiting() -> None:
    if not waiting():
        return
    with FileLock(home() / FOLDER / ".lock"):
        for path in waiting():
            about = read_json(path)
            if about["format_version"] > FORMAT_VERSION:
                continue
            places = {"artifacts": list(map(Path, about["run"]["artifacts"]))}
            run = Run(**about["run"] | places, root=path.with_name("files"))
            try:
                run_id = record(run, about["experiment"], about["run_id"])
            except ParasureError as error:
                say(f"warning: The run in {path.parent} still waits. {error}")
                continue
            forget(path.parent.name)
            say(f"MLflow: the earlier run {run.name} is now recorded, as {run_id}.")
