"""Classify a case as agreeing, explained by rules, rejected by both sides, or unexplained."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from tests.differential.sweep.case import find_differences
from tests.differential.sweep.rules import RULES

VERDICTS = AGREE, EXPLAINED, BOTH_REFUSE, UNEXPLAINED = (
    "Agree",
    "Explained",
    "Both refuse",
    "Unexplained",
)
MIN_UNSTABLE_LEVEL_COUNT = 23


@dataclass(frozen=True)
class Outcome:
    verdict: str
    causes: tuple[str, ...] = ()
    detail: str = ""


def classify_case(case):
    actual, expected = case.run_python(), case.run_r()
    if not isinstance(actual, Exception):
        outcome = classify_fields(case, actual, expected or {})
        if outcome.verdict == EXPLAINED and (names := find_unchecked_fields(case, actual)):
            return Outcome(UNEXPLAINED, outcome.causes, f"the rules accept corrupted {names}")
        return outcome
    if expected is None:
        return Outcome(BOTH_REFUSE, detail=str(actual))
    # Numeric text with a missing-value marker is rejected unless it is converted to a factor.
    if names := [name for name, column in case.frame.items() if _is_numeric_text(column)]:
        case = replace(case, frame=case.frame.astype(dict.fromkeys(names, "category")))
        return _add_cause("numbers as text", classify_case(case))
    return Outcome(UNEXPLAINED, detail=repr(actual))


def classify_fields(case, actual, expected):
    differences, causes = find_differences(actual, expected), []
    if differences and not case.stable_poly and _has_unstable_contrasts(case):
        case = replace(case, stable_poly=True)
        return _add_cause("contr.poly", classify_fields(case, actual, case.run_r() or {}))
    for cause, rule in RULES[case.model].items():
        if differences:
            expected = expected | rule(case, actual, expected)
            previous, differences = differences, find_differences(actual, expected)
            causes += [cause] * any(differences.get(name) != previous[name] for name in previous)
    if differences:
        detail = ", ".join(f"{name} {error:.0e}" for name, error in differences.items())
        return Outcome(UNEXPLAINED, tuple(causes), detail)
    return Outcome(EXPLAINED if causes else AGREE, tuple(causes))


def find_unchecked_fields(case, actual):
    """Corrupt each field of `actual` in turn, and return those that the rules still accept."""
    expected = case.run_r() or {}
    corrupted = {name: actual | {name: _corrupt_field(actual[name])} for name in actual}
    return [
        name
        for name, fields in corrupted.items()
        if classify_fields(case, fields, expected).verdict != UNEXPLAINED
    ]


def _corrupt_field(value):
    if isinstance(value, list) and isinstance(value[0], str):
        return [f"{name}?" for name in value]
    value = np.nan_to_num(np.asarray(value, float), posinf=0, neginf=0)
    return np.where(value == 0, 1, np.where(value < 0, -value, 1 / (1 + value)))


def _add_cause(cause, outcome):
    verdict = EXPLAINED if outcome.verdict == AGREE else outcome.verdict
    return replace(outcome, verdict=verdict, causes=(cause, *outcome.causes))


def _is_numeric_text(column):
    if not isinstance(column.dtype, pd.StringDtype):
        return False
    values = column.dropna().drop_duplicates()
    return len(values) > 4 and pd.to_numeric(values, errors="coerce").isna().sum() == 1


def _has_unstable_contrasts(case):
    """Whether the model has an ordered factor for which R's contr.poly loses all digits."""
    suffix = f"^{MIN_UNSTABLE_LEVEL_COUNT - 1}"
    return any(name.endswith(suffix) for name in case.data.names)
