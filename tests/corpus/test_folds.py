import polars as pl
import pytest

from parasure.common.errors import ParameterError
from parasure.corpus.splits.folds import cross_folds
from parasure.corpus.splits.keys import sentence_key


def table(*rows):
    return pl.DataFrame(rows, ["sentence1", "sentence2", "origin"], orient="row")


# Three pairs share each ferry. A synthetic pair joins two groups.
ROWS = table(
    *((f"Ferry {n // 3} sails.", f"Boat {n} leaves.", "corpus") for n in range(90)),
    *((f"FERRY {n} sails", f"Ferry {n + 1} sails.", "synthetic") for n in range(0, 10, 2)),
    *((f"Boat {n} leaves.", f"Boat {n} doesn't leave.", "augmented") for n in range(90)),
    *((f"Train {n} runs.", f"Train {n} goes.", "auxiliary") for n in range(20)),
)


def sentences(rows):
    return {sentence_key(each) for each in (*rows["sentence1"], *rows["sentence2"])}


def test_each_corpus_and_synthetic_row_calibrates_once_and_no_other_row_does():
    held_out = pl.concat(fold.held_out for fold in cross_folds(ROWS, 10))
    assert sorted(held_out.rows()) == sorted(ROWS[:95].rows())


def test_a_model_trains_on_all_that_shares_no_sentence_with_its_fold():
    for fold in cross_folds(ROWS, 5):
        own = fold.held_out.filter(origin="corpus").height
        assert not sentences(fold.train) & sentences(fold.held_out)
        assert fold.train.height == ROWS.height - fold.held_out.height - own
        assert fold.train.filter(origin="auxiliary").height == 20


def test_the_order_of_the_rows_does_not_move_one():
    for one, other in zip(cross_folds(ROWS, 4), cross_folds(ROWS.reverse(), 4), strict=True):
        assert sorted(one.held_out.rows()) == sorted(other.held_out.rows())


def test_more_folds_than_groups_are_refused():
    with pytest.raises(ParameterError, match="26 folds, but only 25 groups"):
        cross_folds(ROWS, 26)
