"""Word embeddings, an LSTM and dropout, trained by PyTorch and served without it."""

from collections.abc import Sequence
from typing import ClassVar

from pydantic import Field

from intentd.arrays import Ints
from intentd.text import Words
from training.algorithms.folds import fit_by_folds
from training.algorithms.parameters import FeatureParameters, SearchSpace, Sizes, Vocabulary
from training.algorithms.problem import Fit, Problem
from training.deep import require_deep


class Parameters(FeatureParameters):
    search: ClassVar[SearchSpace] = {
        "hidden": (64, 128, 256),
        "dropout": (0.1, 0.3, 0.5),
        "learning_rate": (0.003, 0.01),
    }

    embedding: int = Field(default=64, ge=1, le=1_000)
    hidden: int = Field(default=128, ge=1, le=1_000)
    dropout: float = Field(default=0.3, ge=0, lt=1)
    learning_rate: float = Field(default=0.01, gt=0, le=1)
    epochs: int = Field(default=20, ge=1, le=1_000)
    """The most to run. Training stops after `patience` of them with no gain."""
    patience: int = Field(default=2, ge=1, le=1_000)
    max_words: int = Field(default=400, ge=1, le=10_000)
    """How much of a text the network reads."""
    # The network learns word order itself, and reads no phrase terms.
    word_ngrams: Sizes = (1, 1)
    vocabulary: Vocabulary = 30_000

    def admit(self, texts: Sequence[Words]) -> None:
        require_deep("--algorithm lstm")


def fit(problem: Problem, held: Ints, parameters: Parameters) -> list[Fit]:
    from training.algorithms import recurrent

    epochs = recurrent.count_epochs(problem, parameters)
    settled = parameters.model_copy(update={"epochs": epochs})
    return fit_by_folds(recurrent.fit_head, problem, held, settled)
