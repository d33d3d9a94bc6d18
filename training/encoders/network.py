"""An encoder that has been converted and not yet stored."""

from dataclasses import dataclass

from intentd.arrays import Floats

# Attention is quadratic in the window, and sentence encoders are trained on short texts.
LONGEST_WINDOW = 128


@dataclass(frozen=True)
class Network:
    """An encoder as `intentd.encoder.Manifest` describes it."""

    graph: bytes
    tokens: Floats
    window: int
    shares: list[float]
