"""This processor's matrix-multiply rate, and the share of it that scoring reaches."""

import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

from parasure.common.files import read_json
from parasure.common.labels import Pair
from parasure.runtime.engines.hardware import cores
from parasure.text.tokens import PairEncoder

_SIZE = 512  # larger matrices leave the cache, and would flatter our share
_SECONDS = 0.5


def measured_rate(precision: str) -> float:
    """Operations a second, counting two for each product, with one stream on each core."""
    int8 = precision == "int8"
    kinds = (TensorProto.UINT8, TensorProto.INT32) if int8 else (TensorProto.FLOAT,) * 2
    values = np.random.default_rng(0).integers(0, 64, (_SIZE, _SIZE))
    graph = helper.make_graph(
        [helper.make_node("MatMulInteger" if int8 else "MatMul", ["a", "b"], ["c"])],
        "product",
        [helper.make_tensor_value_info("a", kinds[0], values.shape)],
        [helper.make_tensor_value_info("c", kinds[1], values.shape)],
        [numpy_helper.from_array(values.astype(np.int8 if int8 else np.float32), "b")],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=9)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    inputs = {"a": values.astype(np.uint8 if int8 else np.float32)}

    def stream(_: int) -> float:
        began, products = time.perf_counter(), 0
        while (seconds := time.perf_counter() - began) < _SECONDS:
            session.run(None, inputs)
            products += 1
        return products * 2 * _SIZE**3 / seconds

    with ThreadPoolExecutor(cores()) as streams:
        return sum(streams.map(stream, range(cores())))


def operations(folder: Path, max_length: int, pairs: list[Pair]) -> float | None:
    """In the weights' products that Parasure computes for these pairs. Attention isn't counted."""
    config = read_json(folder / "config.json")
    if "intermediate_size" not in config:
        return None
    width = config["hidden_size"]
    layer, keys_and_values = 4 * width**2 + 2 * width * config["intermediate_size"], 2 * width**2
    tokens = sum(len(pair.ids) for pair in PairEncoder(folder, max_length).encode(pairs))
    for_a_token = (config["num_hidden_layers"] - 1) * layer + keys_and_values
    return 2.0 * (tokens * for_a_token + len(pairs) * (layer - keys_and_values))
