"""caret: splits, confusion matrices, and complete tuning runs with their text and random state."""

import json

import numpy as np
import pandas as pd

import pycaret_port as caret
from pyrstats import runif, set_seed
from tests.differential.problem import Problem
from tests.differential.rule import MAX_RELATIVE_RADIUS, Approximate, Rule, Tokens, parse_number
from tests.support.agreement import measure_disagreement
from tests.support.synthetic import draw_correlated_columns

_LABELS = ["yes", "No", "maybe", "B", "a b", "_x", "10", "9"]


def _format_r_value(value):
    """Format `value` as R code."""
    if isinstance(value, dict):
        return ", ".join(f"{name} = {_format_r_value(item)}" for name, item in value.items())
    if isinstance(value, list):
        return f"c({', '.join(map(_format_r_value, value))})"
    return str(value).upper() if isinstance(value, bool) else json.dumps(value)


def _choose(random, *options):
    return options[random.randint(len(options))]


def _compute_checksums(row_sets):
    return [float((rows + 1.0) @ np.sqrt(np.arange(len(rows)) + 1)) for rows in row_sets.values()]


_R_CHECKSUMS = "checksums <- function(s) vapply(s, function(r) sum(r * sqrt(seq_along(r))), 0)"


def _draw_outcome(random, n):
    style = random.randint(5)
    if style == 0:
        levels = list(random.permutation(_LABELS)[: random.randint(2, 6)])
        return pd.Categorical(np.r_[levels, random.choice(levels, n)][:n], levels)
    if style == 1:
        return np.r_[0.0, 9.0, random.poisson(_choose(random, 0.3, 2, 20), n - 2)]
    y = random.standard_normal(n) + _choose(random, 0, 0, 3, -3, 1e4)
    return (np.round(y, 1) if style == 2 else y) * 10.0 ** random.randint(-5, 7)


def generate_splits(random):
    n = int(_choose(random, 7, 12, 30, 101, 400))
    y, k, times = _draw_outcome(random, n), int(random.randint(2, 13)), int(random.randint(1, 4))
    p, groups = _choose(random, 0.3, 0.5, 0.7, 0.75, 0.8), int(random.randint(2, 8))
    group = random.permutation(np.arange(n) % 7)
    window = {"initialWindow": n - 5, "horizon": times, "fixedWindow": k % 2 == 0, "skip": k % 3}

    def compute_actual():
        sets = {
            "folds": caret.createFolds(y, k),
            "multi": caret.createMultiFolds(y, k, times),
            "partition": caret.createDataPartition(y, times, p, groups=groups),
            "boot": caret.createResample(y, times),
            "groups": caret.groupKFold(group, groups),
            **caret.createTimeSlices(y, **window),
        }
        checksums = {name: _compute_checksums(rows) for name, rows in sets.items()}
        names = " ".join(" ".join(rows) for rows in sets.values())
        return checksums | {"names": names, "after": runif(1)}

    return Problem(
        inputs={"y": y, "group": group},
        r=f"""library(caret); {_R_CHECKSUMS}
        sets <- c(list(folds = createFolds(y, {k}), multi = createMultiFolds(y, {k}, {times}),
                       partition = createDataPartition(y, {times}, {p}, groups = {groups}),
                       boot = createResample(y, {times}), groups = groupKFold(group, {groups})),
                  createTimeSlices(y, {_format_r_value(window)}))
        c(lapply(sets, checksums), names = paste(unlist(lapply(sets, names)), collapse = " "),
          after = runif(1))""",
        compute_actual=compute_actual,
        tolerance=1e-13,
    )


def generate_confusion(random):
    levels = list(random.permutation(_LABELS)[: _choose(random, 2, 2, 3, 6)])
    n, probabilities = int(_choose(random, 3, 10, 50, 3000)), random.dirichlet(np.ones(len(levels)))
    observed = random.choice(levels, n, p=probabilities)
    predicted = np.where(random.rand(n) < random.rand(), observed, random.choice(levels, n))
    obs, pred = pd.Categorical(observed, levels), pd.Categorical(predicted, levels)
    options = {"mode": _choose(random, "sens_spec", "prec_recall", "everything")}
    if len(levels) == 2:
        options |= _choose(random, {}, {"positive": str(levels[1])}, {"prevalence": 0.2})

    def compute_actual():
        result = caret.confusionMatrix(pred, obs, **options)
        return {
            "text": str(result),
            "overall": result.overall,
            "byClass": result.byClass,
            "post": caret.postResample(pred, obs),
        }

    return Problem(
        inputs={"pred": pred, "obs": obs},
        r=f"""library(caret); m <- confusionMatrix(pred, obs, {_format_r_value(options)})
        list(text = printed(print(m)), overall = m$overall, byClass = m$byClass,
             post = postResample(pred, obs))""",
        compute_actual=compute_actual,
    )


def _draw_frame(random, class_count):
    n, p = int(random.randint(60, 120)), int(random.randint(4, 9))
    x = draw_correlated_columns(random, n, p, random.uniform(0, 0.7))
    y = x @ (random.standard_normal(p) * 0.5) + random.standard_normal(n)
    x = np.round(x, _choose(random, 1, 4)) * 10.0 ** random.randint(-1, 2, p) + random.randint(
        0, 9, p
    )
    frame = pd.DataFrame(x, columns=[f"x{j + 1}" for j in range(p)])
    if random.rand() < 0.5:
        frame["group"] = pd.Categorical(np.array(["u", "v", "w"])[random.permutation(n) % 3])
    if class_count:
        levels = list(random.permutation(["yes", "No", "maybe"])[:class_count])
        ranks = (y + 1.5 * random.standard_normal(n)).argsort().argsort()
        # Unequal classes: between equal ones, rounding decides what R's null model predicts.
        y = pd.Categorical.from_codes(((ranks / n) ** 1.4 * class_count).astype(int), levels)
    return frame.assign(y=y)


def _draw_control(random, n):
    number = int(random.randint(2, 6))
    scheme = _choose(
        random,
        {"method": "cv", "number": number + 1},
        {"method": "cv", "number": number + 2},
        {"method": "repeatedcv", "number": 3, "repeats": 2},
        {"method": "boot", "number": number},
        {"method": "boot632", "number": number},
        {"method": "LGOCV", "number": number, "p": 0.7},
        {"method": "timeslice", "initialWindow": n - 24, "horizon": 16, "skip": 2},
        {"method": "none"},
        {"method": _choose(random, "LOOCV", "cv", "cv")},
    )
    rules = ["best", "tolerance", "best" if scheme["method"] == "LOOCV" else "oneSE"]
    search = "random" if scheme["method"] != "none" and random.rand() < 0.15 else "grid"
    return scheme | {"selectionFunction": _choose(random, *rules), "search": search}


def _draw_tuning(random, method, is_resampled):
    """Draw `tuneLength`, or the columns of a grid."""
    if random.rand() < 0.5 or method == "glm" or not is_resampled:
        return {"tuneLength": int(random.randint(1, 4)) if is_resampled else 1}, None
    if method == "glmnet":
        alphas = _choose(random, [1], [0, 0.5], [0.9, 0.2])
        return {}, {"alpha": alphas, "lambda": np.round(random.rand(3) ** 3 / 9, 5).tolist()}
    if method == "lm":
        return {}, {"intercept": [True, False]}
    sizes = (1 + random.permutation(4)[: random.randint(1, 5)]).tolist()
    return {}, {"nvmax" if method.startswith("leap") else "ncomp": sizes}


_NUMERIC_FIELDS = ("results", "predicted", "importance")


def _widen_to_rounding_error(expected):
    """Return R's fields within 10 times the change in R when the last bits of the data change."""
    fields = {name: np.array(expected[name], float) for name in _NUMERIC_FIELDS}
    relative_radius = 10 * measure_disagreement(expected["oracle"], fields)[0]
    if not 1e-8 < relative_radius < np.inf:
        return None
    relative_radius = min(relative_radius, MAX_RELATIVE_RADIUS)

    def widen_token(token):
        if not (number := parse_number(token)) or number[1] > 1e-6 * abs(number[0]):
            return token
        return Approximate(number[0], min(relative_radius, 9e-6) * abs(number[0]) + number[1] / 2)

    return {"text": Tokens([*map(widen_token, expected["text"].split())])} | {
        name: Approximate(values, relative_radius * np.nanmax(np.abs(values)))
        for name, values in fields.items()
    }


_SEPARATION_RULE = Rule(
    "Classes that are nearly separated", (*_NUMERIC_FIELDS, "text"), _widen_to_rounding_error
)


def _generate_training(random, method, class_count):
    frame = _draw_frame(random, class_count)
    control = _draw_control(random, len(frame))
    options, grid = _draw_tuning(random, method, control["method"] != "none")
    options |= _choose(random, {}, {}, {"preProcess": ["center", "scale"]}, {"preProcess": "scale"})
    summary = _choose(random, "defaultSummary", "mnLogLoss", "twoClassSummary")
    if not class_count or (class_count > 2 and summary == "twoClassSummary"):
        summary = "defaultSummary"
    metrics = {"mnLogLoss": ["logLoss"], "twoClassSummary": ["ROC", "Sens"]}
    default_metrics = ["Accuracy", "Kappa"] if class_count else ["RMSE", "RMSE", "MAE", "Rsquared"]
    options["metric"] = _choose(random, *metrics.get(summary, default_metrics))
    control["classProbs"] = bool(class_count) and (
        summary != "defaultSummary" or random.rand() < 0.5
    )
    is_weighted = random.rand() < 0.3 and "pls" not in method and method != "pcr"
    w = random.randint(1, 4, len(frame)).astype(float) if is_weighted else None
    prediction_type = "prob" if class_count else "raw"
    seed = int(random.randint(10**6))

    def compute_actual():
        set_seed(seed)
        settings = caret.trainControl(**control, summaryFunction=summary)
        candidates = grid and caret.expand_grid(grid)
        fit = caret.train(
            "y ~ .", frame, method, weights=w, trControl=settings, tuneGrid=candidates, **options
        )
        columns = [*fit.perfNames, *(f"{name}SD" for name in fit.perfNames)]
        return {
            "after": runif(1),
            "text": str(fit),
            "results": fit.results.filter(columns).to_numpy(float),
            "predicted": fit.predict(frame[:4], prediction_type),
            "importance": caret.varImp(fit, scale=False).importance,
        }

    r_grid = f"tuneGrid = expand.grid({_format_r_value(grid)})," if grid else ""
    return Problem(
        inputs={"frame": frame, "w": w},
        r=f"""library(caret)
        get_fields <- function(frame) {{
          set.seed({seed})
          fit <- train(y ~ ., frame, method = "{method}", weights = w, {r_grid}
                       {_format_r_value(options)},
                       trControl = trainControl({_format_r_value(control)},
                                                summaryFunction = {summary}))
          columns <- intersect(c(fit$perfNames, paste0(fit$perfNames, "SD")), names(fit$results))
          list(after = runif(1), text = printed(print(fit)),
               results = as.matrix(fit$results[columns]),
               predicted = as.matrix(predict(fit, frame[1:4, ], "{prediction_type}")),
               importance = as.matrix(varImp(fit, scale = FALSE)$importance))
        }}
        result <- get_fields(frame)
        if ({class_count} > 2) {{
          frame[1:4] <- frame[1:4] * (1 + 1e-15 * sin(seq_len(nrow(frame))))
          result$oracle <- get_fields(frame)[{_format_r_value(list(_NUMERIC_FIELDS))}]
        }}
        result""",
        compute_actual=compute_actual,
        tolerance=1e-7 if method == "glmnet" else 1e-8,
        rules=(_SEPARATION_RULE,) if class_count > 2 else (),
    )


def generate_regression(random):
    return _generate_training(
        random, _choose(random, "leapForward", "leapBackward", "glmnet", "lm", "glm"), 0
    )


def generate_components(random):
    return _generate_training(
        random, _choose(random, "pcr", "pcr", "pls", "pls", "simpls", "kernelpls"), 0
    )


def generate_classification(random):
    return _generate_training(random, *_choose(random, ("glm", 2), ("glmnet", 2), ("glmnet", 3)))


GENERATORS = {
    "splits": generate_splits,
    "confusion": generate_confusion,
    "regression": generate_regression,
    "components": generate_components,
    "classification": generate_classification,
}
