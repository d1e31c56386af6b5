"""ROC curves, error metrics and `sample_split`."""

import numpy as np

import pyrstats as rs
from benchmarks.job import Job


def _draw_scores():
    random = np.random.default_rng(0)
    y = 1.0 * (random.random(100_000) < 0.3)
    return {"y": y, "a": y + random.normal(size=len(y)), "b": y + random.normal(size=len(y))}


JOBS = [
    Job(
        name="roc, 100,000 rows",
        inputs=_draw_scores,
        run=lambda d: (curve := rs.roc(d.y, d.a, quiet=True), curve.thresholds, curve.auc),
        r="pROC::roc(y, a, quiet = TRUE)",
        get_actual=lambda result: float(result[0].auc),
        r_expected="as.numeric(result$auc)",
    ),
    Job(
        name="ci_auc, 100,000 rows",
        inputs=_draw_scores,
        run=lambda d: rs.ci_auc(d.y, d.a, quiet=True),
        r="pROC::ci.auc(y, a, quiet = TRUE)",
        get_actual=list,
        r_expected="as.numeric(result)",
    ),
    Job(
        name="roc_test, 100,000 rows",
        inputs=_draw_scores,
        run=lambda d: rs.roc_test(d.y, d.a, d.b, quiet=True),
        r="pROC::roc.test(y, a, b, quiet = TRUE)",
        get_actual=lambda test: test.p_value,
        r_expected="unname(result$p.value)",
    ),
    Job(
        name="coords, 100,000 rows",
        inputs=_draw_scores,
        run=lambda d: rs.coords(rs.roc(d.y, d.a, quiet=True), "best"),
        r='pROC::coords(pROC::roc(y, a, quiet = TRUE), "best")',
        get_actual=lambda table: table.to_numpy()[0],
        r_expected="unname(unlist(result))",
    ),
    Job(
        name="prediction and performance, 100,000 rows",
        inputs=_draw_scores,
        run=lambda d: rs.performance(rs.prediction(d.a, d.y), "tpr", "fpr"),
        r='ROCR::performance(ROCR::prediction(a, y), "tpr", "fpr")',
        get_actual=lambda result: result.y_values[0],
        r_expected="result@y.values[[1]]",
    ),
    Job(
        name="sample_split, 100,000 rows",
        inputs=_draw_scores,
        run=lambda d: rs.sample_split(d.y, 0.7),
        r="caTools::sample.split(y, 0.7)",
        get_actual=np.flatnonzero,
        r_expected="which(result) - 1",
    ),
    Job(
        name="rmse, 100,000 rows",
        inputs=_draw_scores,
        run=lambda d: rs.rmse(d.a, d.b),
        r="Metrics::rmse(a, b)",
        get_actual=float,
    ),
]
