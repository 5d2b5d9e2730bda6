"""MRPC and PAWS from the Hugging Face Hub, through `datasets`."""

from pathlib import Path

import polars as pl
from huggingface_hub import HfApi, is_offline_mode

from parasure.common.console import say
from parasure.common.errors import DataError, first_line, is_full_disk
from parasure.corpus.schemas import SOURCE

_SECONDS_TO_ANSWER = 10
_SPLITS = ("train", "validation", "test")
_COLUMNS = ("sentence1", "sentence2", "label")


def read_hub(path: str, config: str) -> tuple[pl.DataFrame, str] | None:
    """The data set and where it came from, or None if it can't be had now."""
    try:
        # `datasets` retries for long when there is no network, so ask once first.
        is_folder, revision = Path(path).is_dir(), None
        if not is_folder and not is_offline_mode():
            revision = HfApi().dataset_info(path, timeout=_SECONDS_TO_ANSWER).sha
        from datasets import load_dataset  # takes seconds, and most runs don't get here

        splits = load_dataset(path, config, revision=revision)
    except Exception as error:  # the Hub's errors share no base class with its client's
        if is_full_disk(error):
            raise
        say(f"{path} can't be had from the Hub ({first_line(error).split('. ')[0]}).")
        return None
    parts = []
    for name in _SPLITS:
        if name not in splits or not set(_COLUMNS) <= set(splits[name].column_names):
            raise DataError(
                f"{path} has no {name} split with the columns {', '.join(_COLUMNS)}. "
                "Correct corpus.hub in params.yaml."
            )
        part = pl.DataFrame(splits[name].select_columns(list(_COLUMNS)).to_dict())
        # The Hub marks a withheld label with -1.
        labelled = part.drop_nulls().filter(pl.col("label").is_in([0, 1]))
        if left_out := part.height - labelled.height:
            say(f"{path}: left out {left_out:,} {name} rows that lack a label or a sentence.")
        parts.append(
            labelled.with_columns(is_paraphrase=pl.col("label") == 1, official_split=pl.lit(name))
        )
    source = (
        "a folder, through datasets" if is_folder else f"the Hub, {path}@{revision or 'cached'}"
    )
    return pl.concat(parts).select(SOURCE.names()), source
