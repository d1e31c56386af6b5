"""Distribution functions against closed forms."""

import numpy as np
import pandas as pd
import pytest

import pyrstats as rs


@pytest.mark.parametrize("q", [1e-20, 1.0, 100.0, 5000.0])
def test_chisq_with_two_df_is_exponential(q):
    assert rs.pchisq(q, 2, lower_tail=False, log_p=True) == pytest.approx(-q / 2, rel=1e-10, abs=0)
    assert rs.dchisq(q, 2, log=True) == pytest.approx(-q / 2 - np.log(2))


def test_t_with_one_df_is_cauchy():
    assert rs.pt(1, 1) == pytest.approx(0.75)
    assert rs.qt(np.log(0.25), 1, log_p=True) == pytest.approx(-1)
    assert rs.dt(0, 1) == pytest.approx(1 / np.pi)


def test_infinite_df_give_the_limiting_distribution():
    assert rs.qt(0.9, np.inf) == pytest.approx(rs.qnorm(0.9))
    assert rs.pf(2, 3, np.inf) == pytest.approx(rs.pchisq(6, 3))


def test_normal_with_zero_sd_is_a_point_mass():
    assert rs.pnorm([0, 1, 2], 1, 0).tolist() == [0, 1, 1]
    assert rs.dnorm([0, 1], 1, 0).tolist() == [0, np.inf]
    assert rs.qnorm([0, 0.3], 1, 0).tolist() == [-np.inf, 1]


def test_pandas_arguments_keep_their_labels():
    assert rs.pnorm(pd.Series({"a": 0})).to_dict() == {"a": 0.5}
    assert rs.pt(pd.DataFrame({"t": [0.0]}, ["a"]), 3).loc["a", "t"] == 0.5


def test_invalid_parameter_warns_but_na_does_not():
    assert np.isnan(rs.pnorm(np.nan))
    with pytest.warns(UserWarning, match="NaNs produced"):
        assert np.isnan(rs.pt(1, -1))


def test_arguments_are_not_recycled():
    with pytest.raises(ValueError, match=r"'q': \(4,\), 'mean': \(2,\)"):
        rs.pnorm([1, 2, 3, 4], [1, 2])


def test_qt_rejects_tails_where_it_would_be_inaccurate():
    assert rs.pt(rs.qt(1e-150, 3), 3) * 1e150 == pytest.approx(1)
    with pytest.raises(ValueError, match="1e-200 accurately with df=3"):
        rs.qt(1e-200, 3)
