import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import false_discovery_control

from parasure.conformal.selection import Selector, labelled_rows_needed


def drawn(generator, rows, share):
    wanted = generator.random(rows) < share
    return (generator.normal(size=rows) + 2.5 * wanted).round(1), wanted


@given(st.integers(0, 2**32 - 1), st.sampled_from([0.0513, 0.1117, 0.3119]))
def test_counting_selects_what_scipys_benjamini_hochberg_does(seed, fdr):
    generator = np.random.default_rng(seed)
    (known, wanted), (scores, _) = drawn(generator, 150, 0.5), drawn(generator, 90, 0.5)
    p_values = ((known[~wanted] >= scores[:, None]).sum(axis=1) + 1) / 151
    selector = Selector.fit(known, wanted)
    assert selector.select(scores, fdr).tolist() == list(false_discovery_control(p_values) <= fdr)
    assert selector.worst_rank(np.array_split(scores, 7), fdr) == selector.worst_rank([scores], fdr)


@pytest.mark.parametrize("share", [0.6, 0.2, 0.05])
def test_the_false_discovery_rate_holds_on_average(share):
    generator, mistakes, recalls = np.random.default_rng(0), [], []
    for _ in range(600):
        selector = Selector.fit(*drawn(generator, 500, share))
        scores, wanted = drawn(generator, 1000, share)
        chosen = selector.select(scores, 0.1)
        mistakes.append((chosen & ~wanted).sum() / max(1, chosen.sum()))
        recalls.append(chosen[wanted].mean())
    assert np.mean(mistakes) <= 0.1
    assert np.mean(recalls) > 0.1


@pytest.mark.parametrize(("fdr", "needed"), [(0.05, 99), (0.1, 49), (0.03, 166)])
def test_the_rows_needed_are_where_a_perfect_model_first_selects(fdr, needed):
    scores = np.array([1.0] * 20 + [0.0] * 80)

    def selected(rows):
        return Selector(np.zeros(rows * 4 // 5), rows).select(scores, fdr).sum()

    assert labelled_rows_needed(fdr, 0.2) == needed
    assert (selected(needed - 1), selected(needed)) == (0, 20)
