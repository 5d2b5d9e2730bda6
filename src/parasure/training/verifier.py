"""Asking a fine-tuned paraphrase model, or a pretrained NLI model, if pairs are paraphrases."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from parasure.common.console import progress
from parasure.common.errors import ModelError
from parasure.common.files import read_json
from parasure.common.labels import PARAPHRASE, Examples, Pair
from parasure.runtime.engines.batching import Logits
from parasure.runtime.engines.quiet import quiet_transformers
from parasure.text.tokens import PairEncoder
from parasure.training.device import choose_compute
from parasure.training.model import copy_tokenizer, label_names, load_classifier, predict
from parasure.training.settings import Precision

_ENTAILMENT = "entailment"


class Verifier:
    """A trained classifier that scores pairs through torch.

    It runs in float32 by default, so that the splits depend little on the hardware. A model that
    Parasure didn't save needs `max_length`.
    """

    def __init__(
        self, folder: Path, precision: Precision = "float32", max_length: int | None = None
    ) -> None:
        self._compute = choose_compute(precision)
        self._model: Any = load_classifier(folder)
        self._model.to(self._compute.device)
        self.labels = label_names(self._model)
        if max_length is None:
            max_length = read_json(folder / "tokenizer_config.json")["model_max_length"]
            self._encoder = PairEncoder(folder, max_length)
        else:
            with tempfile.TemporaryDirectory() as copy:
                self._encoder = copy_tokenizer(folder, max_length, Path(copy))

    def logits(
        self, pairs: Sequence[Pair], title: str | None = None, in_order: bool = False
    ) -> Logits:
        """Return each pair's logits, with a progress bar if there is a `title`.

        `in_order` keeps each pair's sentences in their given order, which an NLI model needs.
        """
        inputs = (self._encoder.encode_in_order if in_order else self._encoder.encode)(pairs)
        with progress(title, len(pairs)) as bar, self._compute.autocast():
            return predict(self._model, self._encoder, inputs, bar.update)

    def calls_paraphrase(
        self, pairs: Sequence[Pair], title: str | None = None
    ) -> NDArray[np.bool_]:
        """Return whether the model takes each pair for a paraphrase.

        An NLI model does so if either sentence entails the other.
        """
        if PARAPHRASE in self.labels:
            label, views = PARAPHRASE, [self.logits(pairs, title)]
        else:
            orders = pairs, [(second, first) for first, second in pairs]
            label, views = _ENTAILMENT, [self.logits(order, title, True) for order in orders]
        return np.asarray((np.argmax(views, axis=2) == self.labels.index(label)).any(axis=0))

    def accuracy(self, examples: Examples, title: str) -> float:
        """Return the share of binary examples that `calls_paraphrase` gets right."""
        truth = examples.truth == examples.labels.index(PARAPHRASE)
        return float(np.mean(self.calls_paraphrase(examples.pairs, title) == truth))


def adopt_nli_model(pretrained: Path, max_length: int, output: Path) -> None:
    """Save a pretrained NLI model as a verifier, without training it."""
    model = load_classifier(pretrained)
    if _ENTAILMENT not in label_names(model):
        raise ModelError(
            f"The NLI verifier's labels are {', '.join(label_names(model))}, without entailment. "
            "Name an NLI model as the profile's nli_encoder in params.yaml."
        )
    copy_tokenizer(pretrained, max_length, output)
    with quiet_transformers():
        model.save_pretrained(output)
