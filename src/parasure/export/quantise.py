"""Turning a float32 ONNX model into one that multiplies 8-bit integers.

- Scales are fixed from sample pairs, so a pair's result doesn't depend on its batch.
- A few input channels can be 100 times as large as the rest. Those are multiplied in float32
  (LLM.int8: Dettmers et al., 2022).
- Part of each other channel's range moves into the weights (SmoothQuant: Xiao et al., 2023).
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

from parasure.common.errors import ModelError, first_line
from parasure.text.tokens import Batch

Matrix = NDArray[np.float32]

_LARGEST_WEIGHT = 127
# Chosen by the error in DeBERTa-v3-base's logits on validation rows.
_SMOOTHING = 0.58
_DAMPING = 0.02
_OUTLIER_RATIO = 6  # of a layer's largest range to its median, from which it has outliers
_ROWS_AT_ONCE = 64
_FEWEST_TABLE_ROWS = 1000  # a smaller embedding table isn't worth quantising


@dataclass
class _InputStatistics:
    """The range of each input channel of a layer, and the sum of `inputs.T @ inputs`."""

    most_outliers: int
    low: Any = 0.0
    high: Any = 0.0
    products: Any = 0.0

    def outliers(self) -> NDArray[np.int64]:
        """Return the channels that would make the integers' steps too coarse for the rest."""
        ranges = self._ranges()
        has_any = ranges.max() > _OUTLIER_RATIO * np.median(ranges)
        return np.argsort(-ranges, kind="stable")[: self.most_outliers * has_any].astype(np.int64)

    def factors(self) -> Matrix:
        """Return what each channel is multiplied by before it is rounded: 0 for an outlier."""
        ranges = self._ranges()
        # A channel that was quiet in the samples may not be in other text, so it gets room too.
        factors = (np.maximum(ranges, np.median(ranges)) ** -_SMOOTHING).astype(np.float32)
        factors[self.outliers()] = 0
        return factors

    def _ranges(self) -> Matrix:
        ranges: Matrix = np.maximum(np.maximum(self.high, -self.low), 1e-2)
        return ranges


def quantise(source: Path, samples: Iterable[Batch], target: Path, outliers: int = 8) -> None:
    """Write an int8 version of the model in `source`, with scales from the `samples`.

    Up to `outliers` input channels of each layer stay in float32.

    Raises `ModelError` if the model can't be loaded in one piece, as when it exceeds 2 GB.
    """
    model = onnx.load(source)
    graph = _Graph(model.graph)
    layers = {node.output[0]: node for node in model.graph.node if graph.is_linear(node)}
    statistics = {node.input[0]: _InputStatistics(outliers) for node in layers.values()}
    _observe(model, statistics, samples)
    for node in model.graph.node:
        if node.output[0] in layers:
            graph.add_linear(node, statistics[node.input[0]])
        elif graph.is_lookup(node):
            graph.add_lookup(node)
        else:
            graph.keep(node)
    versions = [*model.opset_import, helper.make_opsetid("com.microsoft", 1)]
    built = helper.make_model(graph.build(), opset_imports=versions, ir_version=model.ir_version)
    onnx.save(built, target)


def _observe(model: Any, statistics: dict[str, _InputStatistics], samples: Iterable[Batch]) -> None:
    """Run the samples through the model, and add to the statistics of the named tensors."""
    names = sorted(statistics)
    model.graph.output.extend(map(helper.make_empty_tensor_value_info, names))
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    try:
        session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    except Exception as error:  # protobuf's and ONNX Runtime's errors share no base class
        raise ModelError(first_line(error)) from error
    del model.graph.output[1:]
    for batch in samples:
        inputs = {node.name: batch[node.name] for node in session.get_inputs()}
        for name, values in zip(names, session.run(names, inputs), strict=True):
            rows = values.reshape(-1, values.shape[-1])
            layer = statistics[name]
            layer.low = np.minimum(layer.low, rows.min(axis=0))
            layer.high = np.maximum(layer.high, rows.max(axis=0))
            layer.products += rows.T @ rows


def round_weights(weights: Matrix, products: Matrix) -> tuple[NDArray[np.int8], Matrix]:
    """Round weights to int8 by GPTQ, and return them with a scale for each column.

    `products` is `inputs.T @ inputs` of sample inputs.
    """
    scale = np.maximum(np.abs(weights).max(axis=0), 1e-12) / _LARGEST_WEIGHT
    order = np.argsort(-np.diag(products), kind="stable")  # the inputs that matter most go first
    damped = products[np.ix_(order, order)].astype(np.float64)
    damped[np.diag_indices_from(damped)] += _DAMPING * np.diag(damped).mean() + 1e-12
    # The upper Cholesky factor of the inverse, without inverting the whole.
    factor = linalg.lapack.dtrtri(linalg.cholesky(damped[::-1, ::-1], lower=True), lower=1)[0]
    spread = (factor / np.diag(factor)[:, None])[::-1, ::-1].astype(np.float32)
    unrounded = weights[order] / scale
    rounded = np.empty_like(unrounded)
    for start in range(0, len(unrounded), _ROWS_AT_ONCE):
        stop = min(start + _ROWS_AT_ONCE, len(unrounded))
        for row in range(start, stop):
            unrounded[row] -= spread[start:row, row] @ (unrounded[start:row] - rounded[start:row])
            rounded[row] = np.rint(unrounded[row]).clip(-_LARGEST_WEIGHT, _LARGEST_WEIGHT)
        unrounded[stop:] -= spread[start:stop, stop:].T @ (
            unrounded[start:stop] - rounded[start:stop]
        )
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
        """Return whether the node multiplies by a constant matrix."""
        return node.op_type == "MatMul" and len(self._shape(node.input[1])) == 2

    def is_lookup(self, node: Any) -> bool:
        """Return whether the node takes rows from a large embedding table."""
        shape = self._shape(node.input[0]) if node.op_type == "Gather" else ()
        by_row = not any(attribute.i for attribute in node.attribute)
        return by_row and len(shape) == 2 and shape[0] >= _FEWEST_TABLE_ROWS

    def keep(self, node: Any) -> None:
        """Copy a node, unless it is a bias that a quantised layer has absorbed."""
        if node.output[0] not in self._written:
            self._nodes.append(node)

    def add_lookup(self, node: Any) -> None:
        """Add the lookup with an int8 table, which has a scale for each row."""
        table = self._array(node.input[0])
        ids = node.input[1]
        scale = np.maximum(np.abs(table).max(axis=1, keepdims=True), 1e-12) / 127
        rows = self._node("Gather", self._constant(np.rint(table / scale).astype(np.int8)), ids)
        floats = self._node("Cast", rows, to=onnx.TensorProto.FLOAT)
        scales = self._node("Gather", self._constant(scale), ids)
        self._node("Mul", floats, scales, output=node.output[0])

    def add_linear(self, node: Any, statistics: _InputStatistics) -> None:
        """Add the layer as an integer product. Layers with one input share its quantised copy."""
        source = node.input[0]
        weights = self._array(node.input[1])
        factors, outliers = statistics.factors(), statistics.outliers()
        if source not in self._quantised:
            low, high = (statistics.low * factors).min(), (statistics.high * factors).max()
            step = np.float32(max(high - low, 1e-12) / 255)
            grid = self._constant(step), self._constant(np.uint8(np.rint(-low / step)))
            smooth = self._node("Mul", source, self._constant(factors))
            self._quantised[source] = self._node("QuantizeLinear", smooth, *grid), *grid
        values, step_name, zero = self._quantised[source]
        inverses = np.reciprocal(factors, out=np.zeros_like(factors), where=factors > 0)
        integers, scale = round_weights(
            weights * inverses[:, None], statistics.products * np.outer(factors, factors)
        )
        bias, output = self._bias_after(node)
        inputs = values, self._constant(integers), step_name, self._constant(scale), zero, "", bias
        product = self._node(
            "MatMulIntegerToFloat",
            *inputs,
            output="" if len(outliers) else output,
            domain="com.microsoft",
        )
        if len(outliers):
            large = self._node("Gather", source, self._constant(outliers), axis=-1)
            rest = self._node("MatMul", large, self._constant(weights[outliers]))
            self._node("Add", product, rest, output=output)

    def build(self) -> Any:
        """Return the finished graph, without the constants that no node reads any more."""
        used = {name for node in self._nodes for name in node.input}
        constants = [tensor for tensor in self._original.initializer if tensor.name in used]
        ends = self._original.input, self._original.output
        return helper.make_graph(self._nodes, "int8", *ends, constants + self._added)

    def _bias_after(self, node: Any) -> tuple[str, str]:
        """Return the name of the bias that is added next, if any, and that of the result."""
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
