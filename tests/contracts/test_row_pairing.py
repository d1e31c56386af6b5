"""Two pandas objects are never paired by position when their indexes disagree."""

import importlib
import itertools

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

from pyglmnet_port import cv_glmnet
from pypls import crossval, plsr
from pyrstats import add1, cv_glm, lm, step, step_pvalue
from tests.support.models import for_each_interface, for_each_model
from tests.support.row_arguments import CASES, ROW_COUNT, get_parameter_names, make_arguments

MODULES = [
    *("pyrstats", "pyleaps", "pyglmnet_port", "pypls", "pycaret_port"),
    *("pyrstats.sklearn", "pyleaps.sklearn", "pyglmnet_port.sklearn", "pypls.sklearn"),
]
# These take the data of a fit again, and compare its values with the fitted rows.
REFITS = {
    "add1": lambda data, other: add1(lm("y ~ age", data), "~ . + dose", data=other),
    "step": lambda data, other: step(lm("y ~ age", data), trace=0, data=other),
    "step_pvalue": lambda data, other: step_pvalue(lm("y ~ age", data), trace=0, data=other),
    "cv_glm": lambda data, other: cv_glm(other, lm("y ~ age", data)),
    "crossval": lambda data, other: crossval(plsr("y ~ poly(age, 2)", data=data), data=other),
}
WITHOUT_ROW_PAIRS = """
AIC BIC FormulaError FormulaTransformer Gamma anova binomial compare confint confint_default
cooks_distance datasets deviance df_residual drop1 extractAIC factor fitted glance
glm_control hatvalues inverse_gaussian logLik make_link matrix negative_binomial nobs options
poisson power quasi quasibinomial quasipoisson read_csv read_csv2 read_rdata read_rds read_table
reformulate register_function residuals rexp rpois rprint rstandard rstudent screeplot set_seed
sigma summary tidy vcov vif
Anova avPlot avPlots coeftest durbinWatsonTest ncvTest
TukeyHSD p_adjust shapiro_test
AICc Cpplot abline alias boot_ci coefficients coords covratio coxph_control dfbeta dfbetas dffits
fitted_values hat influence influence_measures ols_mallows_cp performance qqline resid stepAIC
studres subsets termplot
Basis VectorSummary bs ns scale sparse_model_matrix
contrasts set_contrasts contr_SAS contr_helmert contr_poly contr_sum contr_treatment
glmnet_control glmnet_measures na_replace
Yloadings Yscores coefplot compnames corrplot cvsegments explvar fac2seg hotelling_t2 jack_test
loading_weights loadingplot loadings msc pls_options prednames q_residuals respnames scores
selectNcomp stdize var_jack vip
TrainControl best createDataPartition createFolds createMultiFolds createResample createTimeSlices
expand_grid getTrainPerf groupKFold oneSE preProcess tolerance trainControl varImp
"""
INDEXES = {
    "default": pd.RangeIndex(ROW_COUNT),
    "text": pd.Index([f"row{i}" for i in range(ROW_COUNT)]),
}
INDEX_ERROR = "indexes of .* disagree"


def shuffle_rows(value, seed=0):
    return value.sample(frac=1, random_state=seed)


def test_every_public_name_is_covered_or_declared():
    public_names = set()
    for module in map(importlib.import_module, MODULES):
        for name in module.__all__:
            value = getattr(module, name)
            # Users call the constructors of estimators and of Surv, but not those of results.
            if not isinstance(value, type) or "Parameters\n" in (value.__doc__ or ""):
                public_names.add(name)
    covered_names = {case.split()[0] for case in CASES} | set(REFITS)
    declared_names = set(WITHOUT_ROW_PAIRS.split())
    assert public_names - covered_names - declared_names == set()
    assert covered_names & declared_names == set()


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("case", CASES)
def test_each_pair_of_arguments_needs_equal_indexes(case):
    """The other arguments are arrays, so that no third index can reveal the mismatch."""
    names = get_parameter_names(case)
    for index in INDEXES.values():
        arguments = {name: value for name, value in make_arguments(index).items() if name in names}
        CASES[case](**arguments)
        for seed, (first, second) in enumerate(itertools.permutations(names, 2)):
            call = {name: value.to_numpy() for name, value in arguments.items()}
            call |= {first: arguments[first], second: shuffle_rows(arguments[second], seed)}
            with pytest.raises(ValueError, match=INDEX_ERROR):
                CASES[case](**call)
        plt.close("all")


@pytest.mark.parametrize("name", REFITS)
def test_a_refit_rejects_shuffled_data(name):
    arguments = make_arguments()
    data = arguments["x"].assign(y=arguments["y"])
    REFITS[name](data, data)
    with pytest.raises(ValueError, match=r"fitted to|not those of the fit"):
        REFITS[name](data, shuffle_rows(data))


@for_each_interface
@for_each_model("weights")
def test_every_model_rejects_shuffled_weights(model, interface):
    with pytest.raises(ValueError, match=INDEX_ERROR):
        model.fit(interface, *model.make_data(), weights=shuffle_rows(make_arguments()["weights"]))


def test_foldid_for_only_the_complete_rows_needs_their_index():
    arguments = make_arguments()
    data = arguments["x"].assign(y=arguments["y"].where(arguments["mask"]))
    foldid = arguments["group"][arguments["mask"]]
    expected = cv_glmnet("y ~ .", data=data.dropna(), foldid=foldid).cvm
    np.testing.assert_allclose(cv_glmnet("y ~ .", data=data, foldid=foldid).cvm, expected)
    with pytest.raises(ValueError, match=INDEX_ERROR):
        cv_glmnet("y ~ .", data=data, foldid=shuffle_rows(foldid))
