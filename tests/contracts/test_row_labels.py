"""Every model shows a row under the label that selects it, and counts the rows that it drops."""

import pickle
import re

import numpy as np
import pandas as pd
import pytest

from pyrstats import options
from tests.support.models import for_each_interface, for_each_model

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

INDEXES = {
    "default": pd.RangeIndex(48),
    "shuffled": pd.Index(np.random.default_rng(0).permutation(48) * 10),
}


def get_printed_labels(table):
    """Return the integer row labels in the text of a named vector or a matrix of 3 rows."""
    with options(width=10_000):
        lines = [line.split() for line in repr(table).splitlines()]
    if len(lines) == 2:
        return list(map(int, lines[0]))
    return [int(words[0]) for words in lines if len(words) > 1 and words[0].isdigit()][-3:]


@for_each_model(lambda model: model.predict is not None)
@for_each_interface
def test_predictions_print_under_their_index_labels(model, interface):
    x, y = model.make_data()
    fit = model.fit(interface, x, y)
    inputs = [x.set_axis(index).iloc[:3] for index in INDEXES.values()]
    for new_x in inputs + [x.to_numpy()[:3]] * (
        interface == "matrix" and "bestglm" not in model.name
    ):
        predictions = model.predict(fit, new_x)
        expected = new_x.index.tolist() if isinstance(new_x, pd.DataFrame) else [0, 1, 2]
        assert get_printed_labels(predictions) == predictions.index.tolist() == expected


@for_each_model()
@for_each_interface
def test_an_error_names_the_row_by_its_label(model, interface):
    x, y = model.make_data()
    x = x.set_axis(INDEXES["shuffled"])
    x.iloc[7, 1] = np.inf
    if interface == "formula" and not model.name.startswith("train"):
        x.iloc[2, 0] = np.nan  # Dropping this row must not shift the label.
    with pytest.raises(ValueError, match=rf"row {x.index[7]}\b"):
        model.fit(interface, x, y)


@for_each_model(lambda model: not model.name.startswith("cv_glm-"))  # cv_glm rejects dropped rows.
def test_a_formula_fit_counts_its_dropped_rows(model):
    x, y = model.make_data()
    assert "missingness" not in repr(model.fit("formula", x, y))
    x.iloc[[2, 5, 11], 0] = np.nan
    arguments = {"na_action": "na.omit"} if model.name.startswith("train") else {}
    fit = pickle.loads(pickle.dumps(model.fit("formula", x, y, **arguments)))
    assert fit.omitted_count == 3
    for text in (repr(fit), fit._repr_html_(), fit.to_markdown(), fit.to_latex()):
        assert re.findall(r"(\d+) observations deleted due to missingness", text) == ["3"]
