"""A pipeline run's report, `reports/index.html`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import polars as pl

from parasure.common.files import read_json
from parasure.common.labels import LABELS, Task
from parasure.evaluation.guarantee import coverage_alarms
from parasure.reports import figures as draw
from parasure.reports.html import embedded, render
from parasure.reports.run_summary import notices
from parasure.runtime.manifest import read_manifest
from parasure.text.traits import overlap

_FIGURES = Path("reports/figures")
_PAGE = Path("reports/index.html")
_STAGES = ("ingest", "resplit", "verify", "augment", "assemble")
_DOUBTS_SHOWN = 10


def write_report(root: Path, so_far: bool = False) -> list[Path]:
    """Write the page and its figures under `root`, and return their paths relative to it.

    The stages' outputs are read from the current directory. With `so_far` the audit is left out,
    since it may be an earlier run's.
    """
    metrics = read_json(Path("reports/metrics.json"))
    figures = root / _FIGURES
    stages = {name: read_json(Path(f"reports/stages/{name}.json")) for name in _STAGES}
    details: dict[str, Any] = {"stages": stages, "alarms": {}, "models": {}}
    for task in (task for task in LABELS if task in metrics):
        predictions = _read_predictions(task)
        _draw_figures(task, predictions, figures)
        manifest = read_manifest(Path(f"models/{task}"))
        record = manifest.backends[metrics[task]["backend"]].calibration
        assert record
        rows = record.usual_rows
        alarms = coverage_alarms(metrics[task]["conformal"], rows, predictions["actual"])
        details["alarms"][task] = alarms
        details["models"][task] = {"calibration": rows, **manifest.provenance}
    if "spt" in metrics and not so_far:
        details["audit"] = read_json(Path("reports/stages/audit.json")) | {
            "first": _most_doubtful()
        }
    page = render_page(metrics, details["models"]["binary"], figures, details)
    (root / _PAGE).write_text(page, encoding="utf-8")
    return [_FIGURES, _PAGE]


def render_page(
    metrics: dict[str, Any],
    provenance: dict[str, Any],
    figures: Path,
    details: Mapping[str, Any] | None = None,
) -> str:
    """Return the report as self-contained HTML, without the parts that `details` lacks."""
    return render(
        "index.html",
        metrics=metrics,
        provenance=provenance,
        details=details or {},
        tasks={task: labels for task, labels in LABELS.items() if task in metrics},
        notices=notices(provenance),
        pictures={path.stem: embedded(path.read_bytes()) for path in figures.glob("*.png")},
    )


def _read_predictions(task: Task) -> pl.DataFrame:
    test = pl.read_parquet("data/splits/test.parquet")
    shared = [overlap(*pair) for pair in test.select("sentence1", "sentence2").rows()]
    overlaps = test.select("pair_id", overlap=pl.Series(shared, dtype=pl.Float64))
    return pl.read_parquet(f"reports/predictions/{task}.parquet").join(overlaps, "pair_id")


def _draw_figures(task: Task, predictions: pl.DataFrame, figures: Path) -> None:
    curves = pl.read_csv(f"reports/plots/{task}_validity.csv")
    labels = LABELS[task]
    draw.draw_validity(curves, labels, figures / f"{task}_validity.png")
    draw.draw_validity(curves, labels, figures / f"{task}_validity_test.png", "test")
    draw.draw_set_size(curves, figures / f"{task}_set_size.png")
    draw.draw_confusion(predictions, labels, figures / f"{task}_confusion.png")
    draw.draw_reliability(predictions, labels, figures / f"{task}_reliability.png")
    draw.draw_credibility(predictions, labels, figures / f"{task}_credibility.png")


def _most_doubtful() -> list[dict[str, Any]]:
    """List the most doubtful labels without their text, since the page gets shared."""
    ranked = pl.read_csv("reports/audit/doubtful.csv", infer_schema=False)
    first = ranked.filter(pl.col("label") != pl.col("suggested")).head(_DOUBTS_SHOWN)
    return first.drop("sentence1", "sentence2").to_dicts()
