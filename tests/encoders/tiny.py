"""Tiny seeded models, saved as sentence-transformers saves them. This imports no intentd code."""

import json
import shutil
import string
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file

REFERENCE = Path(__file__).parent / "reference"
WIDTH, INNER, HEADS, DEPTH, POSITIONS = 32, 48, 4, 2, 130
LETTERS = string.ascii_lowercase + string.digits
VOCABULARY = ["[CLS]", "[PAD]", "[SEP]", "[UNK]", *LETTERS, *(f"##{one}" for one in LETTERS)]
# One token a letter, so the last text reaches the far buckets of MPNet's distance bias.
TEXTS = ["hi", "where is my order 48213", "cancel it", "please send the money back " * 5]
REAL_TEXTS = [
    "hi",
    "where is my order 48213?",
    "i was charged twice for the same transfer and would like the money back",
    "оформите мне отпуск",
    "wo ist meine bestellung 👍",
]
ARCHITECTURES = ["bert", "roberta", "xlm-roberta", "camembert", "mpnet", "distilbert"]
# For the exported model: pooling modes, and whether a Dense layer follows.
HEADS_OF_EXPORT = {
    "mean": (["mean"], False),
    "cls": (["cls"], False),
    "max": (["max"], False),
    "weightedmean": (["weightedmean"], False),
    "lasttoken": (["lasttoken"], False),
    "joined-dense": (["cls", "mean_sqrt_len_tokens"], True),
}
# A layer's four attention products, its two feed-forward products, and its two norms.
LAYER_NAMES = {
    "bert": "attention.self.query attention.self.key attention.self.value attention.output.dense "
    "intermediate.dense output.dense attention.output.LayerNorm output.LayerNorm",
    "mpnet": "attention.attn.q attention.attn.k attention.attn.v attention.attn.o "
    "intermediate.dense output.dense attention.LayerNorm output.LayerNorm",
    "distilbert": "attention.q_lin attention.k_lin attention.v_lin attention.out_lin "
    "ffn.lin1 ffn.lin2 sa_layer_norm output_layer_norm",
}


def write_json(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value))


def edit_json(path, **changes):
    write_json(path, json.loads(path.read_text()) | changes)


def write_tokenizer(folder):
    write_json(
        folder / "tokenizer.json",
        {
            "version": "1.0",
            "added_tokens": [],
            "pre_tokenizer": {"type": "BertPreTokenizer"},
            "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 0], "sep": ["[SEP]", 2]},
            "model": {
                "type": "WordPiece",
                "unk_token": "[UNK]",
                "continuing_subword_prefix": "##",
                "max_input_chars_per_word": 100,
                "vocab": {token: number for number, token in enumerate(VOCABULARY)},
            },
        },
    )
    settings = {"tokenizer_class": "PreTrainedTokenizerFast", "pad_token": "[PAD]"}
    write_json(folder / "tokenizer_config.json", settings)


def write_head(folder, modes=("mean",), dense=False):
    modules = {"": "Transformer", "1_Pooling": "Pooling"}
    pooling = {"embedding_dimension": WIDTH, "pooling_mode": list(modes)}
    write_json(folder / "1_Pooling/config.json", pooling)
    if dense:
        modules["2_Dense"], width = "Dense", WIDTH * len(modes)
        activation = "torch.nn.modules.activation.Tanh"
        settings = {"in_features": width, "out_features": 16, "activation_function": activation}
        write_json(folder / "2_Dense/config.json", settings)
        numbers = np.random.RandomState(1).normal(0, 0.05, (16, width + 1)).astype(np.float32)
        weights = {"linear.weight": numbers[:, 1:].copy(), "linear.bias": numbers[:, 0].copy()}
        save_file(weights, folder / "2_Dense/model.safetensors")
    listed = [
        {"idx": at, "name": str(at), "path": path, "type": f"sentence_transformers.models.{kind}"}
        for at, (path, kind) in enumerate(modules.items())
    ]
    write_json(folder / "modules.json", listed)


def tiny_weights(kind):
    draw, weights = np.random.RandomState(0), {}

    def add(name, *shape, mean=0.0, spread=0.2):
        weights[name] = draw.normal(mean, spread, shape).astype(np.float32)

    def add_norm(name):
        add(f"{name}.weight", WIDTH, mean=1.0)
        add(f"{name}.bias", WIDTH, spread=0.05)

    add("embeddings.word_embeddings.weight", len(VOCABULARY), WIDTH)
    add("embeddings.position_embeddings.weight", POSITIONS, WIDTH)
    add_norm("embeddings.LayerNorm")
    if kind == "mpnet":
        add("encoder.relative_attention_bias.weight", 32, HEADS, spread=3)
    elif kind != "distilbert":
        add("embeddings.token_type_embeddings.weight", 2, WIDTH)
    names = LAYER_NAMES.get(kind, LAYER_NAMES["bert"]).split()
    shapes = [(WIDTH, WIDTH)] * 4 + [(INNER, WIDTH), (WIDTH, INNER)]
    for number in range(DEPTH):
        layer = f"{'transformer' if kind == 'distilbert' else 'encoder'}.layer.{number}"
        for name, shape in zip(names, shapes, strict=False):
            add(f"{layer}.{name}.weight", *shape)
            add(f"{layer}.{name}.bias", shape[0], spread=0.05)
        for name in names[6:]:
            add_norm(f"{layer}.{name}")
    return weights


def tiny_model(folder, kind="bert"):
    sizes = {"hidden_size": WIDTH, "num_hidden_layers": DEPTH, "num_attention_heads": HEADS}
    sizes |= {"intermediate_size": INNER}
    if kind == "distilbert":
        sizes = {"dim": WIDTH, "n_layers": DEPTH, "n_heads": HEADS, "hidden_dim": INNER}
    common = {"vocab_size": len(VOCABULARY), "max_position_embeddings": POSITIONS}
    write_json(folder / "config.json", {"model_type": kind, "pad_token_id": 1, **common, **sizes})
    save_file(tiny_weights(kind), folder / "model.safetensors")
    write_tokenizer(folder)
    write_head(folder)
    return folder


def tiny_export(folder, head="mean"):
    """A T5 encoder, which intentd cannot read by itself, as `export_script.py` exported it."""
    settings = {"model_type": "t5", "vocab_size": len(VOCABULARY), "pad_token_id": 1}
    write_json(folder / "config.json", settings)
    (folder / "onnx").mkdir()
    shutil.copy(REFERENCE / "t5.onnx", folder / "onnx" / "model.onnx")
    write_tokenizer(folder)
    write_head(folder, *HEADS_OF_EXPORT[head])
    return folder
