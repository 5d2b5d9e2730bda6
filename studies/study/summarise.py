"""Write the tables and figures of the chosen set-up. They name pairs, but hold no text."""

from pathlib import Path

import polars as pl

from parasure.common.console import say
from parasure.common.errors import short_errors
from parasure.common.files import write_json
from parasure.corpus.splits import schemas
from parasure.corpus.splits.finished import examples
from parasure.text.traits import draws, overlap
from study import figures, tables
from study.runs import LABELS, RUN, official, run_file
from study.settings import Study

LEAST_CREDIBLE = 10

with short_errors():
    study, table = Study.read(), official("test")
    seeds, folds = (
        [tables.Run.of(schemas.read(run_file(study.setup, kind, n), RUN)) for n in numbers]
        for kind, numbers in (("seed", study.seeds), ("fold", study.folds))
    )
    test = examples(table, "binary")
    found = list(tables.trials(seeds, folds, draws(test.pairs) if study.smoothed else None))
    efficiency, curves = tables.efficiency(found, test.truth), tables.curves(found, test.truth)
    described = table.select("row", "pair_id").with_columns(
        label=pl.Series(LABELS).gather(test.truth),
        overlap=pl.Series([overlap(*pair) for pair in test.pairs]),
    )
    rows = tables.credibility(found, described)
    by_class = rows.group_by("predictor", "label").agg(
        mean_credibility=pl.mean("credibility"),
        rank_correlation=pl.corr("overlap", "credibility", method="spearman"),
    )
    least = rows.sort("predictor", "credibility", "row").group_by("predictor", maintain_order=True)

    folder = Path("reports", study.setup)
    for part in ("tables", "figures"):
        (folder / part).mkdir(parents=True, exist_ok=True)
    for name, content in {
        "efficiency": efficiency,
        "validity": curves,
        "credibility": rows,
        "credibility_by_label": by_class.sort("predictor", "label"),
        "least_credible": least.head(LEAST_CREDIBLE),
    }.items():
        content.write_csv(folder / f"tables/{name}.csv", float_precision=4)
    figures.draw_validity(curves.filter(measure="softmax"), folder / "figures/validity.png")
    figures.draw_set_size(curves.filter(measure="softmax"), folder / "figures/set_size.png")
    figures.draw_overlap(rows, folder / "figures/overlap.png")
    metrics = {
        f"{row['predictor']}_{row['measure']}": {key: row[key] for key in ("macro_f1", "S", "OF")}
        for row in efficiency.iter_rows(named=True)
    }
    write_json(folder / "metrics.json", metrics)
    for name, own in metrics.items():
        say(f"{name}: {', '.join(f'{key} {value:.3f}' for key, value in own.items())}")
