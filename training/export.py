"""Writes a part of the network as 8-bit ONNX."""

import tempfile
from pathlib import Path

import onnx
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic

from training.network import WIDTH

STATES, PRESENT = torch.zeros(2, 9, WIDTH), torch.ones(2, 9, dtype=torch.bool)
PLACES, PARTS = torch.zeros(2, 9, dtype=torch.long), torch.zeros(2, 3, dtype=torch.long)
SIGNATURES = {
    "trunk": ({"words": STATES, "present": PRESENT}, ["states"]),
    "embedder": ({"states": STATES, "present": PRESENT}, ["vector"]),
    "judge": (
        {"states": STATES, "places": PLACES, "matches": PLACES.float(), "turns": PARTS, "roles": PARTS.clone()},
        ["pieces", "marks", "asks", "offers", "pair"],
    ),
}
SIGNATURES["checker"] = SIGNATURES["judge"]
_WORTH_SHARING = 100_000  # bytes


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
            dynamic_axes={key: {0: "batch", 1: "parts" if key in ("turns", "roles") else "length"} for key in inputs},
            opset_version=17,
            dynamo=False,
        )
        quantize_dynamic(
            full,
            folder / f"{name}.onnx",
            op_types_to_quantize=["MatMul", "Gemm"],
            per_channel=True,
            reduce_range=True,  # seven bits cannot overflow on AVX2
            weight_type=QuantType.QInt8,
        )


def share_matrices(path, owner):
    """Those that stand in the owner's file byte for byte are read from there."""
    graph, held = onnx.load(path), owner.read_bytes()
    for tensor in graph.graph.initializer:
        if len(tensor.raw_data) >= _WORTH_SHARING and (offset := held.find(tensor.raw_data)) >= 0:
            onnx.external_data_helper.set_external_data(tensor, owner.name, offset, len(tensor.raw_data))
            tensor.ClearField("raw_data")
    path.write_bytes(graph.SerializeToString())
