"""Read BERT and its close relatives into one form: BERT's own settings and weight names."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from intentd.arrays import Floats
from training.encoders.bert import ATTENTION_BIAS, build_bert
from training.encoders.network import LONGEST_WINDOW, Network
from training.encoders.source import WEIGHTS, Source

WORDS = "embeddings.word_embeddings.weight"
POSITIONS = "embeddings.position_embeddings.weight"
TOKEN_TYPES = "embeddings.token_type_embeddings.weight"
# The middle layer keeps wording that the last one discards, and costs nothing more to read.
LAYER_SHARES = [0.6, 0.4]
# MPNet tells distances apart, ever more coarsely, up to this many tokens.
FARTHEST = 128

# For each architecture, the parts of its weights' names that BERT words differently.
RENAMES: dict[str, dict[str, str]] = {
    "bert": {},
    "roberta": {},
    "xlm-roberta": {},
    "camembert": {},
    "mpnet": {
        "attn.q": "self.query",
        "attn.k": "self.key",
        "attn.v": "self.value",
        "attn.o": "output.dense",
        "attention.LayerNorm": "attention.output.LayerNorm",
    },
    "distilbert": {
        "transformer.": "encoder.",
        "q_lin": "self.query",
        "k_lin": "self.key",
        "v_lin": "self.value",
        "out_lin": "output.dense",
        "sa_layer_norm": "attention.output.LayerNorm",
        "ffn.lin1": "intermediate.dense",
        "ffn.lin2": "output.dense",
        "output_layer_norm": "output.LayerNorm",
    },
}
OLD_NAMES = {"LayerNorm.gamma": "LayerNorm.weight", "LayerNorm.beta": "LayerNorm.bias"}
DISTILBERT_SETTINGS = {
    "dim": "hidden_size",
    "n_layers": "num_hidden_layers",
    "n_heads": "num_attention_heads",
    "activation": "hidden_act",
}


@dataclass(frozen=True)
class Checkpoint:
    """A mean-pooled encoder, as `build_bert` takes it."""

    config: Mapping[str, Any]
    weights: Mapping[str, Floats]

    @property
    def window(self) -> int:
        return min(LONGEST_WINDOW, len(self.weights[POSITIONS]))

    def network(self) -> Network:
        return Network(
            build_bert(self.config, self.weights).SerializeToString(),
            self.weights[WORDS],
            self.window,
            LAYER_SHARES if self.config["num_hidden_layers"] > 1 else [1.0],
        )


def read_config(source: Source) -> dict[str, Any]:
    stored = source.settings("config.json")
    return {DISTILBERT_SETTINGS.get(key, key): value for key, value in stored.items()}


def foreign_part(source: Source) -> str | None:
    """What, if anything, keeps a model from being read as a `Checkpoint`."""
    config = read_config(source)
    if config.get("model_type") not in RENAMES:
        return f"the {config.get('model_type')} architecture"
    if config.get("hidden_act", "gelu") != "gelu":
        return f"the {config['hidden_act']} activation"
    if config.get("position_embedding_type", "absolute") != "absolute":
        return f"{config['position_embedding_type']} positions"
    for module in source.modules():
        if module.kind not in ("Transformer", "Pooling", "Normalize"):
            return f"a {module.kind} layer"
    if (modes := source.pooling()) != ["mean"]:
        return f"{' and '.join(modes)} pooling"
    return None


def read_checkpoint(source: Source) -> Checkpoint:
    config = read_config(source)
    kind, stored = config["model_type"], source.weights(WEIGHTS)
    # A model saved with a task's head has its encoder under a prefix, such as "bert.".
    prefix = next((name.removesuffix(WORDS) for name in stored if name.endswith(WORDS)), "")
    weights = {}
    for name, value in stored.items():
        name = name.removeprefix(prefix)
        for old, new in (RENAMES[kind] | OLD_NAMES).items():
            name = name.replace(old, new)
        weights[name] = value
    if kind not in ("bert", "distilbert"):
        # These count positions from just after the padding token's number.
        weights[POSITIONS] = weights[POSITIONS][config.get("pad_token_id", 1) + 1 :]
    weights.setdefault(TOKEN_TYPES, np.zeros_like(weights[WORDS][:1]))
    if kind == "mpnet":
        weights[ATTENTION_BIAS] = distance_bias(weights["encoder.relative_attention_bias.weight"])
    return Checkpoint(config, weights)


def distance_bias(table: Floats) -> Floats:
    """[heads, window, window], from MPNet's [buckets, heads] table.

    Half of the buckets look back and half ahead. In each half, the nearest distances have a bucket
    each, and the rest share buckets on a log scale.
    """
    half, exact = len(table) // 2, len(table) // 4
    ahead = np.arange(LONGEST_WINDOW) - np.arange(LONGEST_WINDOW)[:, None]
    distance = np.abs(ahead)
    far = exact * np.log2(np.maximum(distance, 1) / exact) / np.log2(FARTHEST / exact)
    buckets = np.where(distance < exact, distance, np.minimum(exact + far.astype(int), half - 1))
    bias: Floats = table[buckets + half * (ahead > 0)].transpose(2, 0, 1)
    return bias
