"""References such as `d$x`, stored contrasts, bases, `scale`, `cov` and summaries of data."""

import numpy as np
import pandas as pd

import pyrstats as r
from tests.differential.problem import Problem

CONTRAST_NAMES = ["treatment", "sum", "helmert", "poly", "SAS"]


def _generate_table(random):
    n = random.randint(20, 50)
    columns = {name: random.randn(n) for name in ("y", "x", "two words")}
    levels = list("abcde")[: random.randint(2, 6)]
    return pd.DataFrame(columns | {"g": pd.Categorical(random.permutation(np.resize(levels, n)))})


def _describe_fit(fit):
    return {"names": "\n".join(fit.coef().index), "coef": fit.coef().to_numpy()}


R_FIT = 'names = paste(names(coef(fit)), collapse = "\\n"), coef = coef(fit)'


def generate_reference_problem(random):
    d = _generate_table(random)
    terms = ["d$g", 'd[["g"]]:d$x', "poly(d$x, 2)", "exp(d$`two words`)", "I(fitted(m)^2)"]
    terms += ["abs(m$residuals)", "hatvalues(m)", 'cbind(sin(d$x), cos(d[["x"]]))']
    response = random.choice(["d$y", 'd[["y"]]', "residuals(m)", "sqrt(abs(rstandard(m)))"])
    formula = f"{response} ~ {' + '.join(random.choice(terms, 2, replace=False))}"
    weights = random.choice(["exp(d$x)", "1/(1 + fitted(m)^2)"])
    has_data = random.rand() < 0.5

    def compute_actual():
        env = {"m": r.lm("y ~ x + `two words`", d)} | ({} if has_data else {"d": d})
        return _describe_fit(r.lm(formula, d if has_data else None, weights=weights, env=env))

    return Problem(
        inputs={"d": d},
        r=f"m <- lm(y ~ x + `two words`, d); fit <- lm({formula}, weights = {weights})\n"
        f"list({R_FIT})",
        compute_actual=compute_actual,
    )


def generate_contrast_problem(random):
    d, name = _generate_table(random), random.choice(CONTRAST_NAMES)
    level_count, function = len(d["g"].cat.categories), getattr(r, f"contr_{name}")
    value, r_value = [
        (f"contr.{name}", f'"contr.{name}"'),
        (function, f"contr.{name}"),
        (function(level_count), f"contr.{name}({level_count})"),
        (function(level_count).iloc[:, :1], f"contr.{name}({level_count})[, 1, drop = FALSE]"),
    ][random.randint(4)]
    how_many = random.randint(1, level_count) if random.rand() < 0.4 and r_value[0] != '"' else None
    scores = random.randn(level_count)

    def compute_actual():
        data = d.assign(g=r.set_contrasts(d["g"], value, how_many))
        return _describe_fit(r.lm("y ~ g * x", data)) | {
            "text": r.formatting.format_value(r.contrasts(data["g"]).round(5)),
            "poly": r.contr_poly(level_count, scores, contrasts=False).to_numpy(),
        }

    return Problem(
        inputs={"d": d, "scores": scores},
        r=f"""contrasts(d$g, {how_many or "NULL"}) <- {r_value}; fit <- lm(y ~ g * x, d)
        list({R_FIT}, text = printed(print(round(contrasts(d$g), 5))),
             poly = contr.poly({level_count}, scores, contrasts = FALSE))""",
        compute_actual=compute_actual,
    )


def generate_basis_problem(random):
    x = random.gamma(2, size=random.randint(9, 14)) * 10.0 ** random.randint(-1, 3)
    new, k, flag = x[:4] * 1.3, random.randint(1, 4), bool(random.rand() < 0.5)
    knots, r_flag = np.quantile(x, [0.3, 0.6]), str(flag).upper()
    build, r_call = [
        (lambda: r.poly(x, k, raw=flag), f"poly(x, {k}, raw = {r_flag})"),
        (lambda: r.ns(x, k + 1, intercept=flag), f"ns(x, {k + 1}, intercept = {r_flag})"),
        (lambda: r.ns(x, knots=knots), "ns(x, knots = knots)"),
        (lambda: r.bs(x, k + 3, None, k, flag), f"bs(x, {k + 3}, NULL, {k}, {r_flag})"),
        (lambda: r.bs(x, knots=knots), "bs(x, knots = knots)"),
    ][random.randint(5)]

    def compute_actual():
        basis = build()
        text = repr(basis)
        return {
            "basis": basis.to_numpy(),
            "new": r.predict(basis, new).to_numpy(),
            "attributes": text[text.index("attr(") :],
        }

    # The entries are compared as numbers, because R prints rounding error in place of zeros.
    return Problem(
        inputs={"x": x, "new": new, "knots": knots},
        r=f"""library(splines); basis <- {r_call}; text <- printed(print(basis))
        list(basis = unclass(basis)[, , drop = FALSE], new = unclass(predict(basis, new)),
             attributes = substring(text, regexpr("attr(", text, fixed = TRUE)))""",
        compute_actual=compute_actual,
    )


def generate_scale_problem(random):
    x = pd.DataFrame(random.randn(8, 3) * [1, 30, 0.2] + 4, columns=list("abc"))
    x.index = [f"row{i}" for i in range(8)]
    x.iloc[2, 1] = np.nan if random.rand() < 0.5 else 1
    center, scale = ([True, False, random.rand(3) + 1][random.randint(3)] for _ in range(2))
    center, scale = (
        pd.Series(item, x.columns) if np.ndim(item) else item for item in (center, scale)
    )
    return Problem(
        inputs={"x": x, "center": np.asarray(center).tolist(), "s": np.asarray(scale).tolist()},
        r="""label <- function(v) if (length(v) > 1) setNames(unlist(v), names(x)) else v
        rownames(x) <- paste0("row", 0:7)
        list(text = printed(print(scale(x, label(center), label(s)))))""",
        compute_actual=lambda: {"text": repr(r.scale(x, center, scale))},
    )


def generate_covariance_problem(random):
    x = np.round(random.randn(random.randint(12, 40), 4) * 3, random.randint(2))
    x[random.choice(len(x), random.randint(3)), random.randint(4)] = np.nan
    method = random.choice(["pearson", "pearson", "kendall", "spearman"])
    uses = ["everything", "complete.obs", "na.or.complete", "pairwise.complete.obs"]
    use = random.choice(uses if method == "pearson" else uses[:3])
    return Problem(
        inputs={"x": x, "use": use, "method": method},
        r="list(all = cov(x, NULL, use, method), split = cov(x[, 1:2], x[, 3:4], use, method))",
        compute_actual=lambda: {
            "all": r.cov(x, None, use, method).to_numpy(),
            "split": r.cov(x[:, :2], x[:, 2:], use, method).to_numpy(),
        },
    )


def generate_summary_problem(random):
    n = random.randint(5, 200)
    levels = [f"level{'s' * random.randint(3)}{i}" for i in range(random.randint(2, 12))]
    data = pd.DataFrame(
        {
            "x": random.randn(n) * 10.0 ** random.randint(-6, 9),
            "a_very_long_column_name": random.lognormal(0, random.randint(1, 5), n),
            "count": random.poisson(10.0 ** random.randint(5), n),
            "g": pd.Categorical(random.choice(levels, n), levels),
            "text": random.choice(levels, n),
            "flag": random.rand(n) < random.rand(),
            "day": random.randint(0, 20000, n),
        }
    )
    # R rounds small statistics relative to the count of NAs, which is a listed difference.
    for name in ("x", "g") if data["x"].abs().max() > 1 else ("g",):
        data.loc[random.choice(n, random.randint(3) ** 4), name] = np.nan
    digits, maxsum, kind = random.randint(3, 8), random.randint(3, 9), random.randint(1, 10)

    def compute_actual():
        frame = data.assign(day=pd.to_datetime(data["day"], unit="D"))
        return {
            "frame": repr(r.summary(frame)),
            "options": repr(r.summary(data, maxsum, digits)),
            "vectors": "\n".join(repr(r.summary(frame[name])) for name in frame),
            "values": r.summary(data["x"], digits=digits, quantile_type=kind).to_numpy(),
        }

    return Problem(
        inputs={"data": data},
        r=f"""frame <- transform(data, day = as.Date(day))
        list(frame = printed(print(summary(frame))),
             options = printed(print(summary(data, {maxsum}, {digits}))),
             vectors = printed(for (v in frame) print(summary(v))),
             values = as.numeric(summary(data$x, digits = {digits}, quantile.type = {kind})))""",
        compute_actual=compute_actual,
    )


def generate_sparse_matrix_problem(random):
    d = _generate_table(random).round(2)
    d["g"] = d["g"].cat.add_categories("unused")
    formula, drop = random.choice(["y ~ g", "~ 0 + g + x", "y ~ x + g - 1"]), random.rand() < 0.5
    return Problem(
        inputs={"d": d},
        r=f"""x <- Matrix::sparse.model.matrix({formula}, d, drop.unused.levels = {int(drop)} > 0)
        list(text = printed(print(x)))""",
        compute_actual=lambda: {
            "text": repr(r.sparse_model_matrix(formula, d, drop_unused_levels=bool(drop)))
        },
    )


GENERATORS = {
    "references": generate_reference_problem,
    "contrasts": generate_contrast_problem,
    "basis": generate_basis_problem,
    "scale": generate_scale_problem,
    "cov": generate_covariance_problem,
    "summary": generate_summary_problem,
    "sparse_matrix": generate_sparse_matrix_problem,
}
