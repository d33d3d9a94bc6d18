"""What sentence-transformers does after the transformer, as nodes that any opset from 11 has."""

import numpy as np
from onnx import TensorProto

from training.encoders.bert import Graph
from training.encoders.source import WEIGHTS, Module, Source

ACTIVATIONS = {"Identity": "Identity", "Tanh": "Tanh", "ReLU": "Relu", "Sigmoid": "Sigmoid"}


def add_pooling(graph: Graph, source: Source, tokens: str) -> str:
    """From [texts, length, width] token vectors to [texts, any width] embeddings."""
    pooled = [pool(graph, source, tokens, mode) for mode in source.pooling()]
    vectors = graph.op("Concat", *pooled, axis=1)
    for module in source.modules():
        if module.kind == "Dense":
            vectors = dense(graph, source, module, vectors)
        elif module.kind == "Normalize":
            vectors = graph.op("LpNormalization", vectors)
        elif module.kind not in ("Transformer", "Pooling", "Dropout"):
            raise source.unsupported(f"a {module.kind} layer")
    return vectors


def pool(graph: Graph, source: Source, tokens: str, mode: str) -> str:
    mask = graph.op("Cast", "mask", to=TensorProto.FLOAT)
    row, column = (
        graph.op("Reshape", mask, graph.constant(shape, np.int64))
        for shape in ([0, 1, -1], [0, -1, 1])
    )
    length = graph.op("MatMul", row, column)
    # [texts, 1, length]: 1, 2, 3 and so on, then 0 for padding.
    places = graph.op("Mul", graph.op("CumSum", row, graph.constant(2, np.int64)), row)
    match mode:
        case "cls":
            return graph.op("Gather", tokens, graph.constant(0, np.int64), axis=1)
        case "max":
            floor = graph.op("Mul", graph.op("Sub", column, graph.constant(1)), graph.constant(1e9))
            channels = graph.op("Transpose", graph.op("Add", tokens, floor), perm=[0, 2, 1])
            return graph.op("Flatten", graph.op("GlobalMaxPool", channels))
        case "mean":
            shares = graph.op("Div", row, length)
        case "mean_sqrt_len_tokens":
            shares = graph.op("Div", row, graph.op("Sqrt", length))
        case "weightedmean":
            shares = graph.op("Div", places, graph.op("MatMul", places, column))
        case "lasttoken":
            shares = graph.op("Cast", graph.op("Equal", places, length), to=TensorProto.FLOAT)
        case _:
            raise source.unsupported(f"{mode} pooling")
    return graph.op("Flatten", graph.op("MatMul", shares, tokens))


def dense(graph: Graph, source: Source, module: Module, vectors: str) -> str:
    settings, file = source.settings(f"{module.path}/config.json"), f"{module.path}/{WEIGHTS}"
    activation = settings.get("activation_function", "Tanh").rpartition(".")[2]
    if activation not in ACTIVATIONS:
        raise source.unsupported(f"a Dense layer with the {activation} activation")
    if settings.get("use_residual"):
        raise source.unsupported("a Dense layer with a residual connection")
    weights = source.weights(file)
    with source.reading(file):
        weight, bias = weights["linear.weight"], weights.get("linear.bias", 0)
    product = graph.op("MatMul", vectors, graph.constant(weight.T))
    return graph.op(ACTIVATIONS[activation], graph.op("Add", product, graph.constant(bias)))
