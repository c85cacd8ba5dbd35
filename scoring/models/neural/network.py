"""Loads and runs ONNX networks."""

from functools import cache
from pathlib import Path

import onnxruntime

from scoring.arrays import Floats, Ints


class OnnxNetwork:
    """A thread-safe ONNX Runtime session. Each call runs on one CPU core."""

    def __init__(self, path: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(
            path.read_bytes(), options, providers=["CPUExecutionProvider"]
        )
        self._input_names = [argument.name for argument in self._session.get_inputs()]

    def __call__(self, *inputs: Floats | Ints) -> list[Floats]:
        return self._session.run(None, dict(zip(self._input_names, inputs, strict=True)))


@cache
def load_network(path: Path) -> OnnxNetwork:
    """Return the cached network at `path`, so that all languages share one session."""
    return OnnxNetwork(path)


def get_network_path(model_directory: Path, name: str) -> Path:
    return model_directory / "networks" / f"{name}.onnx"
