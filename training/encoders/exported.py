"""Convert a model of any architecture from its ONNX export: int8 products, and pooling added."""

import shutil
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from onnx import ModelProto, NodeProto, TensorProto, helper, numpy_helper

from intentd.arrays import Floats, unit_rows
from training.encoders.bert import RUNTIME_OPS, Graph
from training.encoders.network import LONGEST_WINDOW, Network
from training.encoders.pooling import add_pooling
from training.encoders.source import EXPORT, Source

# Weights and activations each get one scale for this many numbers in a row.
BLOCK = 32
PROBE_TOKENS = 9
LEAST_COSINE, BATCH_TOLERANCE = 0.95, 1e-3


def read_export(source: Source) -> Network:
    config = source.settings("config.json")
    with source.reading(EXPORT):
        original = load(source.folder / EXPORT)
        model, tokens = convert(source, config, original)
        check(original, model, tokens)
        del model.graph.output[1:]
        # Some architectures keep their first two positions for padding.
        positions = config.get("max_position_embeddings", LONGEST_WINDOW + 2) - 2
        return Network(model.SerializeToString(), tokens, min(LONGEST_WINDOW, positions), [1.0])


def load(path: Path) -> ModelProto:
    # onnx reads no weights through a link, and Hugging Face's cache is all links.
    with tempfile.TemporaryDirectory() as scratch:
        for file in path.parent.glob(f"{path.name}*"):
            shutil.copyfile(file, Path(scratch, file.name))
        return onnx.load(Path(scratch, path.name))


def convert(
    source: Source, config: dict[str, Any], original: ModelProto
) -> tuple[ModelProto, Floats]:
    """A graph that gives embeddings and then token vectors, and the token table taken out of it."""
    graph, old = Graph(), original.graph
    matrices = {one.name: one for one in old.initializer if len(one.dims) == 2}
    stand_in_inputs(graph, original, config.get("pad_token_id") or 0)
    tokens, packed = None, dict[str, list[str]]()
    for node in old.node:
        first, second = map(matrices.get, [*node.input, "", ""][:2])
        if node.op_type == "Gather" and first and first.dims[0] == config.get("vocab_size"):
            tokens = numpy_helper.to_array(first)
            graph.nodes.append(helper.make_node("Identity", ["vectors"], node.output))
        elif node.op_type == "MatMul" and second:
            if second.name not in packed:
                packed[second.name] = pack(graph, numpy_helper.to_array(second))
            graph.nodes.append(product(node, second, packed[second.name]))
        else:
            graph.nodes.append(node)
    if tokens is None or tokens.dtype != np.float32:
        raise ValueError("it holds no table of token vectors in float32")
    outputs = [add_pooling(graph, source, old.output[0].name), old.output[0].name]
    unused = matrices.keys() - {name for node in graph.nodes for name in node.input}
    opsets = {one.domain: one.version for one in original.opset_import} | {RUNTIME_OPS: 1}
    model = helper.make_model(
        helper.make_graph(
            graph.nodes,
            "encoder",
            [
                helper.make_tensor_value_info("vectors", TensorProto.FLOAT, None),
                helper.make_tensor_value_info("mask", TensorProto.INT32, None),
            ],
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs],
            [*graph.constants, *(one for one in old.initializer if one.name not in unused)],
        ),
        opset_imports=[helper.make_opsetid(*one) for one in opsets.items()],
        ir_version=original.ir_version,
        functions=original.functions,
    )
    return model, tokens


def stand_in_inputs(graph: Graph, original: ModelProto, padding: int) -> None:
    """Past the token table, a graph reads from its ids only their shape and where padding is."""
    mask = graph.op("Cast", "mask", to=TensorProto.INT64)
    made = {
        "attention_mask": mask,
        "input_ids": graph.op("Add", mask, graph.constant(padding, np.int64)),
        "token_type_ids": graph.op("Sub", mask, mask),
        "position_ids": graph.op(
            "Sub", graph.op("CumSum", mask, graph.constant(1, np.int64)), mask
        ),
    }
    for one in original.graph.input:
        if one.name not in made:
            raise ValueError(f"it takes the input {one.name!r}, which a text does not give")
        kind = one.type.tensor_type.elem_type
        graph.nodes.append(helper.make_node("Cast", [made[one.name]], [one.name], to=kind))


def pack(graph: Graph, weight: Floats) -> list[str]:
    """An [inputs, outputs] matrix as [outputs, blocks, BLOCK] bytes, and a scale for each block."""
    padded = np.pad(weight.T, ((0, 0), (0, -len(weight) % BLOCK)))
    blocks = padded.reshape(len(padded), -1, BLOCK)
    scales = np.maximum(np.abs(blocks).max(axis=2), 1e-12) / 127
    values = np.rint(blocks / scales[..., None]) + 128
    return [graph.constant(values, np.uint8), graph.constant(scales)]


def product(node: NodeProto, weight: TensorProto, packed: list[str]) -> NodeProto:
    # Stock dynamic quantisation scales a whole batch at once. This rounds each token by itself.
    return helper.make_node(
        "MatMulNBits",
        [node.input[0], *packed],
        node.output,
        domain=RUNTIME_OPS,
        K=weight.dims[0],
        N=weight.dims[1],
        bits=8,
        block_size=BLOCK,
        accuracy_level=4,
    )


def session_of(model: ModelProto) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.log_severity_level, options.intra_op_num_threads = 4, 1
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(
        model.SerializeToString(), options, providers=["CPUExecutionProvider"]
    )


def check(original: ModelProto, model: ModelProto, tokens: Floats) -> None:
    """The architecture may be any, so try it: against its export, and alone against padded."""
    ids = np.random.default_rng(0).integers(len(tokens) // 4, len(tokens) // 2, (2, PROBE_TOKENS))
    places = np.arange(PROBE_TOKENS) + np.zeros_like(ids)
    given = {"input_ids": ids, "attention_mask": places >= 0, "position_ids": places}
    feed = {
        one.name: given.get(one.name, ids * 0).astype(
            helper.tensor_dtype_to_np_dtype(one.type.tensor_type.elem_type)
        )
        for one in original.graph.input
    }
    expected = session_of(original).run(None, feed)[0]
    session, short = session_of(model), PROBE_TOKENS // 2
    vectors, mask = tokens[ids], (places < [[PROBE_TOKENS], [short]]).astype(np.int32)
    together, found = session.run(None, {"vectors": vectors, "mask": mask})
    alone, _ = session.run(None, {"vectors": vectors[1:, :short], "mask": mask[1:, :short]})
    if not (unit_rows(expected[0]) * unit_rows(found[0])).sum(axis=1).mean() > LEAST_COSINE:
        raise ValueError("its results change too much in int8")
    if not np.allclose(unit_rows(together[1:]), unit_rows(alone), rtol=0, atol=BATCH_TOLERANCE):
        raise ValueError("its result for a text depends on the other texts in a batch")
