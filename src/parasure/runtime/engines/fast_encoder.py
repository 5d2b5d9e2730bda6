"""A faster forward pass for BERT, RoBERTa and DeBERTa classifiers. Imports torch.

It computes the same function as `transformers`, with less work:
- The last layer computes only the first token, which is all that the head reads.
- DeBERTa multiplies tokens only with the distances that a batch can have, not with all 512, and
  reads the products through a strided view instead of gathering them.
- Once frozen, DeBERTa's projections of those distances are computed once.
- Attention is torch's fused kernel, with the distances' scores as its bias.
"""

import math
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel
from transformers.models.deberta_v2.modeling_deberta_v2 import make_log_bucket_position

_BERTS = ("bert", "roberta", "xlm-roberta")
# cuDNN's attention kernel is left out, because it makes a new plan for each shape.
_KERNELS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]
# For each head, what queries and what keys are multiplied with: (heads, head size, distances).
_Distances = tuple[Tensor, Tensor]


@dataclass(frozen=True)
class _Layer:
    module: Any
    query: nn.Linear
    key: nn.Linear
    value: nn.Linear


class FastEncoder(nn.Module):
    """A faster forward pass that shares `model`'s parameters.

    Other architectures run unchanged. Without `fused`, attention uses plain matrix products.
    """

    def __init__(self, model: Any, fused: bool = True) -> None:
        super().__init__()
        self.model = model
        self._fused = fused
        self.train(model.training)
        self._relative = _is_plain_deberta(model.config)
        self._layers = _layers(model) if self._relative or _is_plain_bert(model.config) else []
        self._frozen: list[_Distances] = []

    @torch.no_grad()
    def freeze(self, max_length: int) -> "FastEncoder":
        """Switch to inference on up to `max_length` tokens. The weights must not change after."""
        self.eval()
        if self._relative:
            table = self._distance_table(max_length)
            self._frozen = [self._project(layer, table) for layer in self._layers]
        return self

    @sdpa_kernel(_KERNELS)
    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        token_type_ids: Tensor | None = None,
    ) -> Tensor:
        """Compute the logits. Without a mask, no token is taken for padding."""
        if not self._layers:
            segments = {} if token_type_ids is None else {"token_type_ids": token_type_ids}
            logits: Tensor = self.model(input_ids, attention_mask=attention_mask, **segments).logits
            return logits
        states = self.model.base_model.embeddings(input_ids, token_type_ids=token_type_ids)
        pairs, length = input_ids.shape
        padding = None
        if attention_mask is not None:
            padding = torch.where(attention_mask[:, None, None, :] > 0, 0.0, -torch.inf)
        table = self._distance_table(length) if self._relative and not self._frozen else None
        for number, layer in enumerate(self._layers):
            distances = None if table is None else self._project(layer, table)
            if self._frozen:
                distances = _nearest(self._frozen[number], length)
            query_states = states[:, :1] if layer is self._layers[-1] else states
            attended = self._attend(
                layer, query_states, states, distances, padding, (pairs, length)
            )
            states = layer.module.attention.output(attended, query_states)
            states = layer.module.output(layer.module.intermediate(states), states)
        return self._head(states)

    def _attend(
        self,
        layer: _Layer,
        query_states: Tensor,
        states: Tensor,
        distances: _Distances | None,
        padding: Tensor | None,
        shape: tuple[int, int],
    ) -> Tensor:
        """Compute self-attention. `shape` is passed in so that an ONNX graph reads it once."""
        config = self.model.config
        heads = config.num_attention_heads
        size = config.hidden_size // heads

        def by_head(projected: Tensor) -> Tensor:
            return projected.view(shape[0], -1, heads, size).transpose(1, 2)

        query = by_head(layer.query(query_states))
        key, value = by_head(layer.key(states)), by_head(layer.value(states))
        bias = None if padding is None else padding.to(query.dtype)
        if distances:
            score = _all_distance_scores if query_states is states else _first_distance_scores
            scores = score(query, key, distances, shape)
            bias = scores if bias is None else scores + bias
        dropout = layer.module.attention.self.dropout
        # A CPU's fused kernel has no dropout and no gradient for the bias.
        if self._fused and not (query.is_cpu and (self.training or torch.is_grad_enabled())):
            attended = functional.scaled_dot_product_attention(
                query, key, value, bias, dropout.p * self.training, scale=self._scale()
            )
        else:
            scores = query @ key.transpose(2, 3) * self._scale()
            weights = (scores if bias is None else scores + bias).softmax(3)
            attended = dropout(weights) @ value
        return attended.transpose(1, 2).reshape(shape[0], -1, config.hidden_size)

    def _scale(self) -> float:
        size = self.model.config.hidden_size // self.model.config.num_attention_heads
        return 1 / math.sqrt(size * (3 if self._relative else 1))  # DeBERTa sums three scores

    def _distance_table(self, length: int) -> Tensor:
        """Return the embeddings of the distances from `-length` to `length`."""
        encoder = self.model.base_model.encoder
        table = encoder.get_rel_embedding()
        distances = torch.arange(-length, length + 1, device=table.device)
        rows = make_log_bucket_position(
            distances, encoder.position_buckets, encoder.max_relative_positions
        )
        embeddings: Tensor = table[(rows.long() + len(table) // 2).clamp(0, len(table) - 1)]
        return embeddings

    def _project(self, layer: _Layer, table: Tensor) -> _Distances:
        """Project the distances: falling for queries and rising for keys, as `skew` needs."""
        table = layer.module.attention.self.pos_dropout(table)
        heads = self.model.config.num_attention_heads

        def by_head(projected: Tensor) -> Tensor:
            return (projected * self._scale()).T.reshape(heads, -1, len(projected)).contiguous()

        return by_head(layer.key(table[:-1].flip(0))), by_head(layer.query(table[1:]))

    def _head(self, states: Tensor) -> Tensor:
        model = self.model
        if "roberta" not in model.config.model_type:  # RoBERTa's classifier does its own pooling
            states = model.dropout((model if self._relative else model.base_model).pooler(states))
        logits: Tensor = model.classifier(states)
        return logits


def input_names(model: Any) -> list[str]:
    """List the tensors that the model takes."""
    has_segments = getattr(model.config, "type_vocab_size", 0) > 1
    return ["input_ids", "attention_mask", *(["token_type_ids"] if has_segments else [])]


def _all_distance_scores(
    query: Tensor, key: Tensor, distances: _Distances, shape: tuple[int, int]
) -> Tensor:
    pairs, n = shape
    heads = len(distances[0])

    def skew(products: Tensor) -> Tensor:
        """From each row of an `n` by `2n` matrix, take `n` columns from column `n - 1 - row`."""
        return products.view(pairs, heads, -1)[..., n - 1 : -1].view(pairs, heads, n, -1)[..., :n]

    return skew(query @ distances[0]) + skew(key @ distances[1]).transpose(2, 3)


def _first_distance_scores(
    query: Tensor, key: Tensor, distances: _Distances, shape: tuple[int, int]
) -> Tensor:
    for_queries, for_keys = distances
    n = shape[1]
    backwards = for_keys[..., :n].flip(2).transpose(1, 2)
    return query @ for_queries[..., n - 1 : -1] + (key * backwards).sum(3).unsqueeze(2)


def _nearest(distances: _Distances, length: int) -> _Distances:
    middle = int(distances[0].size(2)) // 2
    for_queries, for_keys = (table[..., middle - length : middle + length] for table in distances)
    return for_queries, for_keys


def _layers(model: Any) -> list[_Layer]:
    suffix = "_proj" if model.config.model_type == "deberta-v2" else ""
    names = [name + suffix for name in ("query", "key", "value")]
    return [
        _Layer(layer, *(getattr(layer.attention.self, name) for name in names))
        for layer in model.base_model.encoder.layer
    ]


def _is_plain_bert(config: Any) -> bool:
    return config.model_type in _BERTS and not getattr(config, "is_decoder", False)


def _is_plain_deberta(config: Any) -> bool:
    """Return whether the model has DeBERTa-v3's standard attention."""
    size = config.hidden_size // config.num_attention_heads if hasattr(config, "hidden_size") else 0
    return (
        config.model_type == "deberta-v2"
        and config.relative_attention
        and getattr(config, "share_att_key", False)
        and sorted(config.pos_att_type or []) == ["c2p", "p2c"]
        and getattr(config, "position_buckets", 0) > 0
        and getattr(config, "attention_head_size", size) == size
        and not getattr(config, "conv_kernel_size", 0)
    )
