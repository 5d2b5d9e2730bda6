"""How many sentences a division into splits lets through from one split to another."""

from collections import defaultdict

import polars as pl

from parasure.corpus.keys import sentence_key


def leakage(pairs: pl.DataFrame, column: str = "split") -> dict[str, int]:
    """Counts of distinct sentences, ignoring case, spacing and punctuation, and of test pairs."""
    rows = [
        (split, sentence_key(first), sentence_key(second))
        for split, first, second in pairs.select(column, "sentence1", "sentence2").iter_rows()
    ]
    splits_of = defaultdict(set)
    for split, *keys in rows:
        for key in keys:
            splits_of[key].add(split)
    shared = {key for key, splits in splits_of.items() if len(splits) > 1}
    return {
        "sentences_in_two_splits": len(shared),
        "leaked_test_sentences": sum("test" in splits_of[key] for key in shared),
        "leaked_test_pairs": sum(
            split == "test" and not shared.isdisjoint(keys) for split, *keys in rows
        ),
    }
