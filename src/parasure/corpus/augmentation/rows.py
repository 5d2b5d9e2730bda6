"""The rows that the `augment` stage adds: edited training pairs, and pairs of other corpora."""

from collections.abc import Callable, Iterator
from itertools import islice
from random import Random

import polars as pl

from parasure.common.labels import PARAPHRASE_TYPES
from parasure.corpus.augmentation import amounts, names, times, wording
from parasure.corpus.augmentation.editing import CONTRADICTION, PRECISE, EditablePair, EditedPair
from parasure.corpus.augmentation.look_alikes import LookAlikes
from parasure.corpus.augmentation.settings import AugmentSettings
from parasure.corpus.splits.finished import apart_from as apart_from
from parasure.corpus.splits.finished import limit_rows
from parasure.corpus.splits.keys import pair_id
from parasure.corpus.splits.schemas import ADDED, pairs_of
from parasure.text.normalise import normalise
from parasure.text.words import Sentence

_NEEDED = ("pair_id", "label", "sentence1", "sentence2")

Edit = Callable[[EditablePair, Random], list[EditedPair]]

# Each edit's share of the rows, in hundredths. `augment` gives out the last 16.
_SHARES: dict[Edit, int] = {
    amounts.change: 4,
    amounts.respell: 10,
    amounts.round_off: 9,
    amounts.bound: 9,
    amounts.convert_unit: 9,
    times.set_periods: 12,
    times.set_clock: 3,
    times.change_date: 3,
    names.swap: 3,
    names.reorder: 2,
    names.relate: 12,
    wording.negate: 4,
    wording.add_detail: 4,
}
_ROUNDS = 8  # so that a small corpus doesn't give many copies of its few fitting pairs
_SELF_PAIRS = 0.25  # of the sentences, which are also paired with themselves
_LONGEST = 400  # characters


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


def augment(rows: pl.DataFrame, count: int, seed: int) -> pl.DataFrame:
    """At most `count` rows. Each has its `rule`, and in `sources` the ids of what it came from."""
    random = Random(seed)
    sources = list(_sources(rows, random)) if count else []
    look_alikes, speakers, seen = LookAlikes(sources), names.Speakers(sources), set(rows["pair_id"])

    def new_rows(edit: Edit) -> Iterator[tuple[object, ...]]:
        for source in (s for _ in range(_ROUNDS) for s in random.sample(sources, len(sources))):
            for rule, label, first, second, donor in edit(source, random):
                if (identity := pair_id(first, second)) not in seen:
                    seen.add(identity)
                    facts = label, label in PARAPHRASE_TYPES, "augmented"
                    yield identity, first, second, *facts, f"{source.pair_id} {donor}".strip(), rule

    drawing = {look_alikes.same_frame: 7, look_alikes.same_number: 5, speakers.change: 4}
    shares = [*_SHARES.items(), *drawing.items()]
    found = [row for edit, share in shares for row in islice(new_rows(edit), count * share // 100)]
    return pl.DataFrame(found, ADDED, orient="row")


def _sources(rows: pl.DataFrame, random: Random) -> Iterator[EditablePair]:
    for identity, label, *pair in rows.select("pair_id", "label", "sentence1", "sentence2").rows():
        texts = [normalise(text) for text in random.sample(pair, 2)]
        if not all(0 < len(text) <= _LONGEST for text in texts):
            continue
        one, other = map(Sentence, texts)
        source = EditablePair(identity, label, one, other)
        if label in PARAPHRASE_TYPES and all(m.relation != "conflicting" for m in source.matches):
            yield source
        if random.random() < _SELF_PAIRS:
            yield EditablePair(identity, PRECISE, one, one)


def starter_rows(starter: pl.DataFrame, most: int | None) -> pl.DataFrame:
    return _auxiliary(starter, "starter", most)


def paws_rows(paws: pl.DataFrame, most: int | None) -> pl.DataFrame:
    """PAWS swaps words about. Its judges' paraphrases count as precise, the rest as conflicts."""
    labels = pl.when("is_paraphrase").then(pl.lit(PRECISE)).otherwise(pl.lit(CONTRADICTION))
    return _auxiliary(paws.filter(split="train").with_columns(label=labels), "paws", most)


def mrpc_rows(companion: pl.DataFrame) -> pl.DataFrame:
    return _auxiliary(companion, "mrpc", None)


def _auxiliary(rows: pl.DataFrame, corpus: str, most: int | None) -> pl.DataFrame:
    rows = limit_rows(rows, most)
    rows = rows.with_columns(
        pair_id=pl.Series([pair_id(*pair) for pair in pairs_of(rows)], dtype=pl.String),
        origin=pl.lit("auxiliary"),
        sources=pl.lit(None, pl.String),
        rule=pl.lit(corpus),
    )
    return rows.select(ADDED.names()).unique("pair_id", keep="first", maintain_order=True)
