"""Number MRPC's rows in each official split, and fix the encoder's revision."""

from pathlib import Path

import polars as pl

from parasure.common.errors import DataError, short_errors
from parasure.common.files import write_json
from parasure.corpus.sources.public import CORPORA_VARIABLE, kept_source, kept_table, refresh
from parasure.corpus.sources.settings import HubSettings
from parasure.corpus.splits import schemas
from parasure.corpus.splits.finished import limit_rows
from parasure.corpus.splits.keys import pair_id
from parasure.training.pretrained import check_fit, resolve
from study.runs import PAIRS, PAIRS_FILE
from study.settings import Study

STORE = Path("data/corpora")

with short_errors():
    study = Study.read()
    refresh("mrpc", HubSettings(mrpc=study.hub, paws=None), STORE)
    if not kept_source("mrpc", STORE):
        raise DataError(
            f"MRPC is neither in ${CORPORA_VARIABLE}/mrpc nor to be had from the Hub. Put it there."
        )
    table = kept_table("mrpc", STORE)
    if "validation" not in table["official_split"]:
        raise DataError("This copy of MRPC has no validation split. Put dev_ids.tsv beside it.")
    table = table.with_columns(
        pair_id=pl.Series([pair_id(*pair) for pair in schemas.pairs_of(table)]),
        row=pl.int_range(pl.len()).over("official_split"),
    )
    # As in the paper, duplicates stay.
    parts = (limit_rows(part, study.rows) for part in table.partition_by("official_split"))
    schemas.write(pl.concat(parts), PAIRS_FILE, PAIRS)
    recipe = study.recipe(0)
    encoder = resolve(recipe.encoder)
    check_fit(encoder, recipe)
    write_json(Path("data/encoder.json"), encoder)
