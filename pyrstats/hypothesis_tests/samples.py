"""The samples of a test, from vectors or from a formula, and the arguments that tests share."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from pyrstats.formula.data.columns import as_value
from pyrstats.formula.data.values import Factor, Matrix, Value
from pyrstats.formula.frame import build_frame
from pyrstats.formula.functions.arguments import as_categorical, as_vector
from pyrstats.formula.selection import validate_na_action
from pyrstats.hypothesis_tests.htest import get_data_name
from pyrstats.validation import (
    as_float_vector,
    get_shared_index,
    reject_dask,
    validate_bool,
    validate_choice,
    validate_number,
)


@dataclass(frozen=True)
class FormulaArguments:
    """The arguments that apply only if `x` is a formula."""

    data: Any
    subset: Any
    na_action: Any
    env: Any

    def reject_all(self) -> None:
        for name, value in vars(self).items():
            if value is not None:
                raise ValueError(f"{name}= requires x to be a formula, such as 'y ~ group'")

    def evaluate_variables(
        self, formula: str, positional_data: Any, has_response: bool = True
    ) -> dict[str, Value]:
        """Return the variables of `formula`. The data may be the test's second argument."""
        if positional_data is not None and self.data is not None:
            raise TypeError("after a formula, the second argument is the data; data= repeats it")
        data = self.data if positional_data is None else positional_data
        reject_dask("data", data)
        action = validate_na_action(self.na_action, "na.omit")
        frame = build_frame(formula, data, subset=self.subset, na_action=action, env=self.env)
        if formula.lstrip().startswith("~") == has_response:
            form = "response ~ group" if has_response else "~ u + v"
            raise ValueError(f"the formula must have the form '{form}'; got {formula!r}")
        return {label: frame.get_variable(label) for label in frame.values}


@dataclass(frozen=True)
class Samples:
    """One or two samples without NAs. `levels` names the groups of a formula."""

    x: np.ndarray
    y: np.ndarray | None
    data_name: str
    is_paired: bool = False
    levels: list[str] | None = None

    def __post_init__(self) -> None:
        for name, values in (("x", self.x), ("y", self.y)):
            if values is not None and not len(values):
                raise ValueError(f"not enough {name!r} observations: there is no value but NA")

    def reject_infinite(self) -> None:
        if any(values is not None and np.isinf(values).any() for values in (self.x, self.y)):
            raise ValueError(f"{self.data_name} has Inf; this test requires finite numbers or NA")


def read_sample(name: str, value: Any) -> np.ndarray:
    """Return the numbers in `value` that are not NA."""
    return _drop_missing(as_float_vector(name, value, finite=False))


def read_factor(name: str, value: Any) -> Factor:
    reject_dask(name, value)
    return as_categorical(as_value(value, name), name)


def read_samples(x: Any, y: Any, paired: bool, arguments: FormulaArguments) -> Samples:
    """Return the samples of the vectors `x` and `y`, or of the formula `x` on the data `y`."""
    paired = validate_bool("paired", paired)
    if isinstance(x, str):
        if paired:
            raise ValueError("paired=True requires vectors; in a formula, write 'Pair(x, y) ~ 1'")
        return _read_formula_samples(x, y, arguments)
    arguments.reject_all()
    if y is None:
        if paired:
            raise ValueError("paired samples require y")
        return Samples(read_sample("x", x), None, get_data_name(x, "x"))
    data_name = join_data_names(x=x, y=y)
    if not paired:
        return Samples(read_sample("x", x), read_sample("y", y), data_name)
    get_shared_index(x=x, y=y)
    x = as_float_vector("x", x, finite=False)
    return pair_samples(x, as_float_vector("y", y, len(x), finite=False), data_name)


def pair_samples(x: np.ndarray, y: np.ndarray, data_name: str) -> Samples:
    is_complete = ~(np.isnan(x) | np.isnan(y))
    return Samples(x[is_complete], y[is_complete], data_name, is_paired=True)


def join_data_names(**arguments: Any) -> str:
    return " and ".join(get_data_name(value, name) for name, value in arguments.items())


def split_response(variables: dict[str, Value]) -> tuple[np.ndarray, Factor]:
    """Return the response and the groups of a formula with these `variables`."""
    if len(variables) != 2:
        raise ValueError(
            f"the formula must have the form 'response ~ group'; got {', '.join(variables)}"
        )
    (response_name, response), (group_name, groups) = variables.items()
    return drop_incomplete(as_vector(response, response_name), as_categorical(groups, group_name))


def drop_incomplete(values: np.ndarray, groups: Factor) -> tuple[np.ndarray, Factor]:
    is_complete = ~np.isnan(values) & (groups.values >= 0)
    complete_groups = Factor(groups.values[is_complete], groups.levels)
    return values[is_complete], complete_groups.drop_unused_levels()


def _read_formula_samples(formula: str, data: Any, arguments: FormulaArguments) -> Samples:
    formula, pair_count = re.subn(r"^\s*Pair\(", "cbind(", formula)
    variables = arguments.evaluate_variables(formula, data)
    name, response = next(iter(variables.items()))
    if pair_count:
        if len(variables) > 1 or not isinstance(response, Matrix) or response.values.shape[1] != 2:
            raise ValueError("a paired formula must have the form 'Pair(x, y) ~ 1'")
        x, y = response.values.T
        return pair_samples(x, y, name.replace("cbind", "Pair", 1))
    if len(variables) == 1:
        return Samples(_drop_missing(as_vector(response, name)), None, name)
    values, groups = split_response(variables)
    if len(groups.levels) != 2:
        raise ValueError(
            f"grouping factor {list(variables)[1]} must have exactly 2 levels; "
            f"got {len(groups.levels)}"
        )
    is_first = groups.values == 0
    return Samples(
        values[is_first], values[~is_first], " by ".join(variables), levels=groups.levels
    )


def _drop_missing(values: np.ndarray) -> np.ndarray:
    is_missing = np.isnan(values)
    return values[~is_missing] if is_missing.any() else values


def validate_alternative(alternative: str) -> str:
    return validate_choice("alternative", alternative, ("two.sided", "less", "greater"))


def validate_conf_level(conf_level: float) -> float:
    return validate_number("conf_level", conf_level, minimum=0, maximum=1, exclusive=True)


def resolve_exact(exact: bool | None, default: bool) -> bool:
    return default if exact is None else validate_bool("exact", exact)


def select_p_value(alternative: str, lower_tail: float, upper_tail: float) -> float:
    """Return the tail probability for `alternative`; for "two.sided", twice the smaller one."""
    if alternative == "two.sided":
        return float(np.minimum(2 * np.minimum(lower_tail, upper_tail), 1))
    return float(lower_tail if alternative == "less" else upper_tail)


def get_tail_probability(alternative: str, conf_level: float) -> float:
    """Return the probability beyond each finite confidence limit."""
    return (1 - conf_level) / (2 if alternative == "two.sided" else 1)


def select_limits(alternative: str, lower: float, upper: float) -> tuple[float, float]:
    """Return the confidence limits, of which a one-sided `alternative` makes one infinite."""
    return (
        -np.inf if alternative == "less" else float(lower),
        np.inf if alternative == "greater" else float(upper),
    )
