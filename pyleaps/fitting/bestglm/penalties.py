"""The criteria of bestglm (McLeod and Xu, "bestglm: Best Subset GLM")."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from pyrstats.formatting import format_number
from pyrstats.validation import validate_choice, validate_integer, validate_number

CRITERIA = ("AIC", "BIC", "BICg", "BICq", "LOOCV", "CV")
_MAX_REPEATS = 1_000_000


@dataclass(frozen=True)
class Criterion:
    """`tuning` is g or q. Cross-validation has a `method`, and `folds` is K, or d for "d"."""

    name: str
    tuning: float = 0.0
    method: str = ""
    folds: int = 0
    repeats: int = 0

    @property
    def is_resampled(self) -> bool:
        return self.name in ("LOOCV", "CV")

    @property
    def label(self) -> str:
        if self.name in ("BICg", "BICq"):
            return f"{self.name}({self.name[-1]} = {format_number(self.tuning, digits=15)})"
        if self.name == "CV":
            prefix = {"HTF": "CV(K", "DH": "CVAdj(K", "d": "CVd(d"}[self.method]
            return f"{prefix} = {self.folds}, REP = {self.repeats})"
        return self.name

    def compute_penalties(self, column_count: int, row_count: int) -> np.ndarray:
        """Return the penalty on -2 log-likelihood for 0, 1, ... `column_count` slopes."""
        slopes = np.arange(column_count + 1)
        if self.name == "BICg":
            log_subset_counts = np.array(
                [math.log(math.comb(column_count, k)) for k in range(column_count + 1)]
            )
            return slopes * math.log(row_count) + 2 * self.tuning * log_subset_counts
        if self.name == "BICq":
            return slopes * (math.log(row_count) - 2 * math.log(self.tuning / (1 - self.tuning)))
        return slopes * (2.0 if self.name == "AIC" else math.log(row_count))


def is_default(value: Any) -> bool:
    return value is None or (isinstance(value, str) and value == "default")


def make_criterion(name: Any, t: Any, cv_args: Any, row_count: int) -> Criterion:
    name = validate_choice("IC", name, CRITERIA)
    if not is_default(cv_args) and (name != "CV" or not is_default(t)):
        raise ValueError("CVArgs is only for IC='CV', and in place of t")
    if name == "BICg":
        return Criterion(name, 1.0 if is_default(t) else validate_number("t", t, minimum=0))
    if name == "BICq":
        q = 0.25 if is_default(t) else validate_number("t", t, minimum=0, maximum=1, exclusive=True)
        return Criterion(name, q)
    if name == "CV":
        return _make_cv_criterion(t, cv_args, row_count)
    if not is_default(t):
        raise ValueError(f"t tunes BICg, BICq and CV, but IC is {name!r}; got t={t!r}")
    return Criterion(name)


def _make_cv_criterion(t: Any, cv_args: Any, row_count: int) -> Criterion:
    if is_default(cv_args):
        if row_count < 8:
            raise ValueError(f"delete-d cross-validation needs at least 8 rows; got {row_count}")
        repeats = (
            1000 if is_default(t) else validate_integer("t", t, minimum=1, maximum=_MAX_REPEATS)
        )
        deleted = math.ceil(row_count * (1 - 1 / (math.log(row_count) - 1)))
        return Criterion("CV", 0.0, "d", deleted, repeats)
    if not (isinstance(cv_args, Mapping) and set(cv_args) == {"Method", "K", "REP"}):
        raise ValueError(f"CVArgs must have the keys 'Method', 'K' and 'REP'; got {cv_args!r}")
    method = validate_choice("CVArgs['Method']", cv_args["Method"], ("HTF", "DH", "d"))
    min_folds, max_folds = (1, row_count - 1) if method == "d" else (2, row_count)
    folds = validate_integer("CVArgs['K']", cv_args["K"], minimum=min_folds, maximum=max_folds)
    repeats = validate_integer("CVArgs['REP']", cv_args["REP"], minimum=1, maximum=_MAX_REPEATS)
    return Criterion("CV", 0.0, method, folds, repeats)


def compute_q_intervals(loglik: np.ndarray, row_count: int) -> np.ndarray:
    """Return, for consecutive sizes, the interval of q in which BICq selects each size.

    If the lower bound exceeds the upper, no q selects that size (Xu and McLeod, 2010).
    """
    steps = np.subtract.outer(np.arange(len(loglik)), np.arange(len(loglik)))
    with np.errstate(all="ignore"):
        slopes = np.subtract.outer(loglik, loglik) / steps
        to_smaller = np.where(steps > 0, slopes, np.inf).min(axis=1)
        to_larger = np.where(steps < 0, slopes, -np.inf).max(axis=1)
        return np.asarray(
            1 / (1 + np.exp(np.column_stack([to_smaller, to_larger])) / row_count**0.5)
        )
