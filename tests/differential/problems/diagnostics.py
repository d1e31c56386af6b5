"""Deletion diagnostics, MASS's functions, and the values of diagnostic plots."""

import re

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import pyrstats as rs
from tests.differential.problem import Problem
from tests.differential.problems.models import _capture_output, _generate_case
from tests.support.live_r import format_r_arguments

# R's call may wrap, and differs from ours.
_R_TABLE = r'function(x) sub("(?s)^.*? :\n", "", printed(x), perl = TRUE)'
_MAIN_EFFECTS = ["a", "b", "c", "long.name", "f", "g", "log(u)", "poly(u, 2)"]


def _format_table(result):
    return re.sub(r"(?s)^.*? :\n", "", str(result))


def _remove_offset(case):
    case.formula = case.formula.replace(" + offset(o)", "")
    case.arguments.pop("offset", None)


def generate_deletion(random):
    case = _generate_case(random)
    case.frame = case.frame[:45].rename(index="row{}".format)
    case.formula += " + u"  # With only factors, some DFBETAS are rounding error.
    if random.rand() < 0.4:
        case.arguments["na_action"] = "na.exclude"

    def compute_actual():
        fit = case.fit_model()
        measures, influence = rs.influence_measures(fit), rs.influence(fit)
        names = ("dffits", "dfbeta", "dfbetas", "covratio")
        return {name: getattr(rs, name)(fit)[:4] for name in names} | {
            "sigma": influence.sigma,
            "table": _format_table(measures),
            "summary": _format_table(measures.summary()),
            "AICc": np.nan_to_num(rs.AICc(fit, k=3)),
        }

    problem = case.build_problem(
        f"""table <- {_R_TABLE}; measures <- influence.measures(fit)
        c(lapply(list(dffits = dffits(fit), dfbeta = dfbeta(fit), dfbetas = dfbetas(fit),
                      covratio = covratio(fit)), head, 4),
          list(sigma = influence(fit)$sigma, table = table(print(measures)),
               summary = table(summary(measures)),
               AICc = if (is.na(AIC(fit))) 0 else MuMIn::AICc(fit, k = 3)))""",
        compute_actual,
    )
    return Problem(**vars(problem) | {"r": problem.r.replace("na_action", "na.action")})


def generate_studres(random):
    case = _generate_case(random)
    return case.build_problem(
        "list(studres = MASS::studres(fit))", lambda: {"studres": rs.studres(case.fit_model())}
    )


def generate_step_aic(random):
    terms = ["a", "b", "c", "long.name", "f", "g", "a * g"]
    case = _generate_case(random, allow_missing=False, terms=terms)
    # The search itself is that of `step`, whose problems cover the cases in which R is wrong.
    if case.family and case.family[0] not in ("binomial", "poisson"):
        case.family = ("binomial", "logit") if "binomial" in case.family[0] else None
    _remove_offset(case)
    case.formula = case.formula.replace(" + 0", "")
    scope = [None, "~ . + a + b + c + f + log(u)", "~ . + (a + b + g)^2"][random.randint(3)]
    options = {
        "direction": str(random.choice(["both", "backward", "forward"])),
        "k": float(random.choice([2, 1, 4])),
        "test": str(random.choice(["none", "none", "Chisq", "F"])),
    }
    if case.family is None and options["test"] == "Chisq":
        options["test"] = "F"  # MASS's chi-squared test of an lm is wrong.

    def compute_actual():
        fit, trace = _capture_output(lambda: rs.stepAIC(case.fit_model(), scope, **options))
        return {"trace": trace, "path": str(fit.anova), "formula": fit.formula}

    arguments = (f", {scope}" if scope else "") + format_r_arguments(options)
    return case.build_problem(
        f"""trace <- printed(fit <- MASS::stepAIC(fit{arguments}))
        library(MASS)
        list(trace = trace, path = printed(print(fit$anova)), formula = deparse1(formula(fit)))""",
        compute_actual,
    )


def generate_boxcox(random):
    case = _generate_case(random, "lm")
    _remove_offset(case)
    case.arguments.clear()
    case.frame["y"] = np.exp(case.frame["y"] / case.frame["y"].std() / 2)
    powers = np.linspace(-random.rand(), random.rand(), random.choice([2, 3, 4, 5, 9, 40]))
    options = {"plotit": False, "interp": bool(random.rand() < 0.6), "eps": 0.3 * random.rand()}

    def compute_actual():
        profile = rs.boxcox(case.fit_model(), powers, **options)
        default = rs.boxcox(case.fit_model(), plotit=False)
        return {"x": profile.x, "y": profile.y, "text": str(default)}

    sequence = f"seq({float(powers[0])}, {float(powers[-1])}, length.out = {len(powers)})"
    return case.build_problem(
        f"""fit <- update(fit, y = TRUE)
        c(MASS::boxcox(fit, {sequence}{format_r_arguments(options)}),
          text = printed(print(MASS::boxcox(fit, plotit = FALSE))))""",
        compute_actual,
    )


def generate_ridge(random):
    case = _generate_case(random, "lm", allow_missing=False, terms=["a", "b", "f", "a:c", "log(u)"])
    case.frame.loc[random.randint(20), "a"] = np.nan
    penalties = np.round(random.exponential(5, random.choice([1, 2, 6])), 2) * random.randint(2)
    penalties += np.arange(len(penalties))

    def compute_actual():
        fit = rs.lm_ridge(case.formula, case.frame, lambda_=penalties)
        fields = {name: getattr(fit, name) for name in ("coef", "scales", "GCV", "kHKB", "kLW")}
        return fields | {"text": str(fit), "select": _capture_output(fit.select)[1]}

    return Problem(
        inputs={"d": case.frame, "penalties": penalties},
        r=f"""fit <- MASS::lm.ridge({case.formula}, d, lambda = penalties)
        c(fit[c("coef", "scales", "GCV", "kHKB", "kLW")], text = printed(print(fit)),
          select = printed(MASS::select(fit)))""",
        compute_actual=compute_actual,
    )


def generate_quantiles(random):
    y = np.round(random.standard_t(4, random.choice([6, 10, 11, 30])), random.choice([1, 5]))
    y[random.rand(len(y)) < 0.1] = np.nan
    x = random.standard_normal((12, random.randint(1, 4)))
    datax, intercept, qtype = random.rand() < 0.3, random.rand() < 0.7, random.randint(1, 10)

    def compute_actual():
        points = rs.qqnorm(y, datax=datax)
        line = rs.qqline(y, probs=[0.1, 0.75], qtype=qtype).lines[-1]
        plt.close()
        (x1, y1), (x2, y2) = line.get_xy1(), line.get_xy2()
        slope = (y2 - y1) / (x2 - x1)
        return {"text": str(points), "line": [y1 - slope * x1, slope], "hat": rs.hat(x, intercept)}

    return Problem(
        inputs={"y": y, "x": x, "datax": datax, "intercept": intercept},
        r=f"""ends <- quantile(y, c(0.1, 0.75), type = {qtype}, na.rm = TRUE)
        list(text = printed(print(qqnorm(y, plot.it = FALSE, datax = datax))),
             line = coef(lm(ends ~ qnorm(c(0.1, 0.75)))), hat = hat(x, intercept))""",
        compute_actual=compute_actual,
    )


def generate_term_curves(random):
    case = _generate_case(random, allow_missing=False, terms=_MAIN_EFFECTS)
    case.frame = case.frame[:40].assign(u=case.frame["u"].round(1))
    se = bool(random.rand() < 0.5)
    return case.build_problem(
        f"list(text = printed(print(termplot(fit, plot = FALSE, se = {str(se).upper()}))))",
        lambda: {"text": str(rs.termplot(case.fit_model(), plot=False, se=se))},
    )


def generate_alias(random):
    frame = pd.DataFrame(random.standard_normal((20, 4)), columns=["y", "a", "b", "c"])
    for name in ("d", "e"):
        multipliers = random.randint(-9, 10, 3) / random.choice([1, 2, 3, 7, 100], 3)
        frame[name] = frame[["a", "b", "c"]] @ multipliers + random.randint(3)
    formula = "y ~ " + " + ".join(random.permutation(list("abcde"))[: random.randint(3, 6)])
    options = {"complete": bool(random.rand() < 0.9), "partial": bool(random.rand() < 0.4)}
    return Problem(
        inputs={"d": frame},
        r=f"list(text = printed(print(alias(lm({formula}, d){format_r_arguments(options)}))))",
        compute_actual=lambda: {"text": str(rs.alias(formula, frame, **options))},
    )


def generate_abline(random):
    """The line of a fit, read from R's display list."""
    frame = pd.DataFrame(random.normal(size=(random.randint(8, 30), 3)), columns=["y", "a", "b"])
    terms = random.choice(["a", "1", "0 + a", "a + b", "0 + b + a", "I(a^2)", "a * b"])
    function = random.choice(["lm", "glm"])

    def compute_actual():
        fit = getattr(rs, function)(f"y ~ {terms}", data=frame)
        line = rs.abline(fit, ax=Figure().subplots()).lines[0]
        return {"line": [line.get_xy1()[1], line.get_slope()]}

    return Problem(
        inputs={"d": frame},
        r=f"""pdf(NULL); dev.control("enable"); plot(d$a, d$y)
        abline({function}(y ~ {terms}, data = d))
        operations <- recordPlot()[[1]]; dev.off()
        list(line = unname(unlist(as.list(operations[[length(operations)]][[2]])[2:3])))""",
        compute_actual=compute_actual,
    )


GENERATORS = {
    "abline": generate_abline,
    "deletion": generate_deletion,
    "studres": generate_studres,
    "step_aic": generate_step_aic,
    "boxcox": generate_boxcox,
    "ridge": generate_ridge,
    "quantiles": generate_quantiles,
    "term_curves": generate_term_curves,
    "alias": generate_alias,
}
