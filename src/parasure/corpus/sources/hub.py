"""MRPC and PAWS from the Hugging Face Hub, through `datasets`."""

import time
from pathlib import Path
from typing import Any

import polars as pl
from huggingface_hub import HfApi, is_offline_mode

from parasure.common.console import say
from parasure.common.errors import DataError, first_line, is_full_disk, is_transient
from parasure.corpus.splits.schemas import SOURCE

_SECONDS_TO_ANSWER = 10
_PAUSES = (2, 8)  # seconds before each retry, unless the Hub sends Retry-After
_LONGEST_PAUSE = 60
_SPLITS = ("train", "validation", "test")
_COLUMNS = ("sentence1", "sentence2", "label")


def read_hub(path: str, config: str) -> tuple[pl.DataFrame, str] | None:
    """Return the data set and where it came from, or None if this machine can't download it.

    Raises:
        DataError: The Hub is only busy or slow, and the cache lacks the data set. A fallback would
            change the run's corpus because of a transient fault.
    """
    if (loaded := _load(path, config)) is None:
        return None
    splits, source = loaded
    parts = []
    for name in _SPLITS:
        if name not in splits or not set(_COLUMNS) <= set(splits[name].column_names):
            raise DataError(
                f"{path} has no {name} split with the columns {', '.join(_COLUMNS)}. "
                "Correct corpus.hub in params.yaml."
            )
        part = pl.DataFrame(splits[name].select_columns(list(_COLUMNS)).to_dict())
        # The Hub gives -1 for a withheld label.
        labelled = part.drop_nulls().filter(pl.col("label").is_in([0, 1]))
        if left_out := part.height - labelled.height:
            say(f"{path}: left out {left_out:,} {name} rows that lack a label or a sentence.")
        parts.append(
            labelled.with_columns(is_paraphrase=pl.col("label") == 1, official_split=pl.lit(name))
        )
    return pl.concat(parts).select(SOURCE.names()), source


def _load(path: str, config: str) -> tuple[Any, str] | None:
    """Download the data set or take it from the cache, and retry after a transient fault."""
    for pause in (*_PAUSES, None):
        try:
            return _download(path, config)
        except Exception as error:  # the Hub's errors share no base class with its client's
            if is_full_disk(error):
                raise
            cause = first_line(error).split(". ")[0]
            if cached := _from_cache(path, config):
                say(f"The Hub failed ({cause}), so {path} is taken from the cache.")
                return cached
            if not is_transient(error) or _has_no_connection(error):
                say(f"{path} could not be downloaded from the Hub ({cause}).")
                break
            if pause is None:
                raise DataError(
                    f"The Hub is too busy or slow to serve {path} ({cause}). "
                    "Run this again later. "
                    "On a machine that never reaches the Hub, set HF_HUB_OFFLINE=1."
                ) from error
            time.sleep(_retry_after(error) or pause)
    return None


def _download(path: str, config: str) -> tuple[Any, str]:
    is_folder = Path(path).is_dir()
    revision = None
    if not is_folder and not is_offline_mode():  # `datasets` retries for long, so ask once first
        revision = HfApi().dataset_info(path, timeout=_SECONDS_TO_ANSWER).sha
    from datasets import load_dataset  # takes seconds, and most runs don't get here

    source = f"the Hub, {path}@{revision or 'cached'}"
    splits = load_dataset(path, config, revision=revision)
    return splits, "a folder, through datasets" if is_folder else source


def _from_cache(path: str, config: str) -> tuple[Any, str] | None:
    import datasets

    was_offline = datasets.config.HF_HUB_OFFLINE
    datasets.config.HF_HUB_OFFLINE = True
    try:
        return datasets.load_dataset(path, config), f"the Hub, {path}@cached"
    except (OSError, ValueError):
        return None
    finally:
        datasets.config.HF_HUB_OFFLINE = was_offline


def _has_no_connection(error: BaseException | None) -> bool:
    """Return whether the Hub is unreachable: by DNS, a firewall, a proxy or offline mode."""
    if error is None:
        return False
    is_blocked = type(error).__name__ in ("ConnectError", "ProxyError", "OfflineModeIsEnabled")
    return is_blocked or is_offline_mode() or _has_no_connection(error.__cause__)


def _retry_after(error: Exception) -> float:
    seconds = getattr(getattr(error, "response", None), "headers", {}).get("Retry-After", "")
    return min(float(seconds), _LONGEST_PAUSE) if seconds.isdecimal() else 0
