"""pROC, ROCR, the Metrics package and caTools' `sample.split`."""

import math

import numpy as np
import pandas as pd

import pyrstats as rs
from pyrstats.roc_curves.measures import MEASURES
from tests.differential.problem import Problem
from tests.differential.rule import Refusal, Rule

_R_TEXT = "text <- function(x) capture.output(print(x))\n"


def _generate_frame(random, missing_rate=0.0):
    row_count = random.randint(30, 150)
    is_case = random.permutation(np.arange(row_count) < row_count * random.uniform(0.25, 0.75))
    classes = [(0, 1), ("no", "yes"), (False, True), (-1, 1)][random.randint(4)]
    frame = pd.DataFrame({"y": np.array(classes)[1 * is_case]})
    sign = random.choice([-1, 1])
    for name in ("a", "b"):
        scores = sign * (random.standard_normal(row_count) + random.uniform(0.3, 1.5) * is_case)
        scores = scores.round(random.choice([0, 1, 12]))
        frame[name] = np.where(random.rand(row_count) < missing_rate, np.nan, scores)
    return frame


def _format_r_value(value):
    if isinstance(value, list):
        return f"c({', '.join(map(_format_r_value, value))})"
    return str(value).upper() if isinstance(value, bool) else repr(value)


def _format_r_options(options):
    return "".join(f", {k.replace('_', '.')} = {_format_r_value(v)}" for k, v in options.items())


def generate_roc_problem(random):
    frame = _generate_frame(random, random.choice([0, 0.1]))
    if random.rand() < 0.2:
        frame["a"] = pd.cut(frame["a"], [-9, -1, 0, 1, 9], labels=["w", "x", "y", "z"])
    scale = int(random.choice([1, 100]))
    options = {"percent": scale == 100, "direction": str(random.choice(["auto", "<", ">"]))}
    options |= {"ci": bool(random.rand() < 0.5), "quiet": True}
    partial = {
        "partial_auc": [scale * float(x) for x in random.choice(21, 2, replace=False) / 20],
        "partial_auc_focus": str(random.choice(["sp", "se"])),
        "partial_auc_correct": bool(random.rand() < 0.5),
        "allow_invalid_partial_auc_correct": True,
    }
    level = float(random.choice([0.8, 0.95, 0.995]))

    def compute_actual():
        curve = rs.roc("y ~ a", frame, **options)
        area, interval = rs.auc(curve, **partial), rs.ci_auc(curve, conf_level=level)
        fields = ("thresholds", "sensitivities", "specificities", "cases", "controls")
        return {name: getattr(curve, name) for name in fields} | {
            "numbers": [curve.auc, area, *interval],
            "text": [*curve.text().split("\n")[4:], repr(area), interval.text()],
        }

    return Problem(
        inputs={"frame": frame},
        r=f"""{_R_TEXT} curve <- pROC::roc(y ~ a, frame{_format_r_options(options)})
        area <- pROC::auc(curve{_format_r_options(partial)})
        interval <- pROC::ci.auc(curve, conf.level = {level})
        fields <- c("thresholds", "sensitivities", "specificities", "cases", "controls")
        c(lapply(curve[fields], as.numeric), list(numbers = c(curve$auc, area, interval),
          text = c(tail(text(curve), {2 + options["ci"]}), text(area), text(interval))))""",
        compute_actual=compute_actual,
    )


def _drop_dominated_points(expected):
    points = np.array(expected["maxima"], float)
    is_maximum = [(points[:, 1:] >= point[1:]).all(axis=1).sum() == 1 for point in points]
    return {"maxima": points[is_maximum]}


def _has_no_threshold_in_bounds(frame, options):
    table = rs.roc(frame["y"], frame["a"], percent=options["percent"], quiet=True).tidy()
    rates = table["specificity" if options["partial_auc_focus"] == "sp" else "sensitivity"]
    return not rates.between(*sorted(options["partial_auc"])).any()


def generate_coords_problem(random):
    frame, scale = _generate_frame(random), int(random.choice([1, 100]))
    options = {"percent": scale == 100, "quiet": True}
    if random.rand() < 0.3:
        options["partial_auc"] = [scale * random.uniform(0.6, 1), scale * random.uniform(0, 0.4)]
        options["partial_auc_focus"] = str(random.choice(["sp", "se"]))
    best = {"best_method": str(random.choice(["youden", "closest.topleft"]))}
    # Rounding breaks R's ties for the best threshold. Coprime class sizes exclude them.
    if math.gcd(*frame["y"].value_counts()) > 1 or random.rand() < 0.5:
        best["best_weights"] = [random.uniform(0.5, 3), random.uniform(0.2, 0.8)]
    rates = [0, scale, *(scale * random.rand(3)).tolist()]
    queries = {
        "all": {"x": "all"},
        "maxima": {"x": "local maximas"},
        "best": {"x": "best", **best},
        "thresholds": {"x": [0, 1, -9, random.standard_normal()]},
        "specificities": {"x": rates, "input": "sp"},
        "sensitivities": {"x": rates, "input": "se"},
    }

    def compute_actual():
        curve = rs.roc(frame["y"], frame["a"], **options)
        tables = {name: rs.coords(curve, ret="all", **query) for name, query in queries.items()}
        return {name: table.to_numpy()[:, :3] for name, table in tables.items()} | {
            "columns": list(tables["best"]),
            "measures": tables["thresholds"].to_numpy(),
            "text": repr(rs.coords(curve, **queries["sensitivities"])).split("\n"),
        }

    calls = ", ".join(f"{k} = locate(curve{_format_r_options(v)})" for k, v in queries.items())
    return Problem(
        inputs={"frame": frame},
        r=f"""{_R_TEXT} curve <- pROC::roc(frame$y, frame$a{_format_r_options(options)})
        locate <- function(...) unname(as.matrix(pROC::coords(...)))
        measures <- pROC::coords(curve{_format_r_options(queries["thresholds"])}, ret = "all")
        list({calls}, columns = names(measures), measures = unname(as.matrix(measures)),
             text = text(pROC::coords(curve{_format_r_options(queries["sensitivities"])})))""",
        compute_actual=compute_actual,
        rules=(Rule("ROC curves", ("maxima",), _drop_dominated_points),),
        refusals=(Refusal("no threshold", lambda: _has_no_threshold_in_bounds(frame, options)),),
    )


def generate_roc_test_problem(random):
    frame = _generate_frame(random, random.choice([0, 0.1]))
    start = int(random.choice([0, 0, 5]))
    curve_options = {"percent": bool(random.rand() < 0.3), "quiet": True}
    options = {"alternative": str(random.choice(["two.sided", "less", "greater"]))}
    options |= {"method": "delong", "conf_level": float(random.choice([0.9, 0.95]))}
    if random.rand() < 0.2:
        options["paired"] = False

    def compute_actual():
        first = rs.roc(frame["y"], frame["a"], **curve_options)
        second = rs.roc(frame["y"][start:], frame["b"][start:], **curve_options)
        test = rs.roc_test(first, second, **options)
        numbers = [*test.statistic, *test.estimate, *(test.interval or test.parameter)]
        return {"numbers": numbers, "p": test.p_value, "text": test.text().split("\n")}

    return Problem(
        inputs={"frame": frame, "rest": frame[start:]},
        r=f"""{_R_TEXT} roc1 <- pROC::roc(frame$y, frame$a{_format_r_options(curve_options)})
        roc2 <- pROC::roc(rest$y, rest$b{_format_r_options(curve_options)})
        test <- pROC::roc.test(roc1, roc2{_format_r_options(options)})
        list(numbers = unname(with(test, c(statistic, estimate, test$conf.int, test$parameter))),
             p = unname(test$p.value), text = text(test))""",
        compute_actual=compute_actual,
    )


def generate_performance_problem(random):
    frame = _generate_frame(random)
    labels = np.unique(frame["y"], return_inverse=True)[1]
    run_count = random.randint(1, 3)
    scores = 1 / (1 + np.exp(-frame[["a", "b"]].to_numpy()[:, :run_count]))
    labels = np.tile(labels[:, None], run_count)
    queries = {name: {"measure": name} for name in MEASURES if name not in ("cutoff", "prbe")}
    # ROCR's "aucpr" is wrong after the first group of over 2 tied positives.
    tie_sizes = [np.unique(x[labels[:, 0] == 1], return_counts=True)[1] for x in scores.T]
    if any((sizes > 2).sum() > 1 for sizes in tie_sizes):
        del queries["aucpr"]
    queries["cal"]["window_size"] = random.randint(2, 20)
    queries["f"]["alpha"] = random.rand()
    queries["cost"] |= {"cost_fp": random.rand(), "cost_fn": 2}
    queries["partial"] = {"measure": "auc", "fpr_stop": random.uniform(0.1, 1)}
    for name, x_measure in {"tpr": "fpr", "prec": "rec", "lift": "rpp"}.items():
        queries[name]["x_measure"] = x_measure

    def compute_actual():
        pairs = rs.prediction(scores, labels)
        results = {name: rs.performance(pairs, **query) for name, query in queries.items()}
        return {
            name: np.concatenate([*result.x_values, *result.y_values, *result.alpha_values])
            for name, result in results.items()
        } | {"text": "\n".join(result.text() for result in [pairs, *results.values()]).split("\n")}

    # ROCR can repeat the last point of "ecost", and keep collinear points in "rch".
    calls = ", ".join(f"{k} = measure(pairs{_format_r_options(v)})" for k, v in queries.items())
    return Problem(
        inputs={"scores": scores, "labels": labels},
        r=f"""{_R_TEXT} pairs <- ROCR::prediction(scores, labels); measure <- ROCR::performance
        results <- list({calls})
        is_vertex <- Map(function(x, y) c(TRUE, abs(diff(atan2(diff(y), diff(x)))) > 1e-9, TRUE),
                         results$rch@x.values, results$rch@y.values)
        results$rch@x.values <- Map(`[`, results$rch@x.values, is_vertex)
        results$rch@y.values <- Map(`[`, results$rch@y.values, is_vertex)
        is_distinct <- lapply(results$ecost@x.values, function(x) c(TRUE, diff(x) > 1e-12))
        results$ecost@x.values <- Map(`[`, results$ecost@x.values, is_distinct)
        results$ecost@y.values <- Map(`[`, results$ecost@y.values, is_distinct)
        c(lapply(results, function(x) unname(unlist(c(x@x.values, x@y.values, x@alpha.values)))),
          list(text = unname(unlist(lapply(c(pairs, results), text)))))""",
        compute_actual=compute_actual,
    )


def generate_metrics_problem(random):
    actual, predicted = random.exponential(10 ** random.uniform(-2, 4), (2, random.randint(1, 50)))
    if random.rand() < 0.2:
        actual[0] = random.choice([0, np.nan, -3])
    names = ("rmse", "mse", "mae", "mape", "rmsle")
    calls = ", ".join(f"{name} = Metrics::{name}(actual, predicted)" for name in names)
    return Problem(
        inputs={"actual": actual, "predicted": predicted},
        r=f"list({calls})",
        compute_actual=lambda: {name: getattr(rs, name)(actual, predicted) for name in names},
    )


def generate_sample_split_problem(random):
    row_count = random.randint(8, 120)
    y = random.randint(0, random.choice([1, 2, 3, 10, 1000]), row_count).astype(float)
    if random.rand() < 0.2:
        y[random.randint(row_count, size=2)] = np.nan
    ratio = random.randint(1, row_count - 2) if random.rand() < 0.4 else random.randint(1, 20) / 20
    inputs = {"y": y}
    if random.rand() < 0.3:
        inputs["group"] = random.randint(0, row_count // 3, row_count)
    return Problem(
        inputs=inputs,
        r=f"""mask <- caTools::sample.split(y, {ratio}{", group" * ("group" in inputs)})
        list(mask = as.numeric(mask), stream = runif(1))""",
        compute_actual=lambda: {
            "mask": 1 * rs.sample_split(y, ratio, inputs.get("group")),
            "stream": rs.runif(1),
        },
    )


GENERATORS = {
    "roc": generate_roc_problem,
    "coords": generate_coords_problem,
    "roc_test": generate_roc_test_problem,
    "performance": generate_performance_problem,
    "metrics": generate_metrics_problem,
    "sample_split": generate_sample_split_problem,
}
