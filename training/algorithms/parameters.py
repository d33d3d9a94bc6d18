"""What `--param KEY=VALUE` can set. Each algorithm adds its own keys to the feature options."""

import re
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from intentd.errors import OptionError
from intentd.lexicon import TermRules
from intentd.text import Words
from training.model_state import DOCUMENT_WORDS
from training.wording import quoted

LONGEST_NGRAM = 8
NO_NGRAMS = (0, 0)
DEFAULT_RULES = TermRules()
# In a document, character n-grams take several times the memory of all other terms together.
BULKY_WORDS = 1_000_000


def read_sizes(typed: Any) -> tuple[int, int]:
    if typed == "none":
        return NO_NGRAMS
    if found := re.fullmatch(r"([1-9])(?:-([1-9]))?", typed):
        shortest, longest = int(found[1]), int(found[2] or found[1])
        if shortest <= longest <= LONGEST_NGRAM:
            return shortest, longest
    raise ValueError(f"give a size or a range such as 1-2, from 1 to {LONGEST_NGRAM}, or none")


Sizes = Annotated[tuple[int, int], BeforeValidator(read_sizes)]
SearchSpace = Mapping[str, Sequence[float | str]]
Positive = Annotated[float, Field(ge=1e-4, le=1e4)]
Auto = BeforeValidator(lambda typed: None if typed == "auto" else typed)
"""Lets `auto` be typed for None."""
Vocabulary = Annotated[Annotated[int, Field(ge=10, le=1_000_000)] | None, Auto]


class FeatureParameters(BaseModel):
    """Which terms a text has, and what each weighs."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    search: ClassVar[SearchSpace] = {}
    """The values that `--tune` tries for some keys."""

    weighting: Literal["tfidf", "count", "indicator"] = DEFAULT_RULES.weighting
    word_ngrams: Sizes = DEFAULT_RULES.word_ngrams
    char_ngrams: Annotated[Sizes | None, Auto] = None
    """None is the usual sizes, or no character n-grams for a large corpus of documents."""
    vocabulary: Vocabulary = None
    """The most terms to keep. None sets it by the number of intents."""
    max_share: float = Field(default=1, gt=0, le=1)
    """A word in more than this share of the texts is dropped."""

    def rules(self, texts: Sequence[Words]) -> TermRules:
        words = sum(map(len, texts))
        bulky = words > max(BULKY_WORDS, DOCUMENT_WORDS * len(texts))
        usual = NO_NGRAMS if bulky and self.word_ngrams != NO_NGRAMS else DEFAULT_RULES.char_ngrams
        return TermRules(self.weighting, self.word_ngrams, self.char_ngrams or usual)

    def admit(self, texts: Sequence[Words]) -> None:
        """Refuse, before any heavy work, what the algorithm cannot train on."""

    @classmethod
    def parse(cls, typed: Mapping[str, str], algorithm: str) -> Self:
        for key in typed:
            if key not in cls.model_fields:
                raise OptionError(
                    f"{algorithm} has no parameter {quoted(key)}. "
                    f"Choose from: {', '.join(cls.model_fields)}."
                )
        try:
            parameters = cls.model_validate({key: typed[key].lower() for key in typed})
        except ValidationError as error:
            first = error.errors()[0]
            key, rule = str(first["loc"][0]), first["msg"].removeprefix("Value error, ")
            raise OptionError(
                f"The parameter {key} cannot be {quoted(typed[key])}: "
                f"{rule.replace('Input', 'it', 1).partition(', unable')[0]}."
            ) from None
        if parameters.word_ngrams == parameters.char_ngrams == NO_NGRAMS:
            raise OptionError("word_ngrams and char_ngrams cannot both be none. Keep one of them.")
        return parameters
