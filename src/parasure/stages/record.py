"""Record the run in MLflow, release its models, and say how it went."""

import os
import tempfile
from dataclasses import replace
from pathlib import Path

from parasure.common.console import say
from parasure.common.errors import ParasureError, is_full_disk
from parasure.common.params import read_params, section, validate
from parasure.registry.store import open_store
from parasure.release.champion import release
from parasure.release.settings import ReleaseSettings
from parasure.reporting import unsent
from parasure.reporting.collect import collect_run
from parasure.reporting.note import Note
from parasure.reporting.settings import TrackingSettings
from parasure.reporting.summary import notices, summarise
from parasure.reporting.tracking import Run, record
from parasure.stages.tasks import run_tasks


def main(when: str = "at_the_end") -> None:
    """`so_far` logs what there is after `evaluate`. The end of the same run adds the rest."""
    if when == "so_far":
        _start()
        return
    run, earlier = collect_run(), Note.read()
    note = _log(run, Note() if earlier.is_complete else earlier)
    note.is_complete = True
    note.save()
    settings = validate(read_params().get("release", {}), ReleaseSettings, "release")
    if note.run_id and not note.unsent and settings.enabled and "DVC_EXP_NAME" not in os.environ:
        for task in run_tasks():
            note.lines += release(task, run.metrics[task], note.run_id, settings)
        note.save()
    say("\n".join([summarise(run.metrics), "Report: reports/index.html.", *note.lines]))
    for notice in notices(run.tags):
        say(notice)


def _start() -> None:
    from parasure.reporting.page import write_report  # matplotlib is slow to import

    with tempfile.TemporaryDirectory() as folder:
        run = collect_run(so_far=True).copied_to(Path(folder))
        written = write_report(Path(folder), so_far=True)
        note = _log(replace(run, artifacts=[*run.artifacts, *written]), Note())
    note.save()
    say("\n".join(note.lines))


def _log(run: Run, earlier: Note) -> Note:
    experiment = section("tracking", TrackingSettings).experiment
    try:
        run_id = record(run, experiment, earlier.run_id)
    except ParasureError as error:
        if is_full_disk(error):
            raise
        line = f"warning: {error} It waits in {unsent.FOLDER}, and the next run sends it."
        note = Note(run_id=earlier.run_id, unsent=unsent.keep(run, experiment, earlier.run_id))
    else:
        line = f"MLflow: run {run_id} of experiment {experiment}."
        note = Note(run_id=run_id, experiment_id=open_store().get_run(run_id).info.experiment_id)
    if earlier.unsent:
        unsent.forget(earlier.unsent)
    if not note.unsent:
        unsent.send_waiting()
    note.lines = [line]
    return note
