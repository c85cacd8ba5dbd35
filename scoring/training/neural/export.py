"""Exports PyTorch modules as ONNX files with int8 weights."""

import logging
import warnings
from pathlib import Path

import onnx
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic


def export_onnx(module: torch.nn.Module, inputs: dict[str, torch.Tensor], path: Path) -> None:
    """Trace `module` on the named example `inputs`, whose first axes stay dynamic, to `path`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            module.eval(),
            tuple(inputs.values()),
            path,
            input_names=list(inputs),
            dynamic_axes={name: {0: "length"} for name in inputs},
            opset_version=20,
            dynamo=False,
        )
    logging.disable(logging.WARNING)
    # `reduce_range` uses 7-bit weights, as 8-bit products can overflow on CPUs without VNNI.
    quantize_dynamic(
        onnx.load(path),
        path,
        op_types_to_quantize=["MatMul"],
        per_channel=True,
        reduce_range=True,
        weight_type=QuantType.QInt8,
    )
    logging.disable(logging.NOTSET)
