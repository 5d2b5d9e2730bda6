"""Scoring one file into another."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from parasure.common.console import say
from parasure.common.errors import ParameterError
from parasure.runtime.manifest import DEFAULT_BACKEND
from parasure.scoring.scorer import Scorer
from parasure.tables.columns import text_columns
from parasure.tables.reading import read_table
from parasure.tables.writing import check_writable, write_table

FORMAT_VERSION = 1
STATUSES = ("decided", "ambiguous", "outlier", "rejected")


def score_file(
    scorer: Scorer,
    source: Path,
    output: Path,
    significance: float,
    columns: Sequence[str | int] | None = None,
    verbatim: bool = False,
) -> dict[str, Any]:
    """Write one result row for each record of `source`, and return the counts."""
    if output.exists() and source.exists() and output.samefile(source):
        raise ParameterError(f"{output} is the input itself. Give another output path.")
    table = read_table(source)
    check_writable(output)
    first, second = text_columns(table.schema, columns)
    say(f"{source}: {table.height:,} records; comparing {first!r} with {second!r}.")
    scored = scorer.score(table, significance, columns=(first, second), progress=True)
    about = {
        "format_version": FORMAT_VERSION,
        "significance": significance,
        "labels": scorer.labels,
        "columns": (first, second),
        "backend": scorer.bundle.manifest.backends[DEFAULT_BACKEND].model_dump(),
    }
    write_table(scored, output, about, verbatim)
    counts = {
        "status": {name: int((scored["status"] == name).sum()) for name in STATUSES},
        "prediction": {name: int((scored["prediction"] == name).sum()) for name in scorer.labels},
    }
    tallies = (", ".join(f"{n:,} {name}" for name, n in each.items()) for each in counts.values())
    say(f"{output}: {'; '.join(tallies)}.")
    return {"rows": scored.height, **counts}
