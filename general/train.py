"""Train the adapter: `train` starts it, and `finish` teaches it to read quantity marks."""

import sys
from pathlib import Path

import polars as pl

from parasure.common.errors import short_errors
from parasure.common.files import write_json
from parasure.common.params import read_params, section
from parasure.corpus.splits.finished import examples
from parasure.training.adapter import ADAPTER_FOLDER
from parasure.training.finetune import finetune
from parasure.training.pretrained import locate, resolve
from parasure.training.settings import Recipe

STARTED, TRAINED = Path("models/started"), Path("models/trained")


def main(stage: str) -> None:
    is_finishing = stage == "finish"
    output, checkpoint = TRAINED if is_finishing else STARTED, Path(f".checkpoints/{stage}.pt")
    rows = "data/finishing.parquet" if is_finishing else "data/train.parquet"
    recipe = section("recipe", Recipe)
    if is_finishing:
        recipe = recipe.model_copy(update={"learning_rate": read_params()["finishing_rate"]})
    encoder = resolve(recipe.encoder)
    training = finetune(
        locate(encoder),
        examples(pl.read_parquet(rows), "spt"),
        examples(pl.read_parquet("data/validation.parquet"), "spt"),
        recipe,
        output=output,
        checkpoint_file=checkpoint,
        title="Training the adapter",
        adapter=STARTED / ADAPTER_FOLDER if is_finishing else None,
    )
    write_json(output / "training.json", {"encoder": encoder, **training})
    checkpoint.unlink()


if __name__ == "__main__":
    with short_errors():
        main(sys.argv[1])
