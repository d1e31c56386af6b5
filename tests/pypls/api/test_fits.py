"""Shapes, labels and invariances of fits, and the cases in which R's result is incorrect."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pypls
from pypls import (
    MSEP,
    R2,
    RMSEP,
    coef,
    crossval,
    explvar,
    fac2seg,
    fitted,
    glance,
    hotelling_t2,
    jack_test,
    msc,
    mvr,
    pcr,
    pls_options,
    plsr,
    predict,
    q_residuals,
    residuals,
    scores,
    simpls_fit,
    stdize,
    summary,
    tidy,
    vip,
)
from pyrstats import model_matrix, set_seed, take_rows, update
from pyrstats.formatting import format_value
from tests.pypls import oracle
from tests.support.reference import assert_close, load_r_data

mtcars = load_r_data("mtcars")
CARS_FORMULA = "mpg ~ wt + hp + qsec"
for_pcr_and_plsr = pytest.mark.parametrize("function", [pcr, plsr])
shapes = st.sampled_from([(12, 3), (40, 6), (14, 40), (15, 15)])
methods = st.sampled_from(["svdpc", "kernelpls", "simpls"])


@given(shapes, methods, st.integers(1, 3), st.booleans(), st.integers(0, 99))
def test_fit_is_invariant_to_row_and_column_order(shape, method, response_count, scale, seed):
    x, y = oracle.make_regression_data(*shape, response_count, seed)
    rows, columns = map(np.random.default_rng(seed).permutation, shape)
    options = {"method": method, "scale": scale, "validation": "LOO"}
    fit, shuffled = mvr(x, y, 3, **options), mvr(x[rows][:, columns], y[rows], 3, **options)
    assert_close(shuffled.coefficients, fit.coefficients.iloc[columns])
    assert_close(shuffled.validation.pred, fit.validation.pred.iloc[rows])


@given(shapes, methods, st.booleans(), st.integers(-150, 150), st.integers(-150, 150))
def test_fit_is_invariant_to_units(shape, method, scale, x_power, y_power):
    x, y = oracle.make_regression_data(*shape, response_count=2)
    units = 10.0 ** (x_power * (np.linspace(-1, 1, shape[1]) if scale else 1))
    options = {"method": method, "scale": scale, "validation": "LOO"}
    fit, rescaled = mvr(x, y, 3, **options), mvr(x * units, y * 10.0**y_power, 3, **options)
    assert_close(rescaled.predict(x * units) / 10.0**y_power, fit.predict(x))
    assert_close(R2(rescaled, "all").values, R2(fit, "all").values)
    assert_close(explvar(rescaled), explvar(fit))


@given(shapes, methods, st.integers(1, 3), st.integers(0, 99))
def test_scores_are_orthogonal_and_full_rank_equals_least_squares(
    shape, method, response_count, seed
):
    x, y = oracle.make_regression_data(*shape, response_count, seed)
    fit, centered = mvr(x, y, method=method), x - x.mean(axis=0)
    normalized = fit.score_matrix / np.linalg.norm(fit.score_matrix, axis=0)
    assert_close(normalized.T @ normalized, np.eye(fit.ncomp))
    assert_close(fit.score_matrix @ fit.loadings.to_numpy().T, centered)
    assert_close(np.ravel(coef(fit)), np.linalg.lstsq(centered, y, rcond=1e-12)[0].ravel())


@pytest.mark.parametrize("dependent_count", [0, 4])
@pytest.mark.parametrize(
    ("method", "response_count"), [("kernelpls", 1), ("kernelpls", 2), ("simpls", 2)]
)
@pytest.mark.parametrize("shape", [(3000, 60), (300, 100)])
@pytest.mark.filterwarnings("ignore:only .* components exist")
def test_pls_stays_at_least_squares_long_after_it_has_converged(
    shape, method, response_count, dependent_count
):
    x, y = oracle.make_regression_data(*shape, response_count, correlation=0)
    x[:, :dependent_count] = x[:, 10 : 10 + dependent_count] - 0.3 * x[:, 20 : 20 + dependent_count]
    fit = plsr(x, y, method=method, scale=True)
    assert fit.components.rank == shape[1] - dependent_count
    assert explvar(fit).sum() == pytest.approx(100, abs=1e-8)
    min_norm_solution = np.linalg.lstsq(stdize(x).to_numpy(), y - y.mean(axis=0), rcond=1e-11)[0]
    assert_close(np.ravel(coef(fit)), min_norm_solution.ravel(), 1e-10)


def test_an_orthogonal_design_is_fitted_by_one_component():
    x = np.array(np.meshgrid(*[[-1.0, 1.0]] * 3)).reshape(3, -1).T
    fit = plsr(x, 2 * x[:, 0] + x.prod(axis=1))
    assert_close(fit.coefficients, [[2, 2, 2], [0, 0, 0], [0, 0, 0]])
    assert_close(explvar(fit), [100 / 3] * 3)


@for_pcr_and_plsr
def test_formula_and_every_layout_of_matrix_agree(function):
    x, y = mtcars[["wt", "hp", "qsec"]], mtcars["mpg"]
    expected = function(CARS_FORMULA, data=mtcars, scale=True, validation="LOO").validation.PRESS
    read_only = x.to_numpy(copy=True)
    read_only.flags.writeable = False
    for matrix in [
        x,
        read_only,
        np.ascontiguousarray(x),
        np.repeat(read_only, 2, axis=1)[:, ::2],
        read_only.tolist(),
    ]:
        assert_close(function(matrix, y, scale=True, validation="LOO").validation.PRESS, expected)


@for_pcr_and_plsr
def test_smallest_problems(function):
    fit = function([[1.0], [2.0], [4.0]], [1.0, 3.0, 4.0], validation="LOO")
    assert_close(fit.validation.pred[1], [2.5, 2, 7])
    assert_close(coef(function([[1.0, 5.0], [3.0, 5.0]], [1, 2]), intercept=True), [0.5, 0.5, 0])


@for_pcr_and_plsr
@pytest.mark.parametrize("n", [32, 9600])
def test_components_above_the_rank_are_zero(function, n):
    data = mtcars.iloc[np.arange(n) % 32].assign(w2=lambda frame: 2 * frame.wt)
    with pytest.warns(UserWarning, match="only 2 of the 3 components"):
        fit = function("mpg ~ wt + hp + w2", data=data, validation="CV")
    assert R2(fit, "train").val.loc["train", 3] == pytest.approx(0.8267855, abs=1e-7)
    assert coef(fit, 3).equals(coef(fit, 2))
    assert fit.validation.PRESS[3].item() == pytest.approx(fit.validation.PRESS[2].item())


def test_a_constant_response_is_predicted_exactly():
    with pytest.warns(UserWarning, match="only 0 of the 3"):
        fit = plsr(CARS_FORMULA, data=mtcars.assign(mpg=0.1), validation="CV")
    assert (fitted(fit) == 0.1).all(axis=None)
    assert "RMSEP" in str(summary(fit))


def test_predict_matches_column_names_and_training_levels():
    data = mtcars.assign(cyl=pd.Categorical(mtcars.cyl.astype(int).astype(str)))
    new = data.iloc[[0, 2, 4]].assign(
        cyl=lambda frame: frame.cyl.cat.reorder_categories(["8", "6", "4"])
    )
    assert predict(pcr("mpg ~ wt + cyl", data=data), new, 3).round(2).tolist() == [
        21.34,
        26.55,
        16.89,
    ]
    for fit in [pcr("mpg ~ wt + hp", data=mtcars), pcr(mtcars[["wt", "hp"]], mtcars.mpg)]:
        assert predict(fit, mtcars[["hp", "wt"]][:1], 2).round(2).item() == 23.57


def test_a_matrix_term_accepts_a_matrix_as_newdata():
    gasoline = load_r_data("gasoline")
    fit, spectra = plsr("octane ~ NIR", 3, data=gasoline), gasoline["NIR"]
    for new in (spectra, spectra.iloc[:, ::-1], spectra.to_numpy(), {"NIR": spectra.iloc[:, ::-1]}):
        assert_close(predict(fit, new), fitted(fit))
    assert_close(MSEP(fit, newdata=spectra, newy=gasoline["octane"]).values, MSEP(fit).values)
    assert_close(model_matrix(fit), spectra)


def test_rows_outside_the_subset_are_not_missing():
    assert "deleted" not in str(summary(pcr(CARS_FORMULA, data=mtcars, subset=range(20))))


def test_na_exclude_pads_results_with_na():
    data = mtcars.assign(wt=mtcars.wt.where(mtcars.index != "Valiant"))
    fit = plsr(CARS_FORMULA, data=data, na_action="na.exclude")
    for table in [
        fitted(fit),
        residuals(fit),
        scores(fit),
        predict(fit, data),
        hotelling_t2(fit, ncomp=[1]),
        q_residuals(fit, ncomp=[1]),
    ]:
        assert table.index[table.isna().all(axis=1)].tolist() == ["Valiant"]
    assert_close(MSEP(fit, newdata=data).values, MSEP(fit, "train").values)


def test_a_scalar_drops_its_axis_and_a_list_keeps_it():
    univariate, multivariate = (
        plsr(f"{response} ~ wt + hp", data=mtcars, validation="LOO")
        for response in ("mpg", "cbind(mpg, disp)")
    )
    assert predict(univariate, mtcars, 2).shape == (32,)
    assert predict(univariate, mtcars, [2]).columns.tolist() == [2]
    assert coef(multivariate).columns.tolist() == ["mpg", "disp"]
    assert predict(multivariate).columns.tolist() == [
        ("mpg", 1),
        ("mpg", 2),
        ("disp", 1),
        ("disp", 2),
    ]
    assert RMSEP(univariate).val.loc["CV"].idxmin() == 2
    assert RMSEP(multivariate).val["disp"].columns.tolist() == [0, 1, 2]
    assert_close(predict(univariate, mtcars, 0), np.full(32, mtcars.mpg.mean()))
    assert format_value(coef(univariate)) == str(coef(univariate))


def test_errors_on_new_rows_with_transformed_terms_or_a_matrix():
    train, test = mtcars[:20], mtcars[20:]
    fit = pcr("mpg ~ log(wt) + hp", data=train)
    expected = np.mean((predict(fit, test, 1) - test.mpg) ** 2)
    assert MSEP(fit, newdata=test).val.loc["test", 1] == pytest.approx(expected)
    x = mtcars[["wt", "hp"]].assign(wt=np.log(mtcars.wt))
    errors = MSEP(pcr(x[:20], train.mpg), newdata=x[20:], newy=test.mpg)
    assert errors.val.loc["test", 1] == pytest.approx(expected)


@for_pcr_and_plsr
def test_fit_copies_its_data_and_is_picklable(function):
    x, y = oracle.make_regression_data(3000, 12)
    original_data = x.copy(), y.copy()
    fit = function(x, y, 4, validation="CV", jackknife=True)
    assert np.array_equal(x, original_data[0]) and np.array_equal(y, original_data[1])
    saved = pickle.dumps([fit, summary(fit), R2(fit), jack_test(fit)])
    x[:], y[:] = 0, 0
    for view in (coef(fit), fit.loadings, fit.validation.pred, scores(fit), fit.validation.PRESS):
        view.iloc[:] = 0.0
    loaded, *texts = pickle.loads(saved)
    assert b"pandas" not in saved and b"pypls.results" not in saved
    assert list(map(str, texts)) == list(map(str, [summary(fit), R2(fit), jack_test(fit)]))
    assert scores(loaded).equals(scores(fit)) and loaded.validation.pred.equals(fit.validation.pred)
    assert_close(fit.x, original_data[0])


def test_model_false_drops_the_matrix_without_changing_results():
    x, y = oracle.make_regression_data(3000, 40)
    fits = []
    for model in (True, False):
        set_seed(1)
        fits.append(plsr(x, y, 3, validation="CV", model=model))
    assert len(pickle.dumps(fits[1])) < x.nbytes / 3
    assert fitted(fits[0]).equals(fitted(fits[1]))
    assert fits[0].validation.pred.equals(fits[1].validation.pred)


def test_original_units_and_distances():
    x, y = oracle.make_regression_data(40, 5)
    for scale in (True, x.std(axis=0, ddof=1)):
        fit = plsr(x, y, scale=scale)
        slopes = coef(fit, 2, intercept=True, original_units=True).to_numpy()
        assert_close(slopes[0] + x @ slopes[1:], fitted(fit, 2))
        t, scaled = fit.score_matrix[:, :2], (x - x.mean(axis=0)) / x.std(axis=0, ddof=1)
        x_residuals = scaled - t @ np.linalg.lstsq(t, scaled)[0]
        for newdata in (None, x):
            assert_close(
                hotelling_t2(fit, newdata, 2), np.vecdot(t @ np.linalg.inv(np.cov(t.T)), t)
            )
            assert_close(q_residuals(fit, newdata, [5, 2])[2], (x_residuals**2).sum(axis=1))


def test_vip_weights_components_by_explained_variance():
    fit = plsr(CARS_FORMULA, data=mtcars, scale=True)
    r2_increments = np.diff(R2(fit).values[0, 0])[:2]
    expected = np.sqrt(
        3 * fit.loading_weights.iloc[:, :2] ** 2 @ r2_increments / r2_increments.sum()
    )
    assert_close(vip(fit, 2), expected)
    assert_close(vip(plsr(CARS_FORMULA, data=mtcars, scale=True, method="simpls"), 2), expected)
    assert_close((vip(pcr(CARS_FORMULA, data=mtcars), [1, 3]) ** 2).mean(), [1, 1])


def test_preprocessing_applies_its_training_state():
    gasoline = load_r_data("gasoline")
    spectra, octane = gasoline["NIR"], gasoline["octane"]
    for transform in (msc, stdize):
        fit = plsr(f"octane ~ {transform.__name__}(NIR)", 3, data=take_rows(gasoline, range(50)))
        preprocessed = pickle.loads(pickle.dumps(transform(spectra[:50])))
        expected = plsr(preprocessed, octane[:50], 3).predict(
            predict(preprocessed, spectra.iloc[59:, ::-1])
        )
        assert_close(pickle.loads(pickle.dumps(fit)).predict(take_rows(gasoline, [59])), expected)
    options = "center = FALSE, scale = c(2, 4)"
    assert_close(
        pcr(f"mpg ~ stdize(cbind(wt, hp), {options})", data=mtcars).x, mtcars[["wt", "hp"]] / [2, 4]
    )


def test_crossval_refits_terms_on_the_fitted_rows():
    data = mtcars.assign(hp=mtcars.hp.where(mtcars.index != "Valiant"))
    options = {"data": data, "subset": range(3, 30)}
    fit = plsr("mpg ~ stdize(cbind(wt, hp, qsec))", **options)
    expected = plsr(
        CARS_FORMULA, scale=True, validation="LOO", jackknife=True, **options
    ).validation
    actual = crossval(fit, length_seg=1, jackknife=True).validation
    assert_close(actual.pred, expected.pred)
    assert_close(actual.adj, expected.adj)
    data.loc["Merc 230", "wt"] = 9
    assert_close(crossval(fit, length_seg=1).validation.pred, expected.pred)
    with pytest.raises(ValueError, match="not those of the fit"):
        crossval(fit, data=data)


def test_crossval_of_a_saved_fit_requires_data():
    fit = pickle.loads(pickle.dumps(plsr("mpg ~ poly(wt, 2) + hp", data=mtcars)))
    with pytest.raises(ValueError, match="data="):
        crossval(fit)
    assert crossval(fit, data=mtcars).validation.pred.shape == (32, 3)


def test_update_and_default_algorithms():
    fit = plsr(CARS_FORMULA, 2, data=mtcars, validation="CV", segments=fac2seg(mtcars.cyl))
    assert [len(rows) for rows in fit.validation.segments] == [11, 7, 14]
    assert update(fit, ncomp=1).ncomp == 1
    assert update(fit, ". ~ . - hp", validation="none").names.predictors == ["wt", "qsec"]
    try:
        assert (
            pls_options(plsralg="simpls")["plsralg"]
            == plsr(CARS_FORMULA, data=mtcars).method
            == "simpls"
        )
    finally:
        pls_options(plsralg="kernelpls")


def test_stripped_fit_reproduces_loo_prediction():
    x, y = oracle.make_regression_data(12, 5)
    fit = simpls_fit(x[1:], y[1:], 3, stripped=True)
    predicted = (x[0] - fit.Xmeans) @ fit.coefficients + fit.Ymeans
    assert_close(predicted, plsr(x, y, 3, validation="LOO").validation.pred.iloc[0])


def test_uneven_consecutive_segments_cover_every_row():
    with pytest.warns(UserWarning, match="does not divide"):
        segments = pypls.cvsegments(139, length_seg=15, type="consecutive")
    assert np.concatenate(segments).tolist() == list(range(139))


def test_tidy_glance_and_html():
    data = mtcars.rename(columns={"disp": "<b>"})
    fit = plsr("cbind(mpg, `<b>`) ~ wt + hp", data=data, validation="LOO", jackknife=True)
    row = tidy(fit, [1, 2]).query("term == 'hp' and response == '<b>' and ncomp == 1")
    assert row.estimate.item() == pytest.approx(coef(fit, 1).loc["hp", "<b>"])
    assert glance(fit)[["nobs", "ncomp", "ncomp.min"]].to_numpy().tolist() == [[32, 2, 2]]
    assert tidy(R2(fit)).R2.tolist() == R2(fit).values.ravel().tolist()
    assert tidy(jack_test(fit))["p.value"].tolist() == np.ravel(jack_test(fit).pvalues).tolist()
    for result in (fit, summary(fit), R2(fit), jack_test(fit), fit.validation):
        assert "&lt;b&gt;" in result._repr_html_() and "<b>" not in result._repr_html_().replace(
            "<b>R", ""
        )
