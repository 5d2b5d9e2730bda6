"""A job's first step: read the whole input, so that its faults cost no model time."""

from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path

import polars as pl

from parasure.common.console import progress
from parasure.common.errors import DataError
from parasure.scoring.repeats import PairIndex
from parasure.scoring.source import Read, Tally, read_pairs
from parasure.scoring.state import Part, PartRecords, Plan, State
from parasure.storage.places import Place
from parasure.tables.inputs import InputFile, content_hash, files_in
from parasure.tables.options import ReadOptions
from parasure.tables.outputs import Output
from parasure.tables.records import check_width
from parasure.tables.schemas import CommonSchema


def take_in(
    files: Sequence[InputFile], options: ReadOptions, output: Output, state: State, scratch: Path
) -> Plan:
    """Keep the records in the state, with their pairs numbered, unless they are there already."""
    versions = [file.place.version() for file in files]
    how = options.model_dump_json(include=set(ReadOptions.model_fields), exclude_defaults=True)
    input_hash = f"{content_hash(files)} {how}"
    if (plan := state.plan()) and plan.input_hash == input_hash:
        return plan
    state.forget_records()
    try:
        with closing(PairIndex(scratch / "pairs.sqlite")) as index:
            tallies: dict[str, Tally] = {}
            parts, schema = _keep(read_pairs(files, options, tallies), index, output, state)
        for file, version in zip(files, versions, strict=True):
            if file.place.version() != version:
                raise DataError(f"{file.place} changed while it was read. Wait, then run again.")
        found = [tally.line(how) for how, tally in tallies.items()]
        plan = Plan(input_hash=input_hash, found=found, parts=parts)
        state.save_plan(plan, schema)
    except BaseException:
        with suppress(DataError, OSError):
            state.forget_records()
        raise
    return plan


def check_start(place: Place, options: ReadOptions) -> None:
    """Raise what a job would raise on the first records of this file or folder."""
    next(
        read_pairs(
            files_in(place) if place.kind() == "directory" else [InputFile(place)], options, {}
        )
    )


def _keep(
    chunks: Iterator[Read], index: PairIndex, output: Output, state: State
) -> tuple[list[Part], pl.Schema]:
    parts: list[Part] = []
    common, rows = CommonSchema(), 0
    with progress("Reading", None, "record", delay=2) as bar:
        for table, names, sentences in chunks:
            output.check_fits(table, rows)
            common.add(table)
            check_width("The input", len(common.schema))
            first_new = index.count
            numbers, pairs_hash = index.add(sentences.usable_pairs())
            pairs = pl.Series([None] * table.height, dtype=pl.Int64)
            pairs.scatter(
                sentences.reasons.is_null().arg_true(), pl.Series(numbers, dtype=pl.Int64)
            )
            part = Part(
                number=len(parts),
                rows=table.height,
                columns=names,
                first_new=first_new,
                new=index.count - first_new,
                pairs_hash=pairs_hash,
            )
            state.save_records(part, PartRecords(table, sentences.reasons, pairs))
            parts.append(part)
            rows += table.height
            bar.update(table.height)
    return parts, common.schema
