"""One small fit of every kind, from any table with the columns of `make_frame`."""

import numpy as np
import pandas as pd

import pycaret_port as caret
import pyglmnet_port as glmnet
import pyleaps as leaps
import pypls as pls
import pyrstats as r

# Names with metacharacters of HTML, Markdown, LaTeX or matplotlib.
NAMES = ["<script>", "a|b", "$x^$", "_u_"]
TERMS = " + ".join(f"`{name}`" for name in NAMES)
RIGHT_SIDE = f" ~ {TERMS} + group"
NUMERIC_FORMULA, CLASS_FORMULA, SURVIVAL_FORMULA = (
    "`<i>$y^$`" + RIGHT_SIDE,
    "kind" + RIGHT_SIDE,
    "Surv(time, status)" + RIGHT_SIDE,
)


def make_frame(n=60):
    rng = np.random.default_rng(1)
    table = pd.DataFrame(rng.normal(size=(n, 4)), columns=NAMES)
    signal = table.sum(axis=1) + rng.normal(size=n)
    table["<i>$y^$"] = signal
    table["group"] = rng.choice(["a", "<b>", "$c^$"], n)
    table["kind"] = np.where(signal + 2 * rng.normal(size=n) > 0, "<u>", "$v^$")
    table["time"], table["status"] = np.exp(-signal / 2), rng.random(n) < 0.8
    table["w"], table["fold"] = rng.integers(1, 4, n), np.arange(n) % 3
    return table


def _train(formula, data, **options):
    return caret.train(formula, data=data, trControl=caret.trainControl("cv", 3), **options)


def _split_xy(data):
    x = data[NAMES] if isinstance(data, pd.DataFrame) else data.select(NAMES)
    return x, data["<i>$y^$"]


FITS = {
    "lm": lambda d: r.lm(NUMERIC_FORMULA, d, weights="w", subset="fold > 0"),
    "lm of a matrix": lambda d: r.lm(*_split_xy(d), weights=d["w"]),
    "aov": lambda d: r.aov(NUMERIC_FORMULA, d),
    "mlm": lambda d: r.lm("cbind(`<i>$y^$`, time)" + RIGHT_SIDE, d),
    "glm": lambda d: r.glm(CLASS_FORMULA, "binomial", d),
    "coxph": lambda d: r.coxph(SURVIVAL_FORMULA + " + strata(fold)", d, weights="w"),
    "step": lambda d: r.step(r.lm(NUMERIC_FORMULA, d), trace=0),
    "step_pvalue": lambda d: r.step_pvalue(r.lm(NUMERIC_FORMULA, d), trace=0),
    "cv_glm": lambda d: r.cv_glm(d, r.glm(NUMERIC_FORMULA, data=d), K=3),
    "prcomp": lambda d: r.prcomp("~" + TERMS, data=d),
    "prcomp of a matrix": lambda d: r.prcomp(_split_xy(d)[0]),
    "princomp": lambda d: r.princomp("~" + TERMS, d),
    "regsubsets": lambda d: leaps.regsubsets(NUMERIC_FORMULA, data=d, weights="w"),
    "regsubsets of a matrix": lambda d: leaps.regsubsets(*_split_xy(d)),
    "cv_regsubsets": lambda d: leaps.cv_regsubsets(NUMERIC_FORMULA, data=d, foldid=d["fold"]),
    "leaps": lambda d: leaps.leaps(*_split_xy(d)),
    "bestglm": lambda d: leaps.bestglm(NUMERIC_FORMULA, data=d),
    "bestglm of a table": lambda d: leaps.bestglm(
        d.iloc[:, :5] if isinstance(d, pd.DataFrame) else d.select([*NAMES, "<i>$y^$"])
    ),
    "glmnet": lambda d: glmnet.glmnet(NUMERIC_FORMULA, data=d, weights="w", relax=True),
    "glmnet of a matrix": lambda d: glmnet.glmnet(*_split_xy(d)),
    "multinomial": lambda d: glmnet.glmnet("group ~" + TERMS, data=d, family="multinomial"),
    "cox": lambda d: glmnet.glmnet(SURVIVAL_FORMULA, data=d, family="cox"),
    "survfit": lambda d: glmnet.survfit(FITS["cox"](d), s=0.1, data=d),
    "cv_glmnet": lambda d: glmnet.cv_glmnet(
        CLASS_FORMULA, data=d, family="binomial", foldid="fold"
    ),
    "cva_glmnet": lambda d: glmnet.cva_glmnet(
        NUMERIC_FORMULA, data=d, alpha=[0, 1], foldid=d["fold"]
    ),
    "bigGlm": lambda d: glmnet.bigGlm(NUMERIC_FORMULA, data=d),
    "pcr": lambda d: pls.pcr(NUMERIC_FORMULA, data=d, validation="CV", jackknife=True),
    "plsr": lambda d: pls.plsr("cbind(`<i>$y^$`, time)" + RIGHT_SIDE, data=d, validation="LOO"),
    "plsr of a matrix": lambda d: pls.plsr(*_split_xy(d)),
    "crossval": lambda d: pls.crossval(pls.plsr(NUMERIC_FORMULA, data=d), 3, data=d),
    "train": lambda d: _train(NUMERIC_FORMULA, d, method="leapForward", preProcess="scale"),
    "train of a matrix": lambda d: caret.train(*_split_xy(d), method="pls"),
    "train of classes": lambda d: _train(CLASS_FORMULA, d, method="glmnet"),
    "preProcess": lambda d: caret.preProcess(_split_xy(d)[0]),
}


def fit_model(name, data):
    r.set_seed(1)
    return FITS[name](data)


def _compute_confusion(data):
    return caret.confusionMatrix(fit_model("train of classes", data).predict(data), data["kind"])


def _bootstrap_coefficients(data):
    r.set_seed(1)
    return r.boot(range(len(data)), lambda _, i: r.lm(NUMERIC_FORMULA, data, subset=i).coef(), 9)


# Results that describe a fit, in addition to those of `summary`.
REPORTS = {
    "lm_ridge": lambda d: r.lm_ridge(NUMERIC_FORMULA, d, lambda_=[0, 1]),
    "ncvTest": lambda d: r.ncvTest(fit_model("lm", d)),
    "outlierTest": lambda d: r.outlierTest(r.lm("y ~ 1", {"y": np.asarray(d["time"])})),
    "durbinWatsonTest": lambda d: r.durbinWatsonTest(fit_model("lm", d), reps=20),
    "powerTransform": lambda d: r.powerTransform("time" + RIGHT_SIDE, d),
    "boxcox": lambda d: r.boxcox("time" + RIGHT_SIDE, data=d, plotit=False),
    "influence": lambda d: r.influence(fit_model("glm", d)),
    "influence_measures": lambda d: r.influence_measures(
        r.lm(f"time ~ {TERMS}", {name: d[name] for name in ("time", *NAMES)})
    ),
    "termplot": lambda d: r.termplot(fit_model("lm", d), se=True, plot=False),
    "alias": lambda d: r.alias(NUMERIC_FORMULA + " + I(2 * `_u_`)", d, partial=True),
    "roc": lambda d: r.roc(
        np.array(d["kind"]), pd.Series(np.array(d["time"]), name=NAMES[0]), ci=True, quiet=True
    ),
    "ci_auc": lambda d: r.ci_auc(d["kind"], d["time"], quiet=True),
    "prediction": lambda d: r.prediction(d["time"], d["kind"]),
    "performance": lambda d: r.performance(r.prediction(d["time"], d["kind"]), "tpr", "fpr"),
    "t_test": lambda d: r.t_test("`<i>$y^$` ~ kind", d),
    "TukeyHSD": lambda d: r.TukeyHSD(
        r.aov("time ~ group", {name: np.asarray(d[name]) for name in ("time", "group")})
    ),
    "assess_glmnet": lambda d: glmnet.assess_glmnet(fit_model("cv_glmnet", d), d),
    "RMSEP": lambda d: pls.RMSEP(fit_model("plsr", d), newdata=d),
    "validation": lambda d: fit_model("plsr", d).validation,
    "jack_test": lambda d: pls.jack_test(fit_model("pcr", d)),
    "varImp": lambda d: caret.varImp(fit_model("train of classes", d)),
    "confusionMatrix": _compute_confusion,
    "chisq_test": lambda d: r.chisq_test(np.asarray(d["group"]), np.asarray(d["kind"])),
    "boot": _bootstrap_coefficients,
    "summary of data": lambda d: r.summary(d),
    "boot_ci": lambda d: r.boot_ci(_bootstrap_coefficients(d), 0.5, ["norm", "perc"]),
    "resampled confusion": lambda d: caret.confusionMatrix(fit_model("train of classes", d)),
}

# The results that are pandas objects.
TABLE_REPORTS = {
    "stepAIC": lambda d: r.stepAIC(r.lm(NUMERIC_FORMULA, d), trace=0).anova,
    "anova": lambda d: r.anova(fit_model("lm", d)),
    "vif": lambda d: r.vif(fit_model("lm", d)),
    "summary of a vector": lambda d: r.summary(d["time"]),
    "ns": lambda d: r.ns(d["time"], 3),
    "scale": lambda d: r.scale(_split_xy(d)[0]),
    "cov": lambda d: r.cov(_split_xy(d)[0]),
    "cor": lambda d: r.cor(_split_xy(d)[0]),
    "model_matrix": lambda d: r.model_matrix(NUMERIC_FORMULA, d),
    "makeX": lambda d: glmnet.makeX(d),
    "confusion_glmnet": lambda d: glmnet.confusion_glmnet(fit_model("cv_glmnet", d), d),
}
