"""`parasure mine`: find the candidates, put them through the bulk scorer, and write the results."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from parasure.common.console import say
from parasure.common.errors import ParameterError
from parasure.common.files import emptied
from parasure.common.labels import PARAPHRASE, PRECISE
from parasure.conformal.significance import Significance, by_label
from parasure.mining.candidates import kept_candidates, with_texts
from parasure.mining.deduplicated import Deduplicated, pairs_of, renumbered
from parasure.mining.links import duplicate_labels, links_in
from parasure.mining.removals import by_reason, choose_proposals, choose_removals
from parasure.mining.settings import CAVEAT, FORMAT_VERSION, Only, SearchSettings
from parasure.mining.texts import Texts
from parasure.mining.writing import check_distinct, write_fitting, write_groups
from parasure.runtime.bundle import Bundle
from parasure.scoring.assembly import scored_tables
from parasure.scoring.explanations import Explainer, GeneratedExplainer, with_explanations
from parasure.scoring.intake import read_input
from parasure.scoring.job import about_job, hint_at_resuming, run_model, runner
from parasure.scoring.overwriting import check_no_labels_lost
from parasure.scoring.scorer import Scorer
from parasure.scoring.state import JobPlan, JobState
from parasure.tables.inputs import InputFile
from parasure.tables.locations import Location, PathOrUrl
from parasure.tables.locks import locked
from parasure.tables.options import ListOptions, ReadOptions
from parasure.tables.outputs import Output
from parasure.tables.records import CHUNK_ROWS
from parasure.tables.writing import write_tables

_CONTRADICTION = "contradiction"
_PAIRS_TIMED = 48
_UNITS = (("days", 86_400), ("hours", 3600), ("minutes", 60), ("seconds", 1))
_EXPLAINED_AT_ONCE = 256  # which is the most generated text that an interruption loses
Tables = Iterator[pl.DataFrame]


def mine_file(
    scorer: Scorer,
    sources: Sequence[PathOrUrl],
    output: PathOrUrl,
    significance: Significance = 0.1,
    *,
    against: Sequence[PathOrUrl] = (),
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
    """docs/mining.md describes these. The same call resumes a job that was interrupted."""
    by_label(significance, scorer.labels)
    search, bundle = search or SearchSettings(), scorer.bundle
    removes = bool(only == "duplicates" or groups or deduplicated)
    counts_leaks = bool(against) and not {PRECISE, PARAPHRASE}.isdisjoint(scorer.labels)
    wanted = duplicate_labels(labels, scorer.labels) if removes or counts_leaks else []
    _check_choices(scorer.labels, only, bool(groups and against), bool(labels and not removes))
    writer = scorer.writer(explainer)
    target, grouped = Output.at(output), Output.at(groups) if groups else None
    copy = Deduplicated.at(deduplicated, bool(against)) if deduplicated else None
    places = [target.place, *([grouped.place] if grouped else ()), *(copy.places if copy else ())]
    check_distinct(places)
    for named in filter(None, (target, grouped)):
        check_no_labels_lost(named.place)
    kept = JobState.of(target.place, state, bundle)
    with locked(target.place) as check_lock, kept.scratch() as scratch, hint_at_resuming():
        with runner(bundle, cluster) as run:
            reading = options, other_options
            texts, other = Texts.read_both(sources, against, reading, places, scratch)
            if copy:
                copy.check(texts)
            found = kept_candidates(
                texts, other, search, bundle.requested.device, kept.folder / "mined"
            )
            counts: dict[str, Any] = {"texts": len(texts.text), "candidates": found.height}
            counts["estimated_seconds"] = _estimate(bundle, found, texts, other)
            if dry_run:
                say("Nothing was scored. Without --dry-run, the command goes on from here.")
                return counts
            plan = _take_in(found, texts, other, None if only else target, kept, scratch)
            kept = run_model(plan, kept, significance, run, cluster)
        scored = partial(_scored, plan, kept, significance, scratch)
        tables = scored()
        if wanted:
            links = links_in(scored(), wanted, bool(labels), bool(against))
            removals = choose_removals(links, texts, bool(against))
            counts["duplicates"] = removals.height
        if only == "duplicates":
            proposed = removals if against else choose_proposals(links, texts)
            tables = renumbered(pairs_of(proposed, tables, texts, other))
        elif only:
            tables = renumbered(t.filter(prediction=_CONTRADICTION) for t in tables)
        if explain or explainer:
            tables = _explained(tables, writer, kept.folder / "generated")
        how = {"format_version": FORMAT_VERSION, **search.model_dump(), "only": only}
        about = about_job(plan, kept.bundle, significance) | {"mined": how}
        predictions = Counter(dict.fromkeys(scorer.labels, 0))
        tables = _seen_by(
            tables, lambda table: predictions.update(table["prediction"].drop_nulls())
        )
        counts["rows"] = write_fitting(target, tables, about, verbatim, scratch, check_lock)
        tally = ", ".join(f"{count:,} {label}" for label, count in predictions.items())
        say(f"{target.place}: {counts['rows']:,} pairs; {tally}.")
        if counts_leaks and not removes:
            say(
                f"{removals.height:,} texts may have leaked{by_reason(removals)}. "
                "--deduplicated lists them, and writes the others."
            )
        if grouped:
            counts["groups"] = write_groups(grouped, texts, removals, verbatim)
        if copy:
            copy.write(texts, other, removals, verbatim)
        if copy and not against:
            counts["doubtful"] = copy.write_review(links, scored(), texts, about, verbatim)
            pairs = None if only == "contradictions" else target.place
            copy.advise(counts["doubtful"], sources, texts, pairs, wanted)
        kept.remove()
    if not copy:
        say(CAVEAT)
    return {**counts, "prediction": dict(predictions)}


def _check_choices(
    labels: Sequence[str], only: Only | None, groups_two_lists: bool, has_idle_labels: bool
) -> None:
    if only == "contradictions" and _CONTRADICTION not in labels:
        raise ParameterError(f"This model has no label {_CONTRADICTION}. Use a five-class one.")
    if groups_two_lists:
        raise ParameterError("--groups are within one list. Leave out --against, or --groups.")
    if has_idle_labels:
        raise ParameterError(
            "--label says what a duplicate is. Add --only duplicates, --groups or --deduplicated."
        )


def _estimate(bundle: Bundle, found: pl.DataFrame, texts: Texts, other: Texts | None) -> float:
    """By timing the model on a few candidates. Pairs of copies are scored once."""
    firsts = [
        side.first[found[name].to_numpy()]
        for side, name in ((texts, "position1"), (other or texts, "position2"))
    ]
    distinct = pl.DataFrame(firsts, orient="col").n_unique() if found.height else 0
    drawn = np.random.default_rng(0).permutation(found.height)[:_PAIRS_TIMED]
    pairs = with_texts(found[drawn], texts, other).select("sentence1", "sentence2").rows()
    bundle.model.run(pairs[:1])  # the first call also sets up
    began = time.monotonic()
    bundle.model.run(pairs)
    seconds = (time.monotonic() - began) * distinct / max(1, len(pairs))
    unit, size = next((each for each in _UNITS if seconds >= 2 * each[1]), _UNITS[-1])
    spelt = f"{max(2, round(seconds / size)):,} {unit}"
    say(
        f"{found.height:,} candidate pairs. Scoring them all on this machine takes about {spelt}. "
        "A higher --min-similarity or fewer --neighbours give fewer."
    )
    return round(seconds, 1)


def _take_in(
    found: pl.DataFrame,
    texts: Texts,
    other: Texts | None,
    must_fit: Output | None,
    state: JobState,
    scratch: Path,
) -> JobPlan:
    file = scratch / "candidates.parquet"
    starts = range(0, found.height or 1, CHUNK_ROWS)
    tables = (with_texts(found.slice(start, CHUNK_ROWS), texts, other) for start in starts)
    write_tables(tables, file, file.name, {}, verbatim=True)
    place, options = Location.at(file), ReadOptions(columns=("sentence1", "sentence2"))
    return read_input([InputFile(place)], options, must_fit or Output(place, False), state, scratch)


def _scored(plan: JobPlan, state: JobState, significance: Significance, scratch: Path) -> Tables:
    with emptied(scratch / "assembly") as folder:
        yield from scored_tables(plan, state, significance, folder)


def _explained(tables: Tables, writer: GeneratedExplainer | None, kept: Location) -> Tables:
    generate = partial(writer.texts, kept=kept) if writer else None
    step = _EXPLAINED_AT_ONCE if writer else CHUNK_ROWS // 4
    for table in tables:
        for start in range(0, table.height or 1, step):
            own = table.slice(start, step)
            yield with_explanations(own, own["sentence1"], own["sentence2"], generate)


def _seen_by(tables: Tables, look: Callable[[pl.DataFrame], object]) -> Tables:
    for table in tables:
        look(table)
        yield table
