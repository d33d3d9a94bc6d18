"""The classifiers that intentd is timed against, each set up as its own documentation suggests.

python peer.py train KIND ENCODER TRAIN.csv FOLDER
python peer.py test KIND FOLDER TEST.csv     prints accuracy, and texts a second in one batch
python peer.py serve KIND FOLDER PORT KEY    a plain FastAPI route that returns every probability

KIND is fasttext, onnx (stock dynamic int8) or sentence-transformers. The last two get a logistic
regression on their embeddings, which is served as one matrix product.
"""

import csv
import json
import re
import sys
import time
from pathlib import Path

import numpy as np


def read(path):
    with Path(path).open(encoding="utf-8", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["intent"] != "none"]
    return [row["text"] for row in rows], [row["intent"] for row in rows]


def tokenised(text):
    return " ".join(re.findall(r"\w+", text.lower()))


def export_int8(encoder, folder):
    """Export, fuse and quantise with onnxruntime's own tools."""
    import torch
    from onnx import TensorProto
    from onnxruntime.quantization import quantize_dynamic
    from onnxruntime.transformers.optimizer import optimize_model
    from transformers import AutoConfig, AutoModel, AutoTokenizer

    class Tokens(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.model = AutoModel.from_pretrained(encoder, attn_implementation="eager")

        def forward(self, input_ids, attention_mask):
            return self.model(input_ids=input_ids, attention_mask=attention_mask)[0]

    tokenizer = AutoTokenizer.from_pretrained(encoder)
    tokenizer.backend_tokenizer.save(str(folder / "tokenizer.json"))
    sample = tokenizer(["one", "one two three"], padding=True, return_tensors="pt")
    names, exact = ["input_ids", "attention_mask"], str(folder / "float.onnx")
    torch.onnx.export(
        Tokens().eval(),
        tuple(sample[name] for name in names),
        exact,
        input_names=names,
        dynamic_axes={name: {0: "texts", 1: "length"} for name in names},
        opset_version=17,
        dynamo=False,
    )
    config = AutoConfig.from_pretrained(encoder)
    fused = optimize_model(exact, "bert", config.num_attention_heads, config.hidden_size)
    fused.save_model_to_file(exact)
    options = {"DefaultTensorType": TensorProto.FLOAT}
    quantize_dynamic(exact, folder / "int8.onnx", extra_options=options)


def embedder(kind, encoder, folder):
    """A function from texts to unit vectors."""
    if kind == "sentence-transformers":
        from sentence_transformers import SentenceTransformer

        model = SentenceTransformer(encoder, device="cpu", local_files_only=True)
        return lambda texts: model.encode(texts, normalize_embeddings=True)

    import onnxruntime
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_padding()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # The server has one core.
    session = onnxruntime.InferenceSession(folder / "int8.onnx", options)

    def embed(text):
        ids = np.array([tokenizer.encode(text).ids])
        tokens = session.run(None, {"input_ids": ids, "attention_mask": np.ones_like(ids)})[0]
        mean = tokens[0].mean(axis=0)
        return mean / np.linalg.norm(mean)

    return lambda texts: np.array([embed(text) for text in texts])


def train(kind, encoder, data, folder):
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    texts, labels = read(data)
    if kind == "fasttext":
        import fasttext

        order = np.random.default_rng(0).permutation(len(texts))
        lines = (f"__label__{labels[row]} {tokenised(texts[row])}\n" for row in order)
        (folder / "train.txt").write_text("".join(lines), encoding="utf-8")
        settings = {"epoch": 50, "lr": 0.5, "wordNgrams": 2, "bucket": 200_000, "verbose": 0}
        model = fasttext.train_supervised(str(folder / "train.txt"), **settings)
        model.save_model(str(folder / "model.bin"))
        return

    from sklearn.linear_model import LogisticRegression

    if kind == "onnx":
        export_int8(encoder, folder)
    head = LogisticRegression(C=30, max_iter=1000)
    head.fit(embedder(kind, encoder, folder)(texts), labels)
    weights = head.coef_.T.astype(np.float32)
    np.savez(folder / "head.npz", weights=weights, bias=head.intercept_, labels=head.classes_)
    (folder / "encoder.txt").write_text(encoder)


def load(kind, folder):
    """A function from texts to each one's probabilities, highest first."""
    folder = Path(folder)
    if kind == "fasttext":
        import fasttext

        # Its Python wrapper's `predict` fails on NumPy 2, and only converts what this returns.
        predict = fasttext.load_model(str(folder / "model.bin")).f.predict
        return lambda texts: [
            {label[9:]: p for p, label in predict(tokenised(text) + "\n", -1, 0.0, "strict")}
            for text in texts
        ]

    embed = embedder(kind, (folder / "encoder.txt").read_text(), folder)
    head = dict(np.load(folder / "head.npz"))

    def classify(texts):
        odds = np.exp(embed(texts) @ head["weights"] + head["bias"])
        odds /= odds.sum(axis=1, keepdims=True)
        return [
            dict(zip(head["labels"][order].tolist(), row[order].tolist(), strict=True))
            for row, order in zip(odds, np.argsort(-odds), strict=True)
        ]

    return classify


def test(kind, folder, data):
    classify, (texts, labels) = load(kind, folder), read(data)
    classify(texts[:64])
    started = time.perf_counter()
    answers = classify(texts)
    rate = len(texts) / (time.perf_counter() - started)
    right = [next(iter(answer)) == label for answer, label in zip(answers, labels, strict=True)]
    print(json.dumps({"accuracy": sum(right) / len(right), "rate": rate}))


def serve(kind, folder, port, key):
    import uvicorn
    from fastapi import FastAPI, HTTPException, Request
    from pydantic import BaseModel

    class Query(BaseModel):
        text: str

    class Answer(BaseModel):
        intent: str
        probabilities: dict[str, float]

    classify, app = load(kind, folder), FastAPI()

    # `async`, since on one core a thread pool only adds cost.
    @app.post("/classify")
    async def route(query: Query, request: Request) -> Answer:
        if request.headers.get("x-api-key") != key:
            raise HTTPException(401)
        (probabilities,) = classify([query.text])
        return Answer(intent=next(iter(probabilities)), probabilities=probabilities)

    uvicorn.run(app, port=int(port), access_log=False, log_level="warning")


if __name__ == "__main__":
    {"train": train, "test": test, "serve": serve}[sys.argv[1]](*sys.argv[2:])
