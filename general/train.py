"""Train the adapter."""

from pathlib import Path

import polars as pl

from parasure.common.errors import short_errors
from parasure.common.files import write_json
from parasure.common.params import section
from parasure.corpus.splits.finished import examples
from parasure.training.finetune import finetune
from parasure.training.pretrained import locate, resolve
from parasure.training.settings import Recipe

OUTPUT, CHECKPOINT = Path("models/trained"), Path(".checkpoints/adapter.pt")


def main() -> None:
    recipe = section("recipe", Recipe)
    encoder = resolve(recipe.encoder)
    training = finetune(
        locate(encoder),
        examples(pl.read_parquet("data/train.parquet"), "spt"),
        examples(pl.read_parquet("data/validation.parquet"), "spt"),
        recipe,
        output=OUTPUT,
        checkpoint_file=CHECKPOINT,
        title="Training the adapter",
    )
    write_json(OUTPUT / "training.json", {"encoder": encoder, **training})
    CHECKPOINT.unlink()


if __name__ == "__main__":
    with short_errors():
        main()
