"""An LSTM over word vectors, each unit's highest output, then a sigmoid per intent."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from intentd.arrays import Floats
from intentd.heads.links import sigmoid
from intentd.heads.sparse import SparseHead
from intentd.text import Words


@dataclass(frozen=True)
class LstmHead(SparseHead):
    kind: ClassVar[str] = "lstm"

    max_words: int
    table: Floats
    """[word terms, embedding]. A word's vector comes from its terms, so a new word has one too."""
    input_weights: Floats
    """[embedding, 4 * units]. The gates run: input, forget, cell, output."""
    memory_weights: Floats
    """[units, 4 * units]"""
    gate_bias: Floats
    weights: Floats
    """[units + the encoder's width, intents]"""
    bias: Floats

    def scores(self, texts: Sequence[Words], vectors: Floats | None) -> Floats:
        pooled = np.zeros((len(texts), len(self.memory_weights)), dtype=np.float32)
        for highest, words in zip(pooled, texts, strict=True):
            output = cell = np.zeros_like(highest)
            embedded = np.array(list(map(self.embed, words[: self.max_words])), dtype=np.float32)
            inputs = embedded.reshape(-1, len(self.input_weights)) @ self.input_weights
            for step in inputs + self.gate_bias:
                gates = (step + output @ self.memory_weights).reshape(4, -1)
                take, keep, _, show = sigmoid(gates)
                cell = keep * cell + take * np.tanh(gates[2])
                output = show * np.tanh(cell)
                np.maximum(highest, output, out=highest)
        features = pooled if vectors is None else np.hstack([pooled, vectors])
        return sigmoid(features @ self.weights + self.bias)

    def embed(self, word: str) -> Floats:
        columns, values, squared = self.vectors.word_vector(word)
        vector: Floats = values @ self.table[columns] / np.float32(np.sqrt(squared + 1e-12))
        return vector
