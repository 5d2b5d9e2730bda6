"""Measure the generated explainer on the test rows that have an explanation."""

from pathlib import Path

import polars as pl

from parasure.common.console import say
from parasure.common.files import read_json, write_json
from parasure.corpus import schemas
from parasure.corpus.splits import read_split
from parasure.explainer.measure import WRITTEN, measure
from parasure.explainer.rows import explained
from parasure.generation.generator import Generator
from parasure.generation.prompts import ABOUT_FILE
from parasure.training.device import choose_compute

EXPLAINER = Path("models/explainer")
TEXTS, FIGURES = Path("reports/explainer.parquet"), Path("reports/stages/explainer.json")


def main() -> None:
    is_trained = (EXPLAINER / ABOUT_FILE).exists()
    most = read_json(Path("data/sources/settings/explainer_test.json"))["test_rows"]
    if not is_trained or (rows := explained(read_split("test", "spt"), most)).is_empty():
        schemas.write(pl.DataFrame(schema=WRITTEN), TEXTS, WRITTEN)
        write_json(FIGURES, {"rows": 0})
        return
    generator = Generator(EXPLAINER, choose_compute().device)
    figures, written = measure(generator, rows)
    schemas.write(written, TEXTS, WRITTEN)
    write_json(FIGURES, figures)
    say(
        "The explainer gets {label_accuracy:.0%} of {rows} test labels right, and invents a "
        "number or a name in {invents:.0%}.".format(**figures)
    )
