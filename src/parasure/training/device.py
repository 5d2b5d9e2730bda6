"""Where a model trains, and in which precision."""

from dataclasses import dataclass

import torch

from parasure.training.settings import Precision


@dataclass(frozen=True)
class Compute:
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


def choose_compute(precision: Precision = "auto") -> Compute:
    """CUDA if there is one. `auto` takes half precision only where the hardware has it."""
    device = "cuda" if torch.cuda.is_available() else "cpu"
    if precision != "auto":
        return Compute(device, precision)
    if device == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
        return Compute(device, "bfloat16" if native else "float16")
    features = torch.cpu.get_capabilities()
    native = any(features.get(name) for name in ("avx512_bf16", "amx_bf16"))
    return Compute(device, "bfloat16" if native else "float32")
