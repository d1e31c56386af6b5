"""The stored sample of the random problems that tests.differential.__main__ runs against live R."""

import dataclasses
import functools
import re

import numpy as np
import pytest

from tests.differential import __main__
from tests.differential.oracles import glmnet_path
from tests.differential.problem import (
    AGREE,
    BOTH_REFUSE,
    LISTED,
    UNEXPLAINED,
    Outcome,
    Problem,
    ResultChecker,
    draw_problem,
    load_generators,
    run_problem,
)
from tests.differential.rule import ZERO_RADIUS, Approximate, Refusal, Rule, parse_number
from tests.support.reference import ROOT, load_fixture

SMALL_ERROR = 1e-4


@functools.cache
def run_stored_problems(name):
    """Return (seed, record, checker, result) for each stored seed of the generator `name`."""
    runs = []
    for seed, record in load_fixture(f"differential/{name}").items():
        problem = draw_problem(name, int(seed))
        runs.append(
            (seed, record, ResultChecker(problem, record["expected"]), run_problem(problem))
        )
    return runs


def corrupt_text(text):
    yield "a word appended", text + " x"
    if words := text.split():
        yield "the last word removed", text[: text.rindex(words[-1])]
    if '"*"' in text:
        yield "a star removed", '" "'.join(text.rsplit('"*"', 1))
    for pattern, replace in [
        (r"[A-Za-z]", str.swapcase),
        # The third digit of a number, or the last one of a shorter number.
        (r"(?<![\d.])\d(\.?\d){0,2}", lambda s: s[:-1] + str((int(s[-1]) + 5) % 10)),
    ]:
        matches = [m for m in re.finditer(pattern, text) if not is_in_tiny_number(text, m.start())]
        for match in matches[:: max(len(matches) // 4, 1)] + matches[-1:]:
            start, end = match.span()
            yield f"changed at {start}", text[:start] + replace(match[0]) + text[end:]


def is_in_tiny_number(text, index):
    """Return whether `index` is in a number that is 0 up to rounding, such as 2.3e-17."""
    token = re.split(r"\s", text[:index])[-1] + re.split(r"\s", text[index:], maxsplit=1)[0]
    return bool((number := parse_number(token)) and 0 < abs(number[0]) < ZERO_RADIUS)


def corrupt_numbers(values):
    finite_indices = np.flatnonzero(np.isfinite(values))
    max_value = np.abs(values.flat[finite_indices]).max(initial=0)
    yield "a value appended", np.append(values, 1)
    if max_value > 1e-14:  # Otherwise the values are rounding error, and so are their multiples.
        yield "doubled", 2 * values
        yield "scaled", values * (1 + SMALL_ERROR)
    shift = SMALL_ERROR * (max_value if max_value > 1e-14 else 1)
    for index in [*finite_indices[:1], *finite_indices[-1:]]:
        for label, change in [("raised", shift), ("lowered", -shift), ("made NaN", np.nan)]:
            corrupted = values.copy()
            corrupted.flat[index] += change
            yield f"element {index} {label}", corrupted


def corrupt_field(value):
    """Yield (description, corrupted copy of `value`)."""
    if isinstance(value, str):
        yield from corrupt_text(value)
        return
    array = np.asarray(value.toarray() if hasattr(value, "toarray") else value)
    if not any(isinstance(item, str) for item in array.flat):
        yield from corrupt_numbers(array.astype(float))
        return
    for label, text in corrupt_text("\n".join(map(str, array.flat))):
        yield label, text.split("\n")


@pytest.mark.parametrize("name", load_generators())
def test_stored_verdicts_are_unchanged(name):
    verdicts = set()
    for seed, record, checker, result in run_stored_problems(name):
        outcome = checker.check_result(result)
        assert outcome.to_record() == {k: record[k] for k in ("verdict", "rules", "fields")}, (
            f"seed {seed}: {outcome}"
        )
        verdicts.add(outcome.verdict)
    assert AGREE in verdicts
    assert UNEXPLAINED not in verdicts


@pytest.mark.parametrize("name", load_generators())
def test_every_corrupted_field_is_detected(name):
    undetected, corruption_count = [], 0
    for seed, record, checker, result in run_stored_problems(name):
        assert checker.check_result(ValueError("a spurious error")).verdict == UNEXPLAINED
        if record["verdict"] not in (AGREE, LISTED):
            continue
        for field, value in result.items():
            for label, corrupted in corrupt_field(value):
                # Where iterates differ from R's, the iteration count has only bounds.
                is_bounded = field == "passes" and label == "doubled" and record["rules"]
                outcome = checker.check_result(result | {field: corrupted})
                corruption_count += 1
                if outcome.verdict != UNEXPLAINED and not is_bounded:
                    undetected.append((seed, field, label))
    assert undetected == []
    assert corruption_count > 0


@pytest.mark.filterwarnings("ignore:no convergence within mxitnr")
# Some stored cross-validations have nearly null fits, where 5% is within the solver's tolerance.
@pytest.mark.parametrize(
    ("name", "factor"),
    [(name, 2) for name in load_generators() if name.startswith("glmnet.")]
    + [
        (name, f)
        for name in load_generators()
        if name.startswith("glmnet.path")
        for f in (0.95, 1.05)
    ],
)
def test_glmnet_oracle_rejects_scaled_coefficients(name, factor, monkeypatch):
    """The oracle takes our coefficients as a certificate, so a bug in the solver reaches it."""
    problem_arguments = []
    for builder in ("build_path_rules", "build_cv_rules"):
        monkeypatch.setattr(
            f"tests.differential.problems.glmnet.{builder}",
            lambda a, _: problem_arguments.append(a),
        )
    for seed, record in load_fixture(f"differential/{name}").items():
        if record["verdict"] == LISTED or seed == "0":
            draw_problem(name, int(seed))
    for arguments in problem_arguments:
        problem = glmnet_path.ElasticNetProblem(glmnet_path.remove_cv_arguments(arguments))
        path = glmnet_path.VerifiedPath(problem)
        violation = problem.compute_path_violation(factor * path.coefficients, path.lambdas)
        assert violation > problem.get_max_violation()


def test_signs_of_components_must_be_those_of_numpy():
    """No stored problem has this difference, so flip R's result as another LAPACK would."""
    runs = run_stored_problems("pls.matrices")
    cases = [
        (p, r["expected"], x)
        for s, r, _, x in runs
        if (p := draw_problem("pls.matrices", int(s))).rules
    ]
    assert cases
    for problem, expected, result in cases:
        flipped_expected, flipped_result = (
            fields | {name: -np.array(fields[name]) for name in ("scores", "loadings")}
            for fields in (expected, result)
        )
        assert ResultChecker(problem, flipped_expected).check_result(result).verdict == LISTED
        assert ResultChecker(problem, expected).check_result(flipped_result).verdict == UNEXPLAINED


def test_rules_name_sections_of_the_manual_and_have_stored_problems():
    manual = (ROOT / "docs" / "differences-from-r.md").read_text(encoding="utf-8")
    declared, stored = set(), set()
    for name in load_generators():
        for seed, record in load_fixture(f"differential/{name}").items():
            declared |= {rule.section for rule in draw_problem(name, int(seed)).rules}
            stored |= set(record["rules"])
    assert declared <= set(re.findall(r"(?m)^#+ (.*)", manual))
    assert declared - stored == {"Signs of components"}


PROBLEM = Problem(inputs={}, r="", compute_actual=dict)
EXPECTED = {"a": 1.0, "b": 2.0}


@pytest.mark.parametrize(
    ("actual", "reference", "verdict"),
    [
        ({"a": 5, "b": 2}, {"a": 5}, LISTED),
        ({"a": 6, "b": 2}, {"a": 5}, UNEXPLAINED),
        ({"a": 5, "b": 2}, None, UNEXPLAINED),
        ({"a": 5, "b": 3}, {"a": 5, "b": 3}, UNEXPLAINED),
        ({"a": 5}, {"a": 5}, UNEXPLAINED),
    ],
)
def test_rule_exempts_only_its_fields_at_their_reference_values(actual, reference, verdict):
    problem = dataclasses.replace(PROBLEM, rules=(Rule("Section", ("a",), lambda _: reference),))
    assert ResultChecker(problem, EXPECTED).check_result(actual).verdict == verdict


def test_rule_needs_a_precise_reference_for_each_field():
    problem = dataclasses.replace(PROBLEM, rules=(Rule("Section", ("a", "b"), lambda _: {"a": 5}),))
    with pytest.raises(ValueError, match=r"no reference for \['b'\]"):
        ResultChecker(problem, EXPECTED).check_result({"a": 5, "b": 3})
    with pytest.raises(ValueError, match="radius must be at most"):
        Approximate(1.0, 0.1)


@pytest.mark.parametrize(
    ("message", "is_invalid", "expected", "verdict"),
    [
        ("y is constant", True, None, BOTH_REFUSE),
        ("y is constant", False, None, UNEXPLAINED),
        ("another error", True, None, UNEXPLAINED),
        ("y is constant", True, EXPECTED, UNEXPLAINED),
    ],
)
def test_refusal_needs_its_message_and_invalid_input(message, is_invalid, expected, verdict):
    problem = dataclasses.replace(PROBLEM, refusals=(Refusal("constant", lambda: is_invalid),))
    assert ResultChecker(problem, expected).check_result(ValueError(message)).verdict == verdict


def test_command_prints_the_table_of_the_manual():
    table = __main__.format_tables({area: [Outcome(AGREE)] for area in __main__.AREAS})
    header, _, *rows = table.splitlines()
    manual = (ROOT / "docs" / "agreement.md").read_text(encoding="utf-8")
    assert header in manual
    assert all(f"\n|{row.split('|')[1]}|" in manual for row in rows)
    assert {name.partition(".")[0] for name in load_generators()} == set(__main__.AREAS)
