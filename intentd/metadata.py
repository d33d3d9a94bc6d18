"""The readable description of a trained model, stored as `metadata.json`."""

from datetime import datetime

from pydantic import BaseModel, Field

FORMAT_VERSION = 1


class TrainingOptions(BaseModel, frozen=True):
    """What the user chose. A retrain reuses these unless told otherwise."""

    algorithm: str = "kernel"
    encoder: str = "auto"
    """`auto`, `none`, a Hugging Face model name or a folder."""
    params: dict[str, str] = {}
    """Algorithm and feature parameters, as typed in `--param KEY=VALUE`."""
    threshold: float | None = Field(default=None, gt=0, le=1)
    """None lets training choose."""
    fine_tune: bool = False


class EncoderInfo(BaseModel, frozen=True):
    """Which prepared encoder a model needs."""

    name: str
    revision: str | None = None
    digest: str = Field(pattern=r"^[0-9a-f]{16,64}$")
    """Names the encoder's folder in the store, and is the checksum of its files."""


class IntentMetrics(BaseModel, frozen=True):
    """Held-out figures for one intent. They are None when it has too few examples to hold out."""

    examples: int
    precision: float | None
    recall: float | None
    f1: float | None
    confused_with: dict[str, int] = {}
    """The intents that its held-out examples were mistaken for, most frequent first."""


class Metrics(BaseModel, frozen=True):
    """Figures from training rows, each scored by a model that saw neither it nor its near-twins."""

    rows: int
    held_out_rows: int
    accuracy: float | None
    macro_f1: float | None
    encoder_share: float
    """The share of held-out rows that needed the encoder."""


class Metadata(BaseModel, frozen=True):
    """One version of one model. The store fills in `name`, `version` and `checksums`."""

    format: int = FORMAT_VERSION
    name: str = "default"
    version: int = 0
    intents: list[str]
    options: TrainingOptions
    encoder: EncoderInfo | None
    threshold: float
    metrics: Metrics
    per_intent: dict[str, IntentMetrics]
    data_digest: str
    trained_at: datetime
    training_seconds: float
    checksums: dict[str, str] = {}

    @property
    def encoder_name(self) -> str:
        """The encoder that was used, or `none`, as `--encoder` spells it."""
        return self.encoder.name if self.encoder else "none"
