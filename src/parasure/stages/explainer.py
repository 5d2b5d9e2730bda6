"""Train the generated explainer, on training rows alone, if the profile names a model."""

from pathlib import Path

import polars as pl

from parasure.common.console import say
from parasure.common.files import read_json, write_json
from parasure.common.labels import LABELS, NONE_FILE
from parasure.corpus.splits import limit_rows, read_split
from parasure.explainer.rows import explained
from parasure.explainer.settings import ExplainerSettings
from parasure.explainer.train import lessons, train_explainer
from parasure.generation.prompts import ABOUT_FILE, FORMAT_VERSION
from parasure.stages.tasks import is_idle
from parasure.training.pretrained import locate

OUTPUT, CHECKPOINT = Path("models/explainer"), Path(".checkpoints/explainer.pt")


def main() -> None:
    if is_idle("spt", OUTPUT):
        return
    chosen = read_json(Path("data/sources/settings/explainer.json"))
    if not chosen["model"]:
        write_json(OUTPUT / NONE_FILE, {})
        return
    settings, train = ExplainerSettings(**chosen["explainer"]), read_split("train", "spt")
    if (rows := explained(train, settings.rows)).is_empty():
        say("warning: No training row has an explanation, so no explainer is trained.")
        write_json(OUTPUT / NONE_FILE, {})
        return
    validation = explained(read_split("validation", "spt"), settings.validation_rows)
    unedited = train.filter(pl.col("origin") != "augmented")
    training = train_explainer(
        locate(chosen["model"]),
        lessons(limit_rows(unedited, settings.label_rows)),
        lessons(rows),
        lessons(validation),
        settings,
        folder=OUTPUT,
        checkpoint_file=CHECKPOINT,
    )
    about = {"format_version": FORMAT_VERSION, "labels": LABELS["spt"]}
    corpus = read_json(Path("data/raw/corpus.json"))
    write_json(OUTPUT / ABOUT_FILE, {**about, "corpus": corpus, **chosen, **training})
    CHECKPOINT.unlink()
