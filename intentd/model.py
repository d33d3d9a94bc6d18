"""A trained model: from messages to answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter

import numpy as np

from intentd import clauses, explain
from intentd.answer import Answer, Explanation, Options
from intentd.arrays import Flags, Floats, State
from intentd.cascade import Cascade, Segment
from intentd.encoder import Encoder
from intentd.errors import DamagedModelError, OptionError, UnknownIntentError
from intentd.fingerprints import fingerprints
from intentd.metadata import Metadata
from intentd.spelling import Speller
from intentd.text import canonical, spelled_words, words_of
from intentd.withdrawal import Withdrawals

DEFAULT_OPTIONS = Options()
# Characters scored at once, which bounds memory however many texts are given.
BATCH_LENGTH = 100_000
# Processors round int8 products differently, but by far less than this.
PROBE_TOLERANCE = 0.05
EXPLAINED_INTENTS = 3
# A withdrawn intent keeps this share of the threshold, so it is ranked but not accepted: "don't
# speak so fast" does ask for a change of speed.
WITHDRAWN_SHARE = 0.7
IS_SETTLED, STAGE = attrgetter("settled"), attrgetter("stage")


@dataclass(slots=True)
class Scored:
    """A message that has been read, and can be answered under any options."""

    text: str
    word_count: int
    whole: Segment | None
    """None for an empty message, and for one too long to be a single request."""
    parts: list[Segment]
    ruled_out: list[int]

    @property
    def segments(self) -> list[Segment]:
        return [self.whole, *self.parts] if self.whole else self.parts

    @property
    def settled(self) -> bool:
        return all(map(IS_SETTLED, self.segments))

    @property
    def used_encoder(self) -> bool:
        return any(map(STAGE, self.segments))


class Model:
    """Safe to share between threads."""

    def __init__(self, metadata: Metadata, state: State, encoder: Encoder | None) -> None:
        self.metadata = metadata
        self.cascade = Cascade.from_state(state["cascade"], encoder)
        self._withdrawals = Withdrawals.from_state(state["withdrawals"])
        self._speller = Speller(state["vocabulary"].split(), encoder)
        self._longest_whole: int | None = state["longest_whole"]
        """None for a model of documents, which reads every text whole."""
        self._replies: Flags = state["replies"]
        self.examples: list[str] = state["phrases"]
        """For each intent, its training phrases, one a line."""
        self._fingerprints = state["fingerprints"]
        self._probes: State = state["probes"]
        self._names = np.array(metadata.intents, dtype=object)
        self._columns = {name: column for column, name in enumerate(metadata.intents)}

    def state(self) -> State:
        return {
            "cascade": self.cascade.state(),
            "withdrawals": self._withdrawals.state(),
            "vocabulary": " ".join(self._speller.vocabulary),
            "longest_whole": self._longest_whole,
            "replies": self._replies,
            "phrases": self.examples,
            "fingerprints": self._fingerprints,
            "probes": self._probes,
        }

    def probe(self) -> None:
        """Warm every stage, and check that it scores stored texts as it did in training."""
        texts = self._probes["texts"]
        for stage, expected in enumerate(self._probes["scores"]):
            scores = self.cascade.scores(stage, texts, list(map(words_of, texts)))
            if not np.allclose(scores, expected, rtol=0, atol=PROBE_TOLERANCE):
                raise DamagedModelError(
                    f"Model {self.metadata.name!r} version {self.metadata.version} scores texts "
                    "differently here than where it was trained. Train it again on this machine."
                )

    def classify(self, text: str, options: Options = DEFAULT_OPTIONS) -> Answer:
        return self.classify_many([text], options)[0]

    def classify_many(
        self, texts: Sequence[str], options: Options = DEFAULT_OPTIONS
    ) -> list[Answer]:
        """One answer for each text, in order, and the same as it would get alone."""
        if isinstance(texts, str):
            raise OptionError("classify_many takes a list of texts. For one text, call classify.")
        self.validate(options)
        answers: list[Answer] = []
        start = length = 0
        for end, text in enumerate(texts, start=1):
            length += len(text) + 20
            if length >= BATCH_LENGTH or end == len(texts):
                answers += (self.answer(one, options) for one in self.score(texts[start:end]))
                start, length = end, 0
        return answers

    def trained_on(self, texts: Sequence[str]) -> Flags:
        """Which of the texts were training examples, case and punctuation aside."""
        return np.isin(fingerprints(words_of(canonical(one)) for one in texts), self._fingerprints)

    def validate(self, options: Options) -> None:
        if options.top_k is not None and options.top_k < 1:
            raise OptionError(f"top_k must be 1 or more, but is {options.top_k}.")
        if options.threshold is not None and not 0 < options.threshold <= 1:
            raise OptionError(f"threshold must be above 0 and up to 1, but is {options.threshold}.")
        allowed = options.allowed_intents
        if allowed is None:
            return
        if isinstance(allowed, str) or not allowed:
            raise OptionError("allowed_intents must list at least one intent, or be left out.")
        if unknown := [name[:80] for name in allowed if name not in self._columns]:
            raise UnknownIntentError(
                f"Model {self.metadata.name!r} has no intent named "
                f"{', '.join(map(repr, unknown[:10]))}."
            )

    def score(self, texts: Sequence[str | Scored]) -> list[Scored]:
        """Read texts to the end. One that `skim` has read carries on from there."""
        fresh = iter(self.skim([text for text in texts if isinstance(text, str)]))
        scored = [next(fresh) if isinstance(text, str) else text for text in texts]
        unsure = [one for one in scored if not one.settled]
        segments = [segment for one in unsure for segment in one.segments if not segment.settled]
        self.cascade.read(segments, stage=1)
        for one in unsure:
            if one.whole and len(one.parts) > 1:
                one.parts = clauses.confirmed_parts(one.parts, one.whole)
        return scored

    def skim(self, texts: Sequence[str]) -> list[Scored]:
        """Read texts with the first stage alone. Those that it leaves unsettled need `score`."""
        scored = list(map(self._tidy, texts))
        self.cascade.read([one.whole for one in scored if one.whole], stage=0)
        if self._longest_whole is None:
            return scored
        for one in scored:
            if one.whole:
                one.parts = clauses.runs_of(one.whole)
        self.cascade.read([run for one in scored for run in one.parts], stage=0)
        for one in scored:
            if one.parts:
                if one.word_count > self._longest_whole:
                    one.whole = None
                one.parts = clauses.choose_parts(one.parts, one.whole)
        return scored

    def _tidy(self, typed: str) -> Scored:
        text = canonical(typed)
        ruled_out: list[int] = []
        if self._longest_whole is not None:
            text, ruled_out = self._withdrawals.apply(text, self.cascade)
        if words := spelled_words(text):
            text, words = self._speller.mend(text, words)
        elif self._speller.known.issuperset(marks := words_of(text)):
            words = marks  # Bare punctuation means something only where examples have it.
        return Scored(typed, len(words), Segment(text, words) if words else None, [], ruled_out)

    def answer(self, scored: Scored, options: Options) -> Answer:
        """`options` must have passed `validate`."""
        metadata = self.metadata
        allowed = None
        if options.allowed_intents is not None:
            allowed = np.zeros(len(self._names), dtype=bool)
            allowed[[self._columns[name] for name in options.allowed_intents]] = True
        probabilities = self._probabilities(scored, allowed)
        order = (-probabilities).argsort(kind="stable")
        if allowed is not None:
            order = order[allowed[order]]
        names: list[str] = self._names.take(order).tolist()
        values: list[float] = probabilities.take(order).tolist()
        threshold = metadata.threshold if options.threshold is None else options.threshold
        accepted = 0
        while accepted < len(values) and values[accepted] >= threshold:
            accepted += 1
        answer = Answer(
            metadata.name,
            metadata.version,
            names[0] if accepted else None,
            values[0],
            names[:accepted],
            dict(zip(names[: options.top_k], values, strict=False)),
        )
        if options.explain:
            leading = order[: min(max(accepted, EXPLAINED_INTENTS), clauses.MOST_PARTS)].tolist()
            answer.explanation = self._explain(scored, leading, probabilities, options)
        return answer

    def _probabilities(self, scored: Scored, allowed: Flags | None) -> Floats:
        whole, parts = scored.whole, scored.parts
        if whole and not parts and allowed is None and not scored.ruled_out:
            return whole.probabilities

        def adjusted(segment: Segment, toll: Floats | None) -> Floats:
            if allowed is None and not scored.ruled_out and toll is None:
                return segment.probabilities
            scores = segment.scores - (0 if toll is None else toll)
            scores[scored.ruled_out] = 0
            if allowed is not None:
                scores[~allowed] = 0
            calibration = self.cascade.stages[segment.stage].calibration
            probabilities: Floats = calibration.probabilities(scores[None])[0]
            for intent in scored.ruled_out:
                if allowed is None or allowed[intent]:
                    most = round(WITHDRAWN_SHARE * self.metadata.threshold, 6)
                    probabilities[intent] = min(segment.probabilities[intent], most)
            return probabilities

        of_whole = adjusted(whole, None) if whole else None
        if not parts:
            return np.zeros(len(self._names)) if of_whole is None else of_whole
        tolls = (clauses.toll(part, scored.word_count, self._replies) for part in parts)
        of_parts = list(map(adjusted, parts, tolls))
        sizes = [len(part.words) for part in parts]
        return clauses.combine(of_whole, of_parts, sizes, self.metadata.threshold)

    def _explain(
        self, scored: Scored, leading: list[int], probabilities: Floats, options: Options
    ) -> Explanation:
        # Each intent is explained on the segment that its probability came from.
        sources = {
            intent: min(
                scored.segments,
                key=lambda segment: abs(segment.probabilities[intent] - probabilities[intent]),
            )
            for intent in (leading if scored.segments else [])
        }
        names = self.metadata.intents
        examples = None
        if options.show_examples:
            phrases: dict[str, list[str]] = {}
            for intent in sources:
                for phrase in self.examples[intent].split("\n"):
                    phrases.setdefault(phrase, []).append(names[intent])
            text = sources[leading[0]].text if sources else ""
            examples = explain.neighbours(text, phrases, self.cascade.encoder)
        evidence = explain.evidence(scored.text, sources, names, self.cascade, self._speller)
        return Explanation(scored.used_encoder, evidence, examples)
