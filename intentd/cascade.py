"""Score pieces of text: with a cheap first stage, then the transformer where that is unsure."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Self

import numpy as np

from intentd.arrays import Floats, State
from intentd.calibration import Calibration, sureness
from intentd.encoder import Encoder
from intentd.heads import HEADS, Head
from intentd.lexicon import Lexicon
from intentd.text import Words

# Enough to fill every core's encoder batches, and few enough to bound the arrays between steps.
SEGMENTS_AT_ONCE = 512


@dataclass(frozen=True)
class Stage:
    head: Head
    calibration: Calibration


@dataclass(slots=True)
class Segment:
    """A message, or some clauses of one. Reading it fills in the fields after `start`."""

    text: str
    words: Words
    start: int = 0
    """How many words of the message come before it."""
    stage: int = field(init=False)
    scores: Floats = field(init=False)
    probabilities: Floats = field(init=False)
    intent: int = field(init=False)
    """The column of `top_score`."""
    top_score: float = field(init=False)
    second_score: float = field(init=False)
    settled: bool = field(init=False)
    """Whether no later stage needs to look at it."""

    @property
    def top_probability(self) -> float:
        return self.probabilities.item(self.intent)


@dataclass(frozen=True)
class Cascade:
    """One stage without an encoder. With one, a stage on token vectors, then on embeddings."""

    lexicon: Lexicon
    stages: Sequence[Stage]
    gate: float
    encoder: Encoder | None

    def scores(self, stage: int, texts: Sequence[str], words: Sequence[Words]) -> Floats:
        """[texts, intents], for canonical texts and their words."""
        vectors = None
        if self.encoder:
            vectors = self.encoder.embed(texts) if stage else self.encoder.average_tokens(words)
        return self.stages[stage].head.scores(words, vectors)

    def read(self, segments: Sequence[Segment], stage: int) -> None:
        for start in range(0, len(segments), SEGMENTS_AT_ONCE):
            self._read(segments[start : start + SEGMENTS_AT_ONCE], stage)

    def _read(self, segments: Sequence[Segment], stage: int) -> None:
        scores = self.scores(stage, [one.text for one in segments], [one.words for one in segments])
        probabilities = self.stages[stage].calibration.probabilities(scores)
        settled = [True] * len(segments)
        if stage + 1 < len(self.stages):
            settled = (sureness(probabilities) > self.gate).tolist()
        ranked = np.sort(scores, axis=1)
        intents, tops = scores.argmax(axis=1).tolist(), ranked[:, -1].tolist()
        seconds = ranked[:, -2].tolist() if ranked.shape[1] > 1 else [0.0] * len(segments)
        for row, segment in enumerate(segments):
            segment.stage, segment.settled, segment.intent = stage, settled[row], intents[row]
            segment.scores, segment.probabilities = scores[row], probabilities[row]
            segment.top_score, segment.second_score = tops[row], seconds[row]

    def state(self) -> State:
        stages = [
            {
                "kind": stage.head.kind,
                "head": stage.head.state(),
                "calibration": asdict(stage.calibration),
            }
            for stage in self.stages
        ]
        return {"lexicon": self.lexicon.state(), "stages": stages, "gate": self.gate}

    @classmethod
    def from_state(cls, state: State, encoder: Encoder | None) -> Self:
        lexicon = Lexicon.from_state(state["lexicon"])
        stages = [
            Stage(
                HEADS[stage["kind"]].from_state(stage["head"], lexicon),
                Calibration(**stage["calibration"]),
            )
            for stage in state["stages"]
        ]
        return cls(lexicon, stages, state["gate"], encoder)
