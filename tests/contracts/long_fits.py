"""Long-running fits. As a script, interrupt each and print its outcome and interrupt latency."""

import signal
import sys
import time
import warnings

import numpy as np
from numba.core.compiler_lock import global_compiler_lock
from scipy import sparse

from pycaret_port import train, trainControl
from pyglmnet_port import bigGlm, cv_glmnet, cva_glmnet, glmnet
from pyleaps import bestglm, cv_regsubsets, regsubsets
from pypls import pcr, plsr
from pyrstats import Surv, binomial, cv_glm, glm, lm, prcomp, set_seed, step
from tests.support.models import make_response


def _get_tight_options(x):
    return {"thresh": 1e-20, "maxit": 10**8} if len(x) > 50 else {}


def make_slow_path_fit(family, kind, layout=np.asarray):
    def fit(x, y):
        values = make_response(kind, x)
        values = Surv(*values.T) if kind == "survival" else values
        collinear_x = layout(x[:, :1] + x / 300)  # coordinate descent converges slowly
        return glmnet(
            collinear_x, values, family=family, lambda_=[1e-7, 0], **_get_tight_options(x)
        )

    return fit


def _train_with_bootstrap(x, y):
    return train(x, y, "glmnet", trControl=trainControl("boot", 2000 if len(x) > 50 else 2))


# By name: the fit function of (x, y), and a shape of x for which it is slow.
LONG_FITS = {
    "lm": (lm, (3000, 3000)),
    "glm": (lambda x, y: glm(x, y > 0, "binomial"), (3000, 1500)),
    "step": (lambda x, y: step(glm(x, y > 0, "binomial"), trace=0), (3000, 100)),
    "cv_glm": (lambda x, y: cv_glm(x, glm(x, y > 0, "binomial")), (10_000, 10)),
    "prcomp": (lambda x, y: prcomp(x), (2500, 2500)),
    "regsubsets": (lambda x, y: regsubsets(x, y, nvmax=None, really_big=True), (600, 75)),
    "seqrep": (lambda x, y: regsubsets(x, y, nvmax=None, method="seqrep"), (1000, 700)),
    "cv_regsubsets": (lambda x, y: cv_regsubsets(x, y, really_big=True), (600, 70)),
    "bestglm": (lambda x, y: bestglm(np.column_stack([x, y > 0]), "binomial", "AIC"), (3000, 45)),
    "gaussian": (make_slow_path_fit("gaussian", "numbers"), (1000, 200)),
    "sparse": (make_slow_path_fit("gaussian", "numbers", layout=sparse.csc_array), (1000, 200)),
    "binomial": (make_slow_path_fit("binomial", "binary"), (1000, 100)),
    "poisson": (make_slow_path_fit("poisson", "counts"), (1000, 100)),
    "multinomial": (make_slow_path_fit("multinomial", "classes"), (1000, 100)),
    "mgaussian": (make_slow_path_fit("mgaussian", "several"), (1000, 200)),
    "cox": (make_slow_path_fit("cox", "survival"), (1000, 100)),
    "probit": (make_slow_path_fit(binomial(link="probit"), "binary"), (1000, 100)),
    "cv_glmnet": (lambda x, y: cv_glmnet(x, y > 0, family="binomial", nfolds=len(x)), (3000, 30)),
    "cva_glmnet": (lambda x, y: cva_glmnet(x, y > 0, family="binomial", nfolds=40), (5000, 100)),
    "bigGlm": (lambda x, y: bigGlm(x[:, :1] + x / 300, y, **_get_tight_options(x)), (1000, 200)),
    "pcr": (lambda x, y: pcr(x, y, scale=True, validation="LOO"), (1500, 400)),
    "large pcr": (pcr, (2500, 2500)),
    "plsr": (lambda x, y: plsr(x, y, scale=True, validation="LOO"), (600, 2000)),
    "train": (_train_with_bootstrap, (2000, 100)),
}


def draw_noise(*shape):
    random = np.random.default_rng(0)
    return random.normal(size=shape), random.normal(size=shape[0])


def format_small_fit(fit):
    set_seed(1)
    return str(fit(*draw_noise(48, 1)))


def raise_interrupt(*_):
    """Raise KeyboardInterrupt, deferring it while numba's compiler, which can suppress it, runs."""
    if not global_compiler_lock.is_locked():
        raise KeyboardInterrupt
    signal.setitimer(signal.ITIMER_REAL, 0.1)


def main(names, delay=0.3):
    warnings.simplefilter("ignore")
    signal.signal(signal.SIGALRM, raise_interrupt)
    for name in names:
        fit, shape = LONG_FITS[name]
        expected_text, (x, y) = format_small_fit(fit), draw_noise(*shape)
        interrupt_time = time.monotonic() + delay
        try:
            signal.setitimer(signal.ITIMER_REAL, delay)
            fit(x, y)
            signal.setitimer(signal.ITIMER_REAL, 0)
            outcome = "finished"
        except KeyboardInterrupt:
            outcome = "stopped"
        seconds = time.monotonic() - interrupt_time
        outcome += ", usable" if format_small_fit(fit) == expected_text else ", broken"
        print(f"{name}: {outcome}: {seconds:.2f} s", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or LONG_FITS)
