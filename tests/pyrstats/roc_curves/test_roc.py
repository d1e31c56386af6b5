"""pROC and ROCR against scikit-learn and brute force, their plots, and invalid input."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics

import pyrstats as rs
from tests.support.reference import FIXTURES, assert_close, load_fixture

RANDOM = np.random.default_rng(0)
Y = RANDOM.random(80) < 0.4
A, B = (Y + RANDOM.normal(size=(2, 80))).round(1)
FRAME = pd.DataFrame({"y": Y, "a": A, "b": B})
CURVE, PAIRS = rs.roc(Y, A, quiet=True), rs.prediction(A, Y)


def test_areas_equal_scikit_learn():
    assert_close(CURVE.auc, metrics.roc_auc_score(Y, A))
    assert_close(rs.performance(PAIRS, "auc").y_values[0], metrics.roc_auc_score(Y, A))
    partial = rs.auc(CURVE, partial_auc=[0.75, 1], partial_auc_correct=True)
    assert_close(partial, metrics.roc_auc_score(Y, A, max_fpr=0.25))


@pytest.mark.parametrize(
    ("measure", "oracle"),
    [("f", metrics.f1_score), ("mat", metrics.matthews_corrcoef), ("acc", metrics.accuracy_score)],
)
def test_measures_equal_scikit_learn(measure, oracle):
    result = rs.performance(PAIRS, measure)
    expected = [oracle(Y, cutoff <= A) for cutoff in result.x_values[0][5:-1:5]]
    assert_close(result.y_values[0][5:-1:5], expected)


def test_delong_equals_the_pairwise_definition():
    first, second = (np.sign(x[Y, None] - x[~Y]) / 2 + 0.5 for x in (A, B))

    def compute_stderr(pairs):
        return np.hypot(stats.sem(pairs.mean(axis=0)), stats.sem(pairs.mean(axis=1)))

    expected = stats.norm.interval(0.9, first.mean(), compute_stderr(first))
    assert_close(rs.ci_auc(CURVE, conf_level=0.9)[[0, 2]], expected)
    test = rs.roc_test("y ~ a + b", FRAME)
    assert_close(test.statistic, (first - second).mean() / compute_stderr(first - second))
    assert test.data_name == "a and b in data by y (FALSE, TRUE)"


def test_every_form_of_the_call_gives_the_same_curve():
    for curve in (
        rs.roc("y ~ a", FRAME),
        rs.roc("y ~ a", data=FRAME),
        rs.roc(FRAME, "y", "a"),
        rs.roc(FRAME["y"], FRAME[["a"]]),
        rs.roc(controls=A[~Y], cases=A[Y]),
    ):
        pd.testing.assert_frame_equal(curve.tidy(), CURVE.tidy())
    assert "correlated" in rs.roc_test(CURVE, rs.roc("y ~ b", FRAME)).method


def test_detected_levels_and_direction_are_reported(capsys):
    rs.roc(["a", "b"], [2, 1])
    expected = "Setting levels: control = a, case = b\nSetting direction: controls > cases\n"
    assert capsys.readouterr().err == expected


def test_auc_is_a_picklable_number():
    area = pickle.loads(pickle.dumps(rs.auc([0, 0, 1, 1], [1, 3, 2, 4])))
    assert (str(area), f"{area:.2f}", 1 - area) == ("Area under the curve: 0.75", "0.75", 0.25)
    assert area.roc.cases.tolist() == [2, 4]


def test_thresholds_separate_adjacent_floats():
    curve = rs.roc([0, 1], [1, np.nextafter(1, 2)])
    assert rs.coords(curve, curve.thresholds[1]).iloc[0, 1:].tolist() == [1, 1]


def test_ordered_numeric_levels_are_their_values():
    predictor = pd.Categorical([10, 30, 20, 50], ordered=True)
    assert rs.roc([0, 1, 0, 1], predictor).thresholds[1:-1].tolist() == [15, 25, 40]


def test_break_even_point_has_equal_precision_and_recall():
    result = rs.performance(rs.prediction([5, 4, 3, 2, 1], [1, 0, 1, 1, 0]), "prbe")
    assert_close([*result.x_values[0], *result.y_values[0]], [3, 2 / 3])


def test_aucpr_interpolates_every_tied_step():
    pairs = rs.prediction(np.repeat([3, 2, 1], [1, 4, 4]), [1, 0, 1, 1, 1, 0, 1, 1, 1])
    tp, fp = np.arange(1, 8), np.arange(7) / 3
    assert_close(rs.performance(pairs, "aucpr").y_values[0], (1 + np.trapezoid(tp / (tp + fp))) / 7)


def build_results(cars):
    first, second = rs.roc("am ~ mpg", cars, ci=True), rs.roc("am ~ drat", cars)
    pairs = rs.prediction(cars["mpg"], cars["am"])
    return {
        "roc": first,
        "auc": rs.auc(first),
        "ci_auc": rs.ci_auc(first),
        "roc_test": rs.roc_test(first, second),
        "coords": rs.coords(first),
        "prediction": pairs,
        "performance": rs.performance(pairs, "tpr", "fpr"),
    }


@pytest.mark.parametrize("name", load_fixture("comparing/roc"))
def test_compare_accepts_r_results_and_rejects_other_data(name):
    cars = rs.datasets.load("mtcars")
    actual, other = build_results(cars)[name], build_results(cars[3:])[name]
    for expected in (load_fixture("comparing/roc")[name], FIXTURES / f"comparing/roc_{name}.rds"):
        assert rs.compare(actual, expected)
        assert not rs.compare(other, expected)


def test_roc_plot_draws_the_curve_and_its_labels():
    ax = rs.plot(CURVE, print_auc=True, print_thres=[0.5], identity=False)
    assert_close(ax.lines[0].get_xydata().T, [CURVE.specificities, CURVE.sensitivities])
    assert ax.xaxis_inverted()
    assert [text.get_text() for text in ax.texts] == [
        f"0.500 ({(A[~Y] < 0.5).mean():.3f}, {(A[Y] >= 0.5).mean():.3f})",
        f"AUC: {CURVE.auc:.3f}",
    ]
    assert rs.plot_roc(Y, B, add=True, col="red") is ax
    assert ax.lines[-1].get_color() == "red"


def test_performance_plot_draws_the_curve():
    result = rs.performance(PAIRS, "tpr", "fpr")
    expected = np.transpose(metrics.roc_curve(Y, A, drop_intermediate=False)[:2])
    assert_close(rs.plot(result).lines[0].get_xydata(), expected)
    (lines,) = rs.plot(result, colorize=True).collections
    assert_close(np.array(lines.get_segments())[:, 1], expected[1:])
    assert_close(lines.get_array(), np.unique(A)[::-1])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: rs.roc(Y, A[1:]), "predictor has 79 values"),
        (lambda: rs.roc([1, 1], [1, 2]), "two classes"),
        (lambda: rs.roc([0, 1], [1, np.nan]), "no case observation"),
        (lambda: rs.roc([0, 1], [1, np.nan], na_rm=False), "na_rm is False"),
        (lambda: rs.roc([0, 1], [1, np.inf]), "predictor has Inf"),
        (lambda: rs.roc([0, 1], pd.Categorical([1, 2])), "unordered factor"),
        (lambda: rs.roc(Y, A, levels=["a", "b"]), "levels has 'a'"),
        (lambda: rs.roc(Y, A, smooth=True), "unknown argument 'smooth'"),
        (lambda: rs.roc("y ~ a + b", FRAME), "one predictor"),
        (lambda: rs.auc(CURVE, partial_auc=[80, 100]), "bounds from 0 to 1"),
        (lambda: rs.auc(CURVE, direction=">"), "existing curve"),
        (lambda: rs.ci_auc(CURVE, method="bootstrap"), "method must be"),
        (lambda: rs.ci_auc(rs.auc(CURVE, partial_auc=[0.8, 1])), "does not apply to partial_auc"),
        (lambda: rs.ci_auc([0, 1, 1], [2, 1, 3]), "at least 2 controls"),
        (lambda: rs.roc_test(CURVE, rs.roc(Y[1:], B[1:]), paired=True), "different responses"),
        (lambda: rs.roc_test(CURVE, rs.roc(Y, B, percent=True)), "percent is False"),
        (lambda: rs.coords(CURVE, 2, "se"), "sensitivity from 0 to 1"),
        (lambda: rs.prediction([1, 2, 3], [1, 2, 3]), "2 classes"),
        (lambda: rs.prediction([1, np.nan], [0, 1]), "predictions has NA"),
        (lambda: rs.performance(PAIRS, "auc", "fpr"), "cannot be combined"),
        (lambda: rs.performance(PAIRS, "acc", alpha=1), "alpha does not apply"),
        (lambda: rs.performance(PAIRS, "mxe"), "from 0 to 1"),
        (lambda: rs.plot(rs.performance(PAIRS, "auc")), "scalar"),
    ],
)
def test_invalid_input_names_its_cause(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()
