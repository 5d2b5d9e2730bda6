import numpy as np
import polars as pl
import pytest

from parasure.common.errors import DataError
from parasure.common.labels import LABELS
from parasure.corpus.splits.finished import examples
from parasure.corpus.splits.keys import pair_id
from parasure.evaluation.audit import fold_opinions, rank_doubtful_labels, shares_by_label
from parasure.training.settings import Recipe


def rows_with(truth, word=lambda label: "halts"):
    pairs = [(f"Bus {n} stops.", f"Bus {n} {word(label)}.") for n, label in enumerate(truth)]
    return pl.DataFrame(pairs, ["sentence1", "sentence2"], orient="row").with_columns(
        pair_id=pl.Series([pair_id(*pair) for pair in pairs]),
        label=pl.Series(LABELS["spt"]).gather(truth),
        origin=pl.lit("corpus"),
        split=pl.Series(["test" if n % 4 == 0 else "train" for n in range(len(truth))]),
    )


@pytest.fixture
def judged():
    """No row is irrelevant, and the first eight have a wrong label."""
    random = np.random.default_rng(0)
    truth = random.integers(4, size=400)
    opinions = np.eye(4)[truth] * 6 + random.normal(size=(400, 4))
    return rows_with((truth + (np.arange(400) < 8)) % 4), opinions, truth


def test_wrong_labels_come_first_with_the_right_one_suggested(judged):
    rows, opinions, truth = judged
    top = rank_doubtful_labels(rows, opinions).head(8)
    right = zip(rows["pair_id"][:8], pl.Series(LABELS["spt"]).gather(truth[:8]), strict=True)
    assert dict(top.select("pair_id", "suggested").rows()) == dict(right)
    assert top["p_label"].max() < 0.03 < top["credibility"].min()


def test_test_labels_teach_nothing(judged):
    rows, opinions, _ = judged
    changed = rows.with_columns(
        label=pl.when(split="test").then(pl.lit("precise")).otherwise("label")
    )
    one, other = (
        rank_doubtful_labels(table, opinions).sort("pair_id") for table in (rows, changed)
    )
    assert one.select("suggested", "credibility").equals(other.select("suggested", "credibility"))


def test_too_few_rows_are_named_as_the_cause():
    with pytest.raises(DataError, match=r"audit\.rows"):
        rank_doubtful_labels(rows_with([0] * 20), np.zeros((20, 2)))


def test_paws_agrees_with_a_contradiction_by_calling_it_no_paraphrase():
    labels = pl.Series(["precise", "precise", "contradiction"])
    opinions = pl.DataFrame({"paraphrase": [0, -9, -9], "not_paraphrase": [-9, 0, 0]})
    assert shares_by_label(labels, opinions) == {
        "precise": {"rows": 2, "paraphrase": 0.5, "not_paraphrase": 0.5, "agrees": 0.5},
        "contradiction": {"rows": 1, "paraphrase": 0, "not_paraphrase": 1, "agrees": 1},
    }


def test_a_row_is_judged_by_a_model_that_did_not_train_on_it(small_bert, tmp_path):
    truth = np.random.default_rng(0).choice([0, 3], 80)
    rows = rows_with(truth, lambda label: "never, ever halts there" if label else "halts")
    validation = examples(rows.filter(split="test"), "spt")
    recipe = Recipe(encoder="small", seed=0, epochs=8, learning_rate=1e-3, batch_size=4, layers=1)
    relabelled = rows.clone()
    relabelled[1, "label"] = "relevant"
    one, other = (
        fold_opinions(small_bert, table, validation, recipe, 2, tmp_path)
        for table in (rows, relabelled)
    )
    assert (one.argmax(axis=1) == truth).mean() > 0.9
    assert one[1].tolist() == other[1].tolist()
    assert one.tolist() != other.tolist()
    assert not list(tmp_path.iterdir())
