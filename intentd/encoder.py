"""Run a prepared sentence encoder on onnxruntime."""

import hashlib
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from weakref import WeakValueDictionary

import joblib
import numpy as np
import onnxruntime
from pydantic import BaseModel
from tokenizers import CompiledTokenizer, Tokenizer

from intentd.arrays import Floats, Ints, unit_rows
from intentd.errors import DamagedModelError
from intentd.metadata import EncoderInfo
from intentd.text import Words
from intentd.word_sums import WordSums

MANIFEST, GRAPH, TOKENIZER = "encoder.json", "graph.onnx", "tokenizer.json"
TOKENS, TOKEN_SCALES = "tokens.npy", "token_scales.npy"
FILES = (MANIFEST, GRAPH, TOKENIZER, TOKENS, TOKEN_SCALES)
# Enough tokens to repay the cost of a call, and few enough that its tensors stay in the CPU cache.
BATCH_TOKENS = 256
# Below this many batches, the caller's own thread does the work.
PARALLEL_BATCHES = 8


class Manifest(BaseModel, frozen=True):
    """How to feed an encoder's graph and read its outputs.

    The graph takes `vectors` [texts, length, width], the rows of the token table, and `mask`
    [texts, length], and gives one or more pooled outputs [texts, any width].
    """

    name: str
    revision: str | None
    window: int
    """The most tokens that the graph reads at once. A longer text is the mean of its windows."""
    opening: list[int]
    closing: list[int]
    shares: list[float]
    """Each output's share in the cosine between two embeddings."""


def digest_of(folder: Path) -> str:
    digest = hashlib.sha256()
    for name in FILES:
        with (folder / name).open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:32]


def token_ids(tokenizer: CompiledTokenizer, text: str) -> list[int]:
    return tokenizer.encode(text, add_special_tokens=False, encode_special_tokens=True).ids


def word_vector(tokenizer: CompiledTokenizer, tokens: Ints, scales: Floats, word: str) -> Floats:
    ids = token_ids(tokenizer, word)
    vector: Floats = scales[ids] @ tokens[ids]
    return vector


def batches_of(windows: Sequence[list[int]]) -> Iterator[list[int]]:
    """Positions of windows, grouped by like length."""
    batch: list[int] = []
    for position in sorted(range(len(windows)), key=lambda at: len(windows[at])):
        if batch and (len(batch) + 1) * len(windows[position]) > BATCH_TOKENS:
            yield batch
            batch = []
        batch.append(position)
    if batch:
        yield batch


class Encoder:
    """Turns texts into unit vectors. Safe to share between threads."""

    def __init__(self, folder: Path) -> None:
        self.manifest = Manifest.model_validate_json((folder / MANIFEST).read_bytes())
        self.info = EncoderInfo(
            name=self.manifest.name, revision=self.manifest.revision, digest=folder.name
        )
        self.tokenizer = Tokenizer.from_file(str(folder / TOKENIZER)).compile()
        self.tokens: Ints = np.load(folder / TOKENS)
        self.scales: Floats = np.load(folder / TOKEN_SCALES)
        vector_of = partial(word_vector, self.tokenizer, self.tokens, self.scales)
        self.word_sums = WordSums(vector_of, self.tokens.shape[1])
        options = onnxruntime.SessionOptions()
        # Whole batches on separate threads scale better than one batch spread over them.
        options.intra_op_num_threads = 1
        # The graph is built as it should run, and the optimiser would fuse in a slower kernel.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.enable_mem_pattern = False
        self.session = onnxruntime.InferenceSession(
            str(folder / GRAPH), options, providers=["CPUExecutionProvider"]
        )
        self.widths = [part.shape[1] for part in self.run([self.windows("")[0]])]

    def average_tokens(self, texts: Sequence[Words]) -> Floats:
        """The mean input vector of each text's tokens, which needs no transformer pass."""
        return unit_rows(self.word_sums(texts))

    def embed(
        self, texts: Sequence[str], advance: Callable[[int, int], None] | None = None
    ) -> Floats:
        """[texts, width]. `advance` hears how many batches are done, and of how many."""
        owners, windows = [], []
        for owner, text in enumerate(texts):
            for window in self.windows(text):
                owners.append(owner)
                windows.append(window)
        batches = list(batches_of(windows))
        inputs = ([windows[at] for at in batch] for batch in batches)
        embeddings = np.zeros((len(texts), sum(self.widths)), dtype=np.float32)

        def collect(results: Iterator[list[Floats]]) -> None:
            for done, (batch, outputs) in enumerate(zip(batches, results, strict=True), start=1):
                for at, pooled in zip(batch, np.hstack(outputs), strict=True):
                    embeddings[owners[at]] += pooled * len(windows[at])
                if advance:
                    advance(done, len(batches))

        if len(batches) < PARALLEL_BATCHES:
            collect(map(self.run, inputs))
        else:
            # onnxruntime ignores container CPU limits, and joblib does not.
            pool = ThreadPoolExecutor(joblib.cpu_count())
            try:
                collect(pool.map(self.run, inputs))
            finally:
                pool.shutdown(cancel_futures=True)
        parts = np.split(embeddings, np.cumsum(self.widths)[:-1], axis=1)
        for part, share in zip(parts, self.manifest.shares, strict=True):
            part[:] = unit_rows(part) * share**0.5
        return embeddings

    def windows(self, text: str) -> list[list[int]]:
        """A text's tokens in equal parts that each fit the graph."""
        manifest, ids = self.manifest, token_ids(self.tokenizer, text)
        room = manifest.window - len(manifest.opening) - len(manifest.closing)
        count = max(1, -(-len(ids) // room))
        edges = [len(ids) * part // count for part in range(count + 1)]
        return [
            manifest.opening + ids[edges[part] : edges[part + 1]] + manifest.closing
            for part in range(count)
        ]

    def run(self, windows: list[list[int]]) -> list[Floats]:
        lengths = np.array([len(window) for window in windows])
        mask = np.arange(lengths.max()) < lengths[:, None]
        ids = np.zeros(mask.shape, dtype=np.int64)
        ids[mask] = np.concatenate(windows)
        feed = {
            "vectors": self.tokens[ids] * self.scales[ids][..., None],
            "mask": mask.astype(np.int32),
        }
        outputs: list[Floats] = self.session.run(None, feed)
        return outputs


_open: WeakValueDictionary[str, Encoder] = WeakValueDictionary()
_opening = threading.Lock()


def verify_encoder(folder: Path) -> None:
    """Check an encoder's files against the digest that names their folder."""
    remedy = "Copy the whole models folder again, or retrain."
    try:
        intact = digest_of(folder) == folder.name
    except OSError as error:
        raise DamagedModelError(
            f"The encoder in {folder} cannot be read: {error}. {remedy}"
        ) from error
    if not intact:
        raise DamagedModelError(f"The encoder in {folder} does not match its checksum. {remedy}")


def open_encoder(folder: Path) -> Encoder:
    """The encoder in a folder. Models that use the same one share it in memory."""
    with _opening:
        encoder = _open.get(folder.name)
        if encoder is None:
            verify_encoder(folder)
            encoder = _open[folder.name] = Encoder(folder)
        return encoder
