"""Draw the figures and write the HTML report."""

from pathlib import Path

import polars as pl

from parasure.common.errors import short_errors
from parasure.common.files import read_json
from parasure.common.labels import LABELS
from parasure.reporting.figures import draw_confusion, draw_validity
from parasure.reporting.page import render_page

PLOTS, FIGURES = Path("reports/plots"), Path("reports/figures")

with short_errors():
    for task, labels in LABELS.items():
        validity, confusion = f"{task}_validity", f"{task}_confusion"
        draw_validity(pl.read_csv(PLOTS / f"{validity}.csv"), labels, FIGURES / f"{validity}.png")
        draw_confusion(
            pl.read_csv(PLOTS / f"{confusion}.csv"), labels, FIGURES / f"{confusion}.png"
        )
    provenance = read_json(Path("models/spt/manifest.json"))["provenance"]
    page = render_page(read_json(Path("reports/metrics.json")), provenance, FIGURES)
    Path("reports/index.html").write_text(page, encoding="utf-8")
