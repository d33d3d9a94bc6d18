"""PyTorch, which comes with the optional `deep` extra and is used only in training."""

from importlib.util import find_spec

from intentd.errors import OptionError


def require_deep(feature: str) -> None:
    """Call this before importing torch. `feature` is what the user asked for, as typed."""
    if find_spec("torch") is None:
        raise OptionError(
            f"{feature} needs PyTorch, which is not installed. "
            "In your clone of intentd, run: pip install '.[deep]'"
        )
