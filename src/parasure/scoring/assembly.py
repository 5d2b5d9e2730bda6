"""A job's last step: put each input record beside the result of its pair."""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import numpy as np
import polars as pl

from parasure.common.console import progress
from parasure.conformal.measures import Floats, Integers
from parasure.conformal.significance import Significance
from parasure.scoring.explanations import GeneratedExplainer, explanation_batch, with_explanations
from parasure.scoring.gate import Gate
from parasure.scoring.results import result_rows
from parasure.scoring.state import InputPart, JobPlan, JobState
from parasure.tables.columns import beside_results
from parasure.tables.pairs import Sentences, texts_in
from parasure.tables.records import CHUNK_CELLS
from parasure.tables.schemas import conformed


def scored_tables(
    plan: JobPlan,
    state: JobState,
    significance: Significance,
    scratch: Path,
    explain: bool = False,
    generated: GeneratedExplainer | None = None,
    gate: Gate | None = None,
) -> Iterator[pl.DataFrame]:
    """Yield the input's records with their results, in order and all with one schema."""
    schema = state.schema()
    step = CHUNK_CELLS // len(schema)  # a part can have far fewer columns than all parts together
    if explain:
        step = min(step, explanation_batch(generated))
    changes = state.passage_changes(plan) if explain else None
    start = 0
    bar = progress("Writing", sum(part.rows for part in plan.parts), "record", delay=2)
    # A repeated pair's outputs can be in any earlier part, so they are gathered in a file.
    # A memory map would count as resident memory.
    with bar, tempfile.TemporaryFile(dir=scratch) as all_outputs:
        for part in plan.parts:
            records = state.records(part)
            outputs = _outputs_of(records.pairs.drop_nulls().to_numpy(), part, state, all_outputs)
            # Take the texts as they were scored, before `conformed` changes a column's type.
            first, second = (texts_in(records.table, name) for name in part.columns)
            sentences = Sentences(first, second, records.reasons)
            results = result_rows(state.bundle, start, sentences, outputs, significance)
            if gate:
                outcomes = results["prediction"].fill_null(results["status"])  # or `rejected`
                gate.check(start, outcomes, first, second)
            for offset in range(0, part.rows or 1, step):
                batch = results.slice(offset, step)
                if changes:
                    texts = first.slice(offset, step), second.slice(offset, step)
                    batch = with_explanations(batch, *texts, changes, generated, state.folder)
                yield beside_results(conformed(records.table.slice(offset, step), schema), batch)
                bar.update(batch.height)
            start += part.rows


def _outputs_of(numbers: Integers, part: InputPart, state: JobState, file: IO[bytes]) -> Floats:
    """Return these pairs' outputs. `file` has those of earlier parts, and gains this part's."""
    new = state.outputs(part)
    row_bytes = state.width * new.itemsize
    is_new = numbers >= part.first_new
    repeated, inverse = np.unique(numbers[~is_new], return_inverse=True)
    content = bytearray()
    for number in repeated.tolist():
        file.seek(number * row_bytes)
        content += file.read(row_bytes)
    file.seek(0, os.SEEK_END)
    file.write(new.tobytes())
    outputs = np.empty((len(numbers), state.width))
    outputs[is_new] = new[numbers[is_new] - part.first_new]
    outputs[~is_new] = np.frombuffer(content).reshape(-1, state.width)[inverse]
    return outputs
