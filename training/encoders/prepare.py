"""Convert an encoder once to the form that serves, and keep it in the store under its digest."""

import json
import shutil
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from intentd import encoder as runtime
from intentd.arrays import Floats
from intentd.encoder import Encoder, Manifest, digest_of, open_encoder, token_ids, verify_encoder
from intentd.errors import DamagedModelError, EncoderError
from training.encoders.source import Source, find_source

# Attention is quadratic in the window, and sentence encoders are trained on short texts.
LONGEST_WINDOW = 128
# The middle layer keeps wording that the last one discards, and costs nothing more to read.
LAYER_SHARES = [0.75, 0.25]


@dataclass(frozen=True)
class Network:
    """An encoder as `intentd.encoder.Manifest` describes it."""

    graph: bytes
    tokens: Floats
    window: int
    shares: list[float]


def prepare_encoder(name: str, encoders: Path) -> Encoder:
    """Use the store's copy where there is one, which needs no network. A folder is read anew."""
    if not Path(name).expanduser().is_dir():
        for manifest in sorted(
            encoders.glob(f"[!.]*/{runtime.MANIFEST}"), key=changed, reverse=True
        ):
            with suppress(OSError, ValueError, DamagedModelError):
                if Manifest.model_validate_json(manifest.read_bytes()).name == name:
                    verify_encoder(manifest.parent)
                    return open_encoder(manifest.parent)
    source = find_source(name)
    return install(source, read_network(source), encoders)


def changed(path: Path) -> float:
    return path.stat().st_mtime


def read_json(source: Source, name: str, default: Any = None) -> Any:
    path = source.folder / name
    if default is not None and not path.exists():
        return default
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise unreadable(source, name, error) from error


def unreadable(source: Source, name: str, error: Exception) -> EncoderError:
    return EncoderError(
        f"The encoder {source.name} has no usable {name} ({error}). "
        "Give a model that sentence-transformers has saved."
    )


def unsupported_part(source: Source, config: Mapping[str, Any]) -> str | None:
    """What, if anything, sets this model apart from a plain mean-pooled BERT."""
    if config.get("model_type") != "bert":
        return f"the {config.get('model_type')} architecture"
    if config.get("hidden_act", "gelu") != "gelu":
        return f"the {config['hidden_act']} activation"
    if config.get("position_embedding_type", "absolute") != "absolute":
        return "relative positions"
    for module in read_json(source, "modules.json", []):
        kind = module["type"].rpartition(".")[2]
        if kind not in ("Transformer", "Pooling", "Normalize"):
            return f"a {kind} layer"
    pooling = read_json(source, "1_Pooling/config.json", {})
    modes = {key for key, on in pooling.items() if key.startswith("pooling_mode_") and on}
    if modes - {"pooling_mode_mean_tokens"} or pooling.get("pooling_mode", "mean") != "mean":
        return "pooling other than the mean"
    return None


def read_network(source: Source) -> Network:
    from safetensors import SafetensorError
    from safetensors.numpy import load_file

    config = read_json(source, "config.json")
    if part := unsupported_part(source, config):
        raise EncoderError(
            f"The encoder {source.name} uses {part}, which is not supported. "
            "Choose a BERT model with mean pooling, or --encoder auto."
        )
    try:
        stored = load_file(source.folder / "model.safetensors")
        weights = {name.removeprefix("bert."): value for name, value in stored.items()}
        return bert_network(config, weights)
    except (OSError, SafetensorError, KeyError, TypeError) as error:
        raise unreadable(source, "model.safetensors", error) from error


def bert_network(config: Mapping[str, Any], weights: Mapping[str, Floats]) -> Network:
    from training.encoders.bert import build_bert

    return Network(
        build_bert(config, weights).SerializeToString(),
        weights["embeddings.word_embeddings.weight"],
        min(LONGEST_WINDOW, config["max_position_embeddings"]),
        LAYER_SHARES if config["num_hidden_layers"] > 1 else [1.0],
    )


def install(source: Source, network: Network, encoders: Path) -> Encoder:
    """Write an encoder aside, then rename it into the store."""
    try:
        encoders.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=encoders, prefix=".preparing-") as scratch:
            draft = Path(scratch, "encoder")
            draft.mkdir()
            write_files(source, network, draft)
            folder = encoders / digest_of(draft)
            try:
                verify_encoder(folder)
            except DamagedModelError:
                if folder.exists():
                    shutil.rmtree(folder)
                with suppress(OSError):  # Another training may have put the same one there first.
                    draft.rename(folder)
    except OSError as error:
        raise EncoderError(f"Cannot write the encoder to {encoders}: {error.strerror}.") from error
    return open_encoder(folder)


def write_files(source: Source, network: Network, folder: Path) -> None:
    try:
        tokenizer = Tokenizer.from_file(str(source.folder / runtime.TOKENIZER))
        tokenizer.padding = tokenizer.truncation = None
        compiled = tokenizer.compile()
    except (OSError, ValueError) as error:
        raise unreadable(source, runtime.TOKENIZER, error) from error
    bare, wrapped = token_ids(compiled, "a"), compiled.encode("a").ids
    start = wrapped.index(bare[0])
    manifest = Manifest(
        name=source.name,
        revision=source.revision,
        window=network.window,
        opening=wrapped[:start],
        closing=wrapped[start + len(bare) :],
        shares=network.shares,
    )
    scales = np.maximum(np.abs(network.tokens).max(axis=1).astype(np.float32), 1e-9) / 127
    np.save(folder / runtime.TOKENS, np.rint(network.tokens / scales[:, None]).astype(np.int8))
    np.save(folder / runtime.TOKEN_SCALES, scales)
    (folder / runtime.GRAPH).write_bytes(network.graph)
    (folder / runtime.TOKENIZER).write_bytes(tokenizer.to_str().encode())
    (folder / runtime.MANIFEST).write_bytes(manifest.model_dump_json(indent=2).encode())
