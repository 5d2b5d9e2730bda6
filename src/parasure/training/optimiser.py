"""AdamW with its schedule."""

from typing import Any

import torch
from transformers import get_linear_schedule_with_warmup

from parasure.common.errors import ModelError
from parasure.training.device import ComputeSettings


class Optimiser:
    """AdamW with a linear schedule and gradient clipping, for the parameters not frozen."""

    def __init__(
        self,
        model: torch.nn.Module,
        compute: ComputeSettings,
        steps: int,
        learning_rate: float,
        warmup: float,
        weight_decay: float,
    ) -> None:
        self._model = model
        self._trained = {name: p for name, p in model.named_parameters() if p.requires_grad}
        groups: list[dict[str, Any]] = [
            {"params": [p for p in self._trained.values() if p.ndim > 1]},
            {"params": [p for p in self._trained.values() if p.ndim <= 1], "weight_decay": 0},
        ]
        self._adam = torch.optim.AdamW(
            groups, lr=learning_rate, weight_decay=weight_decay, fused=True
        )
        self._schedule = get_linear_schedule_with_warmup(self._adam, int(warmup * steps), steps)
        # Only float16 has so few exponent bits that small gradients vanish.
        self._scaler = torch.amp.GradScaler(compute.device, enabled=compute.precision == "float16")

    def step(self, loss: torch.Tensor) -> None:
        """Update the weights from a batch's loss. Raise `ModelError` if it is not finite."""
        if not loss.isfinite():
            raise ModelError(
                f"The loss is not a finite number at step {self._schedule.last_epoch + 1}. "
                "Lower learning_rate in params.yaml, or set precision: float32."
            )
        self._scaler.scale(loss).backward()
        self._scaler.unscale_(self._adam)
        torch.nn.utils.clip_grad_norm_(self._trained.values(), 1.0)
        self._scaler.step(self._adam)
        self._scaler.update()
        self._schedule.step()
        self._adam.zero_grad()

    def weights(self) -> dict[str, torch.Tensor]:
        """Return a copy of the trained parameters, on the CPU."""
        return {name: p.detach().to("cpu", copy=True) for name, p in self._trained.items()}

    def state(self) -> dict[str, Any]:
        """Return what `restore` needs, including the trained parameters."""
        return {
            "weights": self.weights(),
            "optimiser": self._adam.state_dict(),
            "schedule": self._schedule.state_dict(),
            "scaler": self._scaler.state_dict(),
        }

    def restore(self, state: dict[str, Any]) -> None:
        """Load the model's and the optimiser's state from a checkpoint."""
        self._model.load_state_dict(state["weights"], strict=False)
        self._adam.load_state_dict(state["optimiser"])
        self._schedule.load_state_dict(state["schedule"])
        self._scaler.load_state_dict(state["scaler"])
