"""Make one verifier, `binary` or `paws`, and measure it on rows that it has never seen."""

from pathlib import Path

from parasure.common.console import say
from parasure.common.files import read_json, write_json
from parasure.common.stage_settings import skips_task, stage_settings
from parasure.corpus.augmentation.rows import binary_training_rows
from parasure.corpus.augmentation.settings import AugmentSettings
from parasure.corpus.sources.general import read_general
from parasure.corpus.splits import schemas
from parasure.corpus.splits.finished import examples, limit_rows
from parasure.training.finetune import finetune
from parasure.training.pretrained import locate
from parasure.training.settings import Recipe
from parasure.training.verifier import Verifier, adopt_nli_model

NLI_TEST_ROWS = 500


def main(role: str) -> None:
    recipe, output = Recipe(**stage_settings(f"{role}_recipe")), Path(f"models/trained/{role}")
    checkpoint = Path(f".checkpoints/{role}.pt")
    figures = Path(f"reports/stages/verifier_{role}.json")
    if role == "paws" and skips_task("spt", output, figures):
        return
    encoder = stage_settings(f"{role}_encoder")
    if role == "binary":
        rows = schemas.read(Path("data/resplit/pairs.parquet"), schemas.RESPLIT)
        about = {"name": role, "measured_on": "the corpus's test split"}
    else:
        rows = schemas.read(Path("data/raw/paws.parquet"), schemas.PAWS)
        data = read_json(Path("data/raw/paws.json"))
        about = {"name": role, "measured_on": "PAWS's test split", "data": data}

    if rows.is_empty():
        about = {"name": "nli", "measured_on": "a sample of the corpus"}
        adopt_nli_model(locate(encoder), recipe.max_length, output)
        unseen = limit_rows(
            schemas.read(Path("data/raw/corpus.parquet"), schemas.RAW), NLI_TEST_ROWS
        )
    else:
        train, unseen = rows.filter(split="train"), rows.filter(split="test")
        if role == "binary":
            added = AugmentSettings(**stage_settings("binary_augment"))
            train = binary_training_rows(train, rows, read_general(), added)
        training = finetune(
            locate(encoder),
            examples(train, "binary"),
            examples(rows.filter(split="validation"), "binary"),
            recipe,
            output=output,
            checkpoint_file=checkpoint,
            title=f"Training {role}",
        )
        write_json(output / "training.json", {"encoder": encoder, **training})

    test = examples(unseen, "binary")
    accuracy = Verifier(output).accuracy(test, f"Measuring {about['name']}")
    say(
        f"The {about['name']} verifier has an accuracy of {accuracy:.3f} on {about['measured_on']}."
    )
    report = {**about, "encoder": encoder, "accuracy": accuracy, "rows": len(test.pairs)}
    write_json(figures, report)
    checkpoint.unlink(missing_ok=True)
