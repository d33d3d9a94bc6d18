"""The bots that `intentd demo` trains. A language model wrote and labelled their phrases."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, slots=True)
class Bot:
    name: str
    sample: str
    """A message to try, which is not among the training phrases."""

    @property
    def path(self) -> Path:
        return Path(__file__).with_name(f"{self.name}.csv")


# The first is the demo's default model.
BOTS = (
    Bot("shop", "cancel my order and give me a refund"),
    Bot("office", "оформите мне отпуск и выгрузите отчёт"),
)
