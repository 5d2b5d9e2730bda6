"""`parasure leaks`: search the training set, judge each test record, and write the verdicts."""

import json
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any, get_args

import numpy as np
import polars as pl
import xxhash

from parasure.common.console import progress, say
from parasure.common.errors import DataError, ParameterError
from parasure.common.labels import task_of
from parasure.mining.filtered_copy import FilteredCopy
from parasure.mining.leaks.items import without_templates
from parasure.mining.leaks.search import SEPARATOR, Hit, ItemSearch
from parasure.mining.leaks.training_set import training_chunks
from parasure.mining.leaks.verdicts import Match, Verdict, best_matches
from parasure.mining.texts import UNUSABLE, Texts, find_inputs_apart
from parasure.runtime import embedder
from parasure.scoring.gate import Gate
from parasure.scoring.job import scored_by, start_job
from parasure.scoring.overwriting import check_copy_loses_no_labels
from parasure.scoring.scorer import Scorer
from parasure.scoring.state import JobState, read_checked, write_checked
from parasure.tables.columns import beside_results
from parasure.tables.inputs import InputFile
from parasure.tables.locations import Location, PathOrUrl, Source
from parasure.tables.options import ListOptions
from parasure.tables.outputs import Output

FORMAT_VERSION = 1
SECONDS_BETWEEN_SAVES = 20.0
_ITEMS_AT_ONCE = 32
_LONGEST_QUOTE = 10_000  # characters of `train_text`, which must fit a spreadsheet's cell
_SCHEMA = pl.Schema(
    {
        **{"verdict": pl.String(), "similarity": pl.Float64(), "train_file": pl.String()},
        **{"train_position": pl.Int64(), "train_id": pl.String(), "train_field": pl.String()},
        **{"train_start": pl.Int64(), "train_end": pl.Int64(), "train_text": pl.String()},
    }
)
_Row = dict[str, Any]


def find_leaks(
    scorer: Scorer,
    test: Sequence[Source],
    against: Sequence[Source],
    output: PathOrUrl,
    *,
    clean: PathOrUrl | None = None,
    options: ListOptions | None = None,
    train_options: ListOptions | None = None,
    verbatim: bool = False,
    state: PathOrUrl | None = None,
    fail_on: Sequence[str] = (),
) -> dict[str, Any]:
    """Write each test record with its verdict and its match, and return the counts.

    The arguments are the options of `parasure leaks`, which docs/mining.md describes. The same call
    resumes a job that was interrupted.
    """
    if task_of(scorer.labels) is None:
        raise ParameterError("This model has no label for a paraphrase. Use --model general.")
    gate = Gate.on(fail_on, get_args(Verdict))
    target = Output.at(output)
    copy = FilteredCopy.at(clean) if clean else None
    outputs = [target.location, *([copy.location] if copy else [])]
    if copy and (copy.location.is_within(outputs[0]) or outputs[0].is_within(copy.location)):
        raise ParameterError(f"Two files would be at {copy.location}. Give each a name of its own.")
    options = (options or ListOptions()).model_copy(update={"for_leaks": True})
    train_options = train_options or ListOptions()
    with start_job(scorer.bundle, target, state, None) as job:
        texts = Texts.read(test, options, outputs, job.scratch / "test")
        _check_outputs(texts, target, copy)
        files = find_inputs_apart(
            against, train_options.split, outputs, job.scratch / "train", "both"
        )
        embedder.download()  # so that its absence costs no search
        items = without_templates(texts.text.gather(texts.distinct).to_list())
        folder = _state_folder(job.state, items, files, train_options)
        hits, records = _search(items, files, train_options, folder)
        by_text = dict(
            zip(texts.distinct.tolist(), _judge(job.state, items, hits, folder), strict=True)
        )
        rows = [{} if first == UNUSABLE else by_text[first] for first in texts.first.tolist()]
        results = pl.DataFrame(rows, _SCHEMA)
        tables = (beside_results(table, results[positions]) for positions, table in texts.records())
        about = {"format_version": FORMAT_VERSION, "leaks": {"training_records": records}}
        target.write(tables, about, verbatim, job.scratch, job.check_lock)
        leaked = np.flatnonzero((results["verdict"] != "clean").fill_null(False))
        if copy:
            copy.write(texts, leaked, verbatim)
        job.state.remove()
    gate.check(0, results["verdict"], texts.text, results["train_text"])
    counts = Counter(dict.fromkeys(get_args(Verdict), 0))
    counts.update(results["verdict"].drop_nulls().to_list())
    total = counts.total()
    shares = ", ".join(f"{n:,} {verdict} ({n / total:.1%})" for verdict, n in counts.items())
    say(
        f"{target.location}: {len(leaked):,} of {total:,} test records ({len(leaked) / total:.1%}) "
        f"leaked into {records:,} training records. {shares}. {scored_by(scorer.bundle)}"
    )
    if copy:
        say(f"{copy.location}: {len(rows) - len(leaked):,} of {len(rows):,} records stay.")
    summary = {"rows": len(rows), "training_records": records, "leaked": len(leaked)}
    return {**summary, "verdict": dict(counts), **gate.report()}


def _check_outputs(texts: Texts, target: Output, copy: FilteredCopy | None) -> None:
    texts.check_has_records()

    def tables() -> Iterator[pl.DataFrame]:
        return (table for _, table in texts.records())

    check_copy_loses_no_labels(target.location, texts.schema, tables, True, own=_SCHEMA)
    for positions, table in texts.records():
        target.check_fits(table, int(positions[0]) if len(positions) else 0)
    if copy:
        copy.check(texts, is_earlier_copy=False)


def _state_folder(
    state: JobState, items: list[str], files: Sequence[InputFile], options: ListOptions
) -> Location:
    """Name the folder of this job's progress after all that it depends on."""
    versions = [(str(file.location), file.label, file.location.version()) for file in files]
    identity = json.dumps([FORMAT_VERSION, items, versions, options.model_dump()])
    return state.folder / f"leaks/{xxhash.xxh3_128_hexdigest(identity.encode())}"


def _search(
    items: list[str], files: Sequence[InputFile], options: ListOptions, folder: Location
) -> tuple[list[list[Hit]], int]:
    """Return each item's hits, and count the training records. Progress is saved on the way."""
    versions = [file.location.version() for file in files]
    chunks = training_chunks(files, options)
    no_text = DataError(f"{files[0].location} has no text. Check it, and --against-column.")
    if (first := next(chunks, None)) is None:
        raise no_text
    search = ItemSearch(items, first)
    file = folder / "hits.json"
    saved = {"chunks": 0, "records": 0, "is_done": False}
    with suppress(ValueError):  # a missing or damaged file is made again
        saved, stored = json.loads(read_checked(file))
        search.hits = [list(map(Hit.from_json, hits)) for hits in stored]
        say(f"Resuming: {saved['records']:,} training records are searched.")
    last_saved = time.monotonic()
    with progress("Searching", None, "record", done=saved["records"], delay=2) as bar:
        for number, chunk in enumerate(() if saved["is_done"] else chain([first], chunks), 1):
            if number > saved["chunks"]:
                saved |= {"chunks": number, "records": saved["records"] + search.add(chunk)}
                bar.update(chunk.table.height)
                if time.monotonic() - last_saved >= SECONDS_BETWEEN_SAVES:
                    write_checked(file, json.dumps([saved, search.hits]).encode())
                    last_saved = time.monotonic()
    if versions != [file.location.version() for file in files]:
        raise DataError(f"{files[0].location} changed while it was read. Run this again.")
    if not saved["records"]:
        raise no_text
    write_checked(file, json.dumps([saved | {"is_done": True}, search.hits]).encode())
    return search.hits, saved["records"]


def _judge(
    state: JobState, items: list[str], hits: list[list[Hit]], folder: Location
) -> list[_Row]:
    """Return each item's result. Each batch's are saved."""
    rows: list[_Row] = []
    with progress("Judging", len(items), "item", delay=2) as bar:
        for start in range(0, len(items), _ITEMS_AT_ONCE):
            file = folder / f"{state.bundle.fingerprint[:32]}/{start}.json"
            batch = slice(start, start + _ITEMS_AT_ONCE)
            try:
                rows += json.loads(read_checked(file))
            except ValueError:
                rows += map(_as_row, best_matches(state.bundle.model, items[batch], hits[batch]))
                write_checked(file, json.dumps(rows[batch]).encode())
            bar.update(len(items[batch]))
    return rows


def _as_row(match: Match | None) -> _Row:
    """Describe a match by the field in which it starts, and its offsets there."""
    if match is None:
        return {"verdict": "clean"}
    part = match.part
    hit, start = part.hit, part.start
    for name, offset, text, _ in hit.fields:  # noqa: B007
        if start < len(text):
            break
        start -= len(text) + len(SEPARATOR)
    return {
        "verdict": match.verdict,
        "similarity": part.similarity,
        "train_file": hit.file,
        "train_position": hit.position,
        "train_id": hit.id,
        "train_field": name,
        "train_start": offset + start,
        "train_end": offset + min(len(text), start + part.end - part.start),
        "train_text": part.text[:_LONGEST_QUOTE],
    }
