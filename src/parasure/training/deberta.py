"""Sparing DeBERTa the relative positions that a batch is too short to have.

Each attention layer multiplies every token with all 512 relative positions, then keeps the ones
that occur. Handing it only those gives the same function with far less work on short pairs.
"""

from typing import Any

from torch import nn
from transformers.models.deberta_v2.modeling_deberta_v2 import DisentangledSelfAttention


def trim_relative_positions(model: nn.Module) -> None:
    """Make a DeBERTa-v2 or -v3 model skip unused positions. Other models are left as they are."""
    for module in model.modules():
        if isinstance(module, DisentangledSelfAttention) and module.relative_attention:
            module.register_forward_pre_hook(_keep_the_middle, with_kwargs=True)


def _keep_the_middle(
    attention: Any, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> tuple[tuple[Any, ...], dict[str, Any]]:
    table = kwargs["rel_embeddings"]
    middle = len(table) // 2  # the row of distance zero
    reach = min(middle, args[0].size(-2))
    attention.pos_ebd_size = reach
    return args, {**kwargs, "rel_embeddings": table[middle - reach : middle + reach]}
