"""Problems for glmnet's assessment functions, survival curves, `bigGlm` and `makeX`."""

import re

import numpy as np
import pandas as pd

import pyglmnet_port as net
from tests.differential.problem import Problem
from tests.differential.rule import Rule

_LIBRARIES = "library(glmnet); library(survival)\n"
_R_STRIP_CALL = r'body <- function(x) sub("(?s)^.*?\n\n", "", printed(print(x)), perl = TRUE)' "\n"
_LAMBDAS = [0.2, 0.05, 0.01]


def _strip_call(result):
    return str(result).split("\n\n", 1)[1]


def _draw_predictors(random):
    n, p = random.randint(60, 160), random.randint(2, 7)
    x = random.standard_normal((n, p))
    weights = [np.ones(n), random.randint(1, 4, n) * 1.0, random.rand(n) + 0.2][random.randint(3)]
    return x, x @ random.standard_normal(p) / np.sqrt(p), weights


def _draw_response(random, family, signal):
    n = len(signal)
    noisy = signal + random.standard_normal(n)
    if family in ("binomial", "multinomial"):
        # Unequal classes, since rounding would decide between equal ones in an empty model.
        cuts = [0.4] if family == "binomial" else [0.25, 0.6]
        return np.digitize(noisy, np.quantile(noisy, cuts))
    if family == "poisson":
        return random.poisson(np.exp(signal / 2))
    return np.column_stack([noisy, random.rand(n) - signal]) if family == "mgaussian" else noisy


def _recompute_percent_correct(expected):
    """Return R's confusion tables with the fraction correct recomputed from the class labels."""

    def replace_fraction(match):
        classes = match["classes"].split()
        rows = {label: counts for label, *counts in map(str.split, match["rows"].splitlines())}
        correct = sum(int(rows[c][j]) for j, c in enumerate(classes[:-1]) if c in rows)
        return f"{match['table']}{correct / int(rows['Total'][-1]):.4g}"

    pattern = r"(?P<table>Predicted(?P<classes>.*)\n(?P<rows>(?:.+\n)+)\s*Percent Correct: +)\S+"
    return {"confusion": re.sub(pattern, replace_fraction, expected["confusion"])}


def generate_assessment(random):
    family = str(random.choice(["gaussian", "binomial", "poisson", "multinomial", "mgaussian"]))
    x, signal, weights = _draw_predictors(random)
    y, s = _draw_response(random, family, signal), random.uniform(0.01, 0.2, random.randint(1, 4))
    newx = x + random.standard_normal(x.shape) / 2
    newx = newx.round() if random.rand() < 0.3 else newx

    def compute_actual():
        fit, lambdas = net.glmnet(x, y, family, lambda_=_LAMBDAS), s if len(s) > 1 else s[0]
        result = net.assess_glmnet(fit, newx, y, weights, s=lambdas)
        actual = {"values": [result[name] for name in result.values], "text": str(result)}
        if family in ("binomial", "multinomial"):
            actual["confusion"] = str(net.confusion_glmnet(fit, newx, y, s=[0.01, 0.02]))
        if family == "binomial":
            actual["roc"] = net.roc_glmnet(fit, newx, y, s=s[0])
        return actual

    r = """fit <- glmnet(x, y, family, lambda = lambdas)
    found <- assess.glmnet(fit, newx, y, w, s = s)
    answer <- list(values = do.call(rbind, found), text = printed(print(found)))
    if (family %in% c("binomial", "multinomial"))
      answer$confusion <- printed(print(confusion.glmnet(fit, newx, y, s = c(0.01, 0.02))))
    if (family == "binomial") answer$roc <- as.matrix(roc.glmnet(fit, newx, y, s = s[1]))
    answer"""
    inputs = {"x": x, "y": y, "w": weights, "s": s, "newx": newx, "family": family}
    inputs["lambdas"] = np.array(_LAMBDAS)
    section = "Percent correct when a class is never predicted"
    rule = Rule(section, ("confusion",), _recompute_percent_correct)
    return Problem(inputs=inputs, r=_LIBRARIES + r, compute_actual=compute_actual, rules=(rule,))


def _draw_survival_data(random):
    x, signal, weights = _draw_predictors(random)
    n = len(x)
    stop = random.exponential(np.exp(-signal)) * 10 + 0.1
    stop = np.ceil(stop) if random.rand() < 0.6 else stop
    start = np.floor(stop * random.rand(n) * 4) / 4 * (random.rand(n) < 0.5)
    return {
        "x": x,
        "w": weights,
        "o": random.standard_normal(n) / 3 if random.rand() < 0.3 else None,
        "start": start if random.rand() < 0.4 else None,
        "stop": stop,
        "status": 1.0 * (random.rand(n) < random.uniform(0.4, 1)),
        "g": random.randint(1, 4, n) * 1.0 if random.rand() < 0.4 else None,
        "ties": str(random.choice(["breslow", "efron"])),
    }


def _build_surv(inputs):
    y = net.Surv(
        *(inputs[name] for name in ("start", "stop", "status") if inputs[name] is not None)
    )
    return y if inputs["g"] is None else net.stratifySurv(y, inputs["g"])


_R_BUILD_SURV = """y <- if (is.null(start)) Surv(stop, status) else Surv(start, stop, status)
if (!is.null(g)) y <- stratifySurv(y, g)
"""


def generate_curves(random):
    inputs, rows = _draw_survival_data(random), random.randint(4)
    inputs |= {"rows": rows, "ctype": random.randint(1, 3), "at": np.sort(random.rand(3)) * 30}

    def compute_actual():
        data = {
            "x": inputs["x"],
            "y": _build_surv(inputs),
            "weights": inputs["w"],
            "offset": inputs["o"],
        }
        fit = net.glmnet(family="cox", lambda_=_LAMBDAS, cox_ties=inputs["ties"], **data)
        sources = {"newx": inputs["x"], "newoffset": inputs["o"], "newstrata": inputs["g"]}
        new_data = {
            name: values[:rows] for name, values in sources.items() if rows and values is not None
        }
        result = net.survfit(fit, 0.03, ctype=inputs["ctype"], **data, **new_data)
        fields = ("n", "time", "n_risk", "n_event", "n_censor", "surv", "cumhaz")
        return {name.replace("_", "."): getattr(result, name) for name in fields} | {
            "text": _strip_call(result),
            "summary": _strip_call(result.summary()),
            "times": _strip_call(result.summary(inputs["at"], extend=True)),
        }

    r = """data <- Filter(Negate(is.null), list(x = x, y = y, weights = w, offset = o))
    fit <- eval(as.call(c(quote(glmnet), data, list(
      family = "cox", lambda = c(0.2, 0.05, 0.01), cox.ties = ties))))
    new <- if (rows) Filter(Negate(is.null), list(
      newx = x[1:rows, , drop = FALSE], newoffset = o[1:rows], newstrata = g[1:rows]))
    found <- do.call(survfit, c(list(fit, s = 0.03, ctype = ctype), data, new))
    found$call <- quote(survfit())
    result <- c(unclass(found)[c("n", "time", "n.risk", "n.event", "n.censor", "surv", "cumhaz")],
      list(text = body(found), summary = body(summary(found)),
           times = body(summary(found, times = at, extend = TRUE))))
    if (any(found$surv == 0)) {
      found$surv <- exp(-found$cumhaz)
      result$oracle <- list(summary = body(summary(found)),
                            times = body(summary(found, times = at, extend = TRUE)))
    }
    result"""
    # R's curve can underflow to 0 where exp(-cumhaz) does not.
    rule = Rule("Everywhere", ("summary", "times"), lambda expected: expected.get("oracle"))
    return Problem(
        inputs=inputs,
        r=_LIBRARIES + _R_STRIP_CALL + _R_BUILD_SURV + r,
        compute_actual=compute_actual,
        rules=(rule,),
    )


def generate_cox_measures(random):
    inputs = _draw_survival_data(random)
    inputs |= {
        "beta": random.standard_normal((inputs["x"].shape[1], 2)),
        "unit": bool(random.rand() < 0.5),
    }
    inputs["score"] = inputs["x"][:, 0].round(random.randint(3))

    def compute_actual():
        arguments = {"offset": inputs["o"], "weights": inputs["w"], "std_weights": inputs["unit"]}
        arguments |= {"y": _build_surv(inputs), "cox_ties": inputs["ties"]}
        return {
            "matrix": net.coxnet_deviance(x=inputs["x"], beta=inputs["beta"], **arguments),
            "vector": net.coxnet_deviance(inputs["score"], **arguments),
            "null": net.coxnet_deviance(**arguments),
            "C": net.Cindex(inputs["score"], _build_surv(inputs | {"g": None}), inputs["w"]),
        }

    r = """at <- function(...) coxnet.deviance(
      ..., y = y, offset = o, weights = w, std.weights = unit, cox.ties = ties)
    list(matrix = at(x = x, beta = beta), vector = at(pred = score), null = at(),
         C = Cindex(score, y, w))"""
    return Problem(inputs=inputs, r=_LIBRARIES + _R_BUILD_SURV + r, compute_actual=compute_actual)


def generate_unpenalized(random):
    family = str(random.choice(["gaussian", "binomial", "poisson"]))
    x, signal, weights = _draw_predictors(random)
    y, path = _draw_response(random, family, signal), bool(random.rand() < 0.5)
    lower = float(random.choice([-np.inf, -0.2]))

    def compute_actual():
        fit = net.bigGlm(x, y, family, weights=weights, path=path, lower_limits=lower)
        return {
            "coef": fit.coef(),
            "text": _strip_call(fit),
            "labels": f"{fit.coef().round(3)}\n{fit.predict(x[:2]).round(3)}",
        }

    # The oracle is R's path with the lambdas moved off the tie, in either direction.
    r = """fit <- bigGlm(x, y, family = family, weights = w, path = path, lower.limits = lower)
    refit <- function(...) glmnet(x, y, family = family, weights = w, lower.limits = lower, ...)
    perturb <- function(factor) list(
      coef = coef(refit(lambda = c(refit()$lambda, 0) * factor), s = 0))
    list(coef = coef(fit), text = body(fit), labels = printed({
      print(drop0(round(coef(fit), 3))); print(round(predict(fit, x[1:2, ]), 3))}),
      oracle = if (path) lapply(c(1 - 1e-13, 1 + 1e-13), perturb))"""
    rule = Rule("Ties that rounding decides", ("coef",), lambda expected: expected["oracle"])
    inputs = {"x": x, "y": y, "w": weights, "family": family, "path": path, "lower": lower}
    return Problem(
        inputs=inputs,
        r=_LIBRARIES + _R_STRIP_CALL + r,
        compute_actual=compute_actual,
        rules=(rule,),
    )


def _draw_frame(random, levels):
    n = random.randint(5, 12)
    frame = pd.DataFrame(
        {
            "size": random.standard_normal(n).round(2),
            "word": random.choice(["b", "A", "a", "C"], n),
            "kind": pd.Categorical(random.choice(levels, n), levels),
        }
    )
    return frame.mask((random.rand(n, 3) < 0.15) & (np.arange(n) > 2)[:, None])


def generate_one_hot(random):
    train, test = _draw_frame(random, ["z", "m", "k"]), _draw_frame(random, ["q", "z"])
    impute, sparse = (bool(random.rand() < 0.5) for _ in range(2))

    def compute_actual():
        x, xtest = net.makeX(train, test, impute, sparse)
        train_text = str(net.makeX(train, na_impute=impute, sparse=sparse))
        return {"x": x, "xtest": xtest, "names": list(x.columns), "text": train_text}

    r = """both <- makeX(train, test, impute, sparse)
    alone <- makeX(train, na.impute = impute, sparse = sparse)
    if (sparse) alone <- drop0(alone)  # R stores, and so prints, an imputed 0
    c(both, list(names = colnames(both$x), text = printed(print(alone))))"""
    inputs = {"train": train, "test": test, "impute": impute, "sparse": sparse}
    return Problem(inputs=inputs, r=_LIBRARIES + r, compute_actual=compute_actual)


GENERATORS = {
    "assessment": generate_assessment,
    "curves": generate_curves,
    "cox_measures": generate_cox_measures,
    "unpenalised": generate_unpenalized,
    "one_hot": generate_one_hot,
}
