"""Fine-tune the five-class model."""

from pathlib import Path

from parasure.common.files import write_json
from parasure.common.params import profile_section
from parasure.common.stage_settings import skips_task, stage_settings
from parasure.corpus.splits.finished import examples, read_split, with_added_columns
from parasure.training.finetune import finetune
from parasure.training.pretrained import locate
from parasure.training.settings import Recipe

OUTPUT, CHECKPOINT = Path("models/trained/spt"), Path(".checkpoints/spt.pt")


def main() -> None:
    if skips_task("spt", OUTPUT):
        return
    encoder = stage_settings("spt_encoder")
    training = finetune(
        locate(encoder),
        examples(with_added_columns(read_split("train", "spt")), "spt"),
        examples(read_split("validation", "spt"), "spt"),
        profile_section("spt", Recipe),
        output=OUTPUT,
        checkpoint_file=CHECKPOINT,
        title="Training spt",
    )
    write_json(OUTPUT / "training.json", {"encoder": encoder, **training})
    CHECKPOINT.unlink()
