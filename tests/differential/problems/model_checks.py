"""Tests of residuals and of terms, robust covariances and powers: lmtest, sandwich and car."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import pyrstats as rs
from tests.differential.problem import Problem
from tests.support.live_r import format_r_arguments

TERMS = ["x + z", "x + g", "x * g + z", "g * h + x", "x * z + z * g", "x * z + z * h + x * h + g"]
RESPONSES = {None: "y", "poisson": "count", "binomial": "event", "Gamma": "y", "gaussian": "y"}


def choose(random, *values):
    return values[random.randint(len(values))]


def format_options(options):
    return format_r_arguments(options).replace("= inf", "= Inf")


def draw_model(random, families=(None,), is_weighted=True, terms=TERMS):
    """Return R's variables, R's code that defines `fit`, and a function that returns our fit."""
    size = choose(random, 36, 48, 70, 130)
    x, z = random.normal(size=(2, size)).round(3)
    errors = random.standard_t(6, size) * np.exp(0.2 * x)
    frame = pd.DataFrame(
        {
            "x": x,
            "z": z,
            "g": pd.Categorical(np.resize(list("abc"), size)),
            "h": pd.Categorical(np.resize(list("uv"), size)),
            "w": random.uniform(0.5, 2, size).round(2),
            "y": np.exp(2 + 0.15 * x + 0.15 * errors).round(4),
            "count": random.poisson(np.exp(1.5 + 0.3 * x)),
            "event": random.binomial(1, 0.5, size),
        }
    )
    if random.rand() < 0.3:
        frame.loc[random.randint(size), "x"] = np.nan
    family = choose(random, *families)
    formula = f"{RESPONSES[family]} ~ {choose(random, *terms[: 2 if family == 'binomial' else 9])}"
    weights = "w" if is_weighted and family != "binomial" and random.rand() < 0.4 else None
    arguments = f"{formula}, data = d{', weights = w' * bool(weights)}"
    code = f"glm({arguments}, family = {family})" if family else f"lm({arguments})"

    def fit_model():
        if family:
            return rs.glm(formula, family=family, data=frame, weights=weights)
        return rs.lm(formula, data=frame, weights=weights)

    return {"d": frame}, f"fit <- {code}", fit_model


def build_problem(model, call, compute, r_numbers, get_numbers, tolerance=1e-8):
    inputs, r_fit, fit_model = model

    def compute_actual():
        result = compute(fit_model())
        numbers = np.asarray(get_numbers(result), dtype=float).ravel(order="F")
        return {"text": repr(result), "numbers": numbers, "next_uniform": rs.runif(1)}

    r = f"""{r_fit}; h <- suppressMessages({call})
    list(text = printed(print(h)), numbers = as.numeric({r_numbers}), next_uniform = runif(1))"""
    return Problem(inputs=inputs, r=r, compute_actual=compute_actual, tolerance=tolerance)


def build_htest_problem(model, call, compute):
    r_numbers = "c(h$statistic, log(h$p.value))"
    return build_problem(
        model, call, compute, r_numbers, lambda h: [h.statistic.item(), np.log(h.p_value)]
    )


def generate_bptest_problem(random):
    variance, studentize = choose(random, None, "~ z + w", "~ g"), choose(random, True, False)
    return build_htest_problem(
        draw_model(random, (None, None, "poisson"), is_weighted=False),
        f"lmtest::bptest(fit, {variance or 'NULL'}, {str(studentize).upper()},"
        " data = droplevels(na.omit(d)))",
        lambda fit: rs.bptest(fit, variance, studentize),
    )


def generate_dwtest_problem(random):
    options = {"alternative": choose(random, "greater", "two.sided", "less")}
    options |= choose(random, {}, {}, {"exact": False})
    order_by = choose(random, None, "~ w")
    # R's default of 15 quadrature nodes gives fewer than 8 digits.
    return build_htest_problem(
        draw_model(random, is_weighted=False),
        f"lmtest::dwtest(fit, {order_by or 'NULL'}{format_options(options)}, iterations = 200,"
        " data = na.omit(d))",
        lambda fit: rs.dwtest(fit, order_by, **options),
    )


def generate_covariance_problem(random):
    types = ["const", "HC", "HC0", "HC1", "HC2", "HC3", "HC4", "HC4m", "HC5"]
    options = {"type": choose(random, *types), "sandwich": choose(random, True, True, False)}
    call = f"sandwich::vcovHC(fit{format_options(options)})"
    model = draw_model(random, list(RESPONSES), terms=["x + z", "x * z"])
    return build_problem(model, call, lambda fit: rs.vcovHC(fit, **options), "h", np.asarray)


def generate_coeftest_problem(random):
    options = choose(random, {}, {"type": "HC1"}, {"type": "HC3"})
    r_vcov, vcov = ("sandwich::vcovHC", rs.vcovHC) if options else ("NULL", None)
    options |= choose(random, {}, {}, {"df": 7}, {"df": np.inf})
    return build_problem(
        draw_model(random, list(RESPONSES), terms=[*TERMS, "x + I(2 * x) + g"]),
        f"lmtest::coeftest(fit, {r_vcov}{format_options(options)})",
        lambda fit: rs.coeftest(fit, vcov, **options),
        "h",
        np.asarray,
    )


def generate_anova_problem(random):
    options, terms = {"type": choose(random, "II", "III", 2, 3)}, TERMS
    if choose(random, True, False):
        families = [None]
        options |= choose(random, {}, {}, {"white_adjust": True}, {"white_adjust": "hc1"})
    else:
        families = list(RESPONSES)[1:]
        deviance = {"test_statistic": "F", "error_estimate": "deviance"}
        options |= choose(random, {}, {"test_statistic": "Wald"}, {"test_statistic": "F"}, deviance)
    if len(options) == 1 and choose(random, True, False):
        options["singular_ok"] = True
        terms = ["x + I(2 * x) + g", "x * g"]
    return build_problem(
        draw_model(random, families, terms=terms),
        f"car::Anova(fit{format_options(options)})",
        lambda fit: rs.Anova(fit, **options),
        "as.matrix(h)",
        np.asarray,
    )


def generate_ncv_problem(random):
    variance = choose(random, None, "~z+w", "~ g + log(w)")
    return build_problem(
        draw_model(random),
        f"car::ncvTest(fit{f', {variance}' if variance else ''})",
        lambda fit: rs.ncvTest(fit, variance),
        "c(h$ChiSquare, h$p)",
        lambda h: [h.ChiSquare, h.p],
    )


def generate_outlier_problem(random):
    options = choose(random, {}, {"cutoff": np.inf, "n_max": 4}, {"cutoff": 5, "order": False})
    return build_problem(
        draw_model(random, (None, None, "poisson", "Gamma")),
        f"car::outlierTest(fit{format_options(options)})",
        lambda fit: rs.outlierTest(fit, **options),
        "c(h$rstudent, h$p, h$bonf.p)",
        lambda h: np.r_[h.rstudent, h.p, h.bonf_p],
    )


def generate_bootstrap_problem(random):
    options = {"reps": choose(random, 50, 1000), "method": choose(random, "resample", "normal")}
    alternative = {"alternative": choose(random, "positive", "negative")}
    options |= choose(random, {}, {"max_lag": 3}, alternative, {"simulate": False})
    families = [None, None, "poisson"] if options["method"] == "resample" else [None]
    return build_problem(
        draw_model(random, families),
        f"car::durbinWatsonTest(fit{format_options(options)})",
        lambda fit: rs.durbinWatsonTest(fit, **options),
        "c(h$r, h$dw, h$p)",
        lambda h: np.r_[h.r, h.dw, [] if h.p is None else h.p],
    )


def generate_vif_problem(random):
    return build_problem(
        draw_model(random, is_weighted=False),
        "car::vif(fit, type = 'predictor')",
        lambda fit: rs.vif(fit, "predictor"),
        "if (is.list(h)) h$GVIF else h",
        lambda h: h.get("GVIF", h),
    )


def generate_added_variable_problem(random):
    family = choose(random, None, None, "poisson", "binomial")
    options = {"type": choose(random, "Wang", "Weisberg")} if family else {}
    inputs, r_fit, fit_model = draw_model(random, [family], options.get("type") != "Wang")

    def compute_actual():
        return {"points": rs.avPlot(fit_model(), "x", **options, ax=Figure().subplots()).to_numpy()}

    r = f"""{r_fit}; pdf(NULL); points <- car::avPlot(fit, "x"{format_options(options)})
    dev.off(); list(points = unname(as.matrix(points)))"""
    return Problem(inputs=inputs, r=r, compute_actual=compute_actual)


def generate_power_problem(random):
    inputs, r_fit, fit_model = draw_model(random)
    frame, family = inputs["d"], choose(random, "bcPower", "yjPower")
    columns = ["y", "w" if family == "bcPower" else "z"]
    r_object, get_object = choose(
        random,
        ("fit", fit_model),
        (f"d[c{tuple(columns)}]", lambda: frame[columns]),
        ("lm(cbind(y, w) ~ x + g, d)", lambda: rs.lm("cbind(y, w) ~ x + g", frame)),
    )

    def compute_actual():
        h = rs.powerTransform(get_object(), family=family)
        return {"powers": 10 + h.powers, "value": h.value, "errors": h.standard_errors} | {
            "tests": 1 + h.summary().tests["LRT"].to_numpy(),
            "rounded": 10 + h.roundlam.to_numpy(),
        }

    # R's optimizer stops at an absolute error near 1e-4, so values near 0 are shifted.
    r = f"""{r_fit}; h <- car::powerTransform({r_object}, family = "{family}")
    tests <- sapply(0:1, function(p) car::testTransform(h, rep(p, length(h$lambda)))$LRT)
    list(powers = 10 + unname(h$lambda), value = h$value, errors = unname(sqrt(diag(h$invHess))),
         tests = 1 + tests, rounded = 10 + unname(h$roundlam))"""
    return Problem(inputs=inputs, r=r, compute_actual=compute_actual, tolerance=2e-5)


GENERATORS = {
    "bptest": generate_bptest_problem,
    "dwtest": generate_dwtest_problem,
    "vcovHC": generate_covariance_problem,
    "coeftest": generate_coeftest_problem,
    "Anova": generate_anova_problem,
    "ncvTest": generate_ncv_problem,
    "outlierTest": generate_outlier_problem,
    "durbinWatsonTest": generate_bootstrap_problem,
    "vif": generate_vif_problem,
    "avPlot": generate_added_variable_problem,
    "powerTransform": generate_power_problem,
}
