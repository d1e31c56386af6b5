import numpy as np
import pytest

from pyglmnet_port import Surv, cv_glmnet, glmnet
from tests.support.reference import load_r_data


@pytest.fixture(scope="session")
def mtcars():
    frame = load_r_data("mtcars")
    return frame.drop(columns="mpg"), frame["mpg"]


@pytest.fixture(scope="session")
def iris():
    frame = load_r_data("iris")
    return frame.drop(columns="Species"), frame["Species"]


@pytest.fixture(scope="session")
def veteran():
    frame = load_r_data("veteran")
    x = frame[["trt", "karno", "diagtime", "age", "prior"]]
    return x - x.mean(), Surv(frame["time"], frame["status"])


@pytest.fixture(scope="session")
def lasso(mtcars):
    return glmnet(*mtcars, nlambda=20)


@pytest.fixture(scope="session")
def cv(mtcars):
    return cv_glmnet(*mtcars, foldid=np.arange(32) % 4, nlambda=20)


@pytest.fixture(scope="session")
def cv_relaxed(mtcars):
    return cv_glmnet(*mtcars, foldid=np.arange(32) % 4, nlambda=20, relax=True)


@pytest.fixture(scope="session")
def multinomial_fit(iris):
    return glmnet(*iris, "multinomial", nlambda=12)


@pytest.fixture(scope="session")
def cox(veteran):
    return glmnet(*veteran, "cox")
