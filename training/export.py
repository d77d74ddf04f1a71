"""Writes a part of the network as 8-bit ONNX."""

import tempfile
from pathlib import Path

import onnx
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic

from training.network import WIDTH

STATES, PRESENT = torch.zeros(2, 9, WIDTH), torch.ones(2, 9, dtype=torch.bool)
NUMBERS = torch.zeros(2, 9, dtype=torch.long)
SIGNATURES = {
    "trunk": ({"words": STATES, "present": PRESENT}, ["states"]),
    "embedder": ({"states": STATES, "present": PRESENT}, ["vector"]),
    "judge": ({"states": STATES, "turns": NUMBERS, "roles": NUMBERS.clone()}, ["tokens", "asks", "offers", "pair"]),
}


def export(network, name, folder):
    inputs, outputs = SIGNATURES[name]
    with tempfile.TemporaryDirectory() as scratch:
        full = Path(scratch) / "full.onnx"
        torch.onnx.export(
            network.eval(),
            tuple(inputs.values()),
            full,
            input_names=list(inputs),
            output_names=outputs,
            dynamic_axes={key: {0: "batch", 1: "length"} for key in inputs},
            opset_version=17,
            dynamo=False,
        )
        graph = onnx.load(full).graph
        # The attention bias is added to scores of about one, so it stays exact. Seven bits cannot overflow on AVX2.
        exact = [node.name for node in graph.node if node.op_type == "MatMul" and node.name == "/MatMul"]
        quantize_dynamic(
            full,
            folder / f"{name}.onnx",
            op_types_to_quantize=["MatMul", "Gemm"],
            per_channel=True,
            reduce_range=True,
            weight_type=QuantType.QInt8,
            nodes_to_exclude=exact,
        )
