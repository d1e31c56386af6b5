"""Each cross-validation strategy equals a refit per segment, also on ill-conditioned data."""

import numpy as np
import pytest

from pypls import mvr, pcr, plsr
from pypls.cross_validation import folds
from pypls.fitting import algorithm_selection
from pypls.results.construction import ModelSpec, fit_moments
from pypls.solver.batches import FitOptions, ShiftedSample
from pypls.solver.tall import SegmentMoments
from pyrstats import set_seed
from pyrstats.linalg import compute_moments
from tests.pypls import oracle
from tests.support.reference import assert_close

# Rows, columns, segments, and whether to work on cross-products.
SHAPES = {
    "moments": (500, 8, 4, True),
    "downdates": (60, 8, 12, True),
    "long downdates": (60, 8, 3, True),
    "tall LOO": (40, 8, 40, True),
    "rows": (50, 8, 7, False),
    "square LOO": (24, 20, 24, False),
    "wide": (30, 200, 7, False),
    "wide LOO": (20, 300, 20, False),
}


def add_large_means(x, y):
    x += 1e9


def add_predictor_outlier(x, y):
    x[3, 2] = 1e10


def add_response_outlier(x, y):
    y[3] = 1e10


def add_rare_level(x, y):
    x[:, 1] = np.arange(len(x)) == 5


def duplicate_column(x, y):
    x[:, 4] = 2 * x[:, 0]


def add_near_dependence(x, y):
    x[:, 4] = x[:, 0] + 1e-5 * x[:, 4]


def duplicate_rows(x, y):
    x[7] = x[8]


def remove_noise(x, y):
    y[:] = x[:, :1] - x[:, 3:4]


def fit_with_strategy(shape, monkeypatch, x, y, ncomp, **options):
    segments, is_tall = SHAPES[shape][2:]
    monkeypatch.setattr(algorithm_selection, "_is_tall", lambda *_: is_tall)
    return mvr(x, y, ncomp, validation="CV", segments=segments, **options)


@pytest.mark.parametrize("center", [True, False])
@pytest.mark.parametrize("scale", [False, True])
@pytest.mark.parametrize("method", ["svdpc", "kernelpls", "simpls"])
@pytest.mark.parametrize("shape", SHAPES)
def test_strategy_equals_refits(shape, method, scale, center, monkeypatch):
    x, y = oracle.make_regression_data(*SHAPES[shape][:2], response_count=2)
    options = {"method": method, "scale": scale, "center": center}
    for jackknife in (False, True):
        set_seed(1)
        fit = fit_with_strategy(shape, monkeypatch, x, y, 6, jackknife=jackknife, **options)
        actual = fit.validation
        if not jackknife:
            predictions, adjustment, slopes = oracle.cross_validate(
                x, y, actual.segments, 6, **options
            )
        assert_close(actual.predictions, predictions, 1e-10)
        assert_close(actual.PRESS, ((predictions - y[:, :, None]) ** 2).sum(axis=0), 1e-10)
        assert_close(actual.adj, adjustment, 1e-10)
    assert_close(actual.coefficients, slopes, 1e-9)
    assert_close(np.ravel(fit.fitted()), oracle.refit(x, y, x, 6, **options)[0].ravel(), 1e-10)


@pytest.mark.parametrize(
    "perturb",
    [
        add_large_means,
        add_rare_level,
        duplicate_column,
        add_near_dependence,
        duplicate_rows,
        remove_noise,
    ],
)
@pytest.mark.parametrize("scale", [False, True])
@pytest.mark.parametrize("method", ["svdpc", "kernelpls"])
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.filterwarnings("ignore:only 7 of the 8 components")
def test_strategy_is_accurate_on_ill_conditioned_data(shape, method, scale, perturb, monkeypatch):
    x, y = oracle.make_regression_data(*SHAPES[shape][:2])
    perturb(x, y)
    actual = fit_with_strategy(shape, monkeypatch, x, y, 8, method=method, scale=scale).validation
    predictions, adjustment, _ = oracle.cross_validate(
        x, y, actual.segments, 8, method, scale=scale
    )
    assert_close(actual.predictions, predictions)
    assert_close(actual.PRESS, ((predictions - y[:, :, None]) ** 2).sum(axis=0))
    assert_close(actual.adj, adjustment)


@pytest.mark.parametrize("perturb", [add_predictor_outlier, add_response_outlier])
@pytest.mark.parametrize("scale", [False, True])
@pytest.mark.parametrize("method", ["svdpc", "kernelpls"])
@pytest.mark.parametrize("shape", SHAPES)
def test_held_out_outlier_does_not_affect_its_fold(shape, method, scale, perturb, monkeypatch):
    x, y = oracle.make_regression_data(*SHAPES[shape][:2])
    perturb(x, y)
    options = {"method": method, "scale": scale}
    actual = fit_with_strategy(shape, monkeypatch, x, y, 4, jackknife=True, **options).validation
    index = next(j for j, rows in enumerate(actual.segments) if 3 in rows)
    rows = actual.segments[index]
    predicted, slopes = oracle.refit(
        np.delete(x, rows, 0), np.delete(y, rows, 0), x[rows], 4, **options
    )
    assert_close(actual.coefficients[..., index], slopes, 1e-10)
    fit_without_jackknife = (
        fit_with_strategy(shape, monkeypatch, x, y, 4, **options) if len(rows) == 1 else None
    )
    for validation in [
        actual,
        *([fit_without_jackknife.validation] if fit_without_jackknife else []),
    ]:
        np.testing.assert_allclose(validation.predictions[rows], predicted, rtol=1e-8)


@pytest.mark.parametrize("scale", [False, True])
@pytest.mark.parametrize("method", ["svdpc", "kernelpls"])
@pytest.mark.parametrize("min_ratio", [1e-4, 1e-6])
@pytest.mark.parametrize(("n", "p", "segments"), [(60, 900, 5), (60, 900, 60), (3000, 40, 5)])
def test_smooth_spectra(n, p, segments, min_ratio, method, scale):
    """The 12th singular value is `min_ratio` times the first, so squaring x loses digits."""
    random = np.random.default_rng(0)
    sources = random.standard_normal((n, 40))
    singular_values = np.maximum(min_ratio ** (np.arange(40) / 11), min_ratio / 10)
    x = (sources * singular_values) @ random.standard_normal(
        (40, p)
    ) + min_ratio / 100 * random.standard_normal((n, p))
    y = sources[:, :12].sum(axis=1, keepdims=True) + 0.1 * random.standard_normal((n, 1))
    fit = mvr(x, y, 12, method=method, scale=scale, validation="CV", segments=segments)
    assert_close(fit.fitted(), oracle.refit(x, y, x, 12, method, scale)[0][:, 0])
    for rows in fit.validation.segments[:3]:
        training = np.delete(x, rows, 0), np.delete(y, rows, 0)
        assert_close(
            fit.validation.predictions[rows], oracle.refit(*training, x[rows], 12, method, scale)[0]
        )


def test_leave_one_out_pcr_needs_no_refit_on_ordinary_data(monkeypatch):
    monkeypatch.setattr(folds, "_refit_segment", None)
    x, y = oracle.make_regression_data(60, 300, correlation=0.95)
    assert pcr(x, y, 15, validation="LOO").validation.ncomp == 15


def test_leave_one_out_pcr_with_equal_singular_values():
    x = np.array(np.meshgrid(*[[-1.0, 1.0]] * 4)).reshape(4, -1).T * [1, 1, 2, 3]
    y = oracle.make_regression_data(16, 1)[1]
    actual = pcr(x, y, validation="LOO").validation
    assert_close(actual.predictions, oracle.cross_validate(x, y, actual.segments, 4, "svdpc")[0])


@pytest.mark.parametrize("scale", [False, True])
@pytest.mark.parametrize("center", [True, False])
@pytest.mark.parametrize(
    ("n", "p"), [(9000, 20), (3000, 70), (190, 170), (320, 170), (40, 2500), (110, 700)]
)
def test_pcr_has_the_signs_of_a_plain_svd(n, p, center, scale):
    x, y = oracle.make_regression_data(n, p)
    scaled = x / x.std(axis=0, ddof=1) if scale else x
    expected = np.linalg.svd(scaled - scaled.mean(axis=0) * center, full_matrices=False)[2][:15]
    assert_close(pcr(x, y, 15, scale=scale, center=center).loadings, expected.T)


@pytest.mark.parametrize("function", [pcr, plsr])
@pytest.mark.parametrize(("n", "p", "segments"), [(6000, 60, 10), (500, 60, 500), (120, 1200, 120)])
def test_results_are_identical_for_any_thread_count(function, n, p, segments):
    x, y = oracle.make_regression_data(n, p)
    fits = []
    for n_jobs in (1, 3):
        set_seed(1)
        fits.append(function(x, y, 8, validation="CV", segments=segments, n_jobs=n_jobs))
    serial, threaded = fits
    assert np.array_equal(serial.coefficients, threaded.coefficients)
    assert np.array_equal(serial.validation.pred, threaded.validation.pred)
    assert np.array_equal(serial.validation.adj, threaded.validation.adj)


@pytest.mark.parametrize("method", ["svdpc", "kernelpls"])
def test_fit_from_moments_alone(method):
    x, y = oracle.make_regression_data(300, 6)
    x[:, 2] += 1e9
    fit = mvr(x, y, method=method, scale=True, validation="CV", segments=4)
    rows = fit.validation.segments
    by_segment = [compute_moments(x, y, rows=segment) for segment in rows]
    moments = SegmentMoments.from_sample(
        ShiftedSample(x, y, 2e-16 * np.abs(x[0])), by_segment, rows
    )
    spec = ModelSpec(FitOptions(method, 6, scale=True), fit.design, fit.names, fit.call)
    moments_fit = fit_moments(spec, moments, "random", x[:6])
    assert str(moments_fit.summary()) == str(fit.summary())
    assert_close(moments_fit.loadings, fit.loadings)
    assert_close(moments_fit.coefficients, fit.coefficients)
    assert_close(moments_fit.validation.PRESS, fit.validation.PRESS)
    with pytest.raises(ValueError, match="stores only moments"):
        moments_fit.fitted()


@pytest.mark.parametrize(("n", "p"), [(1000, 510), (520, 700)])
@pytest.mark.parametrize("column_scale", [1, 1e5])
def test_leading_eigenvectors_of_large_folds_equal_a_refit(n, p, column_scale):
    x, y = oracle.make_regression_data(n, p)
    x[:, 0] *= column_scale
    segments = [np.arange(start, n, 3) for start in range(3)]
    fit = pcr(x, y, ncomp=3, validation="CV", segments=segments)
    expected = oracle.cross_validate(x, y.reshape(n, -1), segments, 3, "svdpc")[0]
    assert_close(fit.validation.predictions, expected)
