"""`boot` and `boot_ci` on random samples, statistics, strata and interval types."""

import numpy as np

from pyrstats import boot, boot_ci, rnorm, runif
from tests.differential.problem import Problem

# By `stype`: a mean and its variance, in Python and in R.
STATISTICS = {
    "i": (
        lambda x, i: [x[i].mean(), x[i].var(ddof=1) / len(x)],
        "function(x, i) c(mean(x[i]), var(x[i]) / length(x))",
    ),
    "f": (
        lambda x, f: [np.average(x, weights=f), np.sum(f * x**2) / len(x) ** 2],
        "function(x, f) c(weighted.mean(x, f), sum(f * x^2) / length(x)^2)",
    ),
    "w": (
        lambda x, w: [np.sum(w * x) ** 3, np.sum(w * x**2) / len(x)],
        "function(x, w) c(sum(w * x)^3, sum(w * x^2) / length(x))",
    ),
}
R_AFTER = 'function(x, marker) sub(paste0("(?s)^.*?", marker), "", printed(print(x)), perl = TRUE)'


def format_r_vector(values):
    return f"c({', '.join(map(repr, values))})"


def draw_interval_problem(random):
    n, replicate_count = int(random.randint(8, 40)), int(random.choice([20, 60, 199, 600]))
    x = (random.gamma(2, size=n) - random.choice([0, 2])) * 10.0 ** random.randint(-2, 4)
    strata = random.randint(1, random.choice([2, 4]), n)
    stype = str(random.choice(list("iifw")))
    statistic, r_statistic = STATISTICS[stype]
    if stype == "w":  # R's weights are wrong if the strata differ in size.
        n -= n % 2
        x, strata = x[:n], np.arange(n) % random.choice([1, 2])
    simple = bool(stype == "i" and random.rand() < 0.2)
    # R cannot regenerate the resamples of simple=TRUE, which BCa intervals need.
    names = ["norm", "basic", "stud", "perc", "bca"][: 5 - simple]
    types = random.choice(names, random.randint(1, len(names) + 1), replace=False).tolist()
    conf = [[0.95], [0.8, 0.99], [0.9]][random.randint(3)]

    def compute_actual():
        result = boot(x, statistic, replicate_count, stype=stype, strata=strata, simple=simple)
        intervals = boot_ci(result, conf, types)
        return {
            "t": result.t[-5:],
            "title": str(result).partition("Call:")[0],
            "text": str(result).partition("Statistics :")[2],
            "limits": intervals.tidy()[["conf_low", "conf_high"]],
            "interval_text": str(intervals).partition("Intervals :")[2],
            "next": runif(1),
        }

    return Problem(
        inputs={"x": x, "strata": strata},
        r=f"""after <- {R_AFTER}
        b <- boot::boot(x, {r_statistic}, {replicate_count}, stype = "{stype}", strata = strata,
                        simple = {str(simple).upper()})
        ci <- boot::boot.ci(b, {format_r_vector(conf)}, {format_r_vector(types)})
        limits <- lapply(ci[-(1:3)], function(m) m[, ncol(m) - 1:0, drop = FALSE])
        list(t = tail(b$t, 5), text = after(b, "Statistics :"), limits = do.call(rbind, limits),
             title = sub("(?s)Call:.*", "", printed(print(b)), perl = TRUE),
             interval_text = after(ci, "Intervals :"), `next` = runif(1))""",
        compute_actual=compute_actual,
    )


def draw_simulation_problem(random):
    n, replicate_count = int(random.randint(5, 30)), int(random.randint(40, 150))
    x, strata = random.gamma(2, size=n), random.randint(1, random.choice([2, 4]), n)
    is_back_transformed = bool(random.rand() < 0.5)

    def compute_actual():
        permuted = boot(x, lambda d, i: d[i] @ d, replicate_count, "permutation", strata=strata)
        simulated = boot(
            x, np.mean, replicate_count, "parametric", ran_gen=lambda d, m: rnorm(n, m), mle=5
        )
        hinv = np.exp if is_back_transformed else None
        intervals = boot_ci(simulated, type=["norm", "basic", "perc"], h=np.log, hinv=hinv)
        return {
            "permuted": permuted.t[-5:],
            "title": str(permuted).partition("Call:")[0],
            "simulated": str(simulated).partition("Statistics :")[2],
            "interval_text": str(intervals).partition("Intervals :")[2],
            "next": runif(1),
        }

    return Problem(
        inputs={"x": x, "strata": strata},
        r=f"""after <- {R_AFTER}
        p <- boot::boot(x, function(d, i) sum(d[i] * d), {replicate_count}, "permutation",
                        strata = strata)
        s <- boot::boot(x, mean, {replicate_count}, "parametric", mle = 5,
                        ran.gen = function(d, m) rnorm({n}, m))
        ci <- boot::boot.ci(s, type = c("norm", "basic", "perc"),
                            h = log{", hinv = exp" * is_back_transformed})
        list(permuted = tail(p$t, 5),
             title = sub("(?s)Call:.*", "", printed(print(p)), perl = TRUE),
             simulated = after(s, "Statistics :"), interval_text = after(ci, "Intervals :"),
             `next` = runif(1))""",
        compute_actual=compute_actual,
    )


GENERATORS = {"intervals": draw_interval_problem, "simulation": draw_simulation_problem}
