"""Classical tests, p-value adjustment, distribution functions, `aov` and `TukeyHSD`."""

import re
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

import pyrstats as rs
from tests.differential.problem import Problem
from tests.differential.rule import Rule

ALTERNATIVES = ["two.sided", "two.sided", "less", "greater"]
# R's calls name their data x, y and g, as ours do.
R_FIELDS = """list(text = printed(print(h)), p = h$p.value, next_uniform = runif(1),
    numbers = unname(c(h$statistic, h$parameter, h$estimate, h$conf.int, h$stderr)))"""
# The same random tables as in ks.test, with the distances compared as integers.
R_INTEGER_SIMULATION = """samples <- list(na.omit(x), na.omit(y)); sizes <- lengths(samples)
    counts <- table(unlist(samples), rep(1:2, sizes))
    orient <- switch(names(h$statistic), D = abs, "D^+" = identity, "D^-" = `-`)
    distance <- function(m) max(orient(cumsum(m[, 1]) * sizes[2] - cumsum(m[, 2]) * sizes[1]))
    set.seed(1); draws <- sapply(r2dtable(200, rowSums(counts), sizes), distance)
    c(result, oracle = (1 + sum(draws >= distance(counts))) / 201)"""


def format_r_arguments(options):
    def format_value(value):
        return str(value).upper() if isinstance(value, bool) else repr(value)

    pairs = ((name.replace("_", "."), value) for name, value in options.items())
    return "".join(f", {name} = {format_value(value)}" for name, value in pairs)


def draw_options(random, **choices):
    """Choose one value for each option, and omit those that are None."""
    options = {name: values[random.randint(len(values))] for name, values in choices.items()}
    return {name: value for name, value in options.items() if value is not None}


def draw_sample(random, size, decimals=12):
    values = np.round(random.normal(random.uniform(-0.5, 0.5), 1.5, size), decimals)
    return np.r_[values, np.nan if random.rand() < 0.3 else 4.0 + random.rand()]


def get_fields(test):
    numbers = [*test.statistics.values(), *test.parameters.values(), *test.estimates.values()]
    numbers += [*(test.interval or ()), *([] if test.stderr is None else [test.stderr])]
    return {"text": str(test), "p": test.p_value, "next_uniform": rs.runif(1), "numbers": numbers}


def build_problem(function, inputs, options, formula=None, **settings):
    """Call `function` on `inputs` by position, or on `formula` with `inputs` as its data."""
    name, r_arguments = function.__name__.replace("_", "."), ", ".join(inputs)
    arguments = list(inputs.values())
    if formula:
        inputs = {"frame": pd.DataFrame(inputs)}
        arguments, r_arguments = [formula, inputs["frame"]], f"{formula}, frame"
    return Problem(
        inputs=inputs,
        r=f"h <- suppressWarnings({name}({r_arguments}{format_r_arguments(options)})); {R_FIELDS}",
        compute_actual=lambda: get_fields(function(*arguments, **options)),
        **settings,
    )


def build_location_problem(random, function, options):
    size, decimals = random.choice([3, 6, 15, 45, 80]), random.choice([1, 12])
    x, y = draw_sample(random, size, decimals), draw_sample(random, size, decimals)
    options |= draw_options(
        random, alternative=ALTERNATIVES, mu=[None, 0.5], conf_level=[None, 0.8, 0.99]
    )
    if decimals == 1 and "conf_int" in options:
        options["tol_root"] = 1e-11  # With ties, rounding error moves a root within tol_root.
        x = x + 0.03125 * np.pi  # A root at 0 would print only that error.
    groups = random.permutation(np.resize(["b", "a"], 2 * size + 2))
    inputs, extra_options, formula = [
        ({"x": x}, {}, None),
        ({"x": x, "y": y[1:]}, {}, None),
        ({"x": x, "y": y}, {"paired": True}, None),
        ({"x": np.r_[x, y], "g": groups}, {}, "x ~ g"),
        ({"x": x}, {}, "x ~ 1"),
        ({"x": x, "y": y}, {}, "Pair(x, y) ~ 1"),
    ][random.randint(6)]
    return build_problem(function, inputs, options | extra_options, formula)


def generate_t_problem(random):
    return build_location_problem(random, rs.t_test, draw_options(random, var_equal=[None, True]))


def generate_wilcox_problem(random):
    options = draw_options(
        random,
        exact=[None, None, False],
        correct=[None, False],
        conf_int=[None, True],
        digits_rank=[None, 7],
    )
    return build_location_problem(random, rs.wilcox_test, options)


def generate_cor_problem(random):
    size, decimals = random.choice([5, 8, 14, 45, 80]), random.choice([1, 12])
    x = draw_sample(random, size, decimals)
    y = np.round(draw_sample(random, size) + random.uniform(-0.6, 0.6) * x, decimals)
    options = draw_options(
        random,
        alternative=ALTERNATIVES,
        method=["pearson", "kendall", "spearman"],
        exact=[None, None, False],
        continuity=[None, True],
        conf_level=[None, 0.9],
    )
    return build_problem(rs.cor_test, {"x": x, "y": y}, options, random.choice([None, "~ x + y"]))


def generate_shapiro_problem(random):
    x = draw_sample(random, random.choice([3, 4, 5, 10, 11, 40, 900]))
    return build_problem(rs.shapiro_test, {"x": x[: random.choice([3, None, None, None])]}, {})


def generate_kruskal_problem(random):
    x = draw_sample(random, random.randint(10, 90), random.choice([0, 12]))
    inputs = {"x": x, "g": random.randint(random.randint(3, 6), size=len(x))}
    return build_problem(rs.kruskal_test, inputs, {}, random.choice([None, "x ~ g"]))


def generate_chisq_problem(random):
    options = draw_options(random, correct=[None, False], simulate_p_value=[None, True], B=[300])
    shape, max_count = random.randint(2, 5, 2), random.choice([4, 30, 300])
    match random.randint(3):
        case 0:
            inputs = {"x": random.randint(1, max_count, shape)}
        case 1:
            inputs = {
                "x": random.randint(shape[0], size=41),
                "y": random.randint(shape[1], size=41),
            }
        case _:
            inputs = {"x": random.randint(1, max_count, shape.sum())}
    return build_problem(rs.chisq_test, inputs, options)


def generate_given_probabilities_problem(random):
    x, p = random.randint(1, 30, 5), random.uniform(1, 3, 5)
    table = random.randint(1, 30, (3, 4))
    names = "expected", "residuals", "stdres"

    def compute_actual():
        test = rs.chisq_test(x, p=p, rescale_p=True, simulate_p_value=True, B=200)
        cells = [
            np.ravel(getattr(h, name), "F") for name in names for h in (test, rs.chisq_test(table))
        ]
        return {"cells": np.concatenate(cells), "p": test.p_value}

    return Problem(
        inputs={"x": x, "p": p, "counts": table},
        r=f"""a <- chisq.test(x, p = p, rescale.p = TRUE, simulate.p.value = TRUE, B = 200)
        b <- suppressWarnings(chisq.test(counts))
        list(cells = c({", ".join(f"a${name}, b${name}" for name in names)}), p = a$p.value)""",
        compute_actual=compute_actual,
    )


def compute_kolmogorov_reference(expected, size):
    """Sum Kolmogorov's series to convergence, at R's statistic."""
    if "Asymptotic" not in expected["text"] or "two-sided" not in expected["text"]:
        return None
    k = np.arange(1, 500)
    p = (
        2
        * ((-1.0) ** (k - 1) * np.exp(-2 * size * (k * np.squeeze(expected["numbers"])) ** 2)).sum()
    )
    return replace_p_value(expected, p)


def replace_p_value(expected, p):
    return {"p": p, "text": re.sub(r"(?<=p-value = )\S+", f"{p:.4g}", expected["text"])}


def get_simulated_reference(expected):
    return (
        replace_p_value(expected, float(np.squeeze(expected["oracle"])))
        if "oracle" in expected
        else None
    )


def generate_ks_problem(random):
    options = draw_options(random, alternative=ALTERNATIVES, exact=[None, None, False, True])
    x, y = (draw_sample(random, random.choice([6, 30, 130]), random.choice([1, 12])) for _ in "xy")
    size = np.isfinite(x).sum()
    if random.rand() < 0.4:
        y, options = "pnorm", options | {"sd": 1.5}
    else:
        size = 1 / (1 / size + 1 / np.isfinite(y).sum())
        options |= draw_options(random, simulate_p_value=[None, True], B=[200])
    rules = (
        Rule(
            "Kolmogorov's series", ("p", "text"), partial(compute_kolmogorov_reference, size=size)
        ),
        Rule("Ties in a simulated Smirnov test", ("p", "text"), get_simulated_reference),
    )
    problem = build_problem(rs.ks_test, {"x": x, "y": y}, options, rules=rules)
    if "simulate_p_value" not in options:
        return problem
    return replace(problem, r=f"result <- {{{problem.r}}}; {R_INTEGER_SIMULATION}")


def generate_adjustment_problem(random):
    p = np.round(random.rand(random.randint(1, 40)) ** 4, random.choice([2, 12]))
    p = random.permutation(np.r_[p, np.nan])
    options = draw_options(random, n=[None, 45])
    methods = "holm", "hochberg", "hommel", "bonferroni", "BH", "BY", "fdr", "none"
    return Problem(
        inputs={"p": p},
        r=f"""sapply(p.adjust.methods, function(method)
            p.adjust(p, method{format_r_arguments(options)}), simplify = FALSE)""",
        compute_actual=lambda: {method: rs.p_adjust(p, method, **options) for method in methods},
    )


def generate_distribution_problem(random):
    df, df2 = random.choice([1, 2.5, 7, 60], 2).tolist()
    ncp = draw_options(random, ncp=[None, None, 1.5])
    parameters = {
        "norm": {"mean": df, "sd": df2},
        "t": {"df": df, **ncp},
        "f": {"df1": df, "df2": df2, **ncp},
        "chisq": {"df": df, **ncp},
    }
    tails = draw_options(random, lower_tail=[True, False], log_p=[not ncp, False])
    x, p = np.r_[1, random.uniform(0.1, 4, 3)], random.uniform(0.05, 0.95, 4)
    inputs = {"x": x, "p": np.log(p) if tails["log_p"] else p}
    calls = {
        prefix + family: (argument, values | options)
        for family, values in parameters.items()
        for prefix, argument, options in [
            ("d", "x", {"log": tails["log_p"]}),
            ("p", "x", tails),
            ("q", "p", tails),
        ]
    }
    r_calls = (
        f"{name} = {name}({x}{format_r_arguments(rest)})" for name, (x, rest) in calls.items()
    )
    return Problem(
        inputs=inputs,
        r=f"list({', '.join(r_calls)})",
        compute_actual=lambda: {
            name: getattr(rs, name)(inputs[x], **rest) for name, (x, rest) in calls.items()
        },
        # R sums the series of the non-central F to an absolute error of 1e-9.
        tolerance=1e-6 if ncp else 1e-8,
    )


def draw_experiment(random):
    size = 12 * random.randint(3, 9)
    frame = pd.DataFrame({"a": np.resize(list("pqr"), size), "b": np.resize(list("uvwx"), size)})
    frame["x"] = random.normal(size=size)
    frame["y"] = (random.normal(size=size) + (frame["a"] == "q")) * 10.0 ** random.randint(-1, 3)
    frame.loc[random.choice(size, random.choice([0, 1, 5])), "y"] = np.nan
    return frame


def generate_aov_problem(random):
    frame = draw_experiment(random).assign(w=lambda d: random.uniform(1, 2, len(d)))
    terms = random.choice(["a", "a * b", "x + a", "a * x + b", "a - 1", "1", "a + I(a == 'p') + b"])
    weights, intercept = random.choice([None, "w"]), random.choice(["FALSE", "TRUE"])

    def compute_actual():
        fit = rs.aov(f"y ~ {terms}", frame, weights=weights)
        summary = fit.summary(intercept == "TRUE")
        text = fit.text()
        return {
            "text": text[text.index("Terms:") :],
            "summary": str(summary),
            "table": summary[0],
            "coef": fit.coef(),
        }

    return Problem(
        inputs={"frame": frame},
        r=f"""fit <- aov(y ~ {terms}, frame, weights = {weights or "NULL"})
        s <- summary(fit, intercept = {intercept})
        list(text = sub(".*Terms:", "Terms:", printed(print(fit))), summary = printed(print(s)),
             table = unname(as.matrix(s[[1]])), coef = unname(coef(fit)))""",
        compute_actual=compute_actual,
    )


def generate_tukey_problem(random):
    frame, terms = (
        draw_experiment(random),
        random.choice(["a", "b", "a + b", "b * a", "a / b", "a - 1"]),
    )
    options = draw_options(random, ordered=[None, True], conf_level=[None, 0.9, 0.99])

    def compute_actual():
        result = rs.TukeyHSD(rs.aov(f"y ~ {terms}", frame), **options)
        table = pd.concat(result.tables.values())
        with rs.options(digits=3):
            text = str(result)
        return {
            "text": text.partition("\n$")[2],
            "pairs": table.index,
            "limits": table.iloc[:, :3],
            "p": np.r_[table["p adj"], 1],
        }

    return Problem(
        inputs={"frame": frame},
        r=f"""h <- TukeyHSD(aov(y ~ {terms}, frame){format_r_arguments(options)})
        m <- do.call(rbind, h)
        list(text = sub("^[^$]*[$]", "", printed(print(h, digits = 3))), pairs = rownames(m),
             limits = unname(m[, 1:3]), p = c(unname(m[, 4]), 1))""",
        compute_actual=compute_actual,
        tolerance=1e-6,  # R documents qtukey as accurate to 4 decimals.
    )


GENERATORS = {
    "t_test": generate_t_problem,
    "wilcox_test": generate_wilcox_problem,
    "cor_test": generate_cor_problem,
    "shapiro_test": generate_shapiro_problem,
    "kruskal_test": generate_kruskal_problem,
    "chisq_test": generate_chisq_problem,
    "given_probabilities": generate_given_probabilities_problem,
    "ks_test": generate_ks_problem,
    "p_adjust": generate_adjustment_problem,
    "distributions": generate_distribution_problem,
    "aov": generate_aov_problem,
    "TukeyHSD": generate_tukey_problem,
}
