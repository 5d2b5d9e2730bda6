"""Running a model on a GPU. Imports torch. The device `torch-cpu` runs this code without one."""

import threading
from pathlib import Path

import numpy as np
import torch
from transformers import AutoModelForSequenceClassification

from parasure.common.console import say
from parasure.common.errors import HardwareError, damaged, first_line
from parasure.runtime.engines.batching import EngineJob, Logits, finite, padded_batch
from parasure.runtime.engines.fast_encoder import FastEncoder, input_names
from parasure.runtime.engines.hardware import processor
from parasure.runtime.engines.quiet import quiet_transformers
from parasure.text.tokens import Batch

_TOKENS = {"cuda": 65_536, "mps": 8192, "cpu": 2048}
_ALIGNMENT = 8  # of a batch's width, which tensor cores and the fused kernels need


class TorchEngine:
    """Runs a `transformers` model on a GPU, in padded batches."""

    block_bytes = 1_048_576
    same_in_any_batch = False

    @quiet_transformers()
    def __init__(self, folder: Path, device: str, precision: str, max_length: int) -> None:
        self._device = _find_device(device)
        self.tokens = _TOKENS[self._device.type]  # the most in a batch
        self._lock = threading.Lock()
        try:
            model = AutoModelForSequenceClassification.from_pretrained(
                folder, dtype=getattr(torch, precision)
            )
        except Exception as error:  # each weight format and architecture raises its own kind
            raise damaged(folder, error) from error
        self._inputs = input_names(model)
        try:
            self._network = FastEncoder(model.to(self._device)).freeze(max_length)
        except RuntimeError as error:
            raise self._hardware_error(error) from error

    def hardware(self) -> str:
        """Name the GPU, or the processor if the device is not CUDA."""
        is_cuda = self._device.type == "cuda"
        return torch.cuda.get_device_name(self._device) if is_cuda else processor()

    def logits(self, work: EngineJob) -> Logits:
        """Compute the logits of the job's pairs, in their order."""
        try:
            with self._lock, torch.inference_mode():
                return finite(self._logits(work))
        except RuntimeError as error:
            raise self._hardware_error(error) from error

    def _logits(self, work: EngineJob) -> Logits:
        """Keep results on the device until the end, so that it never waits for the host."""
        order = sorted(range(len(work.pairs)), key=lambda row: -len(work.pairs[row].ids))
        pairs = [work.pairs[row] for row in order]
        aligned = (len(pair.ids) + -len(pair.ids) % _ALIGNMENT for pair in pairs)
        widths = [min(width, work.encoder.max_length) for width in aligned]
        batches = []
        done = 0
        while done < len(pairs):
            size = padded_batch(widths[done:], self.tokens)
            batch = work.encoder.pad(pairs[done : done + size], widths[done])
            if (logits := self._try_batch(batch)) is not None:
                batches.append(logits)
                done += size
                work.advance(size)
        work.meanwhile()
        ordered = np.empty((len(pairs), work.classes))
        if batches:
            ordered[order] = torch.cat(batches).float().cpu().numpy()
        return ordered

    def _hardware_error(self, error: RuntimeError) -> HardwareError:
        return HardwareError(
            f"The model can't run on {self._device} ({first_line(error)}). "
            "Free the device and check its driver, or use --device cpu."
        )

    def _try_batch(self, batch: Batch) -> torch.Tensor | None:
        """Score a batch. If memory runs out, halve all later batches and return None."""
        rows, width = batch["input_ids"].shape
        try:
            return self._forward(batch)
        except RuntimeError as error:  # only CUDA has a class for it
            if not isinstance(error, torch.OutOfMemoryError) and "out of memory" not in str(error):
                raise
        if rows == 1:
            raise HardwareError(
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


def _find_device(name: str) -> torch.device:
    kind, _, number = name.removeprefix("torch-").partition(":")
    count = {"cuda": torch.cuda.device_count, "mps": torch.mps.device_count}.get(kind, lambda: 1)()
    if int(number or 0) >= count:
        raise HardwareError(
            f"torch {torch.__version__} finds no device {name}. "
            "Check the driver and the build of torch, or use --device cpu."
        )
    return torch.device(name.removeprefix("torch-"))
