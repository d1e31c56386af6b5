"""Classical tests, p-value adjustment, distribution functions and analysis of variance."""

import numpy as np
import pandas as pd

import pyrstats as rs
from benchmarks.job import Job


def _draw_inputs(row_count=100_000):
    random = np.random.default_rng(0)
    x, y = random.normal(size=(2, row_count))
    a, b = random.choice(list("pqrst"), (2, row_count))
    frame = pd.DataFrame({"x": x, "y": y, "a": a, "b": b}).astype(
        {"a": "category", "b": "category"}
    )
    return {"x": x, "y": y, "p": random.random(row_count) ** 8, "frame": frame}


def _build_test_job(name, run, r, row_count=100_000):
    return Job(
        name=f"{name}, {row_count:,} rows",
        inputs=lambda: _draw_inputs(row_count),
        run=run,
        r=r,
        get_actual=lambda test: test.statistic.item() * test.p_value,
        r_expected="unname(result$statistic * result$p.value)",
        tolerance=1e-4 if name == "ks_test" else 1e-8,  # R truncates Kolmogorov's series.
    )


def _build_vector_job(name, run, r, row_count=100_000):
    return Job(
        name=f"{name}, {row_count:,} values",
        inputs=lambda: _draw_inputs(row_count),
        run=run,
        r=r,
        get_actual=lambda values: values[:1000],
        r_expected="head(result, 1000)",
    )


JOBS = [
    _build_test_job("t_test", lambda d: rs.t_test(d.x, d.y), "t.test(x, y)"),
    _build_test_job("cor_test", lambda d: rs.cor_test(d.x, d.y), "cor.test(x, y)"),
    _build_test_job(
        "cor_test, Spearman",
        lambda d: rs.cor_test(d.x, d.y, method="spearman"),
        "cor.test(x, y, method = 'spearman')",
    ),
    _build_test_job(
        "cor_test, Kendall",
        lambda d: rs.cor_test(d.x, d.y, method="kendall"),
        "cor.test(x, y, method = 'kendall')",
        5000,
    ),
    _build_test_job("wilcox_test", lambda d: rs.wilcox_test(d.x, d.y), "wilcox.test(x, y)"),
    _build_test_job(
        "kruskal_test", lambda d: rs.kruskal_test("y ~ a", d.frame), "kruskal.test(y ~ a, frame)"
    ),
    _build_test_job("ks_test", lambda d: rs.ks_test(d.x, d.y), "ks.test(x, y)"),
    _build_test_job(
        "chisq_test",
        lambda d: rs.chisq_test(d.frame["a"], d.frame["b"]),
        "chisq.test(frame$a, frame$b)",
    ),
    _build_test_job("shapiro_test", lambda d: rs.shapiro_test(d.x), "shapiro.test(x)", 5000),
    _build_vector_job("p_adjust, BH", lambda d: rs.p_adjust(d.p, "BH"), "p.adjust(p, 'BH')"),
    _build_vector_job(
        "p_adjust, Hommel", lambda d: rs.p_adjust(d.p, "hommel"), "p.adjust(p, 'hommel')", 5000
    ),
    _build_vector_job("pnorm", lambda d: rs.pnorm(d.x), "pnorm(x)"),
    _build_vector_job("pt", lambda d: rs.pt(d.x, 10), "pt(x, 10)"),
    _build_vector_job("qchisq", lambda d: rs.qchisq(d.p, 10), "qchisq(p, 10)"),
    Job(
        name="aov and TukeyHSD, 100,000 rows",
        inputs=_draw_inputs,
        run=lambda d: rs.TukeyHSD(rs.aov("y ~ a + b", d.frame)),
        r="TukeyHSD(aov(y ~ a + b, frame))",
        get_actual=lambda result: result["b"]["diff"],
        r_expected="unname(result$b[, 'diff'])",
    ),
]
