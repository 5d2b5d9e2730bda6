"""Where a model trains and in which precision, with cheaper dropout for a CPU."""

from dataclasses import dataclass
from functools import cache, lru_cache

import psutil
import torch
from torch import Tensor, nn

from parasure.common.console import say
from parasure.common.errors import first_line
from parasure.runtime.engines import hardware
from parasure.training.settings import Precision

_PATTERN_OFFSETS = 2**20
_LARGEST_TENSOR = 2**22  # values


@dataclass(frozen=True)
class ComputeSettings:
    """The device that a model runs on, and the precision of its forward pass."""

    device: str
    precision: str

    def prepare_for_training(self, model: nn.Module) -> None:
        """Move the model to the device, and on a CPU give it the cheaper dropout."""
        model.to(self.device)
        if self.device == "cpu":
            cheapen_dropout(model)

    def free_bytes(self) -> int:
        """Return how much of the device's memory is free."""
        if self.device == "cuda":
            return torch.cuda.mem_get_info()[0]
        return int(psutil.virtual_memory().available)

    def autocast(self) -> torch.autocast:
        """Return the context in which a forward pass uses this precision."""
        dtype = getattr(torch, self.precision)
        return torch.autocast(self.device, dtype, enabled=self.precision != "float32")


def choose_compute(precision: Precision = "auto") -> ComputeSettings:
    """Choose CUDA if it is available and `PARASURE_DEVICE` allows it, and otherwise the CPU.

    `auto` selects half precision only where the hardware supports it.
    """
    device = "cuda" if hardware.gpu() == "cuda" and _cuda_works() else "cpu"
    if precision != "auto":
        return ComputeSettings(device, precision)
    if device == "cuda":
        has_bfloat16 = torch.cuda.is_bf16_supported(including_emulation=False)
        return ComputeSettings(device, "bfloat16" if has_bfloat16 else "float16")
    features = torch.cpu.get_capabilities()
    has_bfloat16 = any(features.get(name) for name in ("avx512_bf16", "amx_bf16"))
    return ComputeSettings(device, "bfloat16" if has_bfloat16 else "float32")


@cache
def _cuda_works() -> bool:
    """Run one kernel, since torch calls a card available that its build has no kernels for."""
    try:
        torch.ones(2, device="cuda").sum().item()
    except (AssertionError, RuntimeError) as error:  # the first is from a build without CUDA
        say(f"warning: torch can't use the GPU ({first_line(error)}), so this runs on the CPU.")
        return False
    return True


def cheapen_dropout(model: nn.Module) -> None:
    """Take each dropout mask from one long random pattern, at a random start.

    On a CPU, drawing a random number for each value takes a sixth of a training step.
    """
    for name, module in list(model.named_modules()):
        if type(module) is nn.Dropout and 0 < module.p < 1:
            model.set_submodule(name, _PatternDropout(module.p).train(module.training))


class _PatternDropout(nn.Dropout):
    def forward(self, input: Tensor) -> Tensor:
        if not self.training or input.numel() > _LARGEST_TENSOR:
            return super().forward(input)
        start = int(torch.randint(_PATTERN_OFFSETS, ()))
        mask = _pattern(self.p, input.dtype)[start : start + input.numel()]
        return input * mask.view(input.shape)


@lru_cache(maxsize=4)
def _pattern(drop_rate: float, dtype: torch.dtype) -> Tensor:
    """Return scaled dropout masks. Their seed is fixed, so a resumed run gets the same ones."""
    draws = torch.rand(
        _PATTERN_OFFSETS + _LARGEST_TENSOR, generator=torch.Generator().manual_seed(0)
    )
    return ((draws >= drop_rate) / (1 - drop_rate)).to(dtype)
