"""Every way to fit heads. An algorithm is one module and one line in this table."""

from importlib import import_module

from intentd.errors import OptionError
from training.algorithms.problem import Algorithm

# Imported on use, so that the default does not wait for scikit-learn to load.
ALGORITHMS = {"kernel": "kernel", "logreg": "logreg"}


def find_algorithm(name: str) -> Algorithm:
    if name not in ALGORITHMS:
        raise OptionError(
            f"There is no algorithm named {name!r}. Choose one of: {', '.join(ALGORITHMS)}."
        )
    fit: Algorithm = import_module(f"{__name__}.{ALGORITHMS[name]}").fit
    return fit
