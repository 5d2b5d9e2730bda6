"""Training a small LoRA adapter in place of an encoder's own weights, and merging one into it."""

from pathlib import Path
from typing import Any

from peft import LoraConfig, PeftModel, get_peft_model, load_peft_weights, set_peft_model_state_dict
from torch import nn
from transformers import PreTrainedModel

ADAPTER_FOLDER = "adapter"


def add_adapter(model: PreTrainedModel, rank: int, start: Path | None = None) -> Any:
    """Adapt each linear layer that isn't frozen. Only the adapter and the head then train.

    `model` is changed in place. The result is `peft`'s view of it, for `save_and_merge`. The
    adapter is new, or has the weights of the one in `start`.
    """
    *layers, head = (
        name
        for name, module in model.named_modules()
        if isinstance(module, nn.Linear) and module.weight.requires_grad
    )
    config = LoraConfig(r=rank, lora_alpha=2 * rank, target_modules=layers, modules_to_save=[head])
    adapted = get_peft_model(model, config)
    if start:
        set_peft_model_state_dict(adapted, load_peft_weights(str(start), device="cpu"))
    return adapted


def save_and_merge(adapted: Any, folder: Path, encoder: str) -> PreTrainedModel:
    """Save the adapter in float16, and return the model with those very weights merged in."""
    config = adapted.active_peft_config
    config.base_model_name_or_path, _, revision = encoder.partition("@")
    config.revision = revision or None
    config.target_modules = sorted(config.target_modules)  # a set's order differs between runs
    weights = {name: p.detach().half() for name, p in adapted.named_parameters() if p.requires_grad}
    adapted.save_pretrained(folder, state_dict=weights, save_embedding_layers=False)
    (folder / "README.md").unlink()  # peft's blank form for a model card
    adapted.load_state_dict(weights, strict=False)
    merged: PreTrainedModel = adapted.merge_and_unload()
    return merged


def merge_adapter(model: PreTrainedModel, folder: Path) -> PreTrainedModel:
    """Return the model with the saved adapter merged into its weights."""
    adapted: Any = PeftModel.from_pretrained(model, folder, torch_device="cpu")
    merged: PreTrainedModel = adapted.merge_and_unload()
    return merged
