"""Scoring an input of any size into an output: read it, run the model, write the results."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import polars as pl

from parasure.common.calls import warn
from parasure.common.console import say
from parasure.common.errors import HardwareError, SpeedWarning
from parasure.conformal.groups import GROUP_CAVEAT
from parasure.conformal.predictors import is_cross
from parasure.conformal.significance import Significance, by_label
from parasure.runtime.backends import candidates
from parasure.runtime.bundle import Bundle
from parasure.runtime.general import GENERAL
from parasure.runtime.model_uri import is_registered
from parasure.scoring.assembly import scored_tables
from parasure.scoring.drift import DriftWarning, describe_drift, drift_of_job, drift_record
from parasure.scoring.explanations import Explainer
from parasure.scoring.gate import Gate
from parasure.scoring.intake import read_input
from parasure.scoring.overwriting import check_no_labels_lost
from parasure.scoring.results import warn_of_small_classes
from parasure.scoring.scored_files import FORMAT_VERSION
from parasure.scoring.scorer import Scorer
from parasure.scoring.shards import Runner, run_locally, score_missing
from parasure.scoring.state import JobPlan, JobState
from parasure.tables.inputs import find_inputs
from parasure.tables.locations import Location, PathOrUrl, Source
from parasure.tables.locks import locked
from parasure.tables.options import ReadOptions
from parasure.tables.outputs import Output
from parasure.tables.results import STATUSES
from parasure.text.tokens import MARKS_VERSION


def score_file(
    scorer: Scorer,
    source: Source | Sequence[Source],
    output: PathOrUrl | Location,
    significance: Significance,
    *,
    verbatim: bool = False,
    options: ReadOptions | None = None,
    state: PathOrUrl | None = None,
    cluster: Any = None,
    explain: bool = False,
    explainer: Explainer | None = None,
    fail_on: Sequence[str] = (),
) -> dict[str, Any]:
    """Write one result row for each record of `source`, and return the counts and any drift.

    The same call resumes a job that was interrupted. `state` is a folder for what that needs, and
    `cluster` is a Dask scheduler's address or a Dask client. `explain` and `explainer` are as in
    `Scorer.score`. The rows with a prediction in `fail_on` are reported under `failed`.
    """
    by_label(significance, scorer.labels)  # refuses a wrong significance before any work
    gate = Gate.on(fail_on, (*scorer.labels, "rejected"))
    generated = scorer.load_explainer(explainer)
    options = options or ReadOptions()
    sources = [source] if isinstance(source, str | os.PathLike | Location) else source
    target = Output.at(output)
    with start_job(scorer.bundle, target, state, cluster) as job:
        files = find_inputs(sources, options.split, target.location, job.scratch)
        plan = read_input(files, options, target, job.state, job.scratch)
        check_no_labels_lost(
            target.location, (job.state.records(part).table for part in plan.parts)
        )
        for line in plan.found:
            say(line)
        about = job.run_model(plan, significance)
        drift = drift_of_job(plan, job.state)
        about["drift"] = drift_record(drift, scorer.labels)
        explain = explain or bool(explainer)
        tables = scored_tables(plan, job.state, significance, job.scratch, explain, generated, gate)
        statuses, predictions = job.write(tables, about, verbatim)
        job.state.remove()
    bundle = job.state.bundle
    say(f"{target.location}: {tally(statuses)}; {tally(predictions)}. {scored_by(bundle)}")
    finding = describe_drift(drift, scorer.labels, bundle.record.kind)
    say(finding, DriftWarning if drift.is_found else None)
    if is_cross(bundle.record.predictor):
        say("Cross-conformal sets guarantee only an error of twice the significance.")
    if bundle.record.groups:
        say(GROUP_CAVEAT)
    return {
        "rows": statuses.total(),
        "distinct_pairs": plan.distinct_pairs,
        "status": dict(statuses),
        "prediction": dict(predictions),
        **{name: about[name] for name in ("drift", "model") if name in about},
        **gate.report(),
    }


@dataclass
class RunningJob:
    """What a scoring or mining job holds while it runs. `start_job` makes one."""

    output: Output
    state: JobState
    scratch: Path
    check_lock: Callable[[], None]
    runner: Runner
    connection: ExitStack  # to the Dask cluster, if there is one

    def run_model(self, plan: JobPlan, significance: Significance) -> dict[str, Any]:
        """Score the pairs that are not done yet, and return the metadata for the output.

        Afterwards, `state.bundle` is the bundle that scored them. A resumed job or a cluster can
        make it differ from the one that the job was started with.
        """
        self.state = self.state.pin_model_version(plan)
        warn_of_small_classes(self.state.bundle, significance)
        with self.connection:
            self._score_with_one_backend(plan)
        bundle = self.state.bundle
        backend = bundle.manifest.backends[bundle.backend].model_dump(exclude={"reference"})
        is_named = is_registered(bundle.location) or bundle.location == GENERAL
        levels = dict(significance) if isinstance(significance, Mapping) else significance
        return {
            "format_version": FORMAT_VERSION,
            "significance": levels,
            "labels": bundle.manifest.labels,
            "marks": MARKS_VERSION,
            "columns": plan.parts[0].columns,
            "backend": {"name": bundle.backend, **backend},
            **({"model": bundle.location} if is_named else {}),
        }

    def write(
        self, tables: Iterable[pl.DataFrame], about: dict[str, Any], verbatim: bool
    ) -> tuple[Counter[str], Counter[str]]:
        """Write result rows to the output, and count them by status and by prediction."""
        statuses = Counter(dict.fromkeys(STATUSES, 0))
        predictions = Counter(dict.fromkeys(self.state.bundle.manifest.labels, 0))

        def counted(table: pl.DataFrame) -> pl.DataFrame:
            statuses.update(table["status"].to_list())
            predictions.update(table["prediction"].drop_nulls().to_list())
            return table

        self.output.write(map(counted, tables), about, verbatim, self.scratch, self.check_lock)
        return statuses, predictions

    def _score_with_one_backend(self, plan: JobPlan) -> None:
        """If a worker can't run the back end, all take the next: an output has one calibration."""
        try:
            score_missing(plan, self.state, self.runner)
        except HardwareError as error:
            if self.runner is run_locally:
                raise
            self.state = replace(self.state, bundle=_next_backend(self.state.bundle, error))
            self._score_with_one_backend(plan)


@contextmanager
def start_job(
    bundle: Bundle, output: Output, state_parent: PathOrUrl | None, cluster: Any
) -> Iterator[RunningJob]:
    """Lock the output, make a scratch folder, and connect to any Dask cluster."""
    state = JobState.of(output.location, state_parent, bundle)
    with (
        locked(output.location) as check_lock,
        state.scratch() as scratch,
        ExitStack() as connection,
    ):
        runner: Runner = run_locally
        try:
            if cluster is not None:
                from parasure.scoring.cluster import on_cluster  # Dask is an extra

                runner = connection.enter_context(on_cluster(cluster))
            yield RunningJob(output, state, scratch, check_lock, runner, connection)
        except KeyboardInterrupt:
            say("What was scored is kept. The same command resumes.")
            raise


def tally(counter: Counter[str]) -> str:
    """Format counts for a summary, as in "12 precise, 3 relevant"."""
    return ", ".join(f"{count:,} {name}" for name, count in counter.items())


def scored_by(bundle: Bundle) -> str:
    """Name the model and its back end, for a summary."""
    return f"Model: {bundle.name}. Back end: {bundle.backend}."


def _next_backend(bundle: Bundle, error: HardwareError) -> Bundle:
    """Load the next back end that runs here, after a worker has failed with `error`."""
    names = candidates(bundle.manifest, bundle.requested, bundle.location)
    for name in names[names.index(bundle.backend) + 1 :]:
        with suppress(HardwareError):
            fallback = Bundle.load_backend(bundle.location, name)
            message = f"Scoring all pairs with {name} instead of {bundle.backend}. {error}"
            warn(message, SpeedWarning)
            return replace(fallback, requested=bundle.requested, name=bundle.name)
    raise HardwareError(f"{error} Leave out --device and --precision.") from error
