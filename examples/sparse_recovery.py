"""The lasso recovers the 5 nonzero coefficients among 1,000, from only 150 rows.

Run `python examples/sparse_recovery.py`. It prints what each rule selects and saves
sparse_recovery.png.
"""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from pyglmnet_port import coef, cv_glmnet, plot
from pyrstats import matrix, rnorm, set_seed

ROW_COUNT, COLUMN_COUNT = 150, 1000
EFFECTS = {10: 3.0, 200: -2.5, 450: 2.0, 700: -1.5, 900: 1.0}


def main() -> None:
    set_seed(1)
    x = matrix(rnorm(ROW_COUNT * COLUMN_COUNT), nrow=ROW_COUNT)
    true_beta = np.zeros(COLUMN_COUNT)
    true_beta[list(EFFECTS)] = list(EFFECTS.values())
    y = x @ true_beta + rnorm(ROW_COUNT)

    ridge, lasso, relaxed = cv_glmnet(x, y, alpha=0), cv_glmnet(x, y), cv_glmnet(x, y, relax=True)
    rules = {
        "ridge, lambda.min": coef(ridge, s="lambda.min"),
        "lasso, lambda.min": coef(lasso, s="lambda.min"),
        "lasso, lambda.1se": coef(lasso),
        "relaxed, lambda.1se": coef(relaxed),
    }
    slopes = pd.DataFrame(rules).drop("(Intercept)")
    scores = {
        "true positives": (slopes[true_beta != 0] != 0).sum(),
        "false positives": (slopes[true_beta == 0] != 0).sum(),
        "squared error": (slopes.sub(true_beta, axis=0) ** 2).sum(),
    }
    print(pd.DataFrame(scores).round(3).to_string(), end="\n\n")
    print(slopes.assign(truth=true_beta)[true_beta != 0].round(2).to_string())

    figure, (left, right) = plt.subplots(1, 2, figsize=(11, 4.5), layout="constrained")
    plot(lasso.glmnet_fit, ax=left, main="Five coefficients stand out")
    plot(lasso, ax=right, main="Cross-validation stops the path")
    figure.savefig("sparse_recovery.png")


if __name__ == "__main__":
    main()
