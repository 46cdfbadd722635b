"""Convert a Llama checkpoint in bf16 safetensors to an 8-bit ONNX graph, without torch."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

_BLOCK = 32
_CONTRIB = "com.microsoft"


class _Weights:
    """Reads tensors by name. The safetensors package cannot give bf16 to numpy."""

    def __init__(self, path: Path) -> None:
        raw = np.memmap(path, np.uint8, "r")
        size = int.from_bytes(raw[:8].tobytes(), "little")
        self._index = json.loads(raw[8 : 8 + size].tobytes())
        self._data = raw[8 + size :]

    def __call__(self, name: str) -> NDArray[np.float32]:
        entry = self._index[f"model.{name}.weight"]
        start, end = entry["data_offsets"]
        # A bf16 is the upper half of a float32.
        bits = np.asarray(self._data[start:end]).view("<u2").astype(np.uint32) << 16
        return bits.view(np.float32).reshape(entry["shape"])


class _Graph:
    def __init__(self, epsilon: float) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []
        self._epsilon = epsilon

    def constant(self, array: NDArray[Any]) -> str:
        name = f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(array, name))
        return name

    def op(self, kind: str, *inputs: str, more: tuple[str, ...] = (), **attributes: Any) -> str:
        name = f"node{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, inputs, [name, *more], **attributes))
        return name

    def norm(self, x: str, weight: NDArray[np.float32]) -> str:
        scale = self.constant(weight)
        return self.op("SimplifiedLayerNormalization", x, scale, epsilon=self._epsilon, axis=-1)

    def linear(self, x: str, weight: NDArray[np.float32]) -> str:
        rows, columns = weight.shape
        blocks = weight.reshape(rows, columns // _BLOCK, _BLOCK)
        scales = np.maximum(np.abs(blocks).max(axis=2, keepdims=True), 1e-12) / 127
        packed = (np.rint(blocks / scales) + 128).astype(np.uint8)
        return self.op(
            "MatMulNBits",
            x,
            self.constant(packed),
            self.constant(scales.astype(np.float32).ravel()),
            domain=_CONTRIB,
            K=columns,
            N=rows,
            bits=8,
            block_size=_BLOCK,
            accuracy_level=4,
        )


def _layer(graph: _Graph, weights: _Weights, config: Any, n: int, x: str, rotary: list[str]) -> str:
    def weight(name: str) -> NDArray[np.float32]:
        return weights(f"layers.{n}.{name}")

    packed = np.concatenate([weight(f"self_attn.{part}_proj") for part in "qkv"])
    attended = graph.op(
        "GroupQueryAttention",
        graph.linear(graph.norm(x, weight("input_layernorm")), packed),
        *("", "", f"past.{2 * n}", f"past.{2 * n + 1}", "last_position", "length", *rotary),
        more=(f"present.{2 * n}", f"present.{2 * n + 1}"),
        domain=_CONTRIB,
        num_heads=config["num_attention_heads"],
        kv_num_heads=config["num_key_value_heads"],
        do_rotary=1,
    )
    x = graph.op("Add", x, graph.linear(attended, weight("self_attn.o_proj")))
    normed = graph.norm(x, weight("post_attention_layernorm"))
    gate = graph.linear(normed, weight("mlp.gate_proj"))
    gate = graph.op("Mul", gate, graph.op("Sigmoid", gate))
    hidden = graph.op("Mul", gate, graph.linear(normed, weight("mlp.up_proj")))
    return graph.op("Add", x, graph.linear(hidden, weight("mlp.down_proj")))


def convert(weights_file: Path, config: Any, target: Path) -> None:
    weights = _Weights(weights_file)
    graph = _Graph(config["rms_norm_eps"])
    head = config["hidden_size"] // config["num_attention_heads"]
    speeds = config["rope_theta"] ** (-np.arange(0, head, 2) / head)
    angles = np.outer(np.arange(config["max_position_embeddings"]), speeds)
    rotary = [graph.constant(wave(angles).astype(np.float32)) for wave in (np.cos, np.sin)]

    embedding = weights("embed_tokens")
    x = graph.op("Gather", graph.constant(embedding.astype(np.float16)), "tokens")
    x = graph.op("Cast", x, to=TensorProto.FLOAT)
    for n in range(config["num_hidden_layers"]):
        x = _layer(graph, weights, config, n, x, rotary)
    # Only the last position's logits are ever sampled.
    x = graph.op("Gather", x, graph.constant(np.array([-1], np.int64)), axis=1)
    logits = graph.linear(graph.norm(x, weights("norm")), embedding)
    graph.nodes.append(helper.make_node("Identity", [logits], ["logits"]))

    value = helper.make_tensor_value_info
    states = range(2 * config["num_hidden_layers"])
    shape = [1, config["num_key_value_heads"], "capacity", head]
    inputs = [
        value("tokens", TensorProto.INT64, [1, "new"]),
        value("last_position", TensorProto.INT32, [1]),
        value("length", TensorProto.INT32, []),
        *(value(f"past.{n}", TensorProto.FLOAT, shape) for n in states),
    ]
    outputs = [
        value("logits", TensorProto.FLOAT, [1, 1, config["vocab_size"]]),
        *(value(f"present.{n}", TensorProto.FLOAT, shape) for n in states),
    ]
    model = helper.make_model(
        helper.make_graph(graph.nodes, "llama", inputs, outputs, graph.constants),
        opset_imports=[helper.make_opsetid("", 21), helper.make_opsetid(_CONTRIB, 1)],
        ir_version=10,
    )
    onnx.save(model, target)
