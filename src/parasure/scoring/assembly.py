"""A job's last step: each record beside the result of its pair."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import IO

import numpy as np
import polars as pl

from parasure.common.console import progress
from parasure.conformal.measures import Floats, Integers
from parasure.conformal.significance import Significance
from parasure.scoring.explanations import GeneratedExplainer, with_explanations
from parasure.scoring.results import result_rows
from parasure.scoring.state import JobPlan, JobState
from parasure.tables.columns import beside_results
from parasure.tables.pairs import Sentences, texts_in
from parasure.tables.records import CHUNK_CELLS
from parasure.tables.schemas import conformed

_EXPLAINED_ROWS = 5000  # at once, as their evidence is many small Python objects
_GENERATED_ROWS = 256  # which is the most that an interruption loses


def scored_tables(
    plan: JobPlan,
    state: JobState,
    significance: Significance,
    scratch: Path,
    explain: bool = False,
    writer: GeneratedExplainer | None = None,
) -> Iterator[pl.DataFrame]:
    """In order, and all of one schema."""
    schema, start = state.schema(), 0
    step = CHUNK_CELLS // len(schema)  # a part can have far fewer columns than all parts together
    step = min(step, _EXPLAINED_ROWS) if explain else step
    step = min(step, _GENERATED_ROWS) if writer else step
    generate = partial(writer.texts, kept=state.folder / "generated") if writer else None
    bar = progress("Writing", sum(part.rows for part in plan.parts), "record", delay=2)
    # A repeat's outputs can be in any earlier part. A memory map would count as resident memory.
    with bar, (scratch / "outputs.f8").open("a+b") as earlier:
        for part in plan.parts:
            records, new = state.records(part), state.outputs(part)
            numbers = records.pairs.drop_nulls().to_numpy()
            is_new = numbers >= part.first_new
            outputs = np.empty((len(numbers), state.width))
            outputs[is_new] = new[numbers[is_new] - part.first_new]
            outputs[~is_new] = _rows(earlier, numbers[~is_new], state.width)
            earlier.write(new.tobytes())
            # Of the text as it was scored, before any change of its column's type.
            first, second = (texts_in(records.table, name) for name in part.columns)
            sentences = Sentences(first, second, records.reasons)
            results = result_rows(state.bundle, start, sentences, outputs, significance)
            for at in range(0, part.rows or 1, step):
                table = conformed(records.table.slice(at, step), schema)
                own = results.slice(at, step)
                if explain:
                    texts = first.slice(at, step), second.slice(at, step)
                    own = with_explanations(own, *texts, generate)
                yield beside_results(table, own)
                bar.update(own.height)
            start += part.rows


def _rows(file: IO[bytes], numbers: Integers, width: int) -> Floats:
    distinct, which = np.unique(numbers, return_inverse=True)
    content = bytearray()
    for number in distinct.tolist():
        file.seek(number * width * 8)
        content += file.read(width * 8)
    return np.frombuffer(content).reshape(-1, width)[which]
