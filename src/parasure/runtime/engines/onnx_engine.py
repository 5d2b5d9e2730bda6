"""Running a model on the CPU through ONNX Runtime, with one stream of batches for each core."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnxruntime

from parasure.common.errors import damaged
from parasure.runtime.engines.batching import EngineJob, Logits, equal_length_batches, finite
from parasure.runtime.engines.hardware import cores, processor

_TOKENS = 512  # in a batch, so that it stays in the core's cache


def open_session(path: Path) -> onnxruntime.InferenceSession:
    """Load a model to run on one thread for each call. Raises `ModelError` if it is damaged."""
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    options.intra_op_num_threads = 1
    # Without VNNI, the quickest x86 kernel adds two products in 16 bits, which can overflow. The
    # kernel that this asks for gives the same results as VNNI, at half its speed.
    if "vnni" not in processor():
        options.add_session_config_entry("session.x64quantprecision", "1")
    try:
        return onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors have no base class of their own
        raise damaged(path, error) from error


class OnnxEngine:
    """Runs an ONNX model on the CPU."""

    block_bytes = 16_384

    def __init__(self, path: Path, precision: str) -> None:
        # Integer products are exact, and the rest is computed pair by pair.
        self.same_in_any_batch = precision == "int8"
        self._session = open_session(path)
        self._inputs = [node.name for node in self._session.get_inputs()]

    def hardware(self) -> str:
        """Name the processor."""
        return processor()

    def logits(self, work: EngineJob) -> Logits:
        """Compute the logits of the job's pairs, in their order."""
        pairs = work.pairs

        def forward(positions: list[int]) -> Logits:
            batch = work.encoder.pad([pairs[position] for position in positions])
            inputs = {name: batch[name] for name in self._inputs}
            batch_logits: Logits = self._session.run(None, inputs)[0]
            return batch_logits

        logits = np.empty((len(pairs), work.classes))
        # The largest go first, so that the streams end together.
        batches = sorted(
            equal_length_batches(pairs, _TOKENS), key=lambda b: -len(b) * len(pairs[b[0]].ids)
        )
        streams = ThreadPoolExecutor(cores())
        try:
            results = streams.map(forward, batches)
            work.meanwhile()
            for positions, batch_logits in zip(batches, results, strict=True):
                logits[positions] = batch_logits
                work.advance(len(positions))
        finally:
            streams.shutdown(cancel_futures=True)
        return finite(logits)
