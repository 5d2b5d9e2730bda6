"""Where a model trains and in which precision, with cheaper dropout for a CPU."""

from dataclasses import dataclass
from functools import lru_cache

import torch
from torch import Tensor, nn

from parasure.training.settings import Precision

_STARTS = 2**20
_LARGEST = 2**22  # values in a tensor


@dataclass(frozen=True)
class ComputeSettings:
    device: str
    precision: str

    def place(self, model: torch.nn.Module) -> None:
        model.to(self.device)

    def autocast(self) -> torch.autocast:
        dtype = getattr(torch, self.precision)
        return torch.autocast(self.device, dtype, enabled=self.precision != "float32")

    def loss_scaler(self) -> torch.amp.GradScaler:
        """Only float16 has so few exponent bits that small gradients vanish."""
        return torch.amp.GradScaler(self.device, enabled=self.precision == "float16")


def choose_compute(precision: Precision = "auto") -> ComputeSettings:
    """CUDA if there is one. `auto` takes half precision only where the hardware has it."""
    device = "cuda" if torch.cuda.is_available() else "cpu"
    if precision != "auto":
        return ComputeSettings(device, precision)
    if device == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
        return ComputeSettings(device, "bfloat16" if native else "float16")
    features = torch.cpu.get_capabilities()
    native = any(features.get(name) for name in ("avx512_bf16", "amx_bf16"))
    return ComputeSettings(device, "bfloat16" if native else "float32")


def cheapen_dropout(model: nn.Module) -> None:
    """Take each dropout mask from one long random pattern, at a random start.

    On a CPU, drawing a random number for each value takes a sixth of a training step.
    """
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
