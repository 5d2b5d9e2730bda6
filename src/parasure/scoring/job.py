"""Scoring an input of any size into an output: read it, run the model, write the results."""

import os
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import replace
from typing import Any

import polars as pl

from parasure.common.console import say
from parasure.common.errors import HardwareError, SpeedWarning
from parasure.conformal.predictors import is_cross
from parasure.conformal.significance import Significance, by_label
from parasure.runtime.backends import candidates
from parasure.runtime.bundle import Bundle
from parasure.runtime.model_uri import is_registered
from parasure.scoring.assembly import scored_tables
from parasure.scoring.drift import describe_drift, drift_of_job, drift_record
from parasure.scoring.explanations import Explainer
from parasure.scoring.intake import read_input
from parasure.scoring.overwriting import check_no_labels_lost
from parasure.scoring.results import warn_of_small_classes
from parasure.scoring.scored_files import FORMAT_VERSION
from parasure.scoring.scorer import Scorer
from parasure.scoring.shards import Runner, on_this_machine, score_missing
from parasure.scoring.state import JobPlan, JobState, pinned
from parasure.tables.inputs import find_inputs
from parasure.tables.locations import Location, PathOrUrl
from parasure.tables.locks import locked
from parasure.tables.options import ReadOptions
from parasure.tables.outputs import Output
from parasure.tables.results import STATUSES
from parasure.text.tokens import MARKS_VERSION


def score_file(
    scorer: Scorer,
    source: PathOrUrl | Location | Sequence[PathOrUrl],
    output: PathOrUrl | Location,
    significance: Significance,
    columns: Sequence[str | int] | None = None,
    verbatim: bool = False,
    *,
    options: ReadOptions | None = None,
    state: PathOrUrl | None = None,
    cluster: Any = None,
    explain: bool = False,
    explainer: Explainer | None = None,
) -> dict[str, Any]:
    """Write one result row for each record of `source`, and return the counts and any drift.

    The same call resumes a job that was interrupted. `state` is a folder for what that needs, and
    `cluster` a Dask scheduler's address or a Dask client. `explain` and `explainer` are as in
    `Scorer.score`.
    """
    by_label(significance, scorer.labels)
    writer, explain = scorer.writer(explainer), explain or bool(explainer)
    options = options or ReadOptions()
    if columns is not None:
        options = options.model_copy(update={"columns": tuple(columns)})
    sources = [source] if isinstance(source, str | os.PathLike | Location) else source
    bundle, target = scorer.bundle, Output.at(output)
    kept = JobState.of(target.place, state, bundle)
    counts = {
        "status": Counter(dict.fromkeys(STATUSES, 0)),
        "prediction": Counter(dict.fromkeys(scorer.labels, 0)),
    }
    with locked(target.place) as check_lock, kept.scratch() as scratch, hint_at_resuming():
        with runner(bundle, cluster) as run:
            files = find_inputs(sources, options.split, target.place, scratch)
            plan = read_input(files, options, target, kept, scratch)
            check_no_labels_lost(target.place, (kept.records(part).table for part in plan.parts))
            for line in plan.found:
                say(line)
            kept = run_model(plan, kept, significance, run, cluster)
        bundle, drift = kept.bundle, drift_of_job(plan, kept)
        about = about_job(plan, bundle, significance) | {
            "drift": drift_record(drift, scorer.labels)
        }
        tables = _counted(scored_tables(plan, kept, significance, scratch, explain, writer), counts)
        target.write(tables, about, verbatim, scratch, check_lock)
        kept.remove()
    tallies = (", ".join(f"{n:,} {name}" for name, n in each.items()) for each in counts.values())
    say(f"{target.place}: {'; '.join(tallies)}. Back end: {bundle.backend}.")
    say(describe_drift(drift, scorer.labels, bundle.record.predictor))
    if is_cross(bundle.record.predictor):
        say("Cross-conformal sets guarantee only an error of twice the significance.")
    return {
        "rows": counts["status"].total(),
        "distinct_pairs": sum(part.new for part in plan.parts),
        **{name: dict(each) for name, each in counts.items()},
        **{name: about[name] for name in ("drift", "model") if name in about},
    }


def run_model(
    plan: JobPlan, state: JobState, significance: Significance, run: Runner, cluster: Any
) -> JobState:
    """On the pairs that are not done. The state that it returns has the bundle that scored them."""
    kept = pinned(state, plan)
    warn_of_small_classes(kept.bundle, significance)
    with nullcontext(run) if kept.bundle is state.bundle else runner(kept.bundle, cluster) as own:
        return _score_missing(plan, kept, own, cluster)


def about_job(plan: JobPlan, bundle: Bundle, significance: Significance) -> dict[str, Any]:
    return {
        "format_version": FORMAT_VERSION,
        "significance": dict(significance) if isinstance(significance, Mapping) else significance,
        "labels": bundle.manifest.labels,
        "marks": MARKS_VERSION,
        "columns": plan.parts[0].columns,
        "backend": {
            "name": bundle.backend,
            **bundle.manifest.backends[bundle.backend].model_dump(exclude={"reference"}),
        },
        **({"model": bundle.location} if is_registered(bundle.location) else {}),
    }


def _score_missing(plan: JobPlan, state: JobState, run: Runner, cluster: Any) -> JobState:
    """One output needs one calibration. So if a worker can't match it, all take the next one."""
    try:
        score_missing(plan, state, run)
    except HardwareError as error:
        if cluster is None:
            raise
        bundle = state.bundle
        names = candidates(bundle.manifest, bundle.requested, bundle.location)
        for name in names[names.index(bundle.backend) + 1 :]:
            with suppress(HardwareError):
                other = replace(
                    Bundle.load_backend(bundle.location, name), requested=bundle.requested
                )
                break
        else:
            raise HardwareError(f"{error} Leave out --device and --precision.") from error
        message = f"Scoring all pairs with {name} instead of {bundle.backend}. {error}"
        warnings.warn(message, SpeedWarning, stacklevel=3)
        with runner(other, cluster) as again:
            return _score_missing(plan, replace(state, bundle=other), again, cluster)
    return state


def runner(bundle: Bundle, cluster: Any) -> AbstractContextManager[Runner]:
    if cluster is None:
        return nullcontext(on_this_machine(bundle.model))
    from parasure.scoring.cluster import on_cluster  # Dask is an extra

    return on_cluster(cluster, bundle)


@contextmanager
def hint_at_resuming() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        say("What was scored is kept. The same command resumes.")
        raise


def _counted(
    tables: Iterable[pl.DataFrame], counts: dict[str, Counter[str]]
) -> Iterator[pl.DataFrame]:
    for table in tables:
        for name, counter in counts.items():
            counter.update(table[name].drop_nulls().to_list())
        yield table
