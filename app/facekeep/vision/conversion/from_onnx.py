"""Rewrites a maker's ONNX file into one that ONNX Runtime opens, and runs several times as fast.

Runs as a child process, so that the service never holds these tools in memory:

python -m facekeep.vision.conversion.from_onnx FILE OUT_DIR
"""

import sys
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime as ort
from onnx import helper, numpy_helper
from onnxruntime import quantization

WIDE = 256  # channels: in a narrower layer, the change of layout costs more than int8 saves


def dequantise(graph: Any) -> None:
    """Makes block-quantised weights plain. ONNX Runtime refuses those of a single block."""
    constants = {constant.name: constant for constant in graph.initializer}
    for node in list(graph.node):
        attributes = {attribute.name: attribute.i for attribute in node.attribute}
        if node.op_type == "DequantizeLinear" and attributes.get("block_size"):
            values, scales, zeros = (numpy_helper.to_array(constants[name]) for name in node.input)
            axis = attributes["axis"]
            blocks = np.arange(values.shape[axis]) // attributes["block_size"]
            plain = (values.astype(np.float32) - zeros.take(blocks, axis)) * scales.take(
                blocks, axis
            )
            graph.initializer.append(numpy_helper.from_array(plain, node.output[0]))
            graph.node.remove(node)


def fold(model: Any, out: Path) -> Any:
    """Computes what is constant, and merges batch norms into convolutions."""
    graph = model.graph
    # SFace lists its weights as inputs, which keeps them from counting as constants.
    inner = {i.name for i in graph.initializer} | {i for node in graph.node for i in node.output}
    used = {name for node in graph.node for name in node.input}
    [pixels] = [i for i in graph.input if i.name in used - inner]
    del graph.input[:], graph.value_info[:]
    graph.input.append(pixels)
    options = ort.SessionOptions()
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.log_severity_level = 3
    options.optimized_model_filepath = str(out)
    ort.InferenceSession(model.SerializeToString(), options, providers=["CPUExecutionProvider"])
    folded = onnx.load(out)
    del folded.graph.value_info[:]
    return folded


def name_input(graph: Any, name: str) -> None:
    old, graph.input[0].name = graph.input[0].name, name
    for node in graph.node:
        node.input[:] = [name if given == old else given for given in node.input]


def free_shape(graph: Any) -> None:
    """Lets a detector take any number of pictures, of any size."""
    for axis, name in ((0, "pictures"), (2, "rows"), (3, "columns")):
        graph.input[0].type.tensor_type.shape.dim[axis].dim_param = name
    for output in graph.output:
        output.type.tensor_type.ClearField("shape")


def join_outputs(graph: Any) -> None:
    """Makes YuNet's twelve outputs one, a row a cell: two scores, the box, and the landmarks."""
    names = [output.name for output in graph.output]
    shapes = {node.input[1] for node in graph.node if node.op_type == "Reshape"}
    for constant in (constant for constant in graph.initializer if constant.name in shapes):
        any_pictures = np.array([0, -1, numpy_helper.to_array(constant)[-1]])
        constant.CopyFrom(numpy_helper.from_array(any_pictures, constant.name))
    kinds = {f"kind {at}": names[at : at + 3] for at in range(0, len(names), 3)}
    graph.node.extend(
        helper.make_node("Concat", levels, [k], axis=1) for k, levels in kinds.items()
    )
    graph.node.append(helper.make_node("Concat", list(kinds), ["cells"], axis=2))
    del graph.output[:]
    graph.output.append(helper.make_tensor_value_info("cells", onnx.TensorProto.FLOAT, [None] * 3))


def split_prelu(graph: Any) -> None:
    """PReLU as x + (1 − a)·relu(−x). ONNX Runtime's own takes twice as long as the convolutions.

    As depthwise convolutions the products stay in the runtime's blocked memory layout, and the
    rectifier and the sum fuse into them.
    """
    constants = {constant.name: constant for constant in graph.initializer}

    def scale(source: str, factors: np.ndarray, result: str) -> Any:
        kernel = numpy_helper.from_array(factors.reshape(-1, 1, 1, 1), f"{result}/factors")
        graph.initializer.append(kernel)
        inputs = [source, kernel.name]
        return helper.make_node("Conv", inputs, [result], group=len(factors), kernel_shape=[1, 1])

    nodes = []
    for node in graph.node:
        slopes = constants.get(node.input[1]) if node.op_type == "PRelu" else None
        if slopes is None or list(slopes.dims[-2:]) != [1, 1] or max(slopes.dims) == 1:
            nodes.append(node)  # only slopes by channel of a picture
            continue
        a, x, y = numpy_helper.to_array(slopes).ravel(), node.input[0], node.output[0]
        nodes += [
            scale(x, -np.ones_like(a), f"{y}/negated"),
            helper.make_node("Relu", [f"{y}/negated"], [f"{y}/below"]),
            scale(f"{y}/below", 1 - a, f"{y}/lift"),
            helper.make_node("Add", [f"{y}/lift", x], [y]),
        ]
    del graph.node[:]
    graph.node.extend(nodes)


def pointwise_as_products(graph: Any) -> None:
    """Turns wide 1×1 convolutions into matrix products, for which int8 kernels are quick."""
    constants = {constant.name: constant for constant in graph.initializer}
    nodes = []
    for node in graph.node:
        kernel = constants.get(node.input[1]) if node.op_type == "Conv" else None
        if kernel is None or not _is_wide_pointwise(node, list(kernel.dims)):
            nodes.append(node)
            continue
        (x, _, bias), y = node.input, node.output[0]
        matrix = np.ascontiguousarray(numpy_helper.to_array(kernel)[:, :, 0, 0].T)
        graph.initializer.append(numpy_helper.from_array(matrix, f"{y}/matrix"))
        graph.initializer.remove(kernel)
        nodes += [
            helper.make_node("Transpose", [x], [f"{y}/rows"], perm=[0, 2, 3, 1]),
            helper.make_node("MatMul", [f"{y}/rows", f"{y}/matrix"], [f"{y}/product"]),
            helper.make_node("Add", [f"{y}/product", bias], [f"{y}/biased"]),
            helper.make_node("Transpose", [f"{y}/biased"], [y], perm=[0, 3, 1, 2]),
        ]
    del graph.node[:]
    graph.node.extend(nodes)


def _is_wide_pointwise(node: Any, kernel_shape: list[int]) -> bool:
    options = {
        attribute.name: helper.get_attribute_value(attribute) for attribute in node.attribute
    }
    plain = (
        options.get("group", 1) == 1
        and set(options.get("strides", [1])) == {1}
        and not any(options.get("pads", []))
    )
    pointwise = kernel_shape[2:] == [1, 1] and len(node.input) == 3
    return plain and pointwise and min(kernel_shape[:2]) >= WIDE


def convert(source: Path, out: Path) -> None:
    exact, model = out / "float32.onnx", onnx.load(source)
    if is_detector := len(model.graph.output) > 1:
        free_shape(model.graph)
    dequantise(model.graph)
    model = fold(model, exact)
    name_input(model.graph, "pixels")
    if is_detector:
        join_outputs(model.graph)
    onnx.save(model, exact)
    if is_detector:
        return
    split_prelu(model.graph)
    pointwise_as_products(model.graph)
    quantization.quantize_dynamic(
        model,
        out / "tuned.onnx",
        op_types_to_quantize=["MatMul"],
        per_channel=True,
        reduce_range=True,  # full-range weights overflow on CPUs without VNNI
    )


if __name__ == "__main__":
    convert(Path(sys.argv[1]), Path(sys.argv[2]))
