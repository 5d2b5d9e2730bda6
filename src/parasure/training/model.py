"""Loading a pair classifier, and preparing a pretrained encoder to become one."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn
from transformers import (
    AutoConfig,
    AutoModelForSequenceClassification,
    AutoTokenizer,
    PreTrainedModel,
)

from parasure.common.console import say
from parasure.common.errors import ModelError, ParameterError, first_line
from parasure.common.labels import DIRECTIONS, label_of
from parasure.runtime.engines.batching import Logits, compute_logits
from parasure.runtime.engines.fast_encoder import FastEncoder, input_names
from parasure.runtime.engines.quiet import quiet_transformers
from parasure.text.tokens import (
    LONGER_FIRST_KEY,
    MARKS_KEY,
    MARKS_VERSION,
    Batch,
    EncodedPair,
    PairEncoder,
)
from parasure.training.settings import Recipe

# A new output starts from the checkpoint's output of the same name, or with `nli_head` from these,
# which are those of an NLI model and of `general`.
_RELATIVES = {
    "precise": ["entailment"],
    "imprecise": ["entailment", "neutral"],
    "imprecise_longer": ["entailment"],
    "imprecise_shorter": ["neutral"],
    "imprecise_both": ["neutral"],
    "relevant": ["neutral"],
    "irrelevant": ["neutral", "contradiction"],
    "paraphrase": ["entailment", "neutral", "precise", *DIRECTIONS],
    "not_paraphrase": ["neutral", "contradiction", "relevant", "irrelevant"],
}


@quiet_transformers()
def load_classifier(folder: Path, **config: Any) -> PreTrainedModel:
    """Load a sequence classifier in float32. `config` goes to `from_pretrained`."""
    try:
        model: PreTrainedModel = AutoModelForSequenceClassification.from_pretrained(
            folder, dtype=torch.float32, **config
        )
    except Exception as error:  # each weight format and architecture raises its own kind
        raise ModelError(
            f"Can't load {folder} as a pair classifier ({first_line(error)}). "
            "Name an encoder that AutoModelForSequenceClassification supports."
        ) from error
    return model


@quiet_transformers()
def copy_tokenizer(
    source: Path, max_length: int, folder: Path, changes: Mapping[str, Any] | None = None
) -> PairEncoder:
    """Save the tokenizer with its length limit, and return the encoder of that saved copy.

    `transformers` rebuilds a tokenizer as it loads, so the copy is what scoring will see.
    `changes` are made to the model's configuration, which says how its input is prepared.
    """
    try:
        tokenizer = AutoTokenizer.from_pretrained(source, model_max_length=max_length)
        config = AutoConfig.from_pretrained(source)
    except Exception as error:  # `tokenizers` raises plain exceptions for a damaged file
        raise ModelError(
            f"Can't load the tokenizer in {source} ({first_line(error)}). Name another encoder."
        ) from error
    # Without tokenizer files, transformers makes one of special tokens only and raises nothing.
    if len(tokenizer) <= len(tokenizer.all_special_tokens):
        raise ModelError(f"{source} has no tokenizer files. Save the tokenizer beside the model.")
    tokenizer.save_pretrained(folder)
    config.update(dict(changes or {}))
    config.save_pretrained(folder)
    return PairEncoder(folder, max_length)


def label_names(model: PreTrainedModel) -> list[str]:
    """Return the names of the model's outputs, in order and in lower case."""
    names = model.config.id2label or {}
    return [name.lower() for _, name in sorted(names.items())]


def input_format(outputs: Sequence[str], recipe: Recipe) -> dict[str, Any]:
    """Return the keys of a model's configuration that say how its input is prepared."""
    marks = {MARKS_KEY: MARKS_VERSION if recipe.marks else 0}
    return marks | {LONGER_FIRST_KEY: True} if DIRECTIONS[0] in outputs else marks


def prepare_classifier(folder: Path, labels: Sequence[str], recipe: Recipe) -> PreTrainedModel:
    """Load an encoder with an output for each label, cut and frozen as the recipe says."""
    model = load_classifier(folder)
    _replace_head(model, labels, _RELATIVES if recipe.nli_head else {})
    _cut_and_freeze(model, recipe)
    model.config.update(input_format(labels, recipe))
    return model


def forward(
    model: PreTrainedModel, batch: Batch, network: FastEncoder | None = None
) -> torch.Tensor:
    """Return a batch's logits from `network`, or without it from the code in `transformers`."""
    inputs = {name: torch.from_numpy(batch[name]).to(model.device) for name in input_names(model)}
    logits: torch.Tensor = network(**inputs) if network else model(**inputs).logits
    return logits.float()


@torch.no_grad()
def predict(
    model: PreTrainedModel,
    encoder: PairEncoder,
    pairs: Sequence[EncodedPair],
    advance: Callable[[int], object] | None = None,
) -> Logits:
    """Return the pairs' logits, without gradients. `advance` is told each batch's size."""
    network = FastEncoder(model).freeze(encoder.max_length)

    def run(batch: Batch) -> NDArray[np.float32]:
        return forward(model, batch, network).cpu().numpy()

    return compute_logits(run, encoder, pairs, len(label_names(model)), advance)


@torch.no_grad()
def _replace_head(
    model: PreTrainedModel, labels: Sequence[str], related_outputs: Mapping[str, list[str]]
) -> None:
    """Replace the last linear layer, starting each output from the old ones related to it."""
    name, old_head = [item for item in model.named_modules() if isinstance(item[1], nn.Linear)][-1]
    old_labels = label_names(model)
    head = nn.Linear(old_head.in_features, len(labels))
    nn.init.normal_(head.weight, std=0.02)
    nn.init.zeros_(head.bias)
    for row, label in enumerate(labels):
        same = [old for old in old_labels if label in (old, label_of(old))]
        relatives = same or related_outputs.get(label, [])
        if rows := [old_labels.index(relative) for relative in relatives if relative in old_labels]:
            head.weight[row] = old_head.weight[rows].mean(dim=0)
    model.set_submodule(name, head)
    model.config.id2label = dict(enumerate(labels))
    model.config.label2id = {label: number for number, label in enumerate(labels)}


def _cut_and_freeze(model: PreTrainedModel, recipe: Recipe) -> None:
    depth = model.config.num_hidden_layers
    kept = min(recipe.layers or depth, depth)
    if recipe.freeze_embeddings:
        for name, parameter in model.base_model.named_parameters():
            # DeBERTa normalises its position table in the encoder, outside any layer.
            if "embeddings" in name or name.startswith("encoder.LayerNorm"):
                parameter.requires_grad = False
    if kept == depth and not recipe.frozen_layers:
        return
    lists = (module for module in model.modules() if isinstance(module, nn.ModuleList))
    stack = next((module for module in lists if len(module) == depth), None)
    if stack is None and recipe.spread_layers and not recipe.frozen_layers:
        say(f"{recipe.encoder} has no list of separate layers to cut, so all are kept.")
        return
    if stack is None:
        raise ParameterError(
            f"{recipe.encoder} has no list of separate layers to cut or freeze. "
            "Remove layers and frozen_layers from its recipe in params.yaml."
        )
    kept_layers = {n * depth // kept if recipe.spread_layers else n for n in range(kept)}
    for number in sorted(set(range(depth)) - kept_layers, reverse=True):
        del stack[number]
    model.config.num_hidden_layers = kept
    if layer_types := getattr(model.config, "layer_types", None):
        model.config.layer_types = [layer_types[number] for number in sorted(kept_layers)]
    stack[: recipe.frozen_layers].requires_grad_(False)
