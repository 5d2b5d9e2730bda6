"""The text that a model reads for a pair: normalised, in canonical order, and perhaps marked."""

from typing import Any

from parasure.text.normalise import canonical_pair
from parasure.text.tokens import MARKS_KEY, marker


def model_input(first: str, second: str, config: Any) -> tuple[str, str]:
    """What to give the tokenizer of a bundle's `transformers/`. `config` is its model's."""
    mark = marker({MARKS_KEY: getattr(config, MARKS_KEY, 0)}, "The model")
    return mark(*canonical_pair(first, second))
