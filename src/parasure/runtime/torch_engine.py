"""Running a model on a GPU. Imports torch. The device `torch-cpu` runs this code without one."""

import threading
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
import transformers
from transformers import AutoModelForSequenceClassification

from parasure.common.console import say
from parasure.common.errors import HardwareError, ModelError, first_line
from parasure.runtime.batching import Logits, finite, padded_batch
from parasure.runtime.encoding import Batch, EncodedPair, PairEncoder
from parasure.runtime.hardware import processor
from parasure.runtime.lean import Lean, input_names
from parasure.runtime.manifest import damaged

_TOKENS = {"cuda": 65_536, "mps": 8192, "cpu": 2048}


def torch_device(name: str) -> torch.device:
    kind, _, number = name.removeprefix("torch-").partition(":")
    count = {"cuda": torch.cuda.device_count, "mps": torch.mps.device_count}.get(kind, lambda: 1)()
    if int(number or 0) >= count:
        raise HardwareError(
            f"torch {torch.__version__} finds no device {name}. "
            "Check the driver and the build of torch, or use --device cpu."
        )
    return torch.device(name.removeprefix("torch-"))


class TorchEngine:
    block_bytes = 1_048_576
    same_in_any_batch = False

    def __init__(self, folder: Path, device: str, precision: str, max_length: int) -> None:
        self._device = torch_device(device)
        self.tokens = _TOKENS[self._device.type]  # the most in a batch
        self._one_at_a_time = threading.Lock()
        transformers.logging.disable_progress_bar()
        try:
            model = AutoModelForSequenceClassification.from_pretrained(
                folder, dtype=getattr(torch, precision)
            )
        except Exception as error:  # each weight format and architecture raises its own kind
            raise damaged(folder, error) from error
        self._inputs = input_names(model)
        try:
            self._network = Lean(model.to(self._device)).freeze(max_length)
        except RuntimeError as error:
            raise HardwareError(
                f"Can't put the model on {device} ({first_line(error)}). "
                "Free the device, or use --device cpu."
            ) from error

    def hardware(self) -> str:
        is_cuda = self._device.type == "cuda"
        return torch.cuda.get_device_name(self._device) if is_cuda else processor()

    def logits(
        self,
        encoder: PairEncoder,
        pairs: Sequence[EncodedPair],
        classes: int,
        advance: Callable[[int], object],
    ) -> Logits:
        """Results stay on the device until the end, so the next batch is prepared meanwhile."""
        order = sorted(range(len(pairs)), key=lambda position: -len(pairs[position].ids))
        lengths = [len(pairs[position].ids) for position in order]
        found, done = [], 0
        with self._one_at_a_time, torch.inference_mode():
            while done < len(order):
                size = padded_batch(lengths[done:], self.tokens)
                batch = encoder.pad([pairs[position] for position in order[done : done + size]])
                if (logits := self._unless_too_large(batch)) is not None:
                    found.append(logits)
                    done += size
                    advance(size)
            ordered = np.empty((len(pairs), classes))
            if found:
                ordered[order] = torch.cat(found).float().cpu().numpy()
        return finite(ordered)

    def _unless_too_large(self, batch: Batch) -> torch.Tensor | None:
        """When memory runs out, halve the batches from now on."""
        rows, width = batch["input_ids"].shape
        try:
            return self._forward(batch)
        except RuntimeError as error:  # only CUDA has a class for it
            if not isinstance(error, torch.OutOfMemoryError) and "out of memory" not in str(error):
                raise
        if rows == 1:
            raise ModelError(
                f"{self._device} has no memory for even one pair. Free it, or use --device cpu."
            )
        self.tokens = rows // 2 * width
        say(f"{self._device} ran out of memory. Batches now have up to {self.tokens:,} tokens.")
        return None

    def _forward(self, batch: Batch) -> torch.Tensor:
        inputs = {}
        for name in self._inputs:
            values = torch.from_numpy(batch[name])
            if self._device.type == "cuda":
                inputs[name] = values.pin_memory().to(self._device, non_blocking=True)
            else:
                inputs[name] = values.to(self._device)
        logits: torch.Tensor = self._network(**inputs)
        return logits
