"""Cut an exported scout down to its convolutions: trim.py EXPORTED_ONNX OUT_ONNX.

The result takes bytes as OpenCV holds them and leaves its cells undecoded, since nearly all of them are empty.
"""

import sys

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

MEAN, SPREAD = 114, 58


def trim(model: onnx.ModelProto) -> onnx.ModelProto:
    graph = model.graph
    stored = {tensor.name: tensor for tensor in graph.initializer}
    makers = {output: node for node in graph.node for output in node.output}
    stem = next(node for node in graph.node if node.op_type == "Conv")

    # The stem has no padding, so the order of the colours and their mean fold exactly into its weights and bias.
    kernel, scale, bias = (stored[name] for name in (*makers[stem.input[1]].input[:2], stem.input[2]))
    weights = numpy_helper.to_array(kernel)
    shift = weights.sum((1, 2, 3)) * numpy_helper.to_array(scale) * MEAN / SPREAD
    bias.CopyFrom(numpy_helper.from_array((numpy_helper.to_array(bias) - shift).astype(np.float32), bias.name))
    kernel.CopyFrom(numpy_helper.from_array(weights[:, ::-1].copy(), kernel.name))
    graph.initializer.append(numpy_helper.from_array(np.array(1 / SPREAD, np.float32), "spread"))
    graph.node.insert(0, helper.make_node("Transpose", ["pixels"], ["planes"], perm=[0, 3, 1, 2]))
    graph.node.insert(1, helper.make_node("DequantizeLinear", ["planes", "spread"], ["scaled"]))
    stem.input[0] = "scaled"
    graph.input.append(helper.make_tensor_value_info("pixels", TensorProto.UINT8, [1, "height", "width", 3]))

    outputs = ["stride_8", "stride_16", "stride_32"]
    for level, name in enumerate(outputs):
        cells = f"/scout/outputs.{level}/Conv_output_0"
        graph.node.append(helper.make_node("Transpose", [cells], [name], perm=[0, 2, 3, 1]))
        graph.output.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, None, None, 20]))
    trimmed = onnx.utils.Extractor(model).extract_model(["pixels"], outputs)
    trimmed.graph.ClearField("value_info")
    return trimmed


if __name__ == "__main__":
    onnx.save(trim(onnx.load(sys.argv[1])), sys.argv[2])
