"""coxph against definitions that sum over all pairs of rows, and its input validation."""

import pickle

import numpy as np
import pandas as pd
import pytest

import pyrstats as r

LUNG = r.datasets.load("lung")
RESPONSE = "Surv(time, status) ~ "


def make_frame(seed, n=50):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame({"a": random.integers(4, size=n), "b": random.integers(3, size=n)})
    frame["time"] = np.ceil(random.exponential(6 * np.exp(-frame["a"] / 3)))
    frame["start"] = np.floor(frame["time"] * random.uniform(0, 0.7, n))
    columns = {"status": random.random(n) < 0.7, "s": random.integers(2, size=n)}
    return frame.assign(**columns, w=random.uniform(0.5, 2, n), o=random.integers(2, size=n) / 2)


def find_rows_at_risk(d):
    """Return a mask whose row i is the risk set at the stop time of row i."""
    start, time, stratum = d[["start", "time", "s"]].to_numpy().T
    return (start < time[:, None]) & (time[:, None] <= time) & (stratum == stratum[:, None])


def compute_loglik(d, beta, weights, ties):
    eta = (d[["a", "b"]] @ beta + d["o"]).to_numpy()
    risk, at_risk, total = weights * np.exp(eta), find_rows_at_risk(d), 0
    for rows in d[d["status"]].groupby(["s", "time"]).groups.values():
        fractions = np.arange(len(rows)) / len(rows) * (ties == "efron")
        sums = risk @ at_risk[rows[0]] - fractions * risk[rows].sum()
        total += weights[rows] @ eta[rows] - weights[rows].mean() * np.log(sums).sum()
    return total


def differentiate(function, point):
    """Return the gradient by complex steps, which is exact to rounding error."""
    return np.array([function(point + 1e-30j * unit).imag * 1e30 for unit in np.eye(len(point))])


@pytest.mark.parametrize("ties", ["efron", "breslow"])
def test_fit_maximizes_the_partial_likelihood(ties):
    d = make_frame(0)
    formula = "Surv(start, time, status) ~ a + b + strata(s) + offset(o)"
    fit = r.coxph(formula, d, "w", ties=ties, robust=False, eps=1e-13)
    beta, weights = fit.coef().to_numpy(), d["w"].to_numpy()

    def compute_gradient(point):
        return differentiate(lambda b: compute_loglik(d, b, weights, ties), point)

    assert fit.loglik[1] == pytest.approx(compute_loglik(d, beta, weights, ties), rel=1e-12)
    assert compute_gradient(beta) == pytest.approx(0, abs=1e-9)
    steps = 1e-5 * np.eye(2)
    information = [(compute_gradient(beta - h) - compute_gradient(beta + h)) / 2e-5 for h in steps]
    assert fit.var == pytest.approx(np.linalg.inv(information), rel=1e-7)


def test_robust_score_test_uses_the_offset():
    d = make_frame(1).assign(start=-1)
    fit = r.coxph(RESPONSE + "a + b + strata(s) + offset(o)", d, "w", ties="breslow")
    weights = d["w"].to_numpy()

    def compute_gradient(w):
        return differentiate(lambda b: compute_loglik(d, b, w, "breslow"), np.zeros(2))

    steps = 1e-5 * np.diag(weights)
    scores = (
        np.array([compute_gradient(weights + h) - compute_gradient(weights - h) for h in steps])
        / 2e-5
    )
    total = compute_gradient(weights)
    assert fit.rscore == pytest.approx(total @ np.linalg.solve(scores.T @ scores, total), rel=1e-7)


@pytest.mark.parametrize("seed", range(3))
def test_concordance_and_its_error_match_the_pairwise_definition(seed):
    d = make_frame(seed)
    fit = r.coxph("Surv(start, time, status) ~ a + b + strata(s)", d, "w")
    eta = (d["a"] * fit.coef()["a"] + d["b"] * fit.coef()["b"]).to_numpy()
    time, is_event, weights = (d[name].to_numpy() for name in ("time", "status", "w"))
    is_pair = find_rows_at_risk(d) & is_event[:, None] & ~(is_event & (time == time[:, None]))
    agreement = (np.sign(eta[:, None] - eta) + 1) / 2

    def compute_concordance(w):
        return w @ (is_pair * agreement) @ w / (w @ is_pair @ w)

    error = np.linalg.norm(weights * differentiate(compute_concordance, weights))
    assert fit.summary().concordance.tolist() == pytest.approx(
        [compute_concordance(weights), error]
    )


def test_step_keeps_the_strata():
    d = r.na_omit(LUNG)
    fit = r.coxph(RESPONSE + "age + sex + wt.loss + strata(ph.ecog)", d)
    selected = r.step(fit, trace=0)
    assert selected.formula == RESPONSE + "sex + strata(ph.ecog)"
    assert selected.loglik == pytest.approx(r.coxph(selected.formula, d).loglik)
    assert r.drop1(fit).index.tolist() == ["<none>", "age", "sex", "wt.loss"]


def test_null_model_has_predictions_and_residuals():
    fit = r.coxph(RESPONSE + "strata(sex)", LUNG)
    assert not fit.linear_predictors.any() and not fit.predict().any()
    assert fit.residuals.groupby(LUNG["sex"]).sum().tolist() == pytest.approx([0, 0], abs=1e-10)
    assert fit.glance()["concordance"].item() == 0.5


def test_matched_pairs_add_no_columns():
    random = np.random.default_rng(0)
    n = 40_000
    d = {"time": random.random(n), "x": random.normal(size=n), "pair": np.arange(n) // 2}
    assert r.coxph("Surv(time) ~ x + strata(pair)", d).model_matrix().shape == (n, 1)


def test_one_stratum_is_no_stratification():
    stratified = r.coxph(RESPONSE + "age + strata(sex)", LUNG, subset="sex == 1")
    assert stratified.loglik == pytest.approx(
        r.coxph(RESPONSE + "age", LUNG, subset="sex == 1").loglik
    )


@pytest.mark.parametrize("terms", ["I(sex / 3)", "age + I(sex / 3)", "age + I(age / 3 + sex)"])
def test_column_that_the_strata_determine_is_aliased(terms):
    fit = r.coxph(f"{RESPONSE}{terms} + strata(sex)", LUNG)
    assert np.isnan(fit.coef().iloc[-1])
    assert fit.rank == len(fit.coef()) - 1


@pytest.mark.parametrize("column", ["age * 1e-12", "age * 1e12", "age + 1e9"])
def test_statistics_do_not_depend_on_units(column):
    actual, expected = (r.coxph(f"{RESPONSE}I({c}) + sex", LUNG) for c in (column, "age"))
    assert actual.tidy()["statistic"].tolist() == pytest.approx(
        expected.tidy()["statistic"].tolist()
    )
    assert actual.wald_test == pytest.approx(expected.wald_test)


def test_times_that_differ_by_rounding_error_are_tied():
    d = LUNG.assign(time=LUNG["time"] * (1 + 1e-14 * np.arange(len(LUNG))))
    expected = r.coxph(RESPONSE + "age", LUNG).loglik.tolist()
    assert r.coxph(RESPONSE + "age", d).loglik.tolist() == expected
    assert r.coxph(RESPONSE + "age", d, timefix=False).loglik.tolist() != expected


def test_warnings_for_infinite_coefficients():
    with pytest.warns(
        UserWarning, match=r"before I\(status == 1\)TRUE; the coefficient may be inf"
    ):
        r.coxph(RESPONSE + "age + I(status == 1)", LUNG)
    with pytest.warns(UserWarning, match="did not converge in iter_max=2"):
        r.coxph(RESPONSE + "age", LUNG, iter_max=2)


def test_distant_initial_values_reach_the_same_fit():
    fit = r.coxph(RESPONSE + "age + sex", LUNG)
    assert fit.update(init=[0.3, 3]).coef().tolist() == pytest.approx(fit.coef().tolist())
    assert fit.update(init=[0.1, 0], iter_max=0).coef().tolist() == pytest.approx([0.1, 0])


def test_update_keeps_the_options_and_rows_keep_their_labels():
    d = LUNG.set_axis([f"id{i}" for i in range(len(LUNG))])
    fit = r.coxph(RESPONSE + "age", d, na_action="na.exclude", ties="breslow")
    larger = pickle.loads(pickle.dumps(fit)).update(". ~ . + wt.loss", data=d)
    assert larger.method == "breslow"
    assert larger.residuals.isna().equals(d["wt.loss"].isna())
    assert larger.predict().index.equals(d.index)


def test_new_rows_need_a_known_stratum_only_for_its_reference():
    fit = r.coxph(RESPONSE + "age + strata(sex)", LUNG)
    assert fit.predict({"age": [1]}, reference="zero").item() == fit.coef().item()
    assert fit.predict({"age": [60, 60], "sex": [2, np.nan]}).isna().tolist() == [False, True]
    with pytest.raises(ValueError, match="sex=3"):
        fit.predict({"age": [60], "sex": [3]})


def fit_lung(terms="age", **options):
    return r.coxph(RESPONSE + terms, LUNG, **options)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: r.coxph("time ~ age", LUNG), r"time must be Surv\(time, event\)"),
        (lambda: r.coxph("Surv(time, 0 * status) ~ age", LUNG), "has no events"),
        (lambda: r.coxph("Surv(time - 1e-9, time, status) ~ age", LUNG), "timefix=False"),
        (lambda: r.coxph("Surv(time - 1, time, status) ~ age", LUNG, robust=True), "cluster"),
        (lambda: fit_lung(weights="sex - 1"), "weights must be positive"),
        (lambda: fit_lung(ties="exact"), "ties must be"),
        (lambda: fit_lung(ties="efron", method="breslow"), "pass only one"),
        (lambda: fit_lung(cluster="inst"), "does not support cluster="),
        (lambda: fit_lung(init=[0, 0]), "init"),
        (lambda: fit_lung(eps=0), "eps"),
        (lambda: fit_lung("age + I(2 * age)", singular_ok=False), "singular fit"),
        (lambda: fit_lung().summary(scale=-1), "scale must be positive"),
        (lambda: fit_lung().predict(type="expected"), "type must be"),
        (lambda: r.anova(fit_lung(robust=True)), "robust covariance"),
        (lambda: r.anova(fit_lung(), fit_lung("age + strata(sex)")), "strata of model 2"),
        (lambda: r.anova(fit_lung(), fit_lung("wt.loss")), "of model 2"),
        (lambda: r.anova(fit_lung(), r.lm("time ~ age", LUNG)), "kind of model 2"),
        (lambda: r.add1(fit_lung(), "~ . + strata(sex)"), "only the initial model"),
        (lambda: r.step(fit_lung("age:strata(sex)")), r"add strata\(sex\)"),
        (lambda: r.drop1(fit_lung(), test="F"), "test must be"),
        (lambda: r.hatvalues(fit_lung()), "not a Coxph"),
    ],
)
def test_invalid_input_names_its_cause(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()
