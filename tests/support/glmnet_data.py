"""The data and models of fixtures/scripts/glmnet.R, drawn from the same random stream."""

import numpy as np

from pyglmnet_port import Surv, stratifySurv
from pyrstats import Gamma, binomial, matrix, rnorm, runif, set_seed

N, P = 90, 6

set_seed(11)
X = matrix(rnorm(N * P), N) * (matrix(runif(N * P), N) < 0.6) * np.arange(1, P + 1)
Y = X[:, 0] - X[:, 1] / 3 + rnorm(N)
Y2 = X[:, 2] / 3 + rnorm(N)
STATUS = runif(N) < 0.75
WEIGHTS = 0.5 + runif(N)
OFFSETS = matrix(rnorm(N * 3) / 4, N)
COUNTS = np.floor(np.exp(Y / 2 + 1))
CLASSES = np.array(["low", "mid", "top"])[np.digitize(Y, [-0.5, 0.7])]
TIME = np.ceil(8 * np.exp(-Y / 2))
FOLDS = np.arange(N) % 4

MODELS = {
    "gaussian": {"y": Y},
    "naive": {"y": Y, "type_gaussian": "naive", "alpha": 0.5},
    "binomial": {"y": Y > 0, "family": "binomial"},
    "counts": {
        "y": np.column_stack([np.full(N, 2), COUNTS]),
        "family": "binomial",
        "type_logistic": "modified.Newton",
    },
    "poisson": {"y": COUNTS, "family": "poisson"},
    "multinomial": {"y": CLASSES, "family": "multinomial", "alpha": 0.6},
    "grouped": {"y": CLASSES, "family": "multinomial", "type_multinomial": "grouped"},
    "mgaussian": {"y": np.column_stack([Y, Y2, COUNTS]), "family": "mgaussian"},
    "cox": {"y": Surv(TIME, STATUS), "family": "cox"},
    "efron": {"y": Surv(TIME, STATUS), "family": "cox", "cox_ties": "efron"},
    "strata": {"y": stratifySurv(Surv(TIME // 3, TIME, STATUS), np.arange(N) % 2), "family": "cox"},
    "probit": {"y": Y > 0, "family": binomial("probit")},
    "gamma": {"y": np.exp(Y / 2), "family": Gamma("log")},
}
MULTI_RESPONSE_MODELS = ("multinomial", "grouped", "mgaussian")
STRICT_CONTROL = {"thresh": 1e-22, "epsnr": 1e-15, "mxitnr": 500, "maxit": 10**6}


def get_offset(model):
    return OFFSETS if model in MULTI_RESPONSE_MODELS else OFFSETS[:, 0]


def subset_model(model, rows):
    """Return the arguments of `model` with its response restricted to `rows`."""
    return MODELS[model] | {"y": MODELS[model]["y"][rows]}


def stack_coefficients(coefficients):
    """Return the result of `coef` as an array of responses x terms x lambdas."""
    tables = coefficients.values() if isinstance(coefficients, dict) else [coefficients]
    return np.array([np.asarray(table).reshape(len(table), -1) for table in tables])
