"""Components have the signs of LAPACK's SVD, as in R."""

import numpy as np
import pytest

from pypls import pcr
from pyrstats import prcomp


def compute_svd_loadings(x, ncomp):
    return np.linalg.svd(x - x.mean(axis=0), full_matrices=False)[2][:ncomp].T


@pytest.mark.parametrize("shape", [(300, 150), (400, 100), (260, 200), (150, 260), (900, 330)])
@pytest.mark.parametrize("seed", range(3))
def test_large_fits_have_the_signs_of_a_plain_svd(shape, seed):
    x = np.random.default_rng(seed).standard_normal(shape)
    np.testing.assert_allclose(pcr(x, x[:, 0], 6).loadings, compute_svd_loadings(x, 6), atol=1e-10)
    np.testing.assert_allclose(prcomp(x, rank_=6).rotation, compute_svd_loadings(x, 6), atol=1e-10)


@pytest.mark.parametrize("shape", [(300, 150), (2000, 60), (3000, 60)])
@pytest.mark.parametrize("seed", range(4))
def test_a_constant_column_changes_no_sign(shape, seed):
    x = np.random.default_rng(seed).standard_normal(shape)
    x[:, 5] = 3
    np.testing.assert_allclose(pcr(x, x[:, 0], 6).loadings, compute_svd_loadings(x, 6), atol=1e-10)
