"""Measure the generated explainer on the test rows that have an explanation."""

from pathlib import Path

import polars as pl

from parasure.common.console import say
from parasure.common.files import write_json
from parasure.common.stage_settings import optional, stage_settings
from parasure.corpus.splits import schemas
from parasure.corpus.splits.finished import read_split
from parasure.evaluation.explainer import WRITTEN, evaluate_explainer
from parasure.explain.generator import Generator
from parasure.explain.prompts import ABOUT_FILE
from parasure.training.device import choose_compute
from parasure.training.explainer import explained

EXPLAINER = Path("models/explainer")
TEXTS, FIGURES = Path("reports/explainer.parquet"), Path("reports/stages/explainer.json")


@optional("evaluate_explainer", FIGURES)
def main() -> None:
    schemas.write(pl.DataFrame(schema=WRITTEN), TEXTS, WRITTEN)
    is_trained = (EXPLAINER / ABOUT_FILE).exists()
    most = stage_settings("explainer_test")["test_rows"]
    if not is_trained or (rows := explained(read_split("test", "spt"), most)).is_empty():
        write_json(FIGURES, {"rows": 0})
        return
    generator = Generator(EXPLAINER, choose_compute().device)
    figures, written = evaluate_explainer(generator, rows)
    schemas.write(written, TEXTS, WRITTEN)
    write_json(FIGURES, figures)
    say(
        "The explainer gets {label_accuracy:.0%} of {rows} test labels right, and invents a "
        "number or a name in {invents:.0%}.".format(**figures)
    )
