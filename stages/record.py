"""Record the run in MLflow, and say how it went."""

from parasure.common.console import say
from parasure.common.errors import short_errors
from parasure.common.params import section
from parasure.reporting.collect import collect_run
from parasure.reporting.settings import TrackingSettings
from parasure.reporting.summary import notices, summarise
from parasure.reporting.tracking import record

with short_errors():
    run = collect_run()
    experiment = section("tracking", TrackingSettings).experiment
    run_id = record(run, experiment)
    say(summarise(run.metrics))
    say(f"Report: reports/index.html. MLflow: run {run_id} of experiment {experiment}.")
    for notice in notices(run.tags):
        say(notice)
