"""Write `reference/`: what sentence-transformers itself gives, in floating point.

Run from the repository's root, in the environment that `export_script.py` describes:
    python -m tests.encoders.make_reference
"""

import tempfile
from pathlib import Path

import numpy as np
import onnx
import torch
from sentence_transformers import SentenceTransformer
from transformers import T5Config, T5EncoderModel

from tests.encoders import tiny
from training.encoders.export_script import export

REAL = {
    "all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    "paraphrase-multilingual-MiniLM-L12-v2": "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
}


def both_layers(model, texts):
    """[2, texts, width]: the library's embeddings, and the mean token of the middle layer."""
    middles = []
    for text in texts:
        ids = model.tokenizer(text, return_tensors="pt")["input_ids"]
        with torch.no_grad():
            states = model[0].auto_model.eval()(ids, output_hidden_states=True).hidden_states
        middles.append(states[len(states) // 2][0].mean(0).numpy())
    return np.stack([model.encode(texts), middles])


def exported(scratch):
    torch.manual_seed(0)
    sizes = {"d_model": tiny.WIDTH, "d_ff": tiny.INNER, "d_kv": 8, "num_heads": tiny.HEADS}
    config = T5Config(vocab_size=len(tiny.VOCABULARY), pad_token_id=1, num_layers=1, **sizes)
    folder = scratch / "t5"
    T5EncoderModel(config).save_pretrained(folder)
    tiny.write_tokenizer(folder)
    tiny.write_head(folder)
    export(str(folder), scratch / "export")
    model = onnx.load(scratch / "export/onnx/model.onnx")
    # The exporter notes the paths of the source files that each node came from.
    graph = model.graph
    for part in (graph, *graph.node, *graph.value_info, *graph.initializer):
        del part.metadata_props[:]
    onnx.save(model, tiny.REFERENCE / "t5.onnx")
    for name, head in tiny.HEADS_OF_EXPORT.items():
        tiny.write_head(folder, *head)
        yield f"t5-{name}", SentenceTransformer(str(folder)).encode(tiny.TEXTS)


def main(scratch):
    found = dict(exported(scratch))
    for kind in tiny.ARCHITECTURES:
        folder = tiny.tiny_model(scratch / kind, kind)
        found[kind] = both_layers(SentenceTransformer(str(folder)), tiny.TEXTS)
    for name, revision in REAL.items():
        model = SentenceTransformer(f"sentence-transformers/{name}", revision=revision)
        found[name] = both_layers(model, tiny.REAL_TEXTS)
    np.savez(tiny.REFERENCE / "embeddings.npz", **found)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
