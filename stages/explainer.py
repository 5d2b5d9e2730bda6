"""Train the generated explainer, on training rows alone, if the profile names a model."""

from pathlib import Path

import polars as pl

from parasure.common.console import say
from parasure.common.files import read_json, write_json
from parasure.common.labels import LABELS, NONE_FILE
from parasure.common.stage_settings import optional, skips_task, stage_settings
from parasure.corpus.splits.finished import limit_rows, read_split
from parasure.explain.prompts import ABOUT_FILE, FORMAT_VERSION
from parasure.training.explainer import explained, text_examples, train_explainer
from parasure.training.pretrained import locate
from parasure.training.settings import ExplainerSettings

OUTPUT, CHECKPOINT = Path("models/explainer"), Path(".checkpoints/explainer.pt")


@optional("explainer", OUTPUT / NONE_FILE)
def main() -> None:
    if skips_task("spt", OUTPUT):
        return
    resolved = stage_settings("explainer")
    if not resolved["model"]:
        write_json(OUTPUT / NONE_FILE, {})
        return
    settings, train = ExplainerSettings(**resolved["explainer"]), read_split("train", "spt")
    if (rows := explained(train, settings.rows)).is_empty():
        say("warning: No training row has an explanation, so no explainer is trained.")
        write_json(OUTPUT / NONE_FILE, {})
        return
    validation = explained(read_split("validation", "spt"), settings.validation_rows)
    unedited = train.filter(pl.col("origin") != "augmented")
    training = train_explainer(
        locate(resolved["model"]),
        text_examples(limit_rows(unedited, settings.label_rows)),
        text_examples(rows),
        text_examples(validation),
        settings,
        folder=OUTPUT,
        checkpoint_file=CHECKPOINT,
    )
    about = {"format_version": FORMAT_VERSION, "labels": LABELS["spt"]}
    corpus = read_json(Path("data/raw/corpus.json"))
    write_json(OUTPUT / ABOUT_FILE, {**about, "corpus": corpus, **resolved, **training})
    CHECKPOINT.unlink()
