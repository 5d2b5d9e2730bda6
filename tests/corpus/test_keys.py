"""Which pairs of a user's corpus are duplicates."""

import polars as pl
import pytest

from parasure.corpus.sources.corrections import as_table
from parasure.corpus.sources.own import read_own
from parasure.corpus.sources.settings import CorpusSettings, HubSettings
from parasure.corpus.splits import schemas
from parasure.corpus.splits.corrected import with_corrections
from parasure.corpus.splits.keys import corpus_pair_ids, pair_id, sentence_groups
from parasure.corpus.splits.resplit import drop_duplicate_pairs
from support.workspace import ROOT


@pytest.fixture
def own():
    path, hub = ROOT / "tests/tables/failing/own-corpus.csv", HubSettings(mrpc=None, paws=None)
    return read_own(CorpusSettings(name="own", path=str(path), allow_starter=False, hub=hub))[0]


def test_pairs_that_differ_in_a_sign_or_a_symbol_all_stay_in_one_group(own):
    distinct, conflicts = drop_duplicate_pairs(own)
    assert (distinct.height, conflicts.height) == (8, 0)
    groups = sentence_groups(schemas.pairs_of(own))
    assert groups[::2] == groups[1::2]


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        ("Take 3.5 mg.", "take 3.5  Mg", False),
        ("Run grep -r.", "Run grep -R.", False),
        ("It has 5 Mb.", "It has 5 MB.", False),
        ("If x < 5, stop.", "If x > 5, stop.", False),
        ("It holds 10³.", "It holds 103.", False),
        ("It was good 👍", "It was good 👎", False),
        ("Up 5%.", "Up 5.", False),
        ("It isn't $2.5, he said.", "it isn 't $ 2.5 , he said .", True),
        ("A well-known “fact” - or not?", 'A well known "fact", or not', True),
    ],
)
def test_only_typography_makes_two_pairs_one(one, other, is_same):
    first, second = corpus_pair_ids([(one, "Yes."), ("yes", other)])
    assert (first == second) == is_same


def test_a_pair_without_a_look_alike_keeps_the_id_that_it_always_had():
    pair = "It costs $5.", "The price is $5."
    assert corpus_pair_ids([pair, pair[::-1]]) == [pair_id(*pair)] * 2


def test_a_correction_follows_its_pair_when_a_look_alike_comes_or_goes(own, tmp_path):
    def corrected(rows, identity):
        schemas.write(
            as_table({identity: "not_paraphrase"}), tmp_path / "binary.parquet", schemas.CORRECTIONS
        )
        return with_corrections(rows, "binary", tmp_path)["is_paraphrase"].to_list()

    both = own[:2].with_columns(is_paraphrase=True)
    shared = pair_id(*schemas.pairs_of(both)[0])
    assert corrected(both, shared) == [False, True]
    assert corrected(both, both["pair_id"][1]) == [True, False]
    assert corrected(both[:1].with_columns(pair_id=pl.lit(shared)), both["pair_id"][0]) == [False]
