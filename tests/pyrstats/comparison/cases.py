"""The Python counterpart of each object in fixtures/scripts/comparing.R."""

import functools
from types import SimpleNamespace

import pycaret_port as caret
import pyglmnet_port as net
import pyleaps
import pypls
import pyrstats as r
from tests.support.reference import FIXTURES, load_fixture, load_r_data

TEXTS = load_fixture("comparing/texts")


def get_rds_path(name):
    return FIXTURES / "comparing" / f"{name}.rds"


def call_seeded(function, *args, **kwargs):
    r.set_seed(1)
    return function(*args, **kwargs)


@functools.cache
def build_results():
    mtcars, iris = load_r_data("mtcars"), load_r_data("iris")
    cars = mtcars[["cyl", "disp", "hp", "drat", "wt", "qsec", "mpg"]]
    x, y, cv3 = cars.iloc[:, :6], cars["mpg"], caret.trainControl("cv", 3)
    linear_fit, logit = r.lm("mpg ~ .", cars), r.glm("am ~ wt", "binomial", mtcars)
    multivariate_fit, pca = r.lm("cbind(mpg, hp) ~ wt", cars), r.prcomp(x, scale=True)
    subsets, path = pyleaps.regsubsets("mpg ~ .", data=cars), net.glmnet(x, y, nlambda=12)
    cv_fit = call_seeded(net.cv_glmnet, x, y, nfolds=4, nlambda=20)
    multinomial_fit = net.glmnet(
        iris.iloc[:, :4], iris["Species"], "multinomial", lambda_=[0.1, 0.05]
    )
    pls = call_seeded(
        pypls.plsr, "mpg ~ .", ncomp=4, data=cars, scale=True, validation="CV", jackknife=True
    )
    grid = caret.expand_grid(alpha=[0.1, 1], lambda_=[0.1, 1])
    train = functools.partial(call_seeded, caret.train, "mpg ~ .", data=cars, trControl=cv3)
    trained, survival = train(method="glmnet", tuneGrid=grid), r.Surv(y, mtcars["vs"])
    return SimpleNamespace(
        number=cv_fit.lambda_min,
        vector=subsets.summary().bic,
        lm=linear_fit,
        lm_summary=linear_fit.summary(),
        lm_coef=linear_fit.coef(),
        lm_table=linear_fit.summary().coef(),
        lm_fitted=linear_fit.fitted(),
        anova=r.anova(linear_fit),
        drop1=r.drop1(linear_fit),
        confint=r.confint(linear_fit),
        mlm=multivariate_fit,
        mlm_summary=multivariate_fit.summary(),
        glm=logit,
        glm_summary=logit.summary(),
        prcomp=pca,
        prcomp_summary=pca.summary(),
        prcomp_scores=pca.x,
        regsubsets=subsets,
        regsubsets_summary=subsets.summary(),
        regsubsets_coef=subsets.coef(3),
        regsubsets_forced=pyleaps.regsubsets(x, y, nbest=2, force_in=[2], force_out=[1]),
        regsubsets_forward=pyleaps.regsubsets(x, y, method="forward", nvmax=3, intercept=False),
        leaps=pyleaps.leaps(x, y, nbest=1),
        bestglm=pyleaps.bestglm(cars),
        glmnet=path,
        glmnet_coef=path.coef(),
        glmnet_predict=path.predict(x.iloc[:5], s=[1, 0.1]),
        multinomial=multinomial_fit,
        multinomial_coef=multinomial_fit.coef(),
        cox=net.glmnet(x, survival, "cox", lambda_=[0.3, 0.2], cox_ties="breslow"),
        bigGlm=net.bigGlm(x, y),
        assess=net.assess_glmnet(cv_fit, x, y),
        cv_glmnet=cv_fit,
        cv_glmnet_coef=cv_fit.coef(),
        cv_relaxed=call_seeded(net.cv_glmnet, x, y, nfolds=4, nlambda=10, relax=True),
        plsr=pls,
        pcr=pypls.pcr("cbind(mpg, hp) ~ wt + disp + qsec", ncomp=2, data=cars),
        pls_summary=pls.summary(),
        pls_coef=pls.coef(),
        pls_loadings=pls.loadings,
        pls_scores=pls.scores,
        explvar=pypls.explvar(pls),
        RMSEP=pypls.RMSEP(pls),
        jack_test=pypls.jack_test(pls),
        train=trained,
        train_results=trained.results,
        varImp=caret.varImp(trained),
        train_subsets=train(method="leapForward"),
        train_lm=train(method="lm"),
        confusion=caret.confusionMatrix(r.factor(mtcars["am"]), r.factor(mtcars["vs"])),
        preProcess=caret.preProcess(cars),
        species=r.lm("Sepal.Width ~ Species", iris).summary(),
    )


def get_result(name):
    return getattr(build_results(), name)
