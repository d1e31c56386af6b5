"""Paths and cross-validation for every family of glmnet, with random data and options."""

import functools
import json

import numpy as np
from scipy import sparse

import pyrstats
from pyglmnet_port import Surv, coef, cv_glmnet, glmnet, predict, stratifySurv
from pyglmnet_port.fitting.families import FAMILY_CLASSES
from tests.differential.oracles.glmnet_rules import (
    RELAXED_GAMMA,
    build_cv_rules,
    build_path_rules,
    select_lambdas,
)
from tests.differential.problem import Problem
from tests.support.synthetic import draw_correlated_columns

FAMILIES = ["gaussian", "binomial", "poisson", "multinomial", "mgaussian", "cox", "objects"]
FAMILY_OBJECTS = [
    ("gaussian", "identity"),
    ("poisson", "log"),
    ("binomial", "probit"),
    ("binomial", "logit"),
    ("Gamma", "log"),
    ("quasipoisson", "log"),
]


class GlmnetCall:
    """The arguments of one call, in Python and as R source."""

    def __init__(self, rng, family, is_cv=False):
        self.rng, self.family, self.is_cv = rng, family, is_cv
        self.inputs, self.arguments, self.r_arguments = {}, {}, {}
        is_wide = rng.rand() < 0.2 and not (is_cv and family == "cox")
        self.n = rng.randint(60, 90) if is_wide else rng.randint(100, 250)
        self.p = self.n + rng.randint(1, 30) if is_wide else rng.randint(2, 16)
        self.add_columns()
        self.add_response()
        self.add_options()

    def draw_bool(self, probability):
        return self.rng.rand() < probability

    def set_argument(self, name, value, python_value=None, r=None):
        """Set `name` to `value`, or to `python_value` in Python and the template `r` in R."""
        r_name = name.rstrip("_").replace("_", ".")
        self.arguments[name] = value if python_value is None else python_value
        if isinstance(value, np.ndarray):
            self.inputs[f"given.{r_name}"] = value
            self.r_arguments[r_name] = (r or "{}").format(f"given.{r_name}")
        else:
            self.r_arguments[r_name] = r or (
                str(value).upper() if isinstance(value, bool) else json.dumps(value)
            )

    def add_columns(self):
        rng = self.rng
        self.unscaled_x = draw_correlated_columns(rng, self.n, self.p, rng.uniform(0, 0.7))
        scale = 10.0 ** rng.uniform(-1, 1, self.p)
        if self.draw_bool(0.3):
            self.unscaled_x *= rng.rand(self.n, self.p) < 0.4
            self.x = self.unscaled_x * scale
            self.set_argument("x", self.x, sparse.csc_matrix(self.x), 'as({}, "CsparseMatrix")')
        else:
            self.x = (self.unscaled_x + rng.uniform(-1, 1, self.p)) * scale
            self.set_argument("x", self.x)

    def add_response(self):
        rng, family, n = self.rng, self.family, self.n
        self.response_count = rng.randint(2, 5) if family in ("multinomial", "mgaussian") else 1
        active_count = min(self.p, 4)
        beta = rng.normal(0, 0.5, (active_count, self.response_count))
        eta = self.unscaled_x[:, :active_count] @ beta
        if family == "objects":
            family, link = FAMILY_OBJECTS[rng.randint(len(FAMILY_OBJECTS))]
            family_object = getattr(pyrstats, family)(link)
            self.set_argument("family", None, family_object, f'{family}("{link}")')
        else:
            self.set_argument("family", family)
        if family in ("gaussian", "mgaussian"):
            self.set_argument("y", (3 * (eta + rng.normal(1, 1, eta.shape))).squeeze())
        elif family in ("poisson", "quasipoisson"):
            self.set_argument("y", rng.poisson(np.exp(eta[:, 0] / 2 + 1)).astype(float))
        elif family == "Gamma":
            self.set_argument("y", rng.gamma(4, np.exp(eta[:, 0] / 2)))
        elif family == "cox":
            self.add_survival(eta[:, 0])
        else:
            eta = np.column_stack([np.zeros(n), eta]) if family == "binomial" else eta
            draws = [(eta + rng.gumbel(size=eta.shape)).argmax(axis=1) for _ in range(3)]
            counts = np.eye(eta.shape[1])[draws]
            counts = counts[0] + counts[1] + counts[2] * (rng.rand(n, 1) < 0.5)
            self.set_argument("y", counts if self.draw_bool(0.25) else draws[0].astype(float))

    def add_survival(self, eta):
        rng, n = self.rng, self.n
        stop = rng.exponential(np.exp(-eta)) + 0.01
        stop = np.ceil(stop * 8) if self.draw_bool(0.6) else stop
        columns = [stop, (rng.rand(n) < 0.7).astype(float)]
        if self.draw_bool(0.3):
            columns.insert(0, np.floor(stop * rng.uniform(0, 0.7, n) * (rng.rand(n) < 0.5)))
        y = Surv(*columns)
        r = f"Surv({', '.join(f'{{0}}[, {k + 1}]' for k in range(len(columns)))})"
        if self.draw_bool(0.3):
            columns.append(rng.randint(1, 4, n).astype(float))
            y, r = stratifySurv(y, columns[-1]), f"stratifySurv({r}, {{0}}[, {len(columns)}])"
        self.set_argument("y", np.column_stack(columns), y, r)
        # R scores Efron fits by Breslow's deviance, and its steps for them can diverge.
        self.set_argument(
            "cox_ties", "efron" if self.draw_bool(0.5) and not self.is_cv else "breslow"
        )

    def add_options(self):
        rng, n, p, family = self.rng, self.n, self.p, self.family
        self.set_argument("alpha", float(rng.choice([1, 1, 1, 0.5, 0.2, 0])))
        if self.draw_bool(0.3):
            self.set_argument("weights", rng.uniform(0.3, 3, n) * (rng.rand(n) > 0.03))
        if self.draw_bool(0.25):
            self.set_argument("offset", rng.normal(0, 0.3, (n, self.response_count)).squeeze())
        if self.draw_bool(0.2):
            self.set_argument("lambda_", np.geomspace(0.5, rng.choice([0.05, 0.01]), 8))
        else:
            self.set_argument("nlambda", int(rng.choice([8, 15, 30])))
            if self.draw_bool(0.3) or p > n:
                self.set_argument("lambda_min_ratio", 0.1)
        if self.draw_bool(0.15):
            self.set_argument("standardize", False)
        if self.draw_bool(0.15) and family != "cox":
            self.set_argument("intercept", False)
        if self.draw_bool(0.25):
            self.set_argument(
                "penalty_factor", np.append(rng.choice([0, 1]), rng.uniform(0.5, 2, p - 1))
            )
        if self.draw_bool(0.15) and p > 3:
            excluded = rng.choice(p, 2, replace=False)
            self.set_argument("exclude", excluded.astype(float), r="{} + 1")
        if self.draw_bool(0.2) and not (self.is_cv and self.response_count > 1):
            self.set_argument("lower_limits", -rng.uniform(0.01, 1, p) * (rng.rand(p) < 0.9))
            self.set_argument("upper_limits", rng.uniform(0.01, 1, p))
        if self.draw_bool(0.15):
            self.set_argument("control", None, {"thresh": 1e-10}, "list(thresh = 1e-10)")
        if family == "gaussian" and self.draw_bool(0.4):
            self.set_argument("type_gaussian", "naive")
        if family in ("binomial", "multinomial") and self.draw_bool(0.2):
            self.set_argument("type_logistic", "modified.Newton")
        if family == "multinomial" and self.draw_bool(0.4):
            self.set_argument("type_multinomial", "grouped")
        if family == "mgaussian" and self.draw_bool(0.4):
            self.set_argument("standardize_response", True)
        # R's relaxed Cox refits do not terminate when a limit is active.
        may_relax = not (family == "cox" and "lower_limits" in self.arguments)
        if self.draw_bool(0.15) and p < n and self.response_count == 1 and may_relax:
            self.set_argument("relax", True)

    def format_r_call(self, function, **overrides):
        """Return R source that assigns the call to `fit`. `overrides` are R source too."""
        arguments = ", ".join(
            f"{name} = {text}" for name, text in (self.r_arguments | overrides).items()
        )
        return f"""library(glmnet); library(survival)
        flat <- function(b) unname(unlist(lapply(if (is.list(b)) b else list(b), as.vector)))
        fit <- suppressWarnings({function}({arguments}))"""


def flatten_coefficients(coefficients):
    tables = coefficients.values() if isinstance(coefficients, dict) else [coefficients]
    return np.concatenate([np.asarray(table).ravel(order="F") for table in tables])


def generate_path_problem(family, rng):
    call = GlmnetCall(rng, family)
    gamma = RELAXED_GAMMA if "relax" in call.arguments else None

    def compute_actual():
        fit = glmnet(**call.arguments)
        return {
            "lambda": fit.lambda_,
            "df": fit.df,
            "dev": fit.dev_ratio,
            "nulldev": fit.nulldev,
            "passes": fit.npasses,
            "coef": flatten_coefficients(coef(fit, s=select_lambdas(fit.lambda_), gamma=gamma)),
            "text": str(fit).split("\n")[2:],
        }

    r_gamma = f", gamma = {gamma}" if gamma else ""
    r_oracle = ", oracle = list(beta = flat(fit$beta))" if family == "cox" else ""
    return Problem(
        inputs=call.inputs,
        r=f"""{call.format_r_call("glmnet")}; last <- length(fit$df); fit$call <- quote(f())
        s <- fit$lambda[c(1, last %/% 2 + 1, last)] * 1.01
        list(lambda = fit$lambda, df = fit$df, dev = fit$dev.ratio, nulldev = fit$nulldev,
             passes = fit$npasses, coef = flat(coef(fit, s = s{r_gamma})),
             text = capture.output(print(fit))[-(1:2)]{r_oracle})""",
        compute_actual=compute_actual,
        rules=build_path_rules(call.arguments, compute_actual),
    )


def generate_cv_problem(family, rng):
    call = GlmnetCall(rng, family, is_cv=True)
    allowed = FAMILY_CLASSES.get(family, FAMILY_CLASSES["GLM"]).measures
    if family == "cox" and ("offset" in call.arguments or "strat" in call.r_arguments["y"]):
        allowed = ["deviance"]  # R's concordance ignores offsets and strata
    call.set_argument("type_measure", str(rng.choice(allowed)))
    call.set_argument("nfolds", int(rng.randint(3, 7)))
    if call.draw_bool(0.2):
        call.set_argument("grouped", False)
    if call.draw_bool(0.2) and "lambda_" not in call.arguments:
        call.set_argument("alignment", "fraction")
    offset = call.arguments["offset"][:3] if "offset" in call.arguments else None
    r_offset = "" if offset is None else ", newoffset = head(given.offset, 3)"
    # For grouped fits, R's table counts the intercept as a nonzero coefficient.
    line_count = 5 if family == "mgaussian" or "type_multinomial" in call.arguments else 8
    # Where a limit is 0, the oracle is a second run of R with its early stop disabled.
    may_plateau = family != "objects" and not np.all(call.arguments.get("lower_limits", 1))
    thresh = call.arguments.get("control", {}).get("thresh", 1e-7)
    rerun = call.format_r_call("cv.glmnet", control=f"list(thresh = {thresh}, mnlam = 100)")
    r_full_path = f"set.seed(1); {rerun}; result$oracle$unstopped <- get_fields(fit)" * may_plateau

    def compute_actual():
        fit = cv_glmnet(**call.arguments)
        return {
            "cvm": fit.cvm,
            "cvsd": fit.cvsd,
            "chosen": [fit.lambda_min, fit.lambda_1se],
            "response": flatten_coefficients(
                predict(fit, call.x[:3], "lambda.min", "response", newoffset=offset)
            ),
            "text": str(fit).split("\n")[2:line_count],
            "stream": pyrstats.runif(1),
        }

    return Problem(
        inputs=call.inputs,
        r=f"""get_fields <- function(fit) {{
          fit$call <- quote(f())
          response <- predict(fit, given.x[1:3, ], "lambda.min", type = "response"{r_offset})
          list(cvm = fit$cvm, cvsd = fit$cvsd, chosen = c(fit$lambda.min, fit$lambda.1se),
               response = c(response), text = capture.output(print(fit))[3:{line_count}])
        }}
        {call.format_r_call("cv.glmnet", keep="TRUE")}
        result <- c(get_fields(fit), list(stream = runif(1), oracle = list(foldid = fit$foldid)))
        {r_full_path}
        result""",
        compute_actual=compute_actual,
        rules=build_cv_rules(call.arguments, compute_actual),
    )


GENERATORS = {
    f"{name}_{family}": functools.partial(generator, family)
    for name, generator in [("path", generate_path_problem), ("cv", generate_cv_problem)]
    for family in FAMILIES
}
