"""`parasure mine`: find the candidates, put them through the bulk scorer, and write the results."""

import time
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import accumulate, combinations
from typing import Any

import numpy as np
import polars as pl

from parasure.common.console import say
from parasure.common.errors import ParameterError
from parasure.common.labels import PARAPHRASE, PRECISE
from parasure.conformal.significance import Significance, by_label
from parasure.mining.candidates import about_the_same, cached_candidates, with_texts
from parasure.mining.links import duplicate_labels, links_in
from parasure.mining.output_files import (
    DeduplicationFiles,
    justifying_pairs,
    renumbered,
    write_groups,
)
from parasure.mining.removal_plan import by_reason, choose_proposals, choose_removals
from parasure.mining.settings import CAVEAT, FORMAT_VERSION, Only, SearchSettings
from parasure.mining.texts import Texts
from parasure.runtime.bundle import Bundle
from parasure.scoring.assembly import scored_tables
from parasure.scoring.changes import PassageChanges
from parasure.scoring.explanations import (
    Explainer,
    GeneratedExplainer,
    explanation_batch,
    with_explanations,
)
from parasure.scoring.intake import read_input
from parasure.scoring.job import RunningJob, scored_by, start_job, tally
from parasure.scoring.overwriting import check_no_labels_lost
from parasure.scoring.passages.routing import model_outputs
from parasure.scoring.scorer import Scorer
from parasure.scoring.state import JobPlan
from parasure.tables.inputs import InputFile
from parasure.tables.locations import Location, PathOrUrl, Source
from parasure.tables.options import ListOptions, ReadOptions
from parasure.tables.outputs import Output
from parasure.tables.records import CHUNK_ROWS
from parasure.tables.writing import write_tables

_PAIRS_TIMED, _CHARACTERS_TIMED = 48, 20_000
_UNITS = (("days", 86_400), ("hours", 3600), ("minutes", 60), ("seconds", 1))


def mine_file(
    scorer: Scorer,
    sources: Sequence[Source],
    output: PathOrUrl,
    significance: Significance = 0.1,
    *,
    against: Sequence[Source] = (),
    options: ListOptions | None = None,
    other_options: ListOptions | None = None,
    search: SearchSettings | None = None,
    only: Only | None = None,
    labels: Sequence[str] | None = None,
    groups: PathOrUrl | None = None,
    deduplicated: PathOrUrl | None = None,
    explain: bool = False,
    explainer: Explainer | None = None,
    verbatim: bool = False,
    state: PathOrUrl | None = None,
    cluster: Any = None,
    dry_run: bool = False,
) -> dict[str, Any]:
    """Find and score the related pairs in a list of texts, write them, and return the counts.

    The arguments are the options of `parasure mine`, which docs/mining.md describes. The same call
    resumes a job that was interrupted.
    """
    by_label(significance, scorer.labels)  # refuses a wrong significance before any work
    search = search or SearchSettings()
    removes = bool(only == "duplicates" or groups or deduplicated)
    counts_leaks = bool(against) and not {PRECISE, PARAPHRASE}.isdisjoint(scorer.labels)
    wanted = duplicate_labels(labels, scorer.labels) if removes or counts_leaks else []
    if only == "contradictions" and "contradiction" not in scorer.labels:
        raise ParameterError("This model has no label contradiction. Use a five-class one.")
    if groups and against:
        raise ParameterError("--groups are within one list. Leave out --against, or --groups.")
    if labels and not removes:
        raise ParameterError(
            "--label says what a duplicate is. Add --only duplicates, --groups or --deduplicated."
        )
    generated = scorer.load_explainer(explainer)
    target = Output.at(output)
    groups_file = Output.at(groups) if groups else None
    clean = DeduplicationFiles.at(deduplicated, bool(against)) if deduplicated else None
    named = [file.location for file in (target, groups_file) if file]
    outputs = named + (clean.locations if clean else [])
    for earlier, later in combinations(outputs, 2):
        if later.is_within(earlier) or earlier.is_within(later):
            raise ParameterError(f"Two files would be at {later}. Give each a name of its own.")
    for location in named:
        check_no_labels_lost(location)
    with start_job(scorer.bundle, target, state, cluster) as job:
        texts, other = Texts.read_both(
            sources, against, options, other_options, outputs, job.scratch
        )
        if clean:
            clean.check(texts)
        candidates = cached_candidates(texts, other, search, job.state)
        candidates = about_the_same(candidates, texts, other)
        counts: dict[str, Any] = {"texts": len(texts.text), "candidates": candidates.height}
        counts["estimated_seconds"] = _estimate_seconds(scorer.bundle, candidates, texts, other)
        if dry_run:
            say("Nothing was scored. Without --dry-run, the command goes on from here.")
            return counts
        plan = _plan_scoring(candidates, texts, other, None if only else target, job)
        about = job.run_model(plan, significance)
        about["mined"] = {"format_version": FORMAT_VERSION, **search.model_dump(), "only": only}
        scored = partial(scored_tables, plan, job.state, significance, job.scratch)
        tables = scored()
        if wanted:
            links = links_in(scored(), wanted, bool(labels), bool(against))
            removals = choose_removals(links, texts, bool(against))
            counts["duplicates"] = removals.height
        if only == "duplicates":
            proposed = removals if against else choose_proposals(links, texts)
            tables = renumbered(justifying_pairs(proposed, tables, texts, other))
        elif only:
            tables = renumbered(table.filter(prediction="contradiction") for table in tables)
        if explain or explainer:
            tables = _explained(
                tables, job.state.passage_changes(plan), generated, job.state.folder
            )
        statuses, predictions = job.write(tables, about, verbatim)
        counts["rows"] = statuses.total()
        summary = f"{counts['rows']:,} pairs; {tally(predictions)}. {scored_by(job.state.bundle)}"
        say(f"{target.location}: {summary}")
        if counts_leaks and not removes:
            say(
                f"{removals.height:,} texts may have leaked{by_reason(removals)}. "
                "--deduplicated lists them, and writes the others."
            )
        if groups_file:
            counts["groups"] = write_groups(groups_file, texts, removals, verbatim)
        if clean:
            clean.write(texts, other, removals, verbatim)
        if clean and not against:
            counts["doubtful"] = clean.write_review(links, scored(), texts, about, verbatim)
            pairs = None if only == "contradictions" else target.location
            clean.advise(counts["doubtful"], sources, texts, pairs, wanted)
        job.state.remove()
    if not clean:
        say(CAVEAT)
    return {**counts, "prediction": dict(predictions)}


def _estimate_seconds(
    bundle: Bundle, candidates: pl.DataFrame, texts: Texts, other: Texts | None
) -> float:
    """Time the model on a few candidates, and say how long all of them will take."""
    # Pairs of copies are scored once.
    firsts = [
        side.first[candidates[name].to_numpy()]
        for side, name in ((texts, "position1"), (other or texts, "position2"))
    ]
    distinct = pl.DataFrame(firsts, orient="col").n_unique() if candidates.height else 0
    drawn = np.random.default_rng(0).permutation(candidates.height)[:_PAIRS_TIMED]
    pairs = with_texts(candidates[drawn], texts, other).select("sentence1", "sentence2").rows()
    bundle.model.run(pairs[:1])  # the first call is slow, as it sets the model up
    lengths = accumulate((len(first) + len(second) for first, second in pairs), initial=0)
    pairs = pairs[: sum(length < _CHARACTERS_TIMED for length in lengths)]
    began = time.monotonic()
    model_outputs(bundle.model, pairs)
    seconds = (time.monotonic() - began) * distinct / max(1, len(pairs))
    unit, size = next(((unit, size) for unit, size in _UNITS if seconds >= 2 * size), _UNITS[-1])
    say(
        f"{candidates.height:,} candidate pairs. Scoring them all on this machine takes about "
        f"{max(2, round(seconds / size)):,} {unit}. "
        "A higher --min-similarity or fewer --neighbours give fewer."
    )
    return round(seconds, 1)


def _plan_scoring(
    candidates: pl.DataFrame,
    texts: Texts,
    other: Texts | None,
    must_fit: Output | None,
    job: RunningJob,
) -> JobPlan:
    """Write the candidates to a file, and read that as the input of the scoring job."""
    path = job.scratch / "candidates.parquet"
    starts = range(0, candidates.height or 1, CHUNK_ROWS)
    tables = (with_texts(candidates.slice(start, CHUNK_ROWS), texts, other) for start in starts)
    write_tables(tables, path, path.name, {}, verbatim=True)
    file = Location.at(path)
    options = ReadOptions(columns=("sentence1", "sentence2"))
    output = must_fit or Output(file, is_folder=False)  # anything fits in Parquet
    return read_input([InputFile(file)], options, output, job.state, job.scratch)


def _explained(
    tables: Iterator[pl.DataFrame],
    changes: PassageChanges,
    generated: GeneratedExplainer | None,
    state: Location,
) -> Iterator[pl.DataFrame]:
    step = explanation_batch(generated)
    for table in tables:
        for start in range(0, table.height or 1, step):
            batch = table.slice(start, step)
            texts = batch["sentence1"], batch["sentence2"]
            yield with_explanations(batch, *texts, changes, generated, state)
