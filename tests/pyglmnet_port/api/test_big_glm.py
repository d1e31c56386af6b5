"""`bigGlm` matches `glm`."""

import pickle

import pytest
from scipy import sparse

from pyglmnet_port import bigGlm, coef, tidy
from pyrstats import glm
from tests.support.reference import assert_close


@pytest.mark.parametrize("path", [False, True])
def test_bigglm_matches_glm(mtcars, path):
    x, y = mtcars[0][["hp", "wt"]], mtcars[0]["carb"]
    fit = bigGlm(sparse.csc_matrix(x), y.to_numpy(), "poisson", thresh=1e-22, path=path)
    assert_close(coef(pickle.loads(pickle.dumps(fit))), coef(glm(x, y, "poisson")))
    assert list(tidy(fit)["lambda"]) == [0, 0, 0]
    with pytest.raises(TypeError, match="lambda_ does not apply"):
        bigGlm(x, y, lambda_=1)
