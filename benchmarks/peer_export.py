"""Save one of CrossEncoder's faster forms of a model. Runs in the peer's second environment."""

import json
import sys
from pathlib import Path

from sentence_transformers import CrossEncoder, export_dynamic_quantized_onnx_model


def quantise_openvino(encoder: CrossEncoder, pairs: list[list[str]], output: Path) -> None:
    """What `export_static_quantized_openvino_model` does, on pairs instead of a Hub data set."""
    from datasets import Dataset
    from optimum.intel import OVConfig, OVQuantizationConfig, OVQuantizer

    names = encoder.transformers_model.input_names
    encoded = (encoder.tokenizer(*pair, truncation=True) for pair in pairs)
    samples = Dataset.from_list([{k: v for k, v in each.items() if k in names} for each in encoded])
    config = OVConfig(quantization_config=OVQuantizationConfig(num_samples=len(pairs)))
    quantiser = OVQuantizer.from_pretrained(encoder.transformers_model)
    quantiser.quantize(samples, save_directory=output / "int8", ov_config=config)


def main() -> None:
    source, backend, output, *instructions = sys.argv[1:]  # with those, in int8 as well
    encoder = CrossEncoder(source, backend=backend, device="cpu")
    encoder.save_pretrained(output)
    if instructions and backend == "onnx":
        export_dynamic_quantized_onnx_model(encoder, *instructions, output, file_suffix="int8")
    elif instructions:
        quantise_openvino(encoder, json.load(sys.stdin), Path(output))


if __name__ == "__main__":
    main()
