"""The rows that join a corpus's training split: edits of it, and pairs of other corpora."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from random import Random

import polars as pl

from parasure.common.labels import CONTRADICTION, IMPRECISE, PARAPHRASE_TYPES, PRECISE, RELEVANT
from parasure.corpus.augmentation import amounts, names, notations, times, wording
from parasure.corpus.augmentation.editing import EditablePair, EditedPair
from parasure.corpus.augmentation.look_alikes import LookAlikes
from parasure.corpus.augmentation.settings import AugmentSettings
from parasure.corpus.splits.finished import apart_from, companion_rows, limit_rows
from parasure.corpus.splits.keys import pair_id
from parasure.corpus.splits.schemas import ADDED, pairs_of
from parasure.text.normalise import normalise
from parasure.text.words import Sentence

_SOURCE_COLUMNS = ("pair_id", "label", "sentence1", "sentence2")

_Edit = Callable[[EditablePair, Random], list[EditedPair]]

# Each edit's share of the rows, in percent. `augment` adds those that need a second pair.
_SHARES: dict[_Edit, int] = {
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
# The shares of `quantity_edits`.
_QUANTITY_SHARES: dict[_Edit, int] = {
    amounts.change: 4,
    amounts.respell: 6,
    amounts.round_off: 6,
    amounts.bound: 12,
    amounts.convert_unit: 26,
    notations.large_number: 20,
    notations.unit_prefix: 12,
    notations.spoken_year: 5,
    notations.spoken_time: 9,
}
# The shares of `_conflict_edits`.
_CONFLICT_SHARES: dict[_Edit, int] = {
    amounts.change: 16,
    amounts.respell: 6,
    names.swap: 6,
    names.reorder: 2,
    names.relate: 8,
    wording.negate: 10,
    wording.oppose: 24,
}
_ROUNDS = 8  # so that a small corpus doesn't give many copies of its few fitting pairs
_SELF_PAIRS = 0.25  # of the sentences, which are also paired with themselves
_MOST_CHARACTERS = 400


def added_rows(
    train: pl.DataFrame,
    unseen: pl.DataFrame,
    starter: pl.DataFrame,
    paws: pl.DataFrame,
    settings: AugmentSettings,
    companion: pl.DataFrame | None = None,
    general: pl.DataFrame | None = None,
) -> pl.DataFrame:
    """Return the edited pairs and the rows of other corpora that join the training split.

    No row repeats one of `train`, or shares a sentence with `unseen`, the other splits. So the
    starter corpus adds nothing when it is the run's own corpus.
    """
    known = pl.concat(part.select(_SOURCE_COLUMNS) for part in (train, unseen))
    labelled = _auxiliary(starter, "starter", settings.starter)
    if companion is not None:
        labelled = pl.concat([labelled, _auxiliary(companion, "mrpc", None)])
    if general is not None:
        labelled = pl.concat([labelled, _general_rows(general, settings.general)])
    labelled = apart_from(labelled, known)
    # PAWS swaps words about, so its paraphrases are precise and its other pairs conflict.
    labels = pl.when("is_paraphrase").then(pl.lit(PRECISE)).otherwise(pl.lit(CONTRADICTION))
    paws = paws.filter(split="train").with_columns(label=labels)
    paws = apart_from(_auxiliary(paws, "paws", settings.paws), known)
    sources = pl.concat(part.select(_SOURCE_COLUMNS) for part in (train, labelled))
    most = min(settings.edited, sources.height)  # so that edits don't swamp a small corpus
    edited = apart_from(augment(sources, most, settings.seed), unseen)
    return pl.concat([labelled, paws, edited]).unique("pair_id", keep="first", maintain_order=True)


def binary_training_rows(
    train: pl.DataFrame, corpus: pl.DataFrame, general: pl.DataFrame, settings: AugmentSettings
) -> pl.DataFrame:
    """Return what a binary model trains on: `train`, edits of it, and rows of other corpora.

    `corpus` has every split. In MRPC alone, a pair that shares most of its words is nearly always a
    paraphrase, so the edits must show what a negation, a figure or swapped roles can do. Imprecise
    general rows are left out, since each corpus draws its own line through them.
    """
    label = pl.when("is_paraphrase").then(pl.lit(IMPRECISE)).otherwise(pl.lit(RELEVANT))
    most = min(settings.binary, train.height)
    edited = _conflict_edits(train.with_columns(label=label), most, settings.seed)
    clear_cut = _general_rows(general, settings.general).filter(pl.col("label") != IMPRECISE)
    parts = [
        ("corpus", train),
        ("auxiliary", companion_rows(corpus)),
        ("auxiliary", apart_from(clear_cut, corpus)),
        ("augmented", apart_from(edited, corpus.join(train, "pair_id", "anti"))),
    ]
    columns = "sentence1", "sentence2", "is_paraphrase"
    return pl.concat(rows.select(*columns, origin=pl.lit(name)) for name, rows in parts)


def augment(rows: pl.DataFrame, count: int, seed: int) -> pl.DataFrame:
    """Make at most `count` edits of `rows`, each with its `rule` and its `sources`' ids."""
    random = Random(seed)
    sources = list(_editable_pairs(rows, random)) if count else []
    look_alikes = LookAlikes(sources)
    speakers = names.Speakers(sources)
    with_donor = {look_alikes.same_frame: 7, look_alikes.same_number: 5, speakers.change: 4}
    shares = [*_SHARES.items(), *with_donor.items()]
    return _edited(sources, shares, count, set(rows["pair_id"]), random)


def quantity_edits(rows: pl.DataFrame, count: int, seed: int) -> pl.DataFrame:
    """Make edits as `augment` does, but only those that teach a model to read quantity marks."""
    random = Random(seed)
    sources = list(_editable_pairs(rows, random))
    return _edited(sources, _QUANTITY_SHARES.items(), count, set(rows["pair_id"]), random)


def _conflict_edits(rows: pl.DataFrame, count: int, seed: int) -> pl.DataFrame:
    """Make edits as `augment` does, but only those in which a word or two end a paraphrase."""
    random = Random(seed)
    sources = list(_editable_pairs(rows, random)) if count else []
    shares = [*_CONFLICT_SHARES.items(), (names.Names(sources).replace, 28)]
    return _edited(sources, shares, count, set(rows["pair_id"]), random)


def _edited(
    sources: list[EditablePair],
    shares: Iterable[tuple[_Edit, int]],
    count: int,
    seen: set[str],
    random: Random,
) -> pl.DataFrame:
    def new_rows(edit: _Edit) -> Iterator[tuple[object, ...]]:
        for source in (s for _ in range(_ROUNDS) for s in random.sample(sources, len(sources))):
            for rule, label, first, second, donor in edit(source, random):
                if (new_id := pair_id(first, second)) not in seen:
                    seen.add(new_id)
                    columns = label, label in PARAPHRASE_TYPES, "augmented"
                    made_from = f"{source.pair_id} {donor}".strip()
                    yield new_id, first, second, *columns, made_from, rule, None

    edited = [row for edit, share in shares for row in islice(new_rows(edit), count * share // 100)]
    return pl.DataFrame(edited, ADDED, orient="row")


def _editable_pairs(rows: pl.DataFrame, random: Random) -> Iterator[EditablePair]:
    """Yield the paraphrases that can be edited, and some sentences paired with themselves."""
    for row_id, label, *pair in rows.select(_SOURCE_COLUMNS).rows():
        texts = [normalise(text) for text in random.sample(pair, 2)]
        if not all(0 < len(text) <= _MOST_CHARACTERS for text in texts):
            continue
        one, other = map(Sentence, texts)
        source = EditablePair(row_id, label, one, other)
        if label in PARAPHRASE_TYPES and all(m.relation != "conflicting" for m in source.matches):
            yield source
        if random.random() < _SELF_PAIRS:
            yield EditablePair(row_id, PRECISE, one, one)


def _general_rows(general: pl.DataFrame, most: int | None) -> pl.DataFrame:
    """Return at most `most` of the general corpus's training rows."""
    rows = general.filter(split="train")
    rows = rows.with_columns(is_paraphrase=pl.col("label").is_in(PARAPHRASE_TYPES))
    return _auxiliary(rows, "general", most)


def _auxiliary(rows: pl.DataFrame, corpus: str, most: int | None) -> pl.DataFrame:
    """Return at most `most` distinct rows of another corpus, in the schema of added rows."""
    rows = limit_rows(rows, most)
    rows = rows.with_columns(
        pair_id=pl.Series([pair_id(*pair) for pair in pairs_of(rows)], dtype=pl.String),
        origin=pl.lit("auxiliary"),
        more_detail=rows.get_column("more_detail", default=pl.lit(None, pl.String)),
        sources=pl.lit(None, pl.String),
        rule=pl.lit(corpus),
    )
    return rows.select(ADDED.names()).unique("pair_id", keep="first", maintain_order=True)
