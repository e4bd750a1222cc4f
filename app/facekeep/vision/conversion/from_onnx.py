"""Rewrites a maker's ONNX file into one that ONNX Runtime opens, and runs several times as fast.

Runs as a child process, so that the service never holds these tools in memory:

python -m facekeep.vision.conversion.from_onnx FILE OUT_DIR
"""

import copy
import sys
from collections import Counter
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


def free_shape(graph: Any, *axes: int) -> None:
    """Lets it take any size along these axes of (pictures, colours, rows, columns)."""
    for axis in axes:
        graph.input[0].type.tensor_type.shape.dim[axis].dim_param = f"axis {axis}"
    for output in graph.output:
        dimensions = output.type.tensor_type.shape.dim
        for axis, dimension in enumerate(dimensions):
            dimension.dim_param = f"{output.name} {axis}"


def join_heads(graph: Any) -> None:
    """Makes YuNet's twelve outputs one, a row a cell: two logits, the box, and the landmarks.

    At each stride its four heads become one. The runtime pads channels to eights, so that is a
    third of the work.
    """
    constants = {constant.name: numpy_helper.to_array(constant) for constant in graph.initializer}
    makers = {name: node for node in graph.node for name in node.output}

    def head(output: str) -> list[Any]:
        """Its nodes, from the pointwise convolution on."""
        nodes = [makers[output]]
        while [node.op_type for node in nodes[:2]] != ["Conv", "Conv"]:
            nodes.insert(0, makers[nodes[0].input[0]])
        return nodes

    def joined(convolutions: list[Any], source: str, result: str) -> Any:
        names = [f"{result}/kernel", f"{result}/bias"]
        for at, name in enumerate(names, 1):
            values = np.concatenate([constants[node.input[at]] for node in convolutions])
            graph.initializer.append(numpy_helper.from_array(values, name))
        depthwise = {"group": len(values), "pads": [1] * 4} if source.endswith("/mixed") else {}
        return helper.make_node("Conv", [source, *names], [result], **depthwise)

    heads, levels = [head(output.name) for output in graph.output], ["8", "16", "32"]
    old = {node.output[0] for nodes in heads for node in nodes}
    nodes = [node for node in graph.node if node.output[0] not in old]
    graph.initializer.append(numpy_helper.from_array(np.array([0, -1, 16]), "rows of cells"))
    for at, level in enumerate(levels):
        pointwise, depthwise = ([own[step] for own in heads[at::3]] for step in (0, 1))
        nodes += [
            joined(pointwise, pointwise[0].input[0], f"{level}/mixed"),
            joined(depthwise, f"{level}/mixed", f"{level}/planes"),
            helper.make_node(
                "Transpose", [f"{level}/planes"], [f"{level}/grid"], perm=[0, 2, 3, 1]
            ),
            helper.make_node("Reshape", [f"{level}/grid", "rows of cells"], [f"{level}/cells"]),
        ]
    nodes.append(
        helper.make_node("Concat", [f"{level}/cells" for level in levels], ["cells"], axis=1)
    )
    replace_nodes(graph, nodes)
    del graph.output[:]
    graph.output.append(helper.make_tensor_value_info("cells", onnx.TensorProto.FLOAT, [None] * 3))


def replace_nodes(graph: Any, nodes: list[Any]) -> None:
    """And drops the constants that none of them uses."""
    used = {name for node in nodes for name in node.input}
    for constant in [one for one in graph.initializer if one.name not in used]:
        graph.initializer.remove(constant)
    del graph.node[:]
    graph.node.extend(nodes)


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
    replace_nodes(graph, nodes)


def pointwise_as_products(graph: Any) -> None:
    """Turns wide 1×1 convolutions into matrix products, for which int8 kernels are quick.

    A PReLU that follows is done as max(x, a·x) before the layout changes back, which saves two
    more changes of layout.
    """
    constants = {constant.name: constant for constant in graph.initializer}
    readers = Counter(name for node in graph.node for name in node.input)
    prelus = {node.input[0]: node for node in graph.node if node.op_type == "PRelu"}
    nodes, absorbed = [], []

    def constant(values: np.ndarray, name: str) -> str:
        graph.initializer.append(numpy_helper.from_array(np.ascontiguousarray(values), name))
        return name

    for node in graph.node:
        kernel = constants.get(node.input[1]) if node.op_type == "Conv" else None
        if kernel is None or not _is_wide_pointwise(node, list(kernel.dims)):
            nodes += [] if node in absorbed else [node]
            continue
        (x, _, bias), y = node.input, node.output[0]
        matrix = constant(numpy_helper.to_array(kernel)[:, :, 0, 0].T, f"{y}/matrix")
        nodes += [
            helper.make_node("Transpose", [x], [f"{y}/rows"], perm=[0, 2, 3, 1]),
            helper.make_node("MatMul", [f"{y}/rows", matrix], [f"{y}/product"]),
            helper.make_node("Add", [f"{y}/product", bias], [last := f"{y}/biased"]),
        ]
        if (prelu := prelus.get(y)) and readers[y] == 1:
            slopes = numpy_helper.to_array(constants[prelu.input[1]])
            if slopes.shape[-2:] == (1, 1) and slopes.max() <= 1:
                factors = constant(slopes.ravel(), f"{y}/slopes")
                nodes += [
                    helper.make_node("Mul", [last, factors], [f"{y}/sloped"]),
                    helper.make_node("Max", [last, f"{y}/sloped"], [f"{y}/rectified"]),
                ]
                last, y = f"{y}/rectified", prelu.output[0]
                absorbed.append(prelu)
        nodes.append(helper.make_node("Transpose", [last], [y], perm=[0, 3, 1, 2]))
    replace_nodes(graph, nodes)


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
    dequantise(model.graph)
    if is_detector := len(model.graph.output) > 1:
        free_shape(model.graph, 0, 2, 3)
    model = fold(model, exact)
    name_input(model.graph, "pixels")
    if is_detector:
        join_heads(model.graph)
        onnx.save(model, exact)
        return
    batched = copy.deepcopy(model)
    free_shape(batched.graph, 0)
    onnx.save(batched, exact)
    pointwise_as_products(model.graph)
    split_prelu(model.graph)
    quantization.quantize_dynamic(
        model,
        out / "tuned.onnx",
        op_types_to_quantize=["MatMul"],
        per_channel=True,
        reduce_range=True,  # full-range weights overflow on CPUs without VNNI
    )


if __name__ == "__main__":
    convert(Path(sys.argv[1]), Path(sys.argv[2]))
