"""David Sandberg's CASIA-WebFace FaceNet, from a frozen TensorFlow graph to a torch checkpoint."""

import io
import re
from collections.abc import Iterator

import numpy as np
import torch

BATCH_NORM_EPS = 1e-3


def protobuf_fields(message: memoryview) -> Iterator[tuple[int, int | memoryview]]:
    """Walk protobuf's wire format, which spares a TensorFlow install."""
    at = 0

    def varint() -> int:
        nonlocal at
        value = shift = 0
        while True:
            byte, at = message[at], at + 1
            value |= (byte & 0x7F) << shift
            shift += 7
            if byte < 0x80:
                return value

    while at < len(message):
        number, wire_type = divmod(varint(), 8)
        if wire_type == 0:
            yield number, varint()
        else:
            size = {1: 8, 5: 4}.get(wire_type) or varint()
            yield number, message[at : at + size]
            at += size


def graph_tensors(graph: bytes) -> dict[str, torch.Tensor]:
    """The float32 array constants of a frozen TensorFlow GraphDef, by node name."""
    tensors = {}
    for number, node in protobuf_fields(memoryview(graph)):
        if number != 1:  # GraphDef.node
            continue
        fields = list(protobuf_fields(node))
        attrs = [dict(protobuf_fields(value)) for n, value in fields if n == 5]
        for attr in (a for a in attrs if bytes(a[1]) == b"value"):
            tensor = dict(protobuf_fields(dict(protobuf_fields(attr[2]))[8]))
            if tensor[1] == 1 and 4 in tensor:  # DT_FLOAT, with tensor_content
                shape = [dict(protobuf_fields(dim))[1] for _, dim in protobuf_fields(tensor[2])]
                array = np.frombuffer(tensor[4], "<f4").reshape(shape)
                tensors[bytes(fields[0][1]).decode()] = torch.from_numpy(array.copy())
    return tensors


def torch_name(scope: str, branch_depth: int) -> str:
    """InceptionResnetV1/Repeat_1/block17_3/Branch_1/Conv2d_0b_1x7 -> repeat_2.2.branch1.1"""
    *path, layer = scope.lower().split("/")[1:]
    if not path:
        return layer.rsplit("_", 1)[0]
    if repeat := re.fullmatch(r"repeat_?(\d?)", path[0]):
        path[:2] = [f"repeat_{int(repeat[1] or 0) + 1}", str(int(path[1].split("_")[1]) - 1)]
    if not path[-1].startswith("branch_"):
        return ".".join([*path, "conv2d"])
    path[-1] = path[-1].replace("_", "")
    return ".".join(path if branch_depth < 0 else [*path, str(branch_depth)])


def batch_norm(name: str, bias: torch.Tensor, mean: torch.Tensor, var: torch.Tensor) -> dict:
    parts = {
        "weight": torch.ones_like(bias),
        "bias": bias,
        "running_mean": mean,
        "running_var": var,
    }
    return {f"{name}.{part}": value for part, value in parts.items()}


def state_dict(tensors: dict[str, torch.Tensor]) -> dict[str, torch.Tensor]:
    """The graph's batch norms are folded into its convolutions, so ours only add the offset."""
    convs = sorted(name.removesuffix("/weights") for name, t in tensors.items() if t.ndim == 4)
    state = {}
    for scope in convs:
        siblings = [c for c in convs if c.rpartition("/")[0] == scope.rpartition("/")[0]]
        name = torch_name(scope, siblings.index(scope) if len(siblings) > 1 else -1)
        kernel = tensors[f"{scope}/weights"].permute(3, 2, 0, 1).contiguous()
        if f"{scope}/biases" in tensors:
            state |= {f"{name}.weight": kernel, f"{name}.bias": tensors[f"{scope}/biases"]}
        else:
            offset = tensors[f"{scope}/Conv2D_bn_offset"]
            unit = torch.full_like(offset, 1 - BATCH_NORM_EPS)
            state[f"{name}.conv.weight"] = kernel
            state |= batch_norm(f"{name}.bn", offset, torch.zeros_like(offset), unit)
    head = "InceptionResnetV1/Bottleneck"
    state["last_linear.weight"] = tensors[f"{head}/weights"].T.contiguous()
    moments = (tensors[f"{head}/BatchNorm/{p}"] for p in ("beta", "moving_mean", "moving_variance"))
    return state | batch_norm("last_bn", *moments)


def to_checkpoint(graph: bytes) -> bytes:
    file = io.BytesIO()
    torch.save(state_dict(graph_tensors(graph)), file)
    return file.getvalue()
