"""The listed differences of `glmnet` and `cv_glmnet`. Each pairs a condition with an oracle."""

import copy
import functools
from unittest import mock

import numpy as np

from pyglmnet_port.fitting.families import glm_family
from pyrstats import set_seed
from tests.differential.oracles.glmnet_cv import CrossValidation
from tests.differential.oracles.glmnet_path import ElasticNetProblem, NotOptimalError, VerifiedPath
from tests.differential.rule import IterationCount, Rule, Tokens, split_tokens
from tests.support.agreement import measure_disagreement

RELAXED_GAMMA = 0.4
PATH_FIELDS = ("lambda", "df", "dev", "passes", "coef", "text")
CV_FIELDS = ("cvm", "cvsd", "chosen", "response", "text")
_MAX_PASSES = 100_000


def select_lambdas(lambdas):
    """Return the values of `s` at which coefficients are compared."""
    return lambdas[[0, len(lambdas) // 2, -1]] * 1.01


def _count_path_points(problem, ratios):
    """Return the length of an automatic path whose deviance ratios start with `ratios`."""
    name, gains = problem.family, np.diff(ratios, prepend=0)
    if not isinstance(name, str):
        name = name.family
    if name in ("gaussian", "mgaussian"):
        gains = gains / (ratios if name == "gaussian" else 1 - ratios)
    elif name in ("poisson", "cox"):
        gains = (ratios - np.roll(ratios, 4)) / ratios / (10 if name == "poisson" else 100)
    has_zero_limit = isinstance(problem.family, str) and not problem.lower.all()
    is_last = (ratios > 0.999) | (gains < (-np.inf if has_zero_limit else 1e-5))
    return min([*(np.flatnonzero(is_last[4:]) + 5), problem.arguments["nlambda"]])


def _has_spurious_intercept(path, expected):
    """Return whether R reports a nonzero intercept for a fit that has none."""
    return "intercept" in path.problem.arguments and np.ravel(expected["coef"])[0] != 0


def _has_stalled(path, expected):
    """Return whether R's path ends early, on a step without gain, although a limit is 0."""
    ratios = np.ravel(expected["dev"])
    is_shorter = 1 < len(ratios) < len(path.lambdas)
    return is_shorter and not path.problem.lower.all() and abs(ratios[-1] - ratios[-2]) < 1e-12


def compute_path_fields(path, expected):
    problem, arguments = path.problem, path.problem.arguments
    ratios = problem.compute_deviance_ratios(path.coefficients, expected["nulldev"])
    if not isinstance(problem.family, str) and not _has_spurious_intercept(path, expected):
        # No rule exempts this field, which belongs to the halved step, not to the coefficients.
        ratios = np.resize(expected["dev"], len(ratios))
    lambdas = arguments.get("lambda_")
    if lambdas is None:
        min_ratio = arguments.get("lambda_min_ratio", 1e-4)
        grid = np.geomspace(1, min_ratio, arguments["nlambda"]) * np.ravel(expected["lambda"])[0]
        lambdas = grid[: _count_path_points(problem, ratios)]
    points = path.interpolate_coefficients(select_lambdas(lambdas), RELAXED_GAMMA)
    columns = [np.arange(len(ratios)) + 1, path.is_nonzero.sum(axis=1), 100 * ratios]
    if arguments.get("relax"):
        columns.append(100 * problem.compute_deviance_ratios(path.relaxed, expected["nulldev"]))
    columns.append([float(f"{value:.4g}") for value in path.lambdas])
    tokens = split_tokens(expected["text"])
    return {
        "lambda": lambdas,
        "df": columns[1],
        "dev": ratios,
        "passes": IterationCount(len(lambdas), _MAX_PASSES),
        "coef": points[:, int(problem.family == "cox") :].transpose(2, 0, 1).ravel(),
        "text": Tokens([*tokens[: tokens.index("Lambda") + 1], *np.column_stack(columns).flat]),
    }


def _has_rejected_step(compute_actual, expected):
    """Return whether `compute_actual` equals R if it reports every step before its halving."""
    set_seed(1)
    with mock.patch.object(glm_family, "_MAX_REPORTED_INCREASE", np.inf):
        result = compute_actual()
    return measure_disagreement(result, {field: expected[field] for field in result})[0] <= 1e-8


def _has_free_column_without_intercept(arguments):
    is_object = not isinstance(arguments["family"], str)
    has_free_column = "intercept" in arguments and not np.all(arguments.get("penalty_factor", 1))
    return is_object and has_free_column and "relax" in arguments


def _compute_null_deviance(arguments, expected):
    squares = (arguments["y"] - arguments.get("offset", 0)) ** 2
    return {"nulldev": (arguments.get("weights", 1) * squares.sum(axis=1)).sum()}


def _has_active_limit(path, expected):
    at_lower, at_upper = path.problem.find_active_limits(path.coefficients)
    return ((at_lower | at_upper) & path.is_nonzero[..., None]).any()


def _is_r_less_optimal(path, expected):
    lambdas = np.ravel(expected["lambda"])
    slopes = np.reshape(expected["oracle"]["beta"], (len(lambdas), -1, 1)).astype(float)
    violation = path.problem.compute_path_violation(
        np.pad(slopes, [(0, 0), (1, 0), (0, 0)]), lambdas
    )
    return expected["passes"] >= _MAX_PASSES or not violation <= 1.001 * path.violation


def build_path_rules(arguments, compute_actual):
    def compute_reference(applies, expected):
        try:
            path = VerifiedPath(ElasticNetProblem(arguments))
        except NotOptimalError:
            return None
        fields = compute_path_fields(path, expected)
        # If the path equals R's, the rule would exempt only the inexactly checked `passes`.
        numeric_fields = ("lambda", "df", "dev", "coef")
        is_r_path = all(
            measure_disagreement(fields[name], expected[name])[0] <= 1e-8 for name in numeric_fields
        )
        is_same = is_r_path and "relax" not in arguments
        return fields if not is_same and applies(path, expected) else None

    def add_rule(section, fields, applies):
        rules.append(Rule(section, fields, functools.partial(compute_reference, applies)))

    family, rules = arguments["family"], []
    if family == "mgaussian" and "intercept" in arguments:
        compute_null_deviance = functools.partial(_compute_null_deviance, arguments)
        rules.append(
            Rule("The null deviance of several responses", ("nulldev",), compute_null_deviance)
        )
    if family == "mgaussian" or "type_multinomial" in arguments:
        add_rule("Limits on grouped coefficients", PATH_FIELDS, _has_active_limit)
    if family == "cox":
        add_rule("Cox fits that stop short", PATH_FIELDS, _is_r_less_optimal)
    if isinstance(family, str) and not np.all(arguments.get("lower_limits", 1)):
        add_rule("A path that stalls at a limit of 0", PATH_FIELDS, _has_stalled)
    if not isinstance(family, str):
        add_rule("Unpenalised columns without an intercept", PATH_FIELDS, _has_spurious_intercept)
        add_rule(
            "A rejected Newton step",
            ("df", "coef", "text"),
            lambda path, expected: _has_rejected_step(compute_actual, expected),
        )
    if _has_free_column_without_intercept(arguments):
        add_rule("Unpenalised columns without an intercept", ("coef", "text"), lambda *_: True)
    return tuple(rules)


def _has_tied_models(cv, expected):
    losses = np.sort(-cv.means if cv.is_concordance else cv.means, axis=None)
    return losses[1] - losses[0] <= 1e-12 * abs(losses[0])


def _compute_class_tie_references(cv, expected):
    """Return every result that ties between classes allow, provided that R's is one of them."""
    references = copy.copy(cv).enumerate_class_ties(expected["text"])
    has_r_result = any(
        measure_disagreement(r["cvm"], expected["cvm"])[0] <= 1e-8 for r in references
    )
    return references if has_r_result and len(references) > 1 else None


def build_cv_rules(arguments, compute_actual):
    @functools.cache
    def cross_validate(fold_labels):
        try:
            return CrossValidation(arguments, np.array(fold_labels))
        except NotOptimalError:
            return None

    def compute_reference(applies, expected):
        cv = cross_validate(tuple(expected["oracle"]["foldid"]))
        return cv.compute_fields(expected["text"]) if cv and applies(cv, expected) else None

    def enumerate_ties(expected):
        cv = cross_validate(tuple(expected["oracle"]["foldid"]))
        return cv and _compute_class_tie_references(cv, expected)

    def add_rule(section, fields, applies):
        rules.append(Rule(section, fields, functools.partial(compute_reference, applies)))

    # The oracle of this rule is R itself, with its early stop disabled.
    rules = [
        Rule(
            "A path that stalls at a limit of 0", CV_FIELDS, lambda r: r["oracle"].get("unstopped")
        )
    ]
    add_rule("Ties that rounding decides", ("chosen", "response", "text"), _has_tied_models)
    if arguments["type_measure"] == "class":
        rules.append(Rule("Ties that rounding decides", CV_FIELDS, enumerate_ties))
    if _has_free_column_without_intercept(arguments):
        add_rule("Unpenalised columns without an intercept", ("response", "text"), lambda *_: True)
    if not isinstance(arguments["family"], str):
        add_rule(
            "A rejected Newton step",
            CV_FIELDS,
            lambda cv, expected: _has_rejected_step(compute_actual, expected),
        )
    return tuple(rules)
