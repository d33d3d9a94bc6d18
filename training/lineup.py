"""Which algorithms a comparison runs, and which parameters each one gets."""

from collections.abc import Mapping

from intentd.errors import OptionError
from training.algorithms import ALGORITHMS, find_parameters, module_of
from training.wording import quoted


def line_up(names: str | None, typed: Mapping[str, str]) -> dict[str, dict[str, str]]:
    """`names` has commas between them, or is None for all.

    `KEY` goes to every algorithm that has it, and `ALGORITHM.KEY` to one, over any plain `KEY`.
    """
    chosen = ALGORITHMS if names is None else [name.strip() for name in names.split(",")]
    keys = {name: module_of(name).Parameters.model_fields for name in chosen}
    lineup: dict[str, dict[str, str]] = {name: {} for name in chosen}
    for full in sorted(typed, key=lambda full: "." in full):
        owner, _, key = full.rpartition(".")
        owner = owner.replace("_", "-")
        takers = [name for name in lineup if (name == owner if owner else key in keys[name])]
        if not takers:
            raise OptionError(
                f"The parameter {quoted(full)} belongs to none of {', '.join(lineup)}. "
                "Check its spelling, or add its algorithm to --algorithms."
            )
        for name in takers:
            lineup[name][key] = typed[full]
    for name, params in lineup.items():
        if params:
            try:
                find_parameters(name, params)
            except OptionError as error:
                raise OptionError(
                    f"For {name}: {error} To set one algorithm's, write ALGORITHM.KEY=VALUE."
                ) from None
    return lineup
