"""Running a model on token ids: ONNX Runtime on a CPU, and torch on a GPU."""
