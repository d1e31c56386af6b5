"""lm, glm and related functions, on random frames with factors, NAs, weights and offsets."""

import contextlib
import io
from dataclasses import dataclass

import numpy as np
import pandas as pd

import pyrstats as rs
from tests.differential.problem import Problem
from tests.differential.rule import Approximate, Rule

_FAMILIES = {
    "gaussian": ["identity", "identity", "log", "inverse"],
    "binomial": ["logit", "logit", "probit", "cloglog", "cauchit"],
    "quasibinomial": ["logit"],
    "poisson": ["log", "log", "sqrt", "identity"],
    "quasipoisson": ["log"],
    "Gamma": ["inverse", "log", "identity"],
    "inverse.gaussian": ["log", "inverse"],
}
_TERMS = ["a", "b", "c", "long.name", "f", "g", "log(u)", "poly(u, 2)", "a:b", "a * g", "f:c"]
# R wraps a call over lines, so only what follows it is compared.
_AFTER_CALL = r'function(x) sub("(?s)^.*?Call:.*?\n\n", "", printed(print(x)), perl = TRUE)'


@dataclass
class Case:
    frame: pd.DataFrame
    formula: str
    family: tuple[str, str] | None
    arguments: dict[str, str]

    def fit_model(self, formula=None):
        if self.family is None:
            return rs.lm(formula or self.formula, self.frame, **self.arguments)
        family = getattr(rs, self.family[0].replace(".", "_"))(self.family[1])
        return rs.glm(formula or self.formula, family, self.frame, **self.arguments)

    def format_r_call(self, formula=None):
        extra_arguments = "".join(f", {name} = {value}" for name, value in self.arguments.items())
        if self.family is None:
            return f"lm({formula or self.formula}, data = d{extra_arguments})"
        return 'glm({}, {}("{}"), data = d{})'.format(
            formula or self.formula, *self.family, extra_arguments
        )

    @property
    def has_offset(self):
        return "offset" in self.formula or "offset" in self.arguments

    def build_problem(self, r, compute_actual, **options):
        code = f"text <- {_AFTER_CALL}; fit <- {self.format_r_call()}; {r}"
        return Problem(inputs={"d": self.frame}, r=code, compute_actual=compute_actual, **options)


def _generate_frame(random, n):
    common_factor = random.standard_normal(n) * random.choice([0, 1])
    frame = pd.DataFrame({name: random.standard_normal(n) + common_factor for name in _TERMS[:4]})
    for name, levels in [("f", ["lo", "mid", "hi"]), ("g", ["no", "yes"])]:
        frame[name] = pd.Categorical(random.permutation(np.resize(levels, n)), levels)
    return frame.assign(
        u=random.uniform(1, 5, n), w=random.randint(1, 4, n) * 1.0, o=random.uniform(0, 0.02, n)
    )


def _generate_response(random, frame, family):
    """Add the response columns to `frame`, and return the left side of the formula."""
    n = len(frame)
    signal = 0.3 * frame[["a", "b", "c"]].to_numpy() @ random.uniform(-1, 1, 3)
    signal += 0.4 * (frame["f"] == "hi").to_numpy()
    name = family[0] if family else "lm"
    if name.endswith("binomial"):
        trials = random.randint(1, 9, n) if random.rand() < 0.5 else np.ones(n, dtype=int)
        successes = random.binomial(trials, 1 / (1 + np.exp(-signal)))
        if trials.max() > 1:
            frame["y"], frame["misses"] = successes * 1.0, (trials - successes) * 1.0
            return "cbind(y, misses)"
        frame["y"] = pd.Categorical.from_codes(successes, ["bad", "good"])
    elif name.endswith("poisson"):
        frame["y"] = random.poisson(np.exp(2.5 + signal / 2)) * 1.0
    elif name == "lm":
        frame["y"] = (signal + 0.5 * random.standard_normal(n)) * 10.0 ** random.randint(-3, 5)
    else:
        frame["y"] = random.gamma(30, np.exp(1 + signal / 3) / 30)
    return "y"


def _generate_case(random, kind=None, allow_missing=True, terms=_TERMS):
    family = None
    if (kind or random.choice(["lm", "glm"])) == "glm":
        name = str(random.choice(list(_FAMILIES)))
        family = name, str(random.choice(_FAMILIES[name]))
    frame = _generate_frame(random, random.randint(90, 140) if family else random.randint(24, 60))
    response = _generate_response(random, frame, family)
    predictors = list(random.choice(terms, random.randint(1, 6), replace=False))
    # R's add1 omits an interaction that is written before one of its variables.
    predictors.sort(key=lambda term: ":" in term)
    frame["long.name"] = frame["long.name"] * 10.0 ** random.randint(-4, 5)
    if allow_missing and random.rand() < 0.3:
        frame.loc[random.choice(len(frame), 2), "a"] = np.nan
    if allow_missing and random.rand() < 0.15:
        predictors += ["b", "I(2 * b)"]
    if family is None and random.rand() < 0.15:
        predictors.append("0")
    if random.rand() < 0.2:
        predictors.append("offset(o)")
    options = [("weights", "w", 0.3), ("offset", "o", 0.1)]
    arguments = {
        name: column for name, column, probability in options if random.rand() < probability
    }
    return Case(frame, f"{response} ~ {' + '.join(predictors)}", family, arguments)


def _format_without_call(result):
    return str(result).partition("Call:")[2].partition("\n\n")[2]


def _capture_output(function):
    with contextlib.redirect_stdout(io.StringIO()) as output:
        value = function()
    return value, output.getvalue().removesuffix("\n")


def _generate_fit_problem(random, kind):
    case = _generate_case(random, kind)
    interval = str(random.choice(["confidence", "prediction"]))
    option = {"interval": interval} if kind == "lm" else {"type": "response"}

    def compute_actual():
        fit, new_rows = case.fit_model(), case.frame[:4]
        predicted = fit.predict(new_rows, se_fit=True, **option)
        rows = {
            "residuals": rs.residuals(fit),
            "pearson": rs.residuals(fit, "pearson"),
            "hat": rs.hatvalues(fit),
            "cook": rs.cooks_distance(fit),
            "standard": rs.rstandard(fit),
            "student": rs.rstudent(fit),
        }
        return {name: values[:5] for name, values in rows.items()} | {
            "print": _format_without_call(fit),
            "summary": _format_without_call(fit.summary()),
            "coef": fit.coef(),
            "errors": np.sqrt(np.diag(fit.vcov())),
            "criteria": [fit.logLik(), rs.AIC(fit), rs.BIC(fit), *rs.extractAIC(fit, k=3)],
            "fit": predicted.fit,
            "se": predicted.se_fit,
            "terms": fit.predict(type="terms")[:3],
        }

    ((name, value),) = option.items()
    return case.build_problem(
        f"""p <- predict(fit, d[1:4, ], se.fit = TRUE, {name} = "{value}")
        c(lapply(list(residuals = residuals(fit), pearson = residuals(fit, "pearson"),
                      hat = hatvalues(fit), cook = cooks.distance(fit), standard = rstandard(fit),
                      student = rstudent(fit)), head, 5),
          list(print = text(fit), summary = text(summary(fit)), coef = coef(fit),
               errors = sqrt(diag(vcov(fit))),
               criteria = c(logLik(fit), AIC(fit), BIC(fit), extractAIC(fit, k = 3)),
               fit = p$fit, se = p$se.fit, terms = predict(fit, type = "terms")[1:3, ]))""",
        compute_actual,
    )


def generate_lm_fit(random):
    return _generate_fit_problem(random, "lm")


def generate_glm_fit(random):
    return _generate_fit_problem(random, "glm")


def generate_intervals(random):
    case, level = _generate_case(random), float(random.choice([0.95, 0.9, 0.99]))
    return case.build_problem(
        f"list(limits = suppressMessages(confint(fit, level = {level})))",
        lambda: {"limits": case.fit_model().confint(level=level)},
    )


def generate_anova_tables(random):
    case = _generate_case(random, allow_missing=False)
    test = str(random.choice(["Chisq", "F", "Rao", "LRT"] if case.family else ["Chisq", "F"]))
    if test == "Rao" and case.has_offset:
        test = "LRT"  # R's add1 includes the offset in its score.
    anova_test, k = str(random.choice([test, "Cp"])), float(random.choice([2, 3.5]))
    scale = float(random.choice([0, 0, 0.3]))
    extra = " + ".join(random.choice(["I(a^2)", "cut(u, 3)", "I(b * c)"], 2, replace=False))
    larger = f"{case.formula} + {extra}"

    def compute_actual():
        fit = case.fit_model()
        results = {
            "one": rs.anova(fit, test=anova_test) if case.family else rs.anova(fit),
            "two": rs.anova(fit, case.fit_model(larger), test=anova_test),
            "drop": rs.drop1(fit, test=test, k=k, scale=scale),
            "add": rs.add1(fit, f"~ . + {extra}", test=test, k=k, scale=scale),
        }
        return {name: str(table) for name, table in results.items()}

    options = f'test = "{test}", k = {k}, scale = {scale}'
    # The oracle is R's table for the same model, with the offset subtracted from the response.
    return case.build_problem(
        f"""result <- lapply(list(one = anova(fit, test = "{anova_test}"),
                        two = anova(fit, {case.format_r_call(larger)}, test = "{anova_test}"),
                        drop = drop1(fit, {options}), add = add1(fit, ~ . + {extra}, {options})),
                   function(x) printed(print(x)))
        if (!is.null(fit$offset) && !attr(terms(fit), "intercept")) {{
          d <- transform(d, y = y - fit$offset, o = 0)
          result$oracle <- list(drop = printed(print(drop1({case.format_r_call()}, {options}))))
        }}
        result""",
        compute_actual,
        rules=(_DROP_RULE,),
    )


def _get_zero_coefficients(expected):
    coefficients = np.array(expected["coef"], float)
    is_zero = (np.abs(coefficients) < 1e-14).all()
    return {"coef": Approximate(0 * coefficients, 1e-14)} if is_zero else None


_DROP_RULE = Rule(
    "drop1: the last term of a model with an offset and no intercept",
    ("drop",),
    lambda expected: expected.get("oracle"),
)
_STEP_RULES = (
    Rule(
        "step: a last step that raises the AIC", ("path",), lambda expected: expected.get("oracle")
    ),
    Rule("Everywhere", ("coef",), _get_zero_coefficients),
)
# Where R's trace has one step more than its path, the oracle appends the model that R returned.
_R_COMPLETE_PATH = r"""steps <- strsplit(trace, "Step:")[[1]]
if (length(steps) > nrow(fit$anova)) {
  last_table <- steps[length(steps) - 1]
  change <- regmatches(last_table, regexpr("(?m)^[-+] [^ ]+", last_table, perl = TRUE))
  previous <- tail(fit$anova, 1)
  fit$anova[length(steps), ] <- list(
    change, df.residual(fit) - previous$`Resid. Df`, abs(deviance(fit) - previous$`Resid. Dev`),
    df.residual(fit), deviance(fit), extractAIC(fit, k = k)[2])
  result$oracle <- list(path = printed(print(fit$anova)))
}"""


def generate_stepwise_search(random):
    case = _generate_case(
        random, allow_missing=False, terms=["a", "b", "c", "long.name", "f", "g", "a * g"]
    )
    if case.family and case.family[0].startswith("quasi"):
        case.family = case.family[0].removeprefix("quasi"), case.family[1]
    if case.has_offset:
        case.formula = case.formula.replace(" + 0", "")  # R's empty model omits the offset.
    direction = str(random.choice(["both", "backward", "forward"]))
    upper = str(random.choice(["~ .", "~ . + a + b + c + f + log(u)", "~ . + (a + b + g)^2"]))
    k = float(random.choice([2, 1, 4]))

    def compute_actual():
        fit, trace = _capture_output(
            lambda: rs.step(case.fit_model(), upper, direction=direction, k=k)
        )
        return {"trace": trace, "path": str(fit.anova), "coef": fit.coef()}

    return case.build_problem(
        f"""trace <- printed(fit <- step(fit, {upper}, direction = "{direction}", k = {k}))
        result <- list(trace = trace, path = printed(print(fit$anova)), coef = coef(fit))
        k <- {k}; {_R_COMPLETE_PATH}
        result""",
        compute_actual,
        rules=_STEP_RULES,
    )


def generate_cross_validation(random):
    case = _generate_case(
        random, "glm", allow_missing=False, terms=[*_TERMS, "splines::ns(u, df = 3)"]
    )
    fold_count = int(random.choice([2, 5, 10, 37, len(case.frame)]))
    use_absolute_error = random.rand() < 0.3

    def compute_actual():
        cost = (lambda y, mean: np.abs(y - mean).mean()) if use_absolute_error else None
        result = rs.cv_glm(case.frame, case.fit_model(), cost, K=fold_count)
        return {"delta": result.delta, "K": result.K, "after": rs.runif(1)}

    cost = "cost = function(y, mean) mean(abs(y - mean)), " if use_absolute_error else ""
    return case.build_problem(
        f"""cv <- boot::cv.glm(d, fit, {cost}K = {fold_count})
        list(delta = cv$delta, K = cv$K, after = runif(1))""",
        compute_actual,
    )


def generate_collinearity(random):
    case = _generate_case(random, terms=_TERMS[:9])
    use = str(random.choice(["everything", "complete.obs", "pairwise.complete.obs"]))
    method = str(random.choice(["pearson", "spearman", "kendall"]))
    case.formula = case.formula.replace(" + I(2 * b)", "") + " + w + c"

    def compute_actual():
        frame = case.frame
        return {
            "vif": rs.vif(case.fit_model()),
            "among": rs.cor(frame[["a", "b", "w"]], use=use, method=method),
            "between": rs.cor(frame[["a", "u"]], frame[["c", "w"]], use, method),
        }

    return case.build_problem(
        f"""list(vif = suppressMessages(car::vif(fit)),
                 among = cor(d[c("a", "b", "w")], use = "{use}", method = "{method}"),
                 between = cor(d[c("a", "u")], d[c("c", "w")], "{use}", "{method}"))""",
        compute_actual,
    )


def generate_principal_components(random):
    n, p = random.choice([6, 30, 200, 4000]), random.randint(2, 10)
    x = random.standard_normal((n, p)) @ random.standard_normal((p, p)) + random.randint(0, 50, p)
    center, scale = bool(random.rand() < 0.8), bool(random.rand() < 0.5)
    rank = int(random.randint(1, min(n - 1, p) + 1))

    def compute_actual():
        fit = rs.prcomp(x, center=center, scale_=scale, rank_=rank)
        return {
            "sdev": fit.sdev,
            "summary": str(fit.summary()),
            "rotation": fit.rotation,
            "scores": fit.x[:3],
            "new": fit.predict(x[:2] + 1),
        }

    options = f"center = {str(center).upper()}, scale. = {str(scale).upper()}, rank. = {rank}"
    return Problem(
        inputs={"x": x},
        r=f"""fit <- prcomp(x, {options})
        list(sdev = fit$sdev, summary = printed(print(summary(fit))), rotation = fit$rotation,
             scores = fit$x[1:3, ], new = predict(fit, x[1:2, ] + 1))""",
        compute_actual=compute_actual,
    )


GENERATORS = {
    "linear": generate_lm_fit,
    "generalised": generate_glm_fit,
    "intervals": generate_intervals,
    "tables": generate_anova_tables,
    "stepwise": generate_stepwise_search,
    "validation": generate_cross_validation,
    "filters": generate_collinearity,
    "components": generate_principal_components,
}
