"""PCR and PLS on random shapes, scales, factors, missing values and kinds of validation."""

import numpy as np
import pandas as pd

from pypls import MSEP, R2, crossval, explvar, mvr, selectNcomp, var_jack
from pyrstats import runif
from tests.differential.problem import Problem
from tests.differential.rule import Rule
from tests.support.live_r import format_r_arguments
from tests.support.synthetic import draw_correlated_columns

METHODS = ["svdpc", "svdpc", "kernelpls", "kernelpls", "simpls", "oscorespls", "widekernelpls"]
# R's iterative algorithms stop at 1e-8 by default; with several responses that is too early.
R_CONVERGENCE_ARGUMENTS = ", tol = 1e-12, maxit = 3000"
R_SELECTION_CODE = 'c(selectNcomp(fit, "onesigma"), selectNcomp(fit, nperm = 49, alpha = 0.1))'


def _draw_data(random, n, p, response_count):
    x = draw_correlated_columns(random, n, p, random.choice([0, 0.5, 0.9]))
    signal = x @ random.standard_normal((p, response_count)) / np.sqrt(p)
    y = (
        signal + random.choice([0.1, 1]) * random.standard_normal((n, response_count))
    ) * 10.0 ** random.randint(-2, 4)
    scales = 10.0 ** (random.randint(-3, 4) + random.uniform(0, random.choice([0, 1]), p))
    return (x + random.choice([0, 1, 100]) * random.standard_normal(p)) * scales, y + y.std()


def _draw_options(random, n, max_ncomp, response_count):
    options = {
        "ncomp": int(random.randint(1, min(max_ncomp, 6) + 1)),
        "method": str(random.choice(METHODS if n < 200 else METHODS[:-1])),
        "scale": bool(random.rand() < 0.5),
        "validation": str(random.choice(["none", "CV", "CV", "LOO" if n < 150 else "CV"])),
    }
    if options["validation"] == "CV":
        options["segment_type"] = str(random.choice(["random", "consecutive", "interleaved"]))
        # R can fail to cut consecutive segments of a given length.
        uses_segment_count = options["segment_type"] == "consecutive" or random.rand() < 0.6
        name = "segments" if uses_segment_count else "length_seg"
        options[name] = int(
            random.randint(3, 11) if name == "segments" else random.randint(n // 10 + 1, n // 3)
        )
    r_arguments = format_r_arguments(options)
    is_iterative = response_count > 1 and options["method"] in ("oscorespls", "widekernelpls")
    return options, r_arguments + R_CONVERGENCE_ARGUMENTS * is_iterative


def draw_matrix_problem(random):
    n, p = [(30, 8), (25, 120), (40, 30), (2500, 45), (120, 12), (60, 1000)][random.randint(6)]
    n, p = random.randint(n // 2, n + 1), random.randint(max(p // 2 - 3, 1), p + 1)
    response_count = int(random.choice([1, 1, 2, 4]))
    x, y = _draw_data(random, n + 4, p, response_count)
    x, y, new_x, new_y = x[4:], y[4:], x[:4], y[:4]
    options, r_arguments = _draw_options(random, n, min(p, n // 2), response_count)
    jackknife = options["validation"] != "none" and bool(random.rand() < 0.5)
    selects_ncomp = options["validation"] != "none" and response_count == 1
    if random.rand() < 0.1 and np.abs(x.mean(axis=0) / x.std(axis=0)).max() < 10:
        options, r_arguments = options | {"center": False}, r_arguments + ", center = FALSE"

    # In these cases rounding error can flip a component, in R too.
    is_signed = response_count <= 2 or options["method"] not in ("kernelpls", "simpls")
    is_signed &= n > p or options["method"] != "svdpc"
    convert, r_convert = (np.asarray, "unclass") if is_signed else (np.abs, "abs")

    def compute_actual():
        fit = mvr(x, y, jackknife=jackknife, **options)
        return {
            "coef": fit.coef(intercept=True)[:6],
            "scores": convert(fit.scores[:3]),
            "loadings": convert(fit.loadings[:3]),
            "explvar": explvar(fit),
            "MSEP": MSEP(fit, "all", new_x, newy=new_y).values,
            "variance": var_jack(fit)[:3] if jackknife else 0,
            "chosen": [selectNcomp(fit, "onesigma"), selectNcomp(fit, nperm=49, alpha=0.1)]
            if selects_ncomp
            else 0,
            "next": runif(1),
        }

    def apply_numpy_signs(expected):
        """Return R's components with the signs of NumPy's SVD, whose LAPACK can differ from R's."""
        scaled = x / x.std(axis=0, ddof=1) if options["scale"] else x
        centered = scaled - options.get("center", True) * scaled.mean(axis=0)
        loadings = np.linalg.svd(centered, full_matrices=False).Vh[: options["ncomp"], :3].T
        signs = np.sign((loadings * np.reshape(expected["loadings"], loadings.shape)).sum(axis=0))
        return {name: np.array(expected[name]) * signs for name in ("scores", "loadings")}

    rule = Rule("Signs of components", ("scores", "loadings"), apply_numpy_signs)
    return Problem(
        inputs={"x": x, "y": y, "new_x": new_x, "new_y": new_y},
        r=f"""suppressMessages(library(pls))
        fit <- mvr(y ~ x{r_arguments}, jackknife = {str(jackknife).upper()})
        list(coef = head(coef(fit, intercept = TRUE), 6), scores = {r_convert}(fit$scores[1:3, ]),
             loadings = {r_convert}(head(unclass(fit$loadings), 3)), explvar = explvar(fit),
             MSEP = MSEP(fit, "all", data.frame(x = I(new_x), y = I(new_y)))$val,
             variance = {"head(var.jack(fit), 3)" if jackknife else 0},
             chosen = {R_SELECTION_CODE if selects_ncomp else 0},
             `next` = runif(1))""",
        compute_actual=compute_actual,
        rules=(rule,) if is_signed and options["method"] == "svdpc" else (),
    )


def draw_formula_problem(random):
    n = random.randint(60, 140)
    x, y = _draw_data(random, n, 4, 2)
    frame = pd.DataFrame(np.hstack([x / x.std(axis=0), y]), columns=[*"abcd", "y", "z"])
    frame["g"] = pd.Categorical(np.resize(["u", "v", "w"], n)[random.permutation(n)])
    if random.rand() < 0.4:
        frame.loc[random.choice(n, 3), random.choice(["a", "y"])] = np.nan
    response = random.choice(["y", "y", "cbind(y, z)"])
    terms = random.choice(
        [
            "a + b + c + g",
            "a + g + poly(b, 2)",
            "g + a + c - 1",
            "a + b + c + d",
            "stdize(cbind(b, c, d))",
        ]
    )
    formula = f"{response} ~ {terms}"
    options, r_arguments = _draw_options(random, n - 3, 3, 1 + bool(response != "y"))
    uses_crossval = bool(random.rand() < 0.3) and options["validation"] == "none"
    # R cannot estimate errors on new rows when a term is a call.
    has_test_estimate = "(" not in terms

    def compute_actual():
        fit = mvr(formula, data=frame, **options)
        fit = crossval(fit, 5) if uses_crossval else fit
        return {
            "summary": str(fit.summary()),
            "coef": fit.coef(intercept=True),
            "predict": fit.predict(frame[:5], ncomp=1),
            "R2": R2(fit, "all", frame[:30] if has_test_estimate else None).values,
            "next": runif(1),
        }

    return Problem(
        inputs={"frame": frame},
        r=f"""suppressMessages(library(pls))
        fit <- mvr({formula}, data = frame{r_arguments})
        {"fit <- crossval(fit, 5, trace = FALSE)" * uses_crossval}
        list(summary = printed(summary(fit)), coef = coef(fit, intercept = TRUE),
             predict = predict(fit, frame[1:5, ], ncomp = 1),
             R2 = R2(fit, "all"{", frame[1:30, ]" * has_test_estimate})$val, `next` = runif(1))""",
        compute_actual=compute_actual,
    )


GENERATORS = {"matrices": draw_matrix_problem, "formulas": draw_formula_problem}
