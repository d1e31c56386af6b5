"""Random formulas on random data: the model matrix, its rows, and the encoding of new rows."""

import numpy as np
import pandas as pd

from pyrstats.formula import model_data
from tests.differential.problem import Problem

NUMERIC_COLUMNS = ["x", "z", "count", "`two words`", "dose.mg"]
FACTOR_COLUMNS = ["a", "b", "size", "fruit", "flag"]
# R recomputes these on new rows, whereas pyrstats keeps the values of the fit.
RECOMPUTED_BY_R = [
    "I({x} - mean({x}, na.rm = TRUE))",
    "cut({x}, {k})",
    "I(scale({x})^2)",
    "cut({x}, quantile({x}, 0:{k}/{k}, na.rm = TRUE), include.lowest = TRUE)",
    "as.numeric(factor({f}))",
]
CALLS = [
    "I({x}^{k})",
    "log({x})",
    "log(abs({x}) + 1, {k})",
    "sqrt(abs({x}))",
    "I({x} * {z}/{k} - {z} %% 2)",
    "I({x} > 1)",
    "({x} <= 2 | !{z} > 1)",
    "I({x} > 0 & flag)",
    "ifelse({x} > {z}, {x}, 0.5)",
    "is.na({x})",
    "pmin({x}, {z})",
    "round({x}, 1)",
    "factor(count)",
    "ordered(count)",
    "factor({f})",
    "relevel(a, 'q')",
    "interaction(b, {f})",
    "C(a, sum)",
    "C(size, helmert)",
    "I(size >= 'M')",
    "I(fruit %in% c('fig', 'Kiwi'))",
    "cut({x}, c(-Inf, 0.5, 2.25, Inf))",
    "scale({x})",
    "poly(x, {k})",
    "poly({x}, 2, raw = TRUE)",
    "poly(x, dose.mg, degree = 2)",
    "bs({x}, df = {k} + 2)",
    "bs({x}, degree = 1, knots = 1.1)",
    "ns({x}, {k})",
    "cbind({x}, {z} + 1)",
]


def _generate_table(random):
    n = random.randint(25, 60)
    data = pd.DataFrame(
        {
            "y": random.randn(n),
            "x": random.randn(n) * 2 + 2,
            "z": random.randn(n) + 1,
            "count": random.randint(0, 4, n),
            "two words": random.gamma(2, size=n),
            "dose.mg": random.rand(n) * 10.0 ** random.randint(1, 5),
            "a": pd.Categorical(
                random.choice(list("pqr"), n), ["r", "p", "q", "s"][: random.randint(3, 5)]
            ),
            "b": pd.Categorical(random.choice(["No", "Yes"], n)),
            "size": pd.Categorical(random.choice(list("SML"), n), list("SML"), ordered=True),
            "fruit": random.choice(["fig", "Kiwi", "apple", "Apple"], n),
            "flag": random.rand(n) < 0.5,
        }
    )
    for name in ("y", "z", "a", "fruit"):
        if random.rand() < 0.4:
            data.loc[random.choice(n, 2), name] = np.nan
    return data


def _generate_variable(random, calls):
    if random.rand() < 0.7:
        return random.choice(NUMERIC_COLUMNS + FACTOR_COLUMNS)
    x, z = random.choice([name for name in NUMERIC_COLUMNS if name != "count"], 2)
    return random.choice(calls).format(
        x=x, z=z, f=random.choice(FACTOR_COLUMNS), k=random.randint(2, 5)
    )


def _generate_terms(random, calls, depth):
    """Return nonempty terms, because R drops the other operand of a product with no terms."""
    if depth == 0 or random.rand() < 0.25:
        return _generate_variable(random, calls)
    left, right = (_generate_terms(random, calls, depth - 1) for _ in range(2))
    operator = random.choice([" + ", " + ", " + ", ":", " * ", " * ", "/", " %in% ", "^"])
    text = f"({left} + {right})^2" if operator == "^" else left + operator + right
    return f"({text})" if random.rand() < 0.5 else text


def _generate_formula(random, calls):
    right = _generate_terms(random, calls, random.choice([1, 2, 2, 3]))
    for probability, suffix in [
        (0.1, " + ."),
        (0.2, f" - {_generate_terms(random, calls, 1)}"),
        (0.3, random.choice([" - 1", " + 0"])),
        (0.1, " + offset(2 * z)"),
    ]:
        right += suffix * (random.rand() < probability)
    return f"{random.choice(['y', 'y', 'exp(y)', 'I(y > 0)'])} ~ {right}"


def _compute_digest(x):
    """Return two weighted sums per column of `x`, divided by its maximum absolute value."""
    x = np.nan_to_num(x, nan=0.0)
    rows = np.arange(1, len(x) + 1)
    return np.vstack([2 + np.sin(rows), np.cos(rows)]) @ x / np.maximum(np.abs(x).max(axis=0), 1e-3)


R_SETUP = """library(splines)
digest <- function(x) {
  x[is.na(x)] <- 0; rows <- seq_len(nrow(x))
  sweep(rbind(2 + sin(rows), cos(rows)) %*% x, 2, pmax(apply(abs(x), 2, max), 1e-3), "/")
}
frame <- do.call(model.frame, list(as.formula(formula), data, subset = subset + 1,
                                   drop.unused.levels = drop))
x <- model.matrix(attr(frame, "terms"), frame)
"""


def _prepend_intercept(design, x):
    return np.column_stack([np.ones((len(x), int(design.intercept))), x])


def generate_matrix_problem(random):
    data, formula = _generate_table(random), _generate_formula(random, CALLS + RECOMPUTED_BY_R)
    subset = random.choice(len(data), 45) if random.rand() < 0.3 else np.arange(len(data))
    drop, sparse = bool(random.rand() < 0.5), bool(random.rand() < 0.2)

    def compute_actual():
        model = model_data(formula, data, subset=subset, drop_unused_levels=drop, sparse=sparse)
        design = model.design
        return {
            "names": "\n".join(["(Intercept)"] * design.intercept + design.column_names),
            "assign": [0] * design.intercept + design.assign.tolist(),
            "x": _compute_digest(
                _prepend_intercept(design, model.x.toarray() if sparse else model.x)
            ),
            "omitted": model.omitted.row_indices,
            "y": (model.response.values + (0 if model.offset is None else model.offset)).sum(),
        }

    return Problem(
        inputs={"data": data, "formula": formula, "subset": subset, "drop": drop},
        r=R_SETUP
        + """list(names = paste(colnames(x), collapse = "\\n"),
                assign = attr(x, "assign"), x = digest(x),
                omitted = I(as.integer(attr(frame, "na.action")) - 1),
                y = sum(model.response(frame), model.offset(frame)))""",
        compute_actual=compute_actual,
        tolerance=1e-10,
    )


def generate_prediction_problem(random):
    calls = [call for call in CALLS if not call.startswith("C(")]
    data, formula = _generate_table(random), _generate_formula(random, calls)
    new = data.dropna().sample(8, random_state=random).reset_index(drop=True)
    new["x"] *= 1.5

    def compute_actual():
        design = model_data(formula, data, drop_unused_levels=True).design
        return {
            "x": _compute_digest(
                _prepend_intercept(design, design.encode_new_data(new.iloc[:, ::-1]).x)
            )
        }

    subset = np.arange(len(data))
    return Problem(
        inputs={"data": data, "new": new, "formula": formula, "subset": subset, "drop": True},
        r=R_SETUP
        + """terms <- delete.response(attr(frame, "terms"))
        new <- model.frame(terms, new, na.action = na.pass, xlev = .getXlevels(terms, frame))
        list(x = digest(model.matrix(terms, new, contrasts.arg = attr(x, "contrasts"))))""",
        compute_actual=compute_actual,
        tolerance=1e-10,
    )


GENERATORS = {"matrix": generate_matrix_problem, "prediction": generate_prediction_problem}
