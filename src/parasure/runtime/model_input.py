"""The text that a model reads for a pair: normalised, in canonical order, and perhaps marked."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from parasure.common.errors import ModelError
from parasure.runtime.normalise import canonical_pair

# In a model's `config.json`: the version of the marks that it was trained on, if any.
MARKS_KEY = "parasure_marks"
MARKS_VERSION = 2  # a model that was trained on earlier marks reads these too

Marker = Callable[[str, str], tuple[str, str]]


def model_input(first: str, second: str, config: Any) -> tuple[str, str]:
    """What to give the tokenizer of a bundle's `transformers/`. `config` is its model's."""
    mark = marker({MARKS_KEY: getattr(config, MARKS_KEY, 0)}, "The model")
    return mark(*canonical_pair(first, second))


def marker(config: Mapping[str, Any], model: Path | str) -> Marker:
    version = config.get(MARKS_KEY)
    if not version:
        return lambda first, second: (first, second)
    if version > MARKS_VERSION:
        raise ModelError(
            f"{model} needs quantity marks of version {version}, and this Parasure has "
            f"{MARKS_VERSION}. Upgrade Parasure."
        )
    from parasure.language.marks import marked  # other models needn't wait for its imports

    return marked
