"""Making `augmented` rows from training rows, by the rules of the labelling guide."""

from collections.abc import Callable, Iterator
from itertools import islice
from random import Random

import polars as pl

from parasure.augmentation import amounts, names, times, wording
from parasure.augmentation.look_alikes import LookAlikes
from parasure.augmentation.source import PRECISE, Made, Source
from parasure.common.labels import PARAPHRASE_TYPES
from parasure.corpus.keys import pair_id
from parasure.corpus.schemas import ADDED
from parasure.language.words import Sentence
from parasure.runtime.normalise import normalise

Edit = Callable[[Source, Random], list[Made]]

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


def _sources(rows: pl.DataFrame, random: Random) -> Iterator[Source]:
    for identity, label, *pair in rows.select("pair_id", "label", "sentence1", "sentence2").rows():
        texts = [normalise(text) for text in random.sample(pair, 2)]
        if not all(0 < len(text) <= _LONGEST for text in texts):
            continue
        one, other = map(Sentence, texts)
        source = Source(identity, label, one, other)
        if label in PARAPHRASE_TYPES and all(m.relation != "conflicting" for m in source.matches):
            yield source
        if random.random() < _SELF_PAIRS:
            yield Source(identity, PRECISE, one, one)
