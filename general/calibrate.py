"""Calibrate the adapter on the rows that `gather.py` set apart, and write what ships."""

from pathlib import Path

import polars as pl

from parasure.common.errors import short_errors
from parasure.common.files import read_json
from parasure.common.labels import LABELS
from parasure.corpus.splits.finished import examples, limit_rows
from parasure.corpus.splits.schemas import pairs_of
from parasure.evaluation.transfer import allowed_labels
from parasure.export.general import Probes
from parasure.export.general_release import CoarseRows, write_shipped

SCALE_PAIRS, PROBE_PAIRS = 128, 64


def main() -> None:
    train, validation = (
        pl.read_parquet(f"data/{name}.parquet") for name in ("train", "validation")
    )
    rows = pl.read_parquet("data/calibration.parquet")
    # Only our own text may ship.
    own = train.filter(pl.col("rule").is_in(["general", "starter"]))
    probes = Probes(
        scales=pairs_of(limit_rows(own, SCALE_PAIRS)),
        pairs=pairs_of(limit_rows(validation, PROBE_PAIRS)),
    )
    corpus = {
        "name": "general",
        "title": "Parasure's general and starter corpora, edits of them, and PAWS",
        "terms": "Commercial use is allowed. The general model's card gives all terms.",
        "labels": "Our pairs are model-written and model-labelled. People labelled PAWS.",
        "rows": read_json(Path("data/counts.json")),
    }
    write_shipped(
        Path("models/trained"),
        probes,
        examples(validation, "spt"),
        CoarseRows(pairs_of(rows), allowed_labels(rows, LABELS["spt"]), rows["group"].to_list()),
        {
            "corpus": corpus,
            "first_epoch": read_json(Path("models/started/training.json")),
            "calibrated_on": {
                "name": "public pairs and our passages",
                "rows": rows.height,
            },
        },
        Path("models/shipped"),
    )


if __name__ == "__main__":
    with short_errors():
        main()
