"""Exporting a fine-tuned model to ONNX, as a bundle that is not yet calibrated."""

import shutil
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import torch
from onnxruntime.capi.onnxruntime_pybind11_state import Fail, InvalidArgument, RuntimeException
from transformers import PreTrainedModel

from parasure.common.errors import ModelError, first_line
from parasure.common.files import sha256
from parasure.common.labels import DIRECTIONS, Pair, label_of
from parasure.runtime.engines.batching import Logits, compute_logits
from parasure.runtime.engines.fast_encoder import FastEncoder, input_names
from parasure.runtime.manifest import DEFAULT_BACKEND, TRANSFORMERS_FOLDER, Backend, Manifest
from parasure.runtime.served import ServedModel
from parasure.text import normalise
from parasure.text.tokens import Batch, PairEncoder
from parasure.training.model import forward, label_names, load_classifier

_ONNX_FILE = "onnx/model.onnx"
_CHECKED_PAIRS = 16
_LARGEST_DIFFERENCE = 1e-3
_REMEDY = "Name an encoder of another architecture in params.yaml."
_LIBRARIES = ("parasure", "torch", "transformers", "tokenizers", "onnxruntime")


def export(
    trained: Path, task: str, training: dict[str, Any], check_on: Sequence[Pair], output: Path
) -> None:
    """Export the model in `trained` to `output`, as a bundle with a float32 ONNX back end.

    Raises:
        ModelError: The model can't be exported, or its logits on `check_on` differ from PyTorch's.
    """
    (output / TRANSFORMERS_FOLDER).mkdir(parents=True, exist_ok=True)
    for path in filter(Path.is_file, trained.iterdir()):  # without modes, which may be private
        shutil.copyfile(path, output / TRANSFORMERS_FOLDER / path.name)
    model = load_classifier(trained, attn_implementation="eager").eval()
    encoder = PairEncoder(trained, training["recipe"]["max_length"])
    _write_onnx(model, encoder, output / _ONNX_FILE)
    backend = Backend(file=_ONNX_FILE, sha256=sha256(output / _ONNX_FILE))
    manifest = Manifest(
        task=task,
        labels=tuple(label_names(model)),
        max_length=encoder.max_length,
        normalisation=normalise.VERSION,
        backends={DEFAULT_BACKEND: backend},
        provenance={"training": training, "versions": {name: version(name) for name in _LIBRARIES}},
    )
    longest = (" ".join(check_on[0]) + " ") * encoder.max_length  # to reach every position
    pairs = [*check_on[:_CHECKED_PAIRS], (longest, longest)]
    with _unsupported_architecture(model, Fail, InvalidArgument, RuntimeException):
        served = ServedModel(output, manifest).run(pairs).logits
    difference = np.abs(served - _plain_logits(model, encoder, pairs)).max()
    if difference > _LARGEST_DIFFERENCE:
        raise ModelError(
            f"The ONNX export of the {task} model differs from PyTorch by {difference:.2g} in a "
            f"logit. {_REMEDY}"
        )
    _with_directions(manifest).save(output)


def _with_directions(manifest: Manifest) -> Manifest:
    """If the outputs tell which text says more, record that they make one label together."""
    names = manifest.labels
    if not set(DIRECTIONS) <= set(names):
        return manifest
    labels = tuple(dict.fromkeys(map(label_of, names)))
    outputs = tuple(
        tuple(number for number, name in enumerate(names) if label_of(name) == label)
        for label in labels
    )
    directions = tuple(map(names.index, DIRECTIONS))
    changes = {"labels": labels, "outputs": outputs, "directions": directions}
    return manifest.model_copy(update=changes)


@torch.no_grad()
def _plain_logits(model: PreTrainedModel, encoder: PairEncoder, pairs: Sequence[Pair]) -> Logits:
    """Return the logits of the code in `transformers`, against which the export is checked."""

    def run(batch: Batch) -> Any:
        with _unsupported_architecture(model, Exception):
            return forward(model, batch).numpy()

    return compute_logits(run, encoder, encoder.encode(pairs), len(label_names(model)))


def _write_onnx(model: PreTrainedModel, encoder: PairEncoder, path: Path) -> None:
    names = input_names(model)  # in the order of `FastEncoder.forward`'s parameters
    network = FastEncoder(model, fused=False).freeze(encoder.max_length)
    # Two lengths, so that the traced graph includes the handling of padding.
    example = encoder.pad(encoder.encode([("One.", "Two."), ("One more.", "And a longer one.")]))
    path.parent.mkdir(parents=True, exist_ok=True)
    # The tracer's warnings are ignored, as the export is checked afterwards.
    with warnings.catch_warnings(action="ignore"), _unsupported_architecture(model, Exception):
        torch.onnx.export(
            network,
            tuple(torch.from_numpy(example[name]) for name in names),
            str(path),
            input_names=names,
            output_names=["logits"],
            dynamic_axes={name: {0: "pairs", 1: "tokens"} for name in names},
            opset_version=18,
            dynamo=False,
        )


@contextmanager
def _unsupported_architecture(model: PreTrainedModel, *errors: type[Exception]) -> Iterator[None]:
    """Report a library's failure to run the model. Each architecture fails in its own way."""
    try:
        yield
    except OSError:
        raise
    except errors as error:
        kind = model.config.model_type
        raise ModelError(
            f"Can't export a {kind} model to ONNX ({first_line(error)}). {_REMEDY}"
        ) from error
