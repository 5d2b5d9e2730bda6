"""Turning a float32 ONNX model into one that multiplies 8-bit integers.

- Scales are fixed from sample pairs, so a pair's result doesn't depend on its batch.
- Part of each input channel's range moves into the weights, since a few channels are far larger
  than the rest (SmoothQuant: Xiao et al., 2023).
- Each weight's rounding error is made up for by the weights not yet rounded (GPTQ: Frantar et al.,
  2023).
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray
from onnx import helper, numpy_helper
from scipy import linalg

from parasure.text.tokens import Batch

Matrix = NDArray[np.float32]

_LARGEST_WEIGHT = 127
# Chosen by the error in DeBERTa-v3-base's logits on validation rows.
_SMOOTHING = 0.58
_DAMPING = 0.02
_ROWS_AT_ONCE = 64
_FEWEST_WORDS = 1000  # in a table that is worth quantising


@dataclass
class _Seen:
    """Of the values that entered a layer."""

    low: Any = 0.0
    high: Any = 0.0
    products: Any = 0.0


def quantise(source: Path, samples: Iterable[Batch], target: Path) -> None:
    model = onnx.load(source)
    graph = _Graph(model.graph)
    layers = {node.output[0]: node for node in model.graph.node if graph.is_linear(node)}
    seen = _observe(model, sorted({node.input[0] for node in layers.values()}), samples)
    for node in model.graph.node:
        if node.output[0] in layers:
            graph.add_linear(node, seen[node.input[0]])
        elif graph.is_lookup(node):
            graph.add_lookup(node)
        else:
            graph.keep(node)
    versions = [*model.opset_import, helper.make_opsetid("com.microsoft", 1)]
    built = helper.make_model(graph.build(), opset_imports=versions, ir_version=model.ir_version)
    onnx.save(built, target)


def _observe(model: Any, names: list[str], samples: Iterable[Batch]) -> dict[str, _Seen]:
    model.graph.output.extend(map(helper.make_empty_tensor_value_info, names))
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    del model.graph.output[1:]
    seen = {name: _Seen() for name in names}
    for batch in samples:
        inputs = {node.name: batch[node.name] for node in session.get_inputs()}
        for name, values in zip(names, session.run(names, inputs), strict=True):
            rows, each = values.reshape(-1, values.shape[-1]), seen[name]
            each.low = np.minimum(each.low, rows.min(axis=0))
            each.high = np.maximum(each.high, rows.max(axis=0))
            each.products += rows.T @ rows
    return seen


def round_weights(weights: Matrix, products: Matrix) -> tuple[NDArray[np.int8], Matrix]:
    """Integers, and a scale for each column. `products` is `inputs.T @ inputs` of sample inputs."""
    scale = np.maximum(np.abs(weights).max(axis=0), 1e-12) / _LARGEST_WEIGHT
    order = np.argsort(-np.diag(products), kind="stable")  # the inputs that matter most go first
    damped = products[np.ix_(order, order)].astype(np.float64)
    damped[np.diag_indices_from(damped)] += _DAMPING * np.diag(damped).mean() + 1e-12
    # The upper Cholesky factor of the inverse, without inverting the whole.
    factor = linalg.lapack.dtrtri(linalg.cholesky(damped[::-1, ::-1], lower=True), lower=1)[0]
    spread = (factor / np.diag(factor)[:, None])[::-1, ::-1].astype(np.float32)
    left = weights[order] / scale
    rounded = np.empty_like(left)
    for start in range(0, len(left), _ROWS_AT_ONCE):
        stop = min(start + _ROWS_AT_ONCE, len(left))
        for row in range(start, stop):
            left[row] -= spread[start:row, row] @ (left[start:row] - rounded[start:row])
            rounded[row] = np.rint(left[row]).clip(-_LARGEST_WEIGHT, _LARGEST_WEIGHT)
        left[stop:] -= spread[start:stop, stop:].T @ (left[start:stop] - rounded[start:stop])
    return rounded[np.argsort(order)].astype(np.int8), scale


class _Graph:
    """The quantised graph, as it is built from the nodes of the original, in their order."""

    def __init__(self, original: Any) -> None:
        self._original = original
        self._constants = {tensor.name: tensor for tensor in original.initializer}
        self._readers = defaultdict(list)
        for node in original.node:
            if node.op_type == "Identity" and node.input[0] in self._constants:
                self._constants[node.output[0]] = self._constants[node.input[0]]
            for name in node.input:
                self._readers[name].append(node)
        self._nodes: list[Any] = []
        self._added: list[Any] = []
        self._written: set[str] = set()
        self._quantised: dict[str, tuple[str, str, str]] = {}

    def is_linear(self, node: Any) -> bool:
        return node.op_type == "MatMul" and len(self._shape(node.input[1])) == 2

    def is_lookup(self, node: Any) -> bool:
        shape = self._shape(node.input[0]) if node.op_type == "Gather" else ()
        by_row = not any(attribute.i for attribute in node.attribute)
        return by_row and len(shape) == 2 and shape[0] >= _FEWEST_WORDS

    def keep(self, node: Any) -> None:
        if node.output[0] not in self._written:
            self._nodes.append(node)

    def add_lookup(self, node: Any) -> None:
        table, ids = self._array(node.input[0]), node.input[1]
        scale = np.maximum(np.abs(table).max(axis=1, keepdims=True), 1e-12) / 127
        rows = self._node("Gather", self._constant(np.rint(table / scale).astype(np.int8)), ids)
        floats = self._node("Cast", rows, to=onnx.TensorProto.FLOAT)
        scales = self._node("Gather", self._constant(scale), ids)
        self._node("Mul", floats, scales, output=node.output[0])

    def add_linear(self, node: Any, seen: _Seen) -> None:
        source, weights = node.input[0], self._array(node.input[1])
        ranges = np.maximum(np.maximum(seen.high, -seen.low), 1e-2) ** _SMOOTHING
        if source not in self._quantised:
            low, high = (seen.low / ranges).min(), (seen.high / ranges).max()
            step = np.float32(max(high - low, 1e-12) / 255)
            grid = self._constant(step), self._constant(np.uint8(np.rint(-low / step)))
            smooth = self._node("Mul", source, self._constant(1 / ranges))
            self._quantised[source] = self._node("QuantizeLinear", smooth, *grid), *grid
        values, step_name, zero = self._quantised[source]
        integers, scale = round_weights(
            weights * ranges[:, None], seen.products / np.outer(ranges, ranges)
        )
        bias, output = self._bias_after(node)
        factors = values, self._constant(integers), step_name, self._constant(scale)
        self._node(
            "MatMulIntegerToFloat", *factors, zero, "", bias, output=output, domain="com.microsoft"
        )

    def build(self) -> Any:
        used = {name for node in self._nodes for name in node.input}
        constants = [tensor for tensor in self._original.initializer if tensor.name in used]
        ends = self._original.input, self._original.output
        return helper.make_graph(self._nodes, "int8", *ends, constants + self._added)

    def _bias_after(self, node: Any) -> tuple[str, str]:
        """The bias that is added next, if any, and the name of the result."""
        readers = self._readers[node.output[0]]
        if len(readers) == 1 and readers[0].op_type == "Add":
            for name in readers[0].input:
                if self._shape(name) == self._shape(node.input[1])[1:]:
                    return self._constants[name].name, readers[0].output[0]
        return "", node.output[0]

    def _shape(self, name: str) -> tuple[int, ...]:
        tensor = self._constants.get(name)
        return tuple(tensor.dims) if tensor and tensor.data_type == onnx.TensorProto.FLOAT else ()

    def _array(self, name: str) -> Matrix:
        return numpy_helper.to_array(self._constants[name])

    def _constant(self, values: Any) -> str:
        name = f"int8/constant{len(self._added)}"
        self._added.append(numpy_helper.from_array(np.asarray(values), name))
        return name

    def _node(self, kind: str, *inputs: str, output: str = "", **attributes: Any) -> str:
        output = output or f"int8/value{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, inputs, [output], **attributes))
        self._written.add(output)
        return output
