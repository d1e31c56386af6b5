"""coxph, on random frames with ties, start times, strata, weights, offsets and NAs."""

import numpy as np

import pyrstats as rs
from tests.differential.problem import Problem
from tests.differential.problems.models import (
    _capture_output,
    _format_without_call,
    _generate_frame,
)

_TERMS = ["a", "b", "c", "long.name", "f", "g", "log(u)", "poly(u, 2)", "a:b", "a * g"]
_STRATA = [
    "strata(s)",
    "strata(s, u > 3)",
    "strata(s) + strata(h)",
    "c * strata(s)",
    "g * strata(h)",
]
# R wraps a call over lines, so only what follows it is compared.
_SETUP = r"""library(survival)
text <- function(x) sub("(?s)^.*?Call:.*?\n\n", "", printed(print(x)), perl = TRUE)"""


def _generate_data(random):
    """Return a frame, and the left side of a formula."""
    n = random.randint(120, 200)
    frame = _generate_frame(random, n)
    time = random.exponential(np.exp(-frame[["a", "b", "c"]] @ random.uniform(-0.4, 0.4, 3)))
    frame["time"] = np.ceil(time * 8) if random.rand() < 0.6 else time
    frame["start"] = frame["time"] * random.uniform(0, 0.6, n)
    frame["status"] = 1.0 * (random.rand(n) < 0.75)
    frame["s"], frame["h"] = 1.0 * random.randint(3, size=n), random.choice(["p", "q"], n)
    frame["o"] *= 30
    frame["long.name"] *= 10.0 ** random.randint(0, 4)
    return frame, "Surv(start, time, status)" if random.rand() < 0.35 else "Surv(time, status)"


def _build_problem(random, frame, formula, r, compute_actual, weights=("w",), **options):
    options["ties"] = str(random.choice(["efron", "breslow"]))
    arguments = "".join(
        f", {k} = {str(v).upper() if k == 'robust' else repr(v)}" for k, v in options.items()
    )
    if random.rand() < 0.4:
        options["weights"] = str(random.choice(weights))
        arguments += f", weights = {options['weights']}"
    return Problem(
        inputs={"d": frame},
        r=f"{_SETUP}; fit <- coxph({formula}, data = d{arguments}); {r}",
        compute_actual=lambda: compute_actual(rs.coxph(formula, frame, **options)),
    )


def _draw_terms(random, minimum=1):
    terms = list(random.choice(_TERMS, random.randint(minimum, 6), replace=False))
    return sorted(terms, key=lambda term: ":" in term) + ["offset(o)"] * (random.rand() < 0.25)


def _generate_fit_problem(random):
    (frame, response), terms = _generate_data(random), _draw_terms(random)
    terms += [random.choice(_STRATA)] * (random.rand() < 0.5)
    terms += ["b", "I(2 * b)"] * (random.rand() < 0.15) + ["0"] * (random.rand() < 0.1)
    new_rows = frame.head(8).copy()
    if random.rand() < 0.3:
        frame.loc[8 + random.choice(100, 2), "a"] = np.nan
    reference = str(random.choice(["strata", "strata", "sample", "zero"]))
    options = (
        {"robust": bool(random.rand() < 0.7)}
        if random.rand() < 0.2 and "start" not in response
        else {}
    )

    # R's predict fails on the interaction of a factor with strata.
    omitted = ["predicted", "risk"] if "g * strata(h)" in terms else []
    # R's robust score test omits the offset.
    options, weights = ({}, ("w",)) if "offset(o)" in terms else (options, ("w", "u"))

    def compute_actual(fit):
        values = {
            "print": _format_without_call(fit),
            "summary": _format_without_call(fit.summary()),
            "coef": fit.coef(),
            "vcov": fit.vcov(),
            "confint": fit.confint(level=0.9),
            "loglik": fit.loglik,
            "criteria": [rs.AIC(fit), rs.BIC(fit), *rs.extractAIC(fit, k=3), fit.iter],
            "tests": [fit.score, fit.wald_test, fit.rscore or 0],
            "counts": fit.concordance[:5],
            "concordance": fit.concordance[5:],
            "means": fit.means + 1,  # The mean of a polynomial column is rounding error.
            "lp": fit.linear_predictors,
            "predicted": fit.predict(reference=reference),
            "risk": fit.predict(new_rows, "risk", reference=reference),
            "martingale": fit.residuals,
            "deviance": rs.residuals(fit, "deviance"),
        }
        return {name: value for name, value in values.items() if name not in omitted}

    predictions = f"""predicted = predict(fit, reference = "{reference}"),
        risk = predict(fit, d[1:8, ], "risk", reference = "{reference}"),"""
    r = f"""list(print = text(fit), summary = text(summary(fit)), coef = coef(fit),
        vcov = vcov(fit), confint = confint(fit, level = 0.9), loglik = fit$loglik,
        criteria = c(AIC(fit), BIC(fit), extractAIC(fit, k = 3), fit$iter),
        tests = c(fit$score, fit$wald.test, sum(fit$rscore)), counts = fit$concordance[1:5],
        concordance = fit$concordance[6:7], means = fit$means + 1, lp = fit$linear.predictors,
        {"" if omitted else predictions}
        martingale = residuals(fit), deviance = residuals(fit, "deviance"))"""
    formula = f"{response} ~ {' + '.join(terms)}"
    return _build_problem(random, frame, formula, r, compute_actual, weights, **options)


def _generate_table_problem(random):
    (frame, response), terms = _generate_data(random), _draw_terms(random)
    terms += ["strata(s)"] * (random.rand() < 0.5)

    def compute_actual(fit):
        tables = {
            "anova": rs.anova(fit),
            "models": rs.anova(fit, fit.update(". ~ . + h")),
            "drop1": rs.drop1(fit, test="Chisq"),
            "add1": rs.add1(fit, "~ . + h + I(c^2)", test="Chisq"),
        }
        return tables | {f"{name}_text": str(table) for name, table in tables.items()}

    # R's sequential table omits weights and offsets, so with those it is rebuilt from R's refits.
    r = """sequential <- anova(fit)
        if (!is.null(fit$weights) || !is.null(attr(fit$terms, "offset"))) {
            labels <- rownames(sequential)[-1]
            fits <- lapply(seq_along(labels), function(i) update(
                fit, paste(". ~ . -", paste(labels[i:length(labels)], collapse = " - "))))
            sequential[] <- do.call(anova, c(fits, list(fit)))
        }
        tables <- list(anova = sequential, models = anova(fit, update(fit, . ~ . + h)),
        drop1 = drop1(fit, setdiff(drop.scope(fit), "strata(s)"), test = "Chisq"),
        add1 = add1(fit, ~ . + h + I(c^2), test = "Chisq"))
        texts <- lapply(tables, function(table) printed(print(table)))
        c(lapply(tables, as.matrix), setNames(texts, paste0(names(tables), "_text")))"""
    formula = f"{response} ~ {' + '.join(terms)}"
    return _build_problem(random, frame, formula, r, compute_actual)


def _generate_step_problem(random):
    (frame, response), terms = _generate_data(random), _draw_terms(random, minimum=0)
    # R's step drops strata, unless the lower scope has them.
    lower = "strata(s)" if random.rand() < 0.4 else "1"
    upper, k = "~ . + a * b + c + f + g", float(random.choice([2, 4]))
    name = str(random.choice(["step", "stepAIC"]))

    def compute_actual(fit):
        selected, trace = _capture_output(lambda: getattr(rs, name)(fit, upper, k=k))
        path = selected.anova.iloc[:, 1:].to_numpy(float)
        return {"trace": trace, "path": path, "print": _format_without_call(selected)}

    r = f"""scope <- list(lower = ~ {lower}, upper = {upper})
        trace <- printed(selected <- {"MASS::" * (name != "step")}{name}(fit, scope, k = {k}))
        list(trace = trace, path = as.matrix(selected$anova[-1]), print = text(selected))"""
    formula = f"{response} ~ {' + '.join(terms + [lower] * (lower != '1' or not terms))}"
    return _build_problem(random, frame, formula, r, compute_actual)


GENERATORS = {
    "coxph": _generate_fit_problem,
    "tables": _generate_table_problem,
    "step": _generate_step_problem,
}
