"""All the rows that the augment stage adds to the training split."""

import polars as pl

from parasure.augmentation.augment import augment
from parasure.augmentation.auxiliary import apart_from, mrpc_rows, paws_rows, starter_rows
from parasure.augmentation.settings import AugmentSettings

_NEEDED = ("pair_id", "label", "sentence1", "sentence2")


def added_rows(
    train: pl.DataFrame,
    unseen: pl.DataFrame,
    starter: pl.DataFrame,
    paws: pl.DataFrame,
    settings: AugmentSettings,
    companion: pl.DataFrame | None = None,
) -> pl.DataFrame:
    """No row repeats one of `train`, or shares a sentence with `unseen`, the other splits.

    So the starter corpus adds nothing when it is the run's own corpus.
    """
    known = pl.concat(part.select(_NEEDED) for part in (train, unseen))
    labelled = starter_rows(starter, settings.starter)
    if companion is not None:
        labelled = pl.concat([labelled, mrpc_rows(companion)])
    labelled = apart_from(labelled, known)
    paws = apart_from(paws_rows(paws, settings.paws), known)
    sources = pl.concat(part.select(_NEEDED) for part in (train, labelled))
    most = min(settings.edited, sources.height)  # so that edits don't swamp a small corpus
    edited = apart_from(augment(sources, most, settings.seed), unseen)
    return pl.concat([labelled, paws, edited]).unique("pair_id", keep="first", maintain_order=True)
