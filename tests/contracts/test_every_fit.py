"""Contracts of every fit: tidy frames, escaped markup and plot labels, polars and Arrow input."""

import functools
import re

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from matplotlib.text import Text

import pypls
from pycaret_port import varImp
from pyrstats import biplot, glance, plot, predict, tidy
from pyrstats.formatting import markup
from pyrstats.results import Result
from tests.support.fits import FITS, NAMES, REPORTS, TABLE_REPORTS, fit_model, make_frame

ALL_REPORTS = REPORTS | TABLE_REPORTS
DATA = make_frame()
TABLES = {"polars": pl.from_pandas(DATA), "arrow": pa.table(DATA)}
TABLE_TAGS = {"p", "pre", "strong", "table", "thead", "tbody", "tr", "th", "td", "div", "style"}

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@functools.cache
def get_result(name):
    return fit_model(name, DATA) if name in FITS else ALL_REPORTS[name](DATA)


def list_result_and_summary(name):
    result = get_result(name)
    has_summary = hasattr(type(getattr(result, "finalModel", result)), "summary")
    return [result, result.summary()] if has_summary else [result]


def test_every_kind_of_result_is_covered():
    def collect_subclasses(base):
        return {base}.union(*map(collect_subclasses, base.__subclasses__()))

    covered = {type(result) for name in FITS | REPORTS for result in list_result_and_summary(name)}
    assert {kind.__name__ for kind in collect_subclasses(Result) - covered if kind._kind} <= {
        "Family"
    }


@pytest.mark.parametrize("name", FITS)
def test_tidy_and_glance_are_plain_frames(name):
    rows, overview = tidy(get_result(name)), glance(get_result(name))
    assert len(rows) > 0
    assert len(overview) == 1 or name == "mlm"
    for table in (rows, overview):
        assert type(table) is pd.DataFrame
        assert table.index.equals(pd.RangeIndex(len(table)))
        assert pl.from_pandas(table).columns == table.columns.tolist()


@pytest.mark.parametrize("name", FITS | ALL_REPORTS)
def test_html_escapes_tags_in_the_data(name):
    for result in list_result_and_summary(name):
        text = result._repr_html_()
        assert set(re.findall(r"</?(\w+)", text)) <= TABLE_TAGS
        assert "<table" in text


def test_escaped_names_remain_readable():
    summary = get_result("lm of a matrix").summary()
    assert "&lt;script&gt;" in summary._repr_html_()
    assert r"| a\|b " in summary.to_markdown()
    assert r"\_u\_" in summary.to_latex()


@pytest.mark.parametrize("name", FITS | REPORTS)
def test_markdown_and_latex_escape_names(name):
    for result in list_result_and_summary(name):
        if not isinstance(result, Result):
            continue
        markdown = re.sub(r"\\.", "", result.to_markdown())
        assert not re.search(r"[<$`]|_u_|a\|b", markdown)
        for table in re.findall(r"(?:^\|.*\n?)+", markdown, re.MULTILINE):
            assert len({line.count("|") for line in table.splitlines()}) == 1
        latex = re.sub(
            r"^%.*|\\ensuremath\{.\}|\\[^a-z]", "", result.to_latex(), flags=re.MULTILINE
        )
        assert r"\toprule" in latex
        assert not re.search(r"[<>$_^%|`]", latex)


PLOTS = {
    "lm": lambda f: plot(f),
    "glm": lambda f: plot(f),
    "prcomp": lambda f: biplot(f),
    "regsubsets": lambda f: plot(f),
    "bestglm": lambda f: plot(f),
    "glmnet": lambda f: plot(f, label="names"),
    "multinomial": lambda f: plot(f, label="names"),
    "RMSEP": lambda f: plot(f),
    "train of a matrix": lambda f: plot(varImp(f)),
    "pcr": lambda f: [
        pypls.coefplot(f, labels="names"),
        pypls.loadingplot(f, labels="names", scatter=True),
        pypls.loadingplot(f, labels="names"),
        pypls.corrplot(f, labels="names", ploty=True),
        pypls.predplot(f),
        biplot(f),
    ],
}


@pytest.mark.parametrize("name", PLOTS)
def test_plots_show_names_literally(name):
    """`$x^$` is invalid mathtext, so drawing it unescaped raises."""
    PLOTS[name](get_result(name))
    figures = list(map(plt.figure, plt.get_fignums()))
    assert figures
    for figure in figures:
        figure.draw_without_rendering()
        drawn_text = " ".join(text.get_text() for text in figure.findobj(Text))
        assert "$" not in drawn_text.replace(r"\$", "")


@pytest.mark.parametrize("kind", TABLES)
@pytest.mark.parametrize("name", FITS)
def test_polars_and_arrow_give_the_fit_of_pandas(name, kind):
    actual, expected = fit_model(name, TABLES[kind]), get_result(name)
    pd.testing.assert_frame_equal(tidy(actual), tidy(expected), rtol=1e-9)
    if hasattr(expected, "predict"):
        shuffled = TABLES[kind].select(DATA.columns[::-1].tolist())
        expected_predictions = pd.DataFrame(predict(expected, DATA))
        pd.testing.assert_frame_equal(
            pd.DataFrame(predict(actual, shuffled)), expected_predictions, rtol=1e-9
        )


@pytest.mark.parametrize("kind", TABLES)
@pytest.mark.parametrize("name", ALL_REPORTS)
def test_polars_and_arrow_give_the_reports_of_pandas(name, kind):
    assert str(ALL_REPORTS[name](TABLES[kind])) == str(get_result(name))


@pytest.mark.parametrize("table", [pl.from_pandas, pa.table])
def test_nulls_are_na(table):
    data = DATA.copy()
    data.loc[3, NAMES[0]], data.loc[5, "group"] = np.nan, None
    actual, expected = fit_model("lm", table(data)), fit_model("lm", data)
    pd.testing.assert_series_equal(predict(actual, table(data)), predict(expected, data))
    assert np.flatnonzero(predict(actual, table(data)).isna()).tolist() == [3, 5]


def test_latex_row_start_is_not_parsed_as_a_line_break_argument():
    table = pd.DataFrame({"n": [1, 2]}, index=["[0,1)", "*"])
    text = markup.format_latex({"": table})
    assert "\n {[}0,1)" in text
    assert "\n {*}" in text
