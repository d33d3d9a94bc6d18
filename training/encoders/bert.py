"""Build an int8 ONNX graph of a BERT encoder from its weights, with no PyTorch."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from onnx import ModelProto, NodeProto, TensorProto, helper, numpy_helper

from intentd.arrays import Floats

# x86 without VNNI adds pairs of byte products in 16 bits, so 255 * 2 * this has to fit in those.
WEIGHT_RANGE = 64
LOWEST_GELU = -0.17
RUNTIME_OPS = "com.microsoft"
# An optional weight, [heads, window, window], that every layer adds to its attention scores.
ATTENTION_BIAS = "encoder.attention_bias"


@dataclass(frozen=True)
class Quantised:
    """The names of a [tokens, width] tensor in bytes, and of its [tokens, 1] scale."""

    values: str
    scale: str


class Graph:
    """Collects nodes and constants, naming each output."""

    def __init__(self) -> None:
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def constant(self, value: Any, dtype: type = np.float32) -> str:
        name = f"c{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(value, dtype=dtype), name))
        return name

    def op(self, kind: str, *inputs: str, domain: str = "", **attributes: Any) -> str:
        name = f"n{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, inputs, [name], domain=domain, **attributes))
        return name

    def quantise(self, tokens: str, lowest: float | None = None) -> Quantised:
        """Knowing the `lowest` possible value saves a pass over the tokens."""
        sizes = self.op("Abs", tokens) if lowest is None else tokens
        # Scale per token, so that a text's result does not depend on its batch mates.
        peak = self.op("ReduceMax", sizes, axes=[1])
        scale = self.op("Max", peak, self.constant(1e-6 if lowest is None else -lowest))
        values = self.op(
            "QuantizeLinear",
            self.op("Div", tokens, scale),
            self.constant(1 / 127),
            self.constant(128, np.uint8),
        )
        return Quantised(values, scale)

    def project(self, tokens: Quantised, weight: Floats) -> str:
        """`tokens @ weight.T` in int8, with one scale for each output."""
        step = np.maximum(np.abs(weight).max(axis=1), 1e-12) / WEIGHT_RANGE
        product = self.op(
            "MatMulIntegerToFloat",
            tokens.values,
            self.constant(np.rint(weight.T / step), np.int8),
            self.constant(1 / 127),
            self.constant(step),
            self.constant(128, np.uint8),
            domain=RUNTIME_OPS,
        )
        return self.op("Mul", product, tokens.scale)


def build_bert(config: Mapping[str, Any], weights: Mapping[str, Floats]) -> ModelProto:
    """A graph whose outputs are the mean token of the last layer, and of the middle layer.

    Padding is dropped at the start and put back only around attention, so texts of mixed lengths
    cost what their tokens cost.
    """
    graph = Graph()
    width, depth = config["hidden_size"], config["num_hidden_layers"]

    def add_and_norm(tokens: str, residual: str, bias: Floats, norm: str) -> str:
        # The fused SkipLayerNormalization takes four times as long as these three.
        return graph.op(
            "LayerNormalization",
            graph.op("Add", graph.op("Add", tokens, graph.constant(bias)), residual),
            graph.constant(weights[f"{norm}.LayerNorm.weight"]),
            graph.constant(weights[f"{norm}.LayerNorm.bias"]),
            epsilon=config.get("layer_norm_eps", 1e-12),
        )

    def dense(tokens: Quantised, residual: str, name: str) -> str:
        projected = graph.project(tokens, weights[f"{name}.dense.weight"])
        return add_and_norm(projected, residual, weights[f"{name}.dense.bias"], name)

    # Where each token sits in the padded batch, and which token each padded place reads.
    places = graph.op("Transpose", graph.op("NonZero", "mask"))
    count = graph.op(
        "CumSum",
        graph.op("Reshape", "mask", graph.constant([-1], np.int64)),
        graph.constant(0, np.int64),
    )
    spread = graph.op(
        "Reshape", graph.op("Sub", count, graph.constant(1, np.int32)), graph.op("Shape", "mask")
    )
    positions = graph.op("Gather", places, graph.constant(1, np.int64), axis=1)
    # [texts, tokens]: each row averages one text's tokens.
    lengths = graph.op("ReduceSum", "mask", graph.constant([1], np.int64))
    numbers = graph.op("CumSum", graph.op("Sign", lengths), graph.constant(0, np.int64))
    owners = graph.op("Gather", places, graph.constant(0, np.int64), axis=1)
    owned = graph.op("Equal", numbers, graph.op("Transpose", graph.op("Gather", numbers, owners)))
    averaging = graph.op(
        "Div",
        graph.op("Cast", owned, to=TensorProto.FLOAT),
        graph.op("Cast", lengths, to=TensorProto.FLOAT),
    )

    tokens = add_and_norm(
        graph.op("GatherND", "vectors", places),
        graph.op(
            "Gather", graph.constant(weights["embeddings.position_embeddings.weight"]), positions
        ),
        weights["embeddings.token_type_embeddings.weight"][0],
        "embeddings",
    )
    attention_bias = []
    if ATTENTION_BIAS in weights:
        length = graph.op("Shape", "mask", start=1)
        table = graph.constant(weights[ATTENTION_BIAS][None])
        start, axes = graph.constant([0, 0], np.int64), graph.constant([2, 3], np.int64)
        end = graph.op("Concat", length, length, axis=0)
        attention_bias.append(graph.op("Slice", table, start, end, axes))
    outputs: list[str] = []
    for number in range(depth):
        layer = f"encoder.layer.{number}"
        parts = [f"{layer}.attention.self.{part}" for part in ("query", "key", "value")]
        quantised = graph.quantise(tokens)
        attended = graph.op(
            "MultiHeadAttention",
            *(
                graph.op("Gather", graph.project(quantised, weights[f"{part}.weight"]), spread)
                for part in parts
            ),
            graph.constant(np.concatenate([weights[f"{part}.bias"] for part in parts])),
            "mask",
            *attention_bias,
            domain=RUNTIME_OPS,
            num_heads=config["num_attention_heads"],
        )
        unpadded = graph.quantise(graph.op("GatherND", attended, places))
        tokens = dense(unpadded, tokens, f"{layer}.attention.output")
        inner = graph.op(
            "BiasGelu",
            graph.project(graph.quantise(tokens), weights[f"{layer}.intermediate.dense.weight"]),
            graph.constant(weights[f"{layer}.intermediate.dense.bias"]),
            domain=RUNTIME_OPS,
        )
        tokens = dense(graph.quantise(inner, LOWEST_GELU), tokens, f"{layer}.output")
        if number + 1 in (max(1, depth // 2), depth):
            outputs.insert(0, graph.op("MatMul", averaging, tokens))

    padded = ["texts", "length", width]
    return helper.make_model(
        helper.make_graph(
            graph.nodes,
            "encoder",
            [
                helper.make_tensor_value_info("vectors", TensorProto.FLOAT, padded),
                helper.make_tensor_value_info("mask", TensorProto.INT32, padded[:2]),
            ],
            [
                helper.make_tensor_value_info(name, TensorProto.FLOAT, ["texts", width])
                for name in outputs
            ],
            graph.constants,
        ),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(RUNTIME_OPS, 1)],
        ir_version=8,
    )
