"""Random subset searches, for every method and option of leaps and bestglm."""

import functools
import re

import numpy as np
import pandas as pd

import pyleaps
import pyrstats
from tests.differential.oracles.subsets import (
    SubsetProblem,
    format_subset_table,
    search_best_subsets,
    search_by_replacement,
)
from tests.differential.problem import Problem
from tests.differential.rule import ZERO_RADIUS, Approximate, Rule, Tokens
from tests.support.agreement import measure_disagreement


def _generate_columns(rng, n, p):
    x, correlation = rng.standard_normal((n, p)), rng.choice([0, 0.5, 0.9, -0.5])
    for j in range(1, p):
        x[:, j] = correlation * x[:, j - 1] + np.sqrt(1 - correlation**2) * x[:, j]
    signal = x @ (rng.standard_normal(p) * (rng.rand(p) < 0.5))
    x = (x + rng.choice([0, 3]) * rng.standard_normal(p)) * 10.0 ** rng.randint(-2, 3, p)
    return x, signal


def _generate_frame(rng, n, p, levels=()):
    x, signal = _generate_columns(rng, n, p)
    frame = pd.DataFrame(x, columns=[f"x{j + 1}" for j in range(p)])
    for number, count in enumerate(levels):
        codes = rng.permutation(n) % count
        frame.insert(
            rng.randint(p), f"f{number}", pd.Categorical.from_codes(codes, [*"uvwz"[:count]])
        )
        signal += (rng.standard_normal(count) * rng.rand())[codes]
    return frame, signal


def _format_r_value(value):
    if isinstance(value, list):
        return f"c({', '.join(map(_format_r_value, value))})"
    if isinstance(value, dict):
        return f"list({_format_r_arguments(value)})"
    if isinstance(value, bool) or value is None:
        return "NULL" if value is None else str(value).upper()
    return repr(value)


def _format_r_arguments(options):
    return ", ".join(
        f"{name.replace('_', '.')} = {_format_r_value(v)}" for name, v in options.items()
    )


def _generate_search_options(rng, names, method):
    options = {"method": method, "nbest": int(rng.choice([1, 1, 2, 5]))}
    shuffled = [str(name) for name in rng.permutation(names)]
    if len(names) > 4 and rng.rand() < 0.3:
        options["force_in"] = shuffled[: rng.randint(1, 3)]
    if len(names) > 5 and rng.rand() < 0.25:
        options["force_out"] = shuffled[-rng.randint(1, 3) :]
    if rng.rand() < 0.8:
        options["nvmax"] = None if rng.rand() < 0.5 else int(rng.randint(3, len(names) + 3))
    return options


def _generate_regsubsets_problem(rng, method):
    p = rng.randint(2, 19)
    n = p + rng.randint(4, 80)
    frame, signal = _generate_frame(rng, n, p)
    y = signal + rng.choice([0.1, 1, 5]) * rng.standard_normal(n)
    weights = rng.rand(n) + 0.1 if rng.rand() < 0.3 else np.ones(n)
    options = _generate_search_options(rng, list(frame), method)
    options["intercept"] = bool(rng.rand() < 0.8)
    if method in ("forward", "backward") and rng.rand() < 0.3:
        options["nested"] = bool(rng.rand() < 0.5)
    # Where R is known to be wrong, the statistic is checked by the tests of that difference.
    names = ["rss"] + ["cp"] * ("force_out" not in options)
    names += ["rsq", "adjr2", "bic"] * bool(options["intercept"] or (weights == 1).all())
    compares_text = not {"force_in", "force_out"} & set(options) and bool(
        p > 2 or options["intercept"]
    )

    def compute_actual():
        fit = pyleaps.regsubsets(frame, y, weights, **options)
        summary, last = fit.summary(), len(fit.sizes)
        actual = summary[names] | {"sizes": fit.sizes, "columns": fit.xnames}
        actual |= {"which": summary.which * 1, "coef": fit.coef(last), "vcov": fit.vcov(1)}
        return actual | ({"text": str(summary)} if compares_text else {})

    r_names = _format_r_value(names)
    rule = Rule(
        "seqrep reports a stale starting model",
        (*names, "sizes", "which", "coef", "vcov", *["text"] * compares_text),
        functools.partial(_compute_seqrep_reference, frame, y, weights, options),
    )
    return Problem(
        inputs={"frame": frame, "y": y, "weights": weights},
        r=f"""library(leaps)
        fit <- regsubsets(as.matrix(frame), y, weights, {_format_r_arguments(options)})
        s <- summary(fit)
        c(s[{r_names}], list(sizes = as.numeric(rownames(s$which)), columns = fit$xnames,
          which = s$which * 1, coef = coef(fit, nrow(s$which)), vcov = vcov(fit, 1)),
          if ({_format_r_value(compares_text)}) list(text = printed(print(s))))""",
        compute_actual=compute_actual,
        rules=(rule,) if method == "seqrep" else (),
    )


def _compute_seqrep_reference(frame, y, weights, options, expected):
    """Return the fields of a NumPy search, if it reproduces R when it emulates R's bug."""
    names = [name for name in expected["columns"] if name != "(Intercept)"]
    problem = SubsetProblem(frame[names].to_numpy(), y, weights, options["intercept"])
    forced_count = len(options.get("force_in", []))
    free = range(forced_count, len(names) - len(options.get("force_out", [])))
    max_size = options.get("nvmax", 8) or len(names)
    r_subsets, subsets = (
        search_by_replacement(
            problem, range(forced_count), free, max_size, options["nbest"], keeps_start
        )
        for keeps_start in (False, True)
    )
    if (
        measure_disagreement(problem.compute_statistics(r_subsets)["rss"], expected["rss"])[0]
        > 1e-8
    ):
        return None
    heading = "".join(expected.get("text", "").partition("replacement'\n")[:2])
    return problem.compute_statistics(subsets) | {
        "sizes": [len(subset) for subset in subsets],
        "which": [[1] * problem.intercept + [j in s for j in range(len(names))] for s in subsets],
        "coef": problem.compute_estimates(subsets[-1])[0],
        "vcov": problem.compute_estimates(subsets[0])[1],
        "text": heading + "\n".join(format_subset_table(subsets, names)),
    }


def generate_formula_problem(rng):
    n, p = rng.randint(30, 90), rng.randint(2, 7)
    frame, signal = _generate_frame(rng, n, p, rng.randint(2, 5, rng.randint(1, 3)))
    frame["y"] = signal + rng.standard_normal(n)
    frame.iloc[rng.randint(n), rng.randint(p)] = np.nan
    formula = str(rng.choice(["y ~ .", "y ~ . + x1:x2", "y ~ . + x1:f0", "y ~ . - x2 + I(x1^2)"]))
    method = str(rng.choice(["exhaustive", "forward", "backward"]))
    options = {"method": method, "nbest": int(rng.randint(1, 4)), "nvmax": None}

    def compute_actual():
        fit = pyleaps.regsubsets(formula, frame, **options)
        summary = fit.summary()
        actual = summary[["rss", "cp", "bic"]] | {"coef": fit.coef(summary.bic.idxmin())}
        return actual | {"stars": str(summary.outmat)}

    return Problem(
        inputs={"frame": frame},
        r=f"""library(leaps); fit <- regsubsets({formula}, frame, {_format_r_arguments(options)})
        s <- summary(fit)
        c(s[c("rss", "cp", "bic")],
          list(coef = coef(fit, which.min(s$bic)), stars = printed(print(s$outmat))))""",
        compute_actual=compute_actual,
    )


def generate_wide_problem(rng):
    """More columns than rows, or dependent ones. Subsets may tie, so only the sums are compared."""
    n, p = rng.randint(8, 20), rng.randint(6, 26)
    x, signal = _generate_columns(rng, n, p)
    method = str(rng.choice(["exhaustive", "forward", "backward"]))
    if n > p + 1 or (method != "backward" and rng.rand() < 0.3):
        x[:, rng.randint(3, p)] = x[:, 0] - 2 * x[:, 1]
    y = signal + rng.standard_normal(n)
    options = {"method": method, "nvmax": int(rng.randint(2, 5))}

    def compute_actual():
        summary = pyleaps.regsubsets(x, y, **options).summary()
        return summary[["rss", "adjr2", "bic"]] | {"refitted": summary.rss}

    def compute_reference(expected):
        problem = SubsetProblem(x, y)
        result = problem.compute_statistics(search_best_subsets(problem, method, options["nvmax"]))
        is_misreported = not np.allclose(expected["rss"], expected["refitted"], rtol=1e-8)
        is_suboptimal = method == "exhaustive" and (result["rss"] < expected["refitted"]).any()
        return result | {"refitted": result["rss"]} if is_misreported or is_suboptimal else None

    section = "regsubsets misreports the RSS of wide data with dependent columns"
    return Problem(
        inputs={"x": x, "y": y},
        r=f"""library(leaps); printed(fit <- regsubsets(x, y, {_format_r_arguments(options)}))
        s <- summary(fit)
        s$refitted <- apply(s$which[, -1], 1, function(w) deviance(lm(y ~ x[, w])))
        lapply(s[c("rss", "adjr2", "bic", "refitted")], head, {options["nvmax"]})""",
        compute_actual=compute_actual,
        rules=(Rule(section, ("rss", "adjr2", "bic", "refitted"), compute_reference),),
    )


def generate_leaps_problem(rng):
    p = rng.randint(2, 13)
    x, signal = _generate_columns(rng, p + rng.randint(4, 50), p)
    y = signal + rng.standard_normal(len(x))
    options = {"method": str(rng.choice(["Cp", "adjr2", "r2"])), "nbest": int(rng.randint(1, 5))}
    options["int"] = bool(rng.rand() < 0.7)
    weights = rng.rand(len(x)) + 0.1 if options["int"] else np.ones(len(x))
    return Problem(
        inputs={"x": x, "y": y, "wt": weights},
        r=f"list(text = printed(print(leaps::leaps(x, y, wt, {_format_r_arguments(options)}))))",
        compute_actual=lambda: {"text": str(pyleaps.leaps(x, y, weights, **options))},
    )


_LOAD_BESTGLM = 'library(leaps); if (!exists("bestglm")) source(file.path(R.home(), "bestglm.R"))'


def _compute_coefficient_tokens(expected):
    """Return R's text with the unrounded table, in which an estimate is 0 up to rounding."""
    if (table := expected.get("oracle", {}).get("table")) is None:
        return None
    lines = expected["text"].rstrip().splitlines()
    tokens = " ".join(lines[: -len(table)]).split()
    for line, row in zip(lines[-len(table) :], table, strict=True):
        radii = [ZERO_RADIUS if abs(row[0]) < ZERO_RADIUS else 1e-8 * abs(value) for value in row]
        tokens += [line.split()[0], *map(Approximate, row, radii, strict=True)]
    return {"text": Tokens(tokens)}


_BESTGLM_RULES = (
    Rule(
        "bestglm's BICq never returns the null model",
        ("coef", "text"),
        lambda expected: expected.get("oracle", {}).get("null"),
    ),
    Rule("Everywhere", ("text",), _compute_coefficient_tokens),
)


def _build_bestglm_problem(frame, options, family="gaussian", link="identity"):
    r_family = family if link in ("identity", "logit") else f'{family}(link = "{link}")'

    def compute_actual():
        fit = pyleaps.bestglm(frame, getattr(pyrstats, family)(link=link), **options)
        actual = {"Subsets": fit.Subsets.astype(float), "coef": [*fit.coef(), 1]}
        actual |= {"labels": [*fit.Subsets.index, *fit.Subsets.columns]}
        # The ends of the range of q are printed to 15 digits, more than either program has.
        actual["text"] = re.sub(r"in \(.*", "", str(fit))
        tables = {name: getattr(fit, name) for name in ("BestModels", "qTable", "Bestq")}
        return actual | {k: table.astype(float) for k, table in tables.items() if table is not None}

    return Problem(
        inputs={"frame": frame},
        r=f"""{_LOAD_BESTGLM}
        printed(fit <- bestglm(frame, {r_family}, {_format_r_arguments(options)}))
        tables <- fit[c("Subsets", "BestModels", "qTable", "Bestq")]
        tables <- Filter(function(v) length(v) > 1, tables)
        get_fields <- function(fit) list(coef = c(coef(fit$BestModel), 1),
          text = sub("in \\\\([^\\n]*", "", printed(print(fit)), perl = TRUE))
        result <- c(lapply(tables, function(v) as.matrix(na.omit(v)) * 1), get_fields(fit),
                    list(labels = unlist(dimnames(fit$Subsets))))
        model <- fit$BestModel
        if (result$labels[1] == "0*" && length(coef(model)) > 1) {{
          fit$BestModel <- glm(model$y ~ 1, model$family, weights = model$prior.weights)
          result$oracle$null <- get_fields(fit)
        }}
        if (any(abs(result$coef) < {ZERO_RADIUS}))
          result$oracle$table <- coef(summary(fit$BestModel))
        result""",
        compute_actual=compute_actual,
        rules=_BESTGLM_RULES,
    )


def _generate_criterion_options(rng):
    options = {"IC": str(rng.choice(["AIC", "BIC", "BICg", "BICq"]))}
    if options["IC"] in ("BICg", "BICq") and rng.rand() < 0.5:
        options["t"] = round(rng.uniform(0.1, 0.9), 2)
    return options | {"TopModels": int(rng.choice([5, 5, 1, 3, 8]))}


def generate_gaussian_bestglm_problem(rng):
    levels = rng.randint(2, 5, rng.randint(1, 3)) if rng.rand() < 0.4 else []
    p, n = rng.randint(3, 6 if len(levels) else 11), rng.randint(40, 90)
    frame, signal = _generate_frame(rng, n, p, levels)
    frame["y"] = signal + rng.choice([0.5, 2, 8]) * rng.standard_normal(n)
    options = _generate_criterion_options(rng) | {"qLevel": float(rng.choice([0.99, 0.9, 0.6]))}
    if not len(levels):
        options["method"] = str(rng.choice(["exhaustive", "exhaustive", "forward", "backward"]))
        options["intercept"] = bool(rng.rand() < 0.85)
    if rng.rand() < 0.2:
        options["nvmax"] = int(rng.randint(2, p))
    return _build_bestglm_problem(frame, options)


def generate_cv_bestglm_problem(rng):
    p, n = rng.randint(2, 7), rng.randint(40, 90)
    frame, signal = _generate_frame(rng, n, p)
    frame["y"] = signal + rng.standard_normal(n)
    method = str(rng.choice(["LOOCV", "default", "HTF", "DH", "d"]))
    arguments = {"Method": method, "K": int(rng.randint(3, 11)), "REP": int(rng.randint(1, 4))}
    options = {"t": 6} if method == "default" else {"CVArgs": arguments}
    return _build_bestglm_problem(
        frame, {"IC": method} if method == "LOOCV" else {"IC": "CV"} | options
    )


def generate_glm_bestglm_problem(rng):
    levels = rng.randint(2, 4, 1) if rng.rand() < 0.3 else []
    n, kind = rng.randint(80, 160), rng.randint(5)
    frame, signal = _generate_frame(rng, n, rng.randint(3, 7), levels)
    eta = signal / max(signal.std(), 1)
    if kind == 0 and not len(levels):
        frame["s"] = rng.binomial(6, 1 / (1 + np.exp(-eta)))
        frame["f"] = 6 - frame["s"]
    elif kind <= 2:
        frame["y"] = rng.binomial(1, 1 / (1 + np.exp(-eta)))
    else:
        frame["y"] = rng.poisson(np.exp(eta)) if kind == 3 else rng.gamma(4, np.exp(eta))
    family, link = _FAMILIES[kind]
    options = _generate_criterion_options(rng)
    return _build_bestglm_problem(frame, options, family, link)


_FAMILIES = [
    ("binomial", "logit"),
    ("binomial", "logit"),
    ("binomial", "probit"),
    ("poisson", "log"),
    ("Gamma", "log"),
]

GENERATORS = {
    "exhaustive": lambda rng: _generate_regsubsets_problem(rng, "exhaustive"),
    "forward": lambda rng: _generate_regsubsets_problem(rng, "forward"),
    "backward": lambda rng: _generate_regsubsets_problem(rng, "backward"),
    "seqrep": lambda rng: _generate_regsubsets_problem(rng, "seqrep"),
    "formulas": generate_formula_problem,
    "wide": generate_wide_problem,
    "classic": generate_leaps_problem,
    "bestglm_gaussian": generate_gaussian_bestglm_problem,
    "bestglm_validated": generate_cv_bestglm_problem,
    "bestglm_families": generate_glm_bestglm_problem,
}
