"""Cheaper dropout for a CPU, where drawing a random number for each value takes a sixth of a step.

A mask is a stretch of one long random pattern, from a random start.
"""

from functools import lru_cache

import torch
from torch import Tensor, nn

_STARTS = 2**20
_LARGEST = 2**22  # values in a tensor


def cheapen_dropout(model: nn.Module) -> None:
    for name, module in list(model.named_modules()):
        if type(module) is nn.Dropout and 0 < module.p < 1:
            model.set_submodule(name, _PatternDropout(module.p).train(module.training))


class _PatternDropout(nn.Dropout):
    def forward(self, input: Tensor) -> Tensor:
        if not self.training or input.numel() > _LARGEST:
            return super().forward(input)
        start = int(torch.randint(_STARTS, ()))
        mask = _pattern(self.p, input.dtype)[start : start + input.numel()]
        return input * mask.view(input.shape)


@lru_cache(maxsize=4)
def _pattern(share: float, dtype: torch.dtype) -> Tensor:
    """From a generator of its own, so that it is the same in a resumed run."""
    draws = torch.rand(_STARTS + _LARGEST, generator=torch.Generator().manual_seed(0))
    return ((draws >= share) / (1 - share)).to(dtype)
