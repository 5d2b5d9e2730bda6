"""Record the run in MLflow, release its models, and say how it went."""

from parasure.common.console import say
from parasure.common.params import section
from parasure.release.pipeline_run import collect_run, complete_run, start_run
from parasure.release.settings import ReleaseSettings
from parasure.reports.run_summary import notices, optional_failures, summarise


def main(when: str = "at_the_end") -> None:
    """`so_far` logs what there is after `evaluate`. The end of the same run adds the rest."""
    if when == "so_far":
        say("\n".join(start_run().lines))
        return
    run = collect_run()
    status = complete_run(run, section("release", ReleaseSettings))
    summary = [summarise(run.metrics), "Report: reports/index.html.", *status.lines]
    say("\n".join(summary + notices(run.tags) + optional_failures()))
