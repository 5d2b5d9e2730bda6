"""One page that works offline, from one pass over a scored file."""

import base64
import hashlib
import io
import re
import tempfile
from collections.abc import Sequence
from importlib.resources import files as package_files
from pathlib import Path
from typing import Any

import polars as pl

from parasure.common.console import progress, say
from parasure.common.errors import DataError, ParameterError, ParasureError
from parasure.conformal.significance import DEFAULT, OTHERS
from parasure.labelling.labelled_scores import drift_in, find_calibration, likely_model
from parasure.mining.settings import CAVEAT
from parasure.reports.figures import COLOURS, plot
from parasure.reports.html import embedded, render
from parasure.reports.shortlist import Shortlist
from parasure.reports.survey import LEVELS, SignificanceCounts
from parasure.scoring.drift import SAMPLE_PAIRS, drift_record
from parasure.scoring.scored_files import ScoredFile
from parasure.tables.inputs import find_inputs
from parasure.tables.locations import Location, PathOrUrl
from parasure.tables.readers.text_files import spelt_out
from parasure.tables.schemas import Reservoir

_NEEDED = ("credibility", "truncated", "reason")

_FINDINGS = {
    "none": (
        "good",
        "No drift was found in a sample of {pairs:,} pairs. That is no proof that the error rate "
        "holds: `parasure evaluate` checks it on labelled rows.",
    ),
    "class_mix": (
        "notice",
        "Drift: a sample of {pairs:,} pairs has another class mix than the calibration pairs, "
        "roughly {mix}. Only Mondrian calibration keeps its error rate under that.",
    ),
    "text": (
        "bad",
        "Drift: a sample of {pairs:,} pairs is unlike the calibration pairs, so the error rate is "
        "NOT guaranteed. Label a sheet from `parasure sample`, and run `parasure calibrate`.",
    ),
    "untested": ("notice", "Drift was not tested, as there are too few distinct pairs."),
}
_UNKNOWN = (
    "Drift is unknown. Only Parquet records it, and the bundle that scored this file was not "
    "found. Give it with --model."
)


def write_review(
    source: PathOrUrl,
    output: PathOrUrl | None = None,
    rows: int = 300,
    *,
    model: PathOrUrl | None = None,
    columns: Sequence[str | int] | None = None,
) -> Location:
    """The page lists at most `rows` rows. Returns where it is."""
    target = _target(source, output)
    with tempfile.TemporaryDirectory() as scratch:
        files = find_inputs([source], None, target, Path(scratch))
        if (scored := ScoredFile.among(files)) is None:
            raise DataError(f"{files[0].place} has no results. Give it to `parasure score` first.")
        needed = {*_NEEDED, *(f"p_{label}" for label in scored.labels)}
        if missing := needed - set(scored.start.columns):
            raise DataError(f"{files[0].place} lacks the column {min(missing)}. Score it again.")
        texts, level = scored.text_columns(columns), _level(scored.about)
        survey = SignificanceCounts(scored.labels, sorted({*LEVELS, level}))
        shortlist, reservoir = Shortlist(scored, texts, rows), Reservoir(SAMPLE_PAIRS, 0)
        with progress("Reading", None, "record", delay=2) as bar:
            for table in scored.tables():
                survey.add(table)
                shortlist.add(table)
                reservoir.add(table.filter(pl.col("prediction").is_not_null()))
                bar.update(table.height)
    listed = shortlist.rows()
    script = (package_files("parasure.reports") / "templates/scored.js").read_text("utf-8")
    page = render(
        "scored.html",
        name=spelt_out(Location.at(source).name),
        labels=scored.labels,
        survey=survey,
        drift=drift_notice(scored, reservoir.sample, texts, model),
        notices=_notices(scored.about),
        levels=survey.levels,
        start=survey.levels.index(level),
        curve=_curve(survey),
        most=rows,
        rows=listed,
        data=_for_the_script(survey, listed),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    target.write(page.encode() + _checksum(page.encode()))
    say(f"{target}: {survey.rows:,} rows, of which it lists {len(listed):,} with their text.")
    return target


def _target(source: PathOrUrl, output: PathOrUrl | None) -> Location:
    if output is None:
        if source == "-" or (re.search(r"[*?\[]", str(source)) and not Location.at(source).kind()):
            raise ParameterError("This input gives the page no name. Give one with -o.")
        place = Location.at(source)
        page = place.beside(re.sub(r"(\.\w+(\.gz)?)?$", ".html", place.name, count=1))
        if page.kind() and not _is_as_written(page):
            raise ParameterError(
                f"{page} exists, and is not a page that this command wrote. "
                "Give -o another name, or that name to replace it."
            )
        return page
    target = Location.at(output)
    if not target.name.lower().endswith((".html", ".htm")) or target.kind() == "directory":
        raise ParameterError(f"{target} is no name for a page. Give -o a file that ends in .html.")
    return target


def _checksum(page: bytes) -> bytes:
    return f"\n<!-- parasure {hashlib.sha256(page).hexdigest()} -->\n".encode()


def _is_as_written(page: Location) -> bool:
    """Whether it is an earlier page that nobody has edited, which can be made again."""
    content, size = page.read() if page.kind() == "file" else b"", len(_checksum(b""))
    return content[-size:] == _checksum(content[:-size])


def _level(about: dict[str, Any]) -> float:
    level = about.get("significance", DEFAULT)
    return float(level.get(OTHERS, min(level.values())) if isinstance(level, dict) else level)


def _notices(about: dict[str, Any]) -> list[str]:
    predictor = (about.get("backend", {}).get("calibration") or {}).get("predictor", "")
    found = []
    if "cross" in predictor:
        found.append("Cross-conformal sets guarantee only an error of twice the significance.")
    if isinstance(about.get("significance"), dict):
        found.append("Labels had significances of their own. The slider gives them all the same.")
    if "selection" in about:
        found.append("These rows were selected, so the sets' error rate is NOT guaranteed on them.")
    return found


def _curve(survey: SignificanceCounts) -> str:
    with plot(png := io.BytesIO(), xlabel="significance", ylabel="share of rows") as axes:
        shares = [rows / max(1, survey.scored) for rows in survey.by_level.values()]
        axes.stackplot(survey.levels, shares, labels=survey.by_level, colors=COLOURS[:3])
        axes.margins(0)
    return embedded(png.getvalue())


def _for_the_script(survey: SignificanceCounts, listed: list[dict[str, Any]]) -> dict[str, Any]:
    def of(row: dict[str, Any]) -> dict[str, Any]:
        p_values = [row[f"p_{label}"] for label in survey.labels]
        return {"p": p_values, "prediction": row["prediction"], "truncated": row["truncated"]}

    return {
        "labels": survey.labels,
        "levels": survey.levels,
        "scored": survey.scored,
        "statuses": {status: rows.tolist() for status, rows in survey.by_level.items()},
        "inSets": survey.in_sets.tolist(),
        "rows": [row["prediction"] and of(row) for row in listed],
    }


def drift_notice(
    scored: ScoredFile, sample: pl.DataFrame, texts: tuple[str, str], model: PathOrUrl | None
) -> dict[str, str]:
    """Its `kind`, for the colour, and its `text`. What the file doesn't record is tested again."""
    if scored.is_mined:
        return {"kind": "notice", "text": CAVEAT}
    if (found := scored.about.get("drift")) is None:
        bundle = model or likely_model(scored)
        try:
            _, record, stored = find_calibration(bundle, scored, sample, texts)
        except ParasureError:
            if model:
                raise
            return {"kind": "notice", "text": _UNKNOWN}
        drift = drift_in(sample, texts, scored.labels, stored, record.temperature)
        found = drift_record(drift, scored.labels)
    kind, text = _FINDINGS[found["finding"]]
    mix = ", ".join(f"{share:.0%} {label}" for label, share in found.get("mix", {}).items())
    return {"kind": kind, "text": text.format(pairs=found["pairs"], mix=mix)}
