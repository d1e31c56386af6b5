"""Tables and plots show a row under the label that selects it; summaries count dropped rows."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import pycaret_port as caret
import pyglmnet_port as net
import pyleaps
import pypls
import pyrstats as r
from tests.support.fits import FITS, NAMES, fit_model, make_frame

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

CREDIT = r.datasets.load("Credit")
FORMULA = "Balance ~ Income + Limit + Age"
INDEXES = {"default": CREDIT.index, "descending": pd.Index(range(4000, 0, -10))}
every_index = pytest.mark.parametrize("index", INDEXES.values(), ids=INDEXES)


def get_annotations(ax):
    return [text.get_text() for text in ax.texts]


def train_with_predictions():
    control = caret.trainControl("cv", 3, savePredictions=True)
    return caret.train(FORMULA, data=CREDIT[:9], method="leapForward", trControl=control)


TABLES = {
    "results": lambda: train_with_predictions().results,
    "pred": lambda: train_with_predictions().pred,
    "resample": lambda: train_with_predictions().resample,
    "expand_grid": lambda: caret.expand_grid(alpha=[0, 1], lambda_=[1, 2]),
    "AIC": lambda: r.AIC(r.lm(FORMULA, CREDIT), r.lm("Balance ~ Age", CREDIT)),
    "step": lambda: r.step(r.lm("Balance ~ .", CREDIT), trace=0).anova,
    "cva": lambda: net.cva_glmnet(FORMULA, data=CREDIT, alpha=[0.5, 1]).table,
    "qTable": lambda: pyleaps.bestglm(FORMULA, data=CREDIT).qTable,
    "BestModels": lambda: pyleaps.bestglm(FORMULA, data=CREDIT).BestModels,
    "model_matrix": lambda: r.model_matrix(FORMULA, CREDIT[5:9]),
    "rotation": lambda: r.prcomp(CREDIT.iloc[:, :3].to_numpy()).rotation,
    "survfit": lambda: (
        net.survfit(
            fit_model("cox", make_frame()), 0.1, newx=make_frame()[4:7], data=make_frame()
        ).table
    ),
}


@pytest.mark.parametrize("name", TABLES)
def test_a_printed_label_selects_its_row(name):
    table = TABLES[name]()
    with r.options(width=10_000):
        labels = [int(line.split()[0]) for line in repr(table).splitlines()[1:]]
    assert labels == table.index.tolist()


def test_rprint_and_html_show_the_index(capsys):
    r.rprint(CREDIT.iloc[[0, 95], :1])
    assert capsys.readouterr().out.split()[1::2] == ["0", "95"]
    assert "\n| 0 " in train_with_predictions().to_markdown()


def test_a_summary_labels_few_residuals_by_the_index():
    lines = repr(r.summary(r.lm("Balance ~ Age", CREDIT.iloc[[0, 9, 9, 4]]))).splitlines()
    assert lines[lines.index("Residuals:") + 1].split() == ["0", "9", "9", "4"]


def test_segments_print_the_row_positions():
    assert "$V1\n[1] 0 1\n" in repr(pypls.cvsegments(4, 2, type="consecutive"))


@every_index
def test_diagnostic_plots_flag_the_labels_of_the_largest_values(index):
    model = r.lm(FORMULA, CREDIT.set_axis(index))
    expected = r.cooks_distance(model).nlargest(3).index.tolist()
    for which in (4, 5, 6):
        assert get_annotations(r.plot(model, which=which))[:3] == list(map(str, expected))
    assert [text.xy[0] for text in r.plot(model, which=4).texts] == expected
    assert r.plot(model.residuals).lines[0].get_xdata().tolist() == index.tolist()


@every_index
def test_component_plots_label_points_by_the_index(index):
    data = CREDIT.set_axis(index)[:12]
    model, expected = pypls.plsr(FORMULA, data=data), list(map(str, data.index))
    for labels in ("names", "numbers"):
        assert get_annotations(pypls.scoreplot(model, labels=labels)) == expected
        assert get_annotations(pypls.predplot(model, labels=labels)) == expected
    assert pypls.scoreplot(model, 1).lines[0].get_xdata().tolist() == data.index.tolist()
    for components in (model, r.prcomp(data.iloc[:, :3])):
        assert get_annotations(r.biplot(components))[:12] == expected


@pytest.mark.parametrize(
    "call",
    [
        lambda data, incomplete: r.lm(FORMULA, data, weights=incomplete.fillna(-1)),
        lambda data, incomplete: r.lm(
            FORMULA, data[2:].assign(Age=incomplete), na_action="na.fail"
        ),
        lambda data, incomplete: r.lm(FORMULA, data).predict(
            data.assign(Age=incomplete.fillna(np.inf))
        ),
        lambda data, incomplete: net.cv_glmnet(FORMULA, data=data, foldid=incomplete),
        lambda data, incomplete: net.assess_glmnet(
            net.glmnet(FORMULA, data=data), data[2:].assign(Age=incomplete)
        ),
        lambda data, incomplete: r.Surv(incomplete.fillna(99), data.Age, data.Age > 0),
        lambda data, incomplete: caret.createFolds(incomplete),
    ],
)
def test_a_message_names_the_label(call):
    data = CREDIT.set_axis(INDEXES["descending"])
    data.loc[3990, "Income"] = np.nan
    invalid_values = (data.Cards % 3 + 1.0).mask(data.index == 3950)
    with pytest.raises(ValueError, match=r"row 3950\b"):
        call(data, invalid_values)


FORMULA_FITS = [
    name for name in FITS if not name.startswith(("train", "preP", "surv")) and " of a " not in name
]


@pytest.mark.parametrize("name", [name for name in FORMULA_FITS if name not in ("leaps", "cv_glm")])
def test_fits_and_summaries_count_dropped_rows_in_html(name):
    data = make_frame()
    data.loc[[1, 2], NAMES[0]] = np.nan
    model = fit_model(name, data)
    has_summary = hasattr(type(model), "summary") and name not in ("bestglm", "cv_regsubsets")
    for result in [model, model.summary()] if has_summary else [model]:
        assert "2 observations deleted due to missingness" in result._repr_html_()


@pytest.mark.parametrize(
    "function",
    [r.lm, net.glmnet, net.cv_glmnet, pyleaps.regsubsets, pyleaps.cv_regsubsets, pypls.pcr],
)
def test_the_call_counts_dropped_rows_in_pandas_and_dask(function):
    hitters = r.datasets.load("Hitters").reset_index(drop=True)
    for data in (hitters, dd.from_pandas(hitters, npartitions=2)):
        model = function("Salary ~ Hits + Years", data=data)
        assert f"{model.call}  # 59 observations deleted due to missingness" in repr(model)
