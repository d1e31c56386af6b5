"""`boot` and `boot_ci`."""

from benchmarks.job import Job, draw_regression, to_frame_inputs
from pyrstats import boot, boot_ci, coef, lm


def _compute_mean(data, indices):
    return data[indices].mean()


def _store_replicates(inputs):
    inputs.replicates = boot(inputs.y, _compute_mean, 2000)


JOBS = [
    Job(
        name="boot of a mean, 100,000 rows, 100 replicates",
        inputs=lambda: draw_regression(100_000, 1),
        run=lambda d: boot(d.y, _compute_mean, 100),
        r="boot::boot(y, function(d, i) mean(d[i]), 100)",
        get_actual=lambda result: result.t,
        r_expected="result$t",
    ),
    Job(
        name="boot of lm, 400 x 5, 200 replicates",
        inputs=lambda: to_frame_inputs(draw_regression(400, 5)),
        run=lambda d: boot(d.frame, lambda data, i: coef(lm("y ~ .", data, subset=i)), 200),
        r="boot::boot(frame, function(d, i) coef(lm(y ~ ., d, subset = i)), 200)",
        get_actual=lambda result: result.t,
        r_expected="result$t",
    ),
    Job(
        name="boot_ci by BCa, 400 rows, 2,000 replicates",
        inputs=lambda: draw_regression(400, 1),
        setup=_store_replicates,
        r_setup="b <- boot::boot(y, function(d, i) mean(d[i]), 2000)",
        run=lambda d: boot_ci(d.replicates, type="bca"),
        r='boot::boot.ci(b, type = "bca")',
        get_actual=lambda result: result.bca[0, -2:],
        r_expected="result$bca[1, 4:5]",
    ),
]
