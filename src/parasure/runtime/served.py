"""The function that is served and calibrated: from raw sentence pairs to logits."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from parasure.common.errors import ModelError
from parasure.common.files import sha256
from parasure.runtime import normalise
from parasure.runtime.batching import Logits, compute_logits
from parasure.runtime.encoding import Batch, Pair, PairEncoder
from parasure.runtime.manifest import DEFAULT_BACKEND, TRANSFORMERS_FOLDER, Manifest, damaged


@dataclass(frozen=True)
class Outputs:
    logits: Logits
    truncated: NDArray[np.bool_]


class ServedModel:
    """A bundle's normalisation, tokenizer and ONNX model, in float32 on the CPU."""

    def __init__(self, bundle: Path, manifest: Manifest) -> None:
        if manifest.normalisation != normalise.VERSION:
            raise ModelError(
                f"{bundle} needs text normalisation {manifest.normalisation}, and this Parasure "
                f"has {normalise.VERSION}. Upgrade Parasure."
            )
        self._classes = len(manifest.labels)
        self._encoder = PairEncoder(bundle / TRANSFORMERS_FOLDER, manifest.max_length)
        backend = manifest.backends[DEFAULT_BACKEND]
        path = bundle / backend.file
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 3
        try:
            if sha256(path) != backend.sha256:
                raise ValueError("it is not the model that the manifest describes")
            self._session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
        except Exception as error:  # ONNX Runtime's errors have no base class of their own
            raise damaged(path, error) from error
        self._inputs = [node.name for node in self._session.get_inputs()]

    def run(
        self,
        pairs: Sequence[Pair],
        advance: Callable[[int], object] | None = None,
        blocks: Sequence[int] = (),
    ) -> Outputs:
        """`blocks` are the sizes of runs of pairs that must not share a batch."""
        encoded = self._encoder.encode(pairs)
        logits = [
            compute_logits(self._forward, self._encoder, encoded[a:b], self._classes, advance)
            for a, b in pairwise(accumulate(blocks or [len(pairs)], initial=0))
        ]
        truncated = np.array([pair.truncated for pair in encoded], dtype=bool)
        return Outputs(np.concatenate(logits), truncated)

    def _forward(self, batch: Batch) -> NDArray[np.float32]:
        logits: NDArray[np.float32]
        (logits,) = self._session.run(None, {name: batch[name] for name in self._inputs})
        return logits
