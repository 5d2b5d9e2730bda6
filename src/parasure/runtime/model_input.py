"""The text that a model reads for a pair: normalised, in canonical order, and perhaps marked."""

from typing import Any

from parasure.text.tokens import LONGER_FIRST_KEY, MARKS_KEY, marker, prepared_pairs


def model_input(first: str, second: str, config: Any) -> tuple[str, str]:
    """Prepare a pair for the bare model in a bundle's `transformers/` folder.

    The texts are normalised and ordered by length. They get quantity marks if the model was
    trained with them. On raw text the model still runs, but its calibration doesn't hold.

    Args:
        first: One text of the pair.
        second: The other text. The order of the two doesn't matter.
        config: The model's `transformers` configuration, `model.config`.

    Returns:
        The two texts to give to the model's tokenizer.

    Raises:
        ModelError: If the model needs quantity marks from a newer Parasure.

    Example:
        >>> from transformers import AutoModelForSequenceClassification, AutoTokenizer
        >>> folder = "models/spt/transformers"
        >>> model = AutoModelForSequenceClassification.from_pretrained(folder)
        >>> tokenizer = AutoTokenizer.from_pretrained(folder)
        >>> texts = model_input("It is 3 km long.", "It is 2 miles long.", model.config)
        >>> logits = model(**tokenizer(*texts, truncation=True, return_tensors="pt")).logits
    """
    mark = marker({MARKS_KEY: getattr(config, MARKS_KEY, 0)}, "The model")
    return prepared_pairs([(first, second)], mark, getattr(config, LONGER_FIRST_KEY, False))[0]
