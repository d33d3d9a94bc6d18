# /// script
# dependencies = ["onnxscript", "sentence-transformers>=6"]
# ///
"""Save a sentence-transformers model with an ONNX export beside it: export_script.py MODEL FOLDER

Run this in an environment of its own. transformers needs an older tokenizers than intentd does.
"""

import sys
from pathlib import Path

import torch
from sentence_transformers import SentenceTransformer


class Tokens(torch.nn.Module):
    """The transformer alone. intentd adds the pooling."""

    def __init__(self, transformer: torch.nn.Module) -> None:
        super().__init__()
        self.transformer = transformer

    def forward(self, input_ids: torch.Tensor, attention_mask: torch.Tensor) -> torch.Tensor:
        tokens: torch.Tensor = self.transformer(input_ids, attention_mask=attention_mask)[0]
        return tokens


def export(name: str, folder: Path) -> None:
    # The exporter fails on the fused attention of some architectures.
    model = SentenceTransformer(name, device="cpu", model_kwargs={"attn_implementation": "eager"})
    model.save(str(folder), create_model_card=False)
    (folder / "onnx").mkdir(exist_ok=True)
    sample = model.tokenizer(["a text of several words", "a"], padding=True, return_tensors="pt")
    shape = {0: "texts", 1: "length"}
    torch.onnx.export(
        Tokens(model[0].auto_model).float().eval(),
        (sample["input_ids"], sample["attention_mask"]),
        folder / "onnx" / "model.onnx",
        dynamic_shapes=(shape, shape),
    )


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    export(sys.argv[1], Path(sys.argv[2]))
