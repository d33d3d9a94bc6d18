"""Every way to fit heads. An algorithm is one module and one line in this table.

The module has `Parameters`, built on `FeatureParameters`, and `fit(problem, held, parameters)`.
"""

from collections.abc import Mapping
from functools import partial
from importlib import import_module
from types import ModuleType

from intentd.errors import OptionError
from training.algorithms.parameters import FeatureParameters
from training.algorithms.problem import Algorithm

# Imported on use, so that the default does not wait for scikit-learn to load.
ALGORITHMS = {
    "kernel": "kernel",
    "logreg": "logreg",
    "svm": "svm",
    "svm-rbf": "svm_rbf",
    "least-squares": "least_squares",
    "naive-bayes": "naive_bayes",
    "tree": "tree",
    "forest": "forest",
    "softmax": "softmax",
    "mlp": "mlp",
    "lstm": "lstm",
    "ensemble": "ensemble",
}


def module_of(name: str) -> ModuleType:
    if name not in ALGORITHMS:
        raise OptionError(
            f"There is no algorithm named {name!r}. Choose one of: {', '.join(ALGORITHMS)}."
        )
    return import_module(f"{__name__}.{ALGORITHMS[name]}")


def find_parameters(name: str, params: Mapping[str, str]) -> FeatureParameters:
    """`params` as typed, over the defaults. Its feature options go to `build_problem`."""
    parameters: FeatureParameters = module_of(name).Parameters.parse(params, name)
    return parameters


def find_algorithm(name: str, params: Mapping[str, str]) -> Algorithm:
    return partial(module_of(name).fit, parameters=find_parameters(name, params))


def search_space(name: str) -> dict[str, list[str]]:
    """For some of an algorithm's keys, the values worth trying, as they would be typed."""
    space = module_of(name).Parameters.search
    return {key: list(map(str, values)) for key, values in space.items()}
