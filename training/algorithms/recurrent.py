"""The network of `lstm` in PyTorch: its training loop, and its export as arrays."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from intentd.arrays import Floats, Ints
from intentd.heads.lstm import LstmHead
from intentd.heads.sparse import SparseVectors
from training.algorithms.folds import deal
from training.algorithms.lstm import Parameters
from training.algorithms.problem import Problem
from training.vocabulary import stacked

BATCH_ROWS = 64
# Batches are cut from this many shuffled rows, sorted by length, so that little is padding.
POOL_ROWS = 16 * BATCH_ROWS
# An epoch on a small data set is as many passes as give this many steps.
EPOCH_STEPS = 20
FEWEST_EPOCHS = 5
VALIDATION_PARTS = 10
# A smaller fall in the loss per row is not worth another epoch.
SMALLEST_GAIN = 0.04
EMBEDDING_SPREAD = 0.1


class Corpus:
    """A problem's texts as numbered words, and each word as its weighted terms."""

    def __init__(self, problem: Problem, view: Floats | None, max_words: int) -> None:
        numbers = {"": 0}  # Padding.
        self.texts = [
            torch.tensor([numbers.setdefault(word, len(numbers)) for word in words[:max_words]])
            for words in problem.words
        ]
        self.lengths = np.array([len(text) for text in self.texts])
        columns, values, squared = zip(*map(problem.lexicon.word_vector, numbers), strict=True)
        values = tuple(
            one / np.sqrt(total + 1e-12) for one, total in zip(values, squared, strict=True)
        )
        self.terms = stacked(columns, values, problem.lexicon.first_phrase)
        dense = np.zeros((len(self.texts), 0)) if view is None else view
        self.view = torch.tensor(dense, dtype=torch.float32)
        self.targets = torch.tensor(problem.targets, dtype=torch.float32)

    def batches(self, rows: Ints) -> list[Ints]:
        ordered = rows[np.argsort(self.lengths[rows], kind="stable")]
        return np.array_split(ordered, -(-len(rows) // BATCH_ROWS))


class Network(nn.Module):
    def __init__(self, corpus: Corpus, parameters: Parameters) -> None:
        super().__init__()
        self.table = nn.EmbeddingBag(
            max(corpus.terms.shape[1], 1),
            parameters.embedding,
            mode="sum",
            include_last_offset=True,
        )
        self.lstm = nn.LSTM(parameters.embedding, parameters.hidden, batch_first=True)
        self.dropout = nn.Dropout(parameters.dropout)
        self.output = nn.Linear(parameters.hidden + corpus.view.shape[1], corpus.targets.shape[1])
        nn.init.normal_(self.table.weight, std=EMBEDDING_SPREAD)
        # Start every intent as unlikely, so that a text with no evidence matches nothing.
        nn.init.constant_(self.output.bias, -float(np.log(corpus.targets.shape[1] + 10)))

    def forward(self, corpus: Corpus, rows: Ints) -> Tensor:
        """[rows, intents] margins."""
        padded = nn.utils.rnn.pad_sequence([corpus.texts[row] for row in rows], batch_first=True)
        words, places = torch.unique(padded, return_inverse=True)
        terms = corpus.terms[words.numpy()]
        vectors = self.table(*map(torch.from_numpy, (terms.indices, terms.indptr, terms.data)))
        outputs, _ = self.lstm(self.dropout(functional.embedding(places, vectors)))
        pooled = (outputs * (padded > 0)[..., None]).amax(dim=1).relu()
        margins: Tensor = self.output(torch.hstack([self.dropout(pooled), corpus.view[rows]]))
        return margins

    def loss(self, corpus: Corpus, rows: Ints) -> Tensor:
        return functional.binary_cross_entropy_with_logits(
            self(corpus, rows), corpus.targets[rows], reduction="sum"
        )


@contextmanager
def seeded() -> Iterator[None]:
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        yield


def epochs(corpus: Corpus, rows: Ints, parameters: Parameters) -> Iterator[Network]:
    """The network after each epoch of Adam, ready to score."""
    network, random = Network(corpus, parameters), np.random.default_rng(0)
    adam = torch.optim.Adam(network.parameters(), parameters.learning_rate, fused=True)
    for _ in range(parameters.epochs):
        network.train()
        batches: list[Ints] = []
        while len(batches) < EPOCH_STEPS:
            for pool in np.array_split(random.permutation(rows), -(-len(rows) // POOL_ROWS)):
                batches += corpus.batches(pool)
        for place in random.permutation(len(batches)):
            adam.zero_grad()
            torch.autograd.backward(network.loss(corpus, batches[place]) / len(batches[place]))
            nn.utils.clip_grad_norm_(network.lstm.parameters(), 5)
            adam.step()
        yield network.eval()


@seeded()
def count_epochs(problem: Problem, parameters: Parameters) -> int:
    """Early stopping, on a tenth of the rows. The final network then learns from them all."""
    corpus = Corpus(problem, problem.views[-1], parameters.max_words)
    aside = deal(problem.groups, problem.labels(), VALIDATION_PARTS) == 1
    # On small data the loss turns upwards before the network has learnt its own examples.
    small = len(aside) < EPOCH_STEPS * BATCH_ROWS
    fewest = min(FEWEST_EPOCHS if small else 1, parameters.epochs)
    if not aside.any():
        return fewest
    best, lowest, batches = 1, np.inf, corpus.batches(np.flatnonzero(aside))
    for epoch, network in enumerate(epochs(corpus, np.flatnonzero(~aside), parameters), start=1):
        with torch.no_grad():
            loss = sum(network.loss(corpus, rows).item() for rows in batches) / aside.sum()
        if loss < lowest - SMALLEST_GAIN:
            best, lowest = epoch, loss
        elif epoch - best >= parameters.patience:
            break
    return max(best, fewest)


@seeded()
def fit_network(corpus: Corpus, parameters: Parameters) -> Network:
    *_, network = epochs(corpus, np.arange(len(corpus.texts)), parameters)
    return network


def fit_head(problem: Problem, view: Floats | None, parameters: Parameters) -> LstmHead:
    network = fit_network(Corpus(problem, view, parameters.max_words), parameters)
    arrays = {name: tensor.numpy() for name, tensor in network.state_dict().items()}
    return LstmHead(
        SparseVectors(problem.lexicon),
        parameters.max_words,
        arrays["table.weight"],
        arrays["lstm.weight_ih_l0"].T.copy(),
        arrays["lstm.weight_hh_l0"].T.copy(),
        arrays["lstm.bias_ih_l0"] + arrays["lstm.bias_hh_l0"],
        arrays["output.weight"].T.copy(),
        arrays["output.bias"],
    )
