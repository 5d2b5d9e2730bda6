import torch

from parasure.training.device import cheapen_dropout
from parasure.training.variations import varied_pairs
from support.corpora import starter_pairs

PAIRS = [(pair["sentence1"], pair["sentence2"]) for pair in starter_pairs()[:50]]


def test_variations_are_distinct_seeded_and_include_plain_negations():
    made = varied_pairs(PAIRS, 500, seed=0)
    assert len(set(made)) == 500
    assert made == varied_pairs(PAIRS, 500, seed=0) != varied_pairs(PAIRS, 500, seed=1)
    assert all(first and second for first, second in made)
    negated = [(first, second) for first, second in made if first != second]
    assert sum(first == second.replace(" not ", " ") for first, second in negated) >= 5


def test_variations_of_little_or_odd_text_end():
    assert varied_pairs([], 10, 0) == varied_pairs([(" ", "a")], 10, 0) == []
    assert varied_pairs(PAIRS, 0, 0) == []
    assert 0 < len(varied_pairs([("not", "a")], 1000, 0)) < 20


def test_cheap_dropout_drops_its_share_keeps_the_mean_and_follows_the_seed():
    model, values = torch.nn.Sequential(torch.nn.Dropout(0.1)), torch.ones(300, 400)
    cheapen_dropout(model)
    assert type(model[0]) is not torch.nn.Dropout
    torch.manual_seed(0)
    first, second = model(values), model(values)
    assert abs((first == 0).float().mean() - 0.1) < 0.005
    assert abs(first.mean() - 1) < 0.005
    assert abs(((first == 0) & (second == 0)).float().mean() - 0.01) < 0.002
    torch.manual_seed(0)
    assert torch.equal(model(values), first)
    assert torch.equal(model.eval()(values), values)
