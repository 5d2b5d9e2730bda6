"""The page of `parasure report`, which is made in one pass over a scored file."""

import hashlib
import io
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl

from parasure.common.console import progress, say
from parasure.common.errors import DataError, ParameterError, ParasureError
from parasure.conformal.groups import GROUP_CAVEAT
from parasure.conformal.significance import DEFAULT, OTHERS
from parasure.labelling.labelled_scores import drift_in, find_calibration, likely_model
from parasure.mining.settings import CAVEAT
from parasure.reports.figures import COLOURS, plot
from parasure.reports.html import embedded, render, script_values
from parasure.reports.shortlist import Shortlist
from parasure.reports.survey import LEVELS, SignificanceCounts
from parasure.scoring.drift import SAMPLE_PAIRS, drift_record
from parasure.scoring.scored_files import ScoredFile
from parasure.tables.formats import COMPRESSED
from parasure.tables.inputs import find_inputs
from parasure.tables.locations import Location, PathOrUrl, Source
from parasure.tables.pages import page_at
from parasure.tables.readers.text_files import spelt_out
from parasure.tables.schemas import Reservoir

MOST_ROWS = 5000
_NEEDED = ("credibility", "truncated", "reason")
# For each finding of the drift test, the notice's CSS class and its text.
_DRIFT_NOTICES = {
    "none": (
        "good",
        "No drift was found in a sample of {pairs:,} pairs. That is no proof that the error rate "
        "holds: `parasure evaluate` checks it on labelled rows.",
    ),
    "class_mix": (
        "notice",
        "Drift: a sample of {pairs:,} pairs has another class mix than the calibration pairs, "
        "roughly {mix}. Only Mondrian calibration by class keeps its error rate under that.",
    ),
    "text": (
        "bad",
        "Drift: a sample of {pairs:,} pairs is unlike the calibration pairs, so the error rate is "
        "NOT guaranteed. Label a sheet from `parasure sample`, and run `parasure calibrate`.",
    ),
    "untested": ("notice", "Drift was not tested, as there are too few distinct pairs."),
}
_DRIFT_UNKNOWN = (
    "Drift is unknown. Only Parquet records it, and the bundle that scored this file was not "
    "found. Give it with --model."
)


def write_review(
    source: Source,
    output: PathOrUrl | Location,
    rows: int = 300,
    *,
    model: PathOrUrl | None = None,
    columns: Sequence[str | int] | None = None,
) -> str:
    """Write a self-contained HTML page about a scored file, and return it.

    The page lists at most `rows` rows with their text. `model` is needed only to test for drift, if
    the file doesn't record that test.
    """
    if not 0 <= rows <= MOST_ROWS:
        raise ParameterError(f"--rows is {rows:,}. Give a number from 0 to {MOST_ROWS:,}.")
    target = page_at(output)
    with tempfile.TemporaryDirectory() as scratch:
        files = find_inputs([source], None, target, Path(scratch))
        if (scored := ScoredFile.among(files)) is None:
            raise DataError(
                f"{files[0].location} has no results. Give it to `parasure score` first."
            )
        needed = {*_NEEDED, *(f"p_{label}" for label in scored.labels)}
        if missing := needed - set(scored.start.columns):
            raise DataError(f"{files[0].location} lacks the column {min(missing)}. Score it again.")
        texts = scored.text_columns(columns)
        level = _initial_significance(scored.about)
        survey = SignificanceCounts(scored.labels, sorted({*LEVELS, level}))
        shortlist = Shortlist(scored, texts, rows)
        reservoir = Reservoir(SAMPLE_PAIRS, 0)
        with progress("Reading", None, "record", delay=2) as bar:
            for table in scored.tables():
                survey.add(table)
                shortlist.add(table)
                reservoir.add(table.filter(pl.col("prediction").is_not_null()))
                bar.update(table.height)
    listed = shortlist.rows()
    page = render(
        "scored.html",
        name=spelt_out(Location.at(source).name).strip("`"),
        labels=scored.labels,
        survey=survey,
        drift=_drift_notice(scored, reservoir.sample, texts, model),
        notices=_notices(scored.about),
        levels=survey.levels,
        start=survey.levels.index(level),
        curve=_curve(survey),
        most=rows,
        rows=listed,
        data=_script_data(survey, listed),
        **script_values("scored.js"),
    )
    target.write(page.encode() + _checksum(page.encode()))
    say(f"{target}: {survey.rows:,} rows, of which it lists {len(listed):,} with their text.")
    return page


def page_beside(source: PathOrUrl) -> Location:
    """Name a page after a scored file. Raises `ParameterError` if that would replace a user's."""
    if source == "-" or (re.search(r"[*?\[]", str(source)) and not Location.at(source).kind()):
        raise ParameterError("The page can't be named after this input. Give it a name with -o.")
    location = Location.at(source)
    page = location.beside(re.sub(rf"(\.\w+({COMPRESSED})?)?$", ".html", location.name, count=1))
    if page.kind() and not _is_unedited(page):
        raise ParameterError(
            f"{page} exists, and is not a page that this command wrote. "
            "Give -o another name, or that name to replace it."
        )
    return page


def _checksum(page: bytes) -> bytes:
    return f"\n<!-- parasure {hashlib.sha256(page).hexdigest()} -->\n".encode()


def _is_unedited(page: Location) -> bool:
    """Return whether this command wrote the page and nobody has edited it since."""
    content = page.read() if page.kind() == "file" else b""
    size = len(_checksum(b""))
    return content[-size:] == _checksum(content[:-size])


def _initial_significance(about: dict[str, Any]) -> float:
    level = about.get("significance", DEFAULT)
    return float(level.get(OTHERS, min(level.values())) if isinstance(level, dict) else level)


def _drift_notice(
    scored: ScoredFile, sample: pl.DataFrame, texts: tuple[str, str], model: PathOrUrl | None
) -> dict[str, str]:
    """Return the drift notice's `kind` and `text`, testing the sample if the file lacks them."""
    if scored.is_mined:
        return {"kind": "notice", "text": CAVEAT}
    if (result := scored.about.get("drift")) is None:
        bundle = model or likely_model(scored)
        try:
            _, record, stored = find_calibration(bundle, scored, sample, texts)
        except ParasureError:
            if model:
                raise
            return {"kind": "notice", "text": _DRIFT_UNKNOWN}
        drift = drift_in(sample, texts, scored.labels, stored, record.temperature)
        result = drift_record(drift, scored.labels)
    kind, text = _DRIFT_NOTICES[result["finding"]]
    mix = ", ".join(f"{share:.0%} {label}" for label, share in result.get("mix", {}).items())
    return {"kind": kind, "text": text.format(pairs=result["pairs"], mix=mix)}


def _notices(about: dict[str, Any]) -> list[str]:
    calibration = about.get("backend", {}).get("calibration") or {}
    messages = [GROUP_CAVEAT] if calibration.get("groups") else []
    if "cross" in calibration.get("predictor", ""):
        messages.append("Cross-conformal sets guarantee only an error of twice the significance.")
    if isinstance(about.get("significance"), dict):
        messages.append(
            "The file was scored with a significance for each label. The slider sets one for all."
        )
    if "selection" in about:
        messages.append(
            "These rows were selected, so the sets' error rate is NOT guaranteed on them."
        )
    return messages


def _curve(survey: SignificanceCounts) -> str:
    with plot(png := io.BytesIO(), xlabel="significance", ylabel="share of rows") as axes:
        shares = [rows / max(1, survey.scored) for rows in survey.by_level.values()]
        axes.stackplot(survey.levels, shares, labels=survey.by_level, colors=COLOURS[:3])
        axes.margins(0)
    return embedded(png.getvalue())


def _script_data(survey: SignificanceCounts, listed: list[dict[str, Any]]) -> dict[str, Any]:
    def for_slider(row: dict[str, Any]) -> dict[str, Any]:
        p_values = [row[f"p_{label}"] for label in survey.labels]
        return {"p": p_values, "prediction": row["prediction"], "truncated": row["truncated"]}

    return {
        "labels": survey.labels,
        "levels": survey.levels,
        "scored": survey.scored,
        "statuses": {status: rows.tolist() for status, rows in survey.by_level.items()},
        "inSets": survey.in_sets.tolist(),
        "rows": [row["prediction"] and for_slider(row) for row in listed],
    }
