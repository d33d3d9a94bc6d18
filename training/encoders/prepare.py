"""Convert an encoder once to the form that serves, and keep it in the store under its digest."""

import shlex
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from intentd import encoder as runtime
from intentd.encoder import Encoder, Manifest, digest_of, open_encoder, token_ids, verify_encoder
from intentd.errors import DamagedModelError, EncoderError
from training.encoders.network import Network
from training.encoders.source import EXPORT, WEIGHTS, Source, find_source

# Ends the name of an encoder that has seen one bot's data, and that no other training may take.
TUNED_MARK = " (fine-tuned)"


def prepare_encoder(name: str, encoders: Path) -> Encoder:
    """Use the store's copy where there is one, which needs no network. A folder is read anew."""
    if not (Path(name).expanduser().is_dir() or name.endswith(TUNED_MARK)):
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


def read_network(source: Source) -> Network:
    # Imported on use, so that a training whose encoder is stored does not wait for onnx to load.
    from training.encoders.checkpoint import foreign_part, read_checkpoint
    from training.encoders.exported import read_export

    part = foreign_part(source)
    if not part and source.fetch(WEIGHTS).exists():
        with source.reading(WEIGHTS):
            return read_checkpoint(source).network()
    if source.fetch(EXPORT).exists():
        return read_export(source)
    lack = f"uses {part}, so it needs an" if part else f"has neither {WEIGHTS} nor an"
    script = Path(__file__).with_name("export_script.py")
    command = shlex.join(["uv", "run", str(script), source.name, "FOLDER"])
    raise EncoderError(
        f"The encoder {source.name} {lack} ONNX export in {EXPORT}. "
        f"Use --encoder auto, or make one and give its folder to --encoder: {command}"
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
            draft = draft.rename(draft.with_name(folder.name))
            with source.reading("network"):
                try_out(draft)
            try:
                verify_encoder(folder)
            except DamagedModelError:
                if folder.exists():
                    shutil.rmtree(folder)
                with suppress(OSError):  # Another training may have put the same one there first.
                    draft.rename(folder)
    except OSError as error:
        raise EncoderError(
            f"Cannot write the encoder to {encoders}: {error.strerror or error}."
        ) from error
    return open_encoder(folder)


def try_out(folder: Path) -> None:
    """Files that do not fit each other must fail here, and not on some later message."""
    encoder = Encoder(folder)
    if not np.isfinite(encoder.run([[0] * encoder.manifest.window])).all():
        raise ValueError("its results are not numbers")


def write_files(source: Source, network: Network, folder: Path) -> None:
    with source.reading(runtime.TOKENIZER):
        tokenizer = Tokenizer.from_file(str(source.folder / runtime.TOKENIZER))
        tokenizer.padding = tokenizer.truncation = None
        compiled = tokenizer.compile()
        bare, wrapped = token_ids(compiled, "a"), compiled.encode("a").ids
        start = wrapped.index(bare[0])
        if (count := compiled.get_vocab_size()) > len(network.tokens):
            raise ValueError(f"it has {count} tokens, and the weights have {len(network.tokens)}")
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
