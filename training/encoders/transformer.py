"""The network that `bert.py` builds, in PyTorch, so that it can be trained."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from training.encoders.bert import ATTENTION_BIAS
from training.encoders.checkpoint import POSITIONS, TOKEN_TYPES, WORDS, Checkpoint


class Transformer:
    """Only the layers learn. The token table stays as it is, so unseen words keep their place."""

    def __init__(self, checkpoint: Checkpoint, device: torch.device) -> None:
        self.checkpoint, self.config, self.device = checkpoint, checkpoint.config, device
        self.weights = {
            name: torch.tensor(
                value, device=device, requires_grad=name.startswith("encoder.layer.")
            )
            for name, value in checkpoint.weights.items()
            if name != WORDS
        }

    def learners(self) -> dict[str, Tensor]:
        return {name: weight for name, weight in self.weights.items() if weight.requires_grad}

    def learned(self) -> Checkpoint:
        changed = {name: weight.detach().cpu().numpy() for name, weight in self.learners().items()}
        return Checkpoint(self.config, {**self.checkpoint.weights, **changed})

    def embed(self, windows: Sequence[list[int]], dropout: float = 0) -> Tensor:
        """[windows, width]: the last layer's mean token, at unit length."""
        lengths = torch.tensor(list(map(len, windows)), device=self.device)
        mask = torch.arange(max(map(len, windows)), device=self.device) < lengths[:, None]
        # As in the graph, padding exists only around attention.
        owners, positions = mask.nonzero(as_tuple=True)
        spread = mask.flatten().cumsum(0) - 1
        places = mask.flatten().nonzero()[:, 0]
        bias = torch.where(mask, 0.0, -torch.inf)[:, None, None]
        if ATTENTION_BIAS in self.weights:
            bias = bias + self.weights[ATTENTION_BIAS][:, : mask.shape[1], : mask.shape[1]]

        def linear(tokens: Tensor, name: str) -> Tensor:
            weight, bias = self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
            return functional.linear(tokens, weight, bias)

        def norm(tokens: Tensor, name: str) -> Tensor:
            return functional.layer_norm(
                tokens,
                tokens.shape[1:],
                self.weights[f"{name}.LayerNorm.weight"],
                self.weights[f"{name}.LayerNorm.bias"],
                self.config.get("layer_norm_eps", 1e-12),
            )

        def dense(tokens: Tensor, residual: Tensor, name: str) -> Tensor:
            return norm(
                residual + functional.dropout(linear(tokens, f"{name}.dense"), dropout), name
            )

        def heads(tokens: Tensor) -> Tensor:
            padded = tokens.float().index_select(0, spread)
            return padded.view(*mask.shape, self.config["num_attention_heads"], -1).transpose(1, 2)

        words = torch.tensor(self.checkpoint.weights[WORDS][np.concatenate(windows)])
        placing = self.weights[POSITIONS][positions] + self.weights[TOKEN_TYPES][0]
        tokens = norm(words.to(self.device) + placing, "embeddings")
        for number in range(self.config["num_hidden_layers"]):
            layer = f"encoder.layer.{number}"
            query, key, value = (
                heads(linear(tokens, f"{layer}.attention.self.{part}"))
                for part in ("query", "key", "value")
            )
            # On short texts, the fused attention's backward pass would take half of a CPU's time.
            with torch.autocast(self.device.type, enabled=False):
                scores = query @ key.mT * query.shape[-1] ** -0.5 + bias
                attended = scores.softmax(-1) @ value
            attended = attended.transpose(1, 2).reshape(mask.numel(), -1).index_select(0, places)
            tokens = dense(attended, tokens, f"{layer}.attention.output")
            inner = functional.gelu(linear(tokens, f"{layer}.intermediate.dense"))
            tokens = dense(inner, tokens, f"{layer}.output")
        sums = tokens.new_zeros(len(windows), tokens.shape[1]).index_add(0, owners, tokens)
        return functional.normalize(sums)
