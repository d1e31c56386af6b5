"""R's printing of random vectors, matrices and frames, and its random stream."""

import numpy as np
import pandas as pd

import pyrstats
from pyrstats.formatting import format_sparse_matrix, format_value, r_round, signif, zapsmall
from tests.differential.problem import Problem


def _generate_numbers(random, n):
    scale = 10.0 ** (random.randint(-12, 13) + random.randint(0, random.choice([1, 3, 9]), n))
    values = random.standard_normal(n) * (scale if random.rand() < 0.6 else 100)
    style = random.randint(4)
    if style == 0:
        values = np.round(values, random.randint(0, 5))
    elif style == 1:
        values = np.array([float(f"{value:.{random.randint(3)}e}") for value in values])
    if random.rand() < 0.3:
        values[random.randint(n)] = random.choice([np.nan, np.inf, -np.inf, 0, 99999.99999])
    return values


def _generate_names(random, n):
    return [
        "".join(random.choice(list("abcXYZ.é"), random.randint(1, 9))) + str(i) for i in range(n)
    ]


def generate_printing_problem(random):
    n, p = random.randint(1, 14), random.randint(1, 13)
    width, digits = int(random.randint(30, 120)), int(random.choice([7, 7, 7, 3, 4, 10]))
    m = np.column_stack([_generate_numbers(random, n) for _ in range(p)])
    holes = np.nan_to_num(m, posinf=1, neginf=1) * (random.rand(n, p) < 0.6)
    rows, columns = _generate_names(random, n), _generate_names(random, p)
    frame = pd.DataFrame(m, columns=columns).assign(
        text=rows, flag=random.rand(n) < 0.5, count=random.randint(-500, 5000, n)
    )

    def compute_actual():
        with pyrstats.options(width=width, digits=digits):
            return {
                "vector": format_value(m.ravel(order="F")),
                "named": format_value(pd.Series(m[:, 0], rows)),
                "matrix": format_value(m),
                "frame": format_value(frame),
                "factor": format_value(
                    pd.Categorical(rows + columns[1:], sorted({*rows, *columns}))
                ),
                "sparse": format_sparse_matrix(holes, rows, columns),
            }

    levels = sorted({*rows, *columns})
    return Problem(
        inputs=dict(m=m, holes=holes, rows=rows, columns=columns, frame=frame, levels=levels),  # noqa: C408
        r=f"""library(Matrix); old <- options(width = {width}, digits = {digits})
        dimnames(holes) <- list(rows, columns)
        sparse <- as(as(holes, "generalMatrix"), "CsparseMatrix")
        texts <- lapply(list(vector = c(m), named = setNames(m[, 1], rows), matrix = m,
                             frame = frame, factor = factor(c(rows, columns[-1]), levels),
                             sparse = sparse), function(x) printed(print(x)))
        options(old); texts""",
        compute_actual=compute_actual,
    )


def generate_rounding_problem(random):
    x = _generate_numbers(random, 10)
    x = np.r_[x, (random.randint(0, 2000, 10) + 0.5) / 10 ** random.randint(4)]
    x, digits = np.nan_to_num(x, posinf=1, neginf=1), int(random.randint(1, 7))
    return Problem(
        inputs={"x": x},
        r=f"""lapply(list(round = round(x, {digits - 2}), signif = signif(x, {digits}),
                          zap = zapsmall(x, {digits})), function(v) sprintf("%.14g", v + 0))""",
        compute_actual=lambda: {
            name: [f"{value + 0:.14g}" for value in values]
            for name, values in [
                ("round", r_round(x, digits - 2)),
                ("signif", signif(x, digits)),
                ("zap", zapsmall(x, digits)),
            ]
        },
    )


def generate_stream_problem(random):
    n = int(random.choice([1, 2, 7, 64, 300, 5000, 32768, 65536, 70000, 2 * 10**7]))
    k, seed = int(random.randint(0, min(n, 6000) + 1)), int(random.randint(-(10**9), 10**9))
    kind = str(random.choice(["Rejection", "Rejection", "Rounding"]))

    def compute_actual():
        pyrstats.set_seed(seed, sample_kind=kind)
        draws = {
            "without": pyrstats.sample(range(1, n + 1), k)[-10:],
            "uniform": pyrstats.runif(3, -1, 4),
            "with": pyrstats.sample(range(1, n + 1), k, replace=True)[-10:],
            "normal": pyrstats.rnorm(k + 4, 1, [2, 0])[-10:],
        }
        pyrstats.set_seed(1, sample_kind="Rejection")
        return draws

    return Problem(
        inputs={},
        r=f"""set.seed({seed}, sample.kind = "{kind}")
        answer <- list(without = tail(sample.int({n}, {k}), 10), uniform = runif(3, -1, 4),
                       with = tail(sample.int({n}, {k}, TRUE), 10),
                       normal = tail(rnorm({k} + 4, 1, c(2, 0)), 10))
        RNGkind(sample.kind = "Rejection"); answer""",
        compute_actual=compute_actual,
        tolerance=0,
    )


def generate_weighted_sampling_problem(random):
    n = int(random.choice([2, 5, 30, 199, 400]))
    weights = random.randint(0, 4, n) + np.eye(n)[0] if random.rand() < 0.5 else random.rand(n)
    k = int(random.randint(1, np.count_nonzero(weights) + 1))
    size = random.choice([0, 1, 7, 60, 100, 1000, 10**6], random.randint(1, 4))
    prob = np.r_[random.rand(3), random.choice([0, 0.5, 1])]
    return Problem(
        inputs={"weights": weights, "size": size, "prob": prob},
        r=f"""list(without = tail(sample({n}, {k}, prob = weights), 10),
                   with = tail(sample({n}, 300, TRUE, weights), 10),
                   binomial = tail(rbinom(2000, size, prob), 10), after = runif(1))""",
        compute_actual=lambda: {
            "without": pyrstats.sample(range(1, n + 1), k, prob=weights)[-10:],
            "with": pyrstats.sample(range(1, n + 1), 300, True, weights)[-10:],
            "binomial": pyrstats.rbinom(2000, size, prob)[-10:],
            "after": pyrstats.runif(1),
        },
        tolerance=0,
    )


def generate_poisson_problem(random):
    rate = random.rand(2) + 0.1
    means = random.choice([0, 0.3, 4, 9.9, 10, 14.2, 60, 5000], random.randint(1, 4))
    return Problem(
        inputs={"rate": rate, "means": means},
        r="""list(times = tail(rexp(2000, rate), 10), counts = tail(rpois(4000, means), 10),
                  after = runif(1))""",
        compute_actual=lambda: {
            "times": pyrstats.rexp(2000, rate)[-10:],
            "counts": pyrstats.rpois(4000, means)[-10:],
            "after": pyrstats.runif(1),
        },
        tolerance=1e-15,
    )


GENERATORS = {
    "waiting": generate_poisson_problem,
    "printing": generate_printing_problem,
    "rounding": generate_rounding_problem,
    "stream": generate_stream_problem,
    "chances": generate_weighted_sampling_problem,
}
