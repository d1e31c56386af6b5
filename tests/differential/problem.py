"""A random problem for differential testing, and the verdict on its result."""

import importlib
import pkgutil
import re
import warnings
import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from pyrstats import set_seed
from pyrstats.formatting.numbering import RowNumbering, use_row_numbering
from tests.differential import problems
from tests.differential.rule import Reference, Refusal, Rule, matches_reference
from tests.support.agreement import measure_disagreement

AGREE, LISTED, BOTH_REFUSE = "Agree", "Listed difference", "Both refuse"
ONLY_R_REFUSES, UNEXPLAINED = "Only R refuses", "Unexplained"
VERDICTS = [AGREE, LISTED, BOTH_REFUSE, ONLY_R_REFUSES, UNEXPLAINED]


@dataclass(frozen=True, kw_only=True)
class Problem:
    """`compute_actual()` returns a dict of arrays or text, and the R code `r` the same as a list.

    Both run after seed 1, and `inputs` are R's variables. R's list may have an extra element,
    `oracle`, which is not compared: it holds what `rules` need from R.
    """

    inputs: dict[str, Any]
    r: str
    compute_actual: Callable[[], dict[str, Any]]
    tolerance: float = 1e-8
    rules: tuple[Rule, ...] = ()
    refusals: tuple[Refusal, ...] = ()


@dataclass(frozen=True)
class Outcome:
    """`fields` differ from R's, and `rules` are the sections of the manual that explain them."""

    verdict: str
    rules: tuple[str, ...] = ()
    fields: tuple[str, ...] = ()
    error: float = 0.0
    detail: str = ""

    def to_record(self) -> dict[str, Any]:
        return {"verdict": self.verdict, "rules": list(self.rules), "fields": list(self.fields)}


def load_generators() -> dict[str, Callable[[np.random.RandomState], Problem]]:
    return {
        f"{module.name}.{name}": generator
        for module in pkgutil.iter_modules(problems.__path__)
        for name, generator in importlib.import_module(
            f"{problems.__name__}.{module.name}"
        ).GENERATORS.items()
    }


def draw_problem(name: str, seed: int) -> Problem:
    # RandomState, because NumPy keeps its streams the same in every release.
    return load_generators()[name](np.random.RandomState([zlib.crc32(name.encode()), seed]))


def run_problem(problem: Problem) -> dict[str, Any] | Exception:
    """Return our result, or the exception with which we refuse the input."""
    set_seed(1)
    with warnings.catch_warnings(action="ignore"), use_row_numbering(RowNumbering()):
        try:
            return problem.compute_actual()
        except (ValueError, TypeError, KeyError) as error:
            return error


class ResultChecker:
    """Compares results of `problem` with R's, `expected`, which is None if R refused."""

    def __init__(self, problem: Problem, expected: dict[str, Any] | None) -> None:
        self._problem, self._expected = problem, expected
        self._references: dict[Rule, list[Reference]] = {}

    def check_result(self, actual: dict[str, Any] | Exception) -> Outcome:
        if isinstance(actual, Exception):
            return self._check_refusal(actual)
        if self._expected is None:
            return Outcome(ONLY_R_REFUSES)
        if not actual or set(actual) != set(self._expected) - {"oracle"}:
            return Outcome(UNEXPLAINED, detail=f"fields {[*actual]}, in R {[*self._expected]}")
        errors = {
            field: measure_disagreement(actual[field], self._expected[field]) for field in actual
        }
        fields = tuple(f for f in sorted(errors) if not errors[f][0] <= self._problem.tolerance)
        if not fields:
            return Outcome(AGREE, error=max(error for error, _ in errors.values()))
        sections, unexplained = [], set(fields)
        for rule in self._problem.rules:
            if unexplained & set(rule.fields) and self._satisfies_rule(actual, rule):
                sections.append(rule.section)
                unexplained -= set(rule.fields)
        detail = "; ".join("{} {:.0e} {}".format(f, *errors[f]) for f in sorted(unexplained))
        verdict = UNEXPLAINED if unexplained else LISTED
        return Outcome(verdict, tuple(sections), fields, detail=detail)

    def _check_refusal(self, error: Exception) -> Outcome:
        is_justified = self._expected is None and any(
            re.search(refusal.message, str(error)) and refusal.is_input_invalid()
            for refusal in self._problem.refusals
        )
        return Outcome(BOTH_REFUSE if is_justified else UNEXPLAINED, detail=repr(error))

    def _compute_references(self, rule: Rule) -> list[Reference]:
        assert self._expected is not None
        with warnings.catch_warnings(action="ignore"):
            result = rule.compute_reference(self._expected)
        references = [result] if isinstance(result, Mapping) else result or []
        for reference in references:
            if missing := set(rule.fields) - set(reference):
                raise ValueError(f"rule {rule.section!r} has no reference for {sorted(missing)}")
        return references

    def _satisfies_rule(self, actual: dict[str, Any], rule: Rule) -> bool:
        if rule not in self._references:
            self._references[rule] = self._compute_references(rule)
        tolerance = self._problem.tolerance
        return any(
            all(matches_reference(actual[f], reference[f], tolerance) for f in rule.fields)
            for reference in self._references[rule]
        )
