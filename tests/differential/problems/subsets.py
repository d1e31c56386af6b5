"""`fit.rss`, Mallows' Cp, the subset plots, the trace of pls, and `princomp`."""

import contextlib
import io

import matplotlib.figure
import numpy as np
import pandas as pd

import pyrstats as rs
from pyleaps import Cpplot, leaps, regsubsets, subsets
from pypls import plsr
from tests.differential.problem import Problem

_NAMES = ["Income", "Limit", "limit2", "cyl", "carb", "Life.Exp", "StudentYes", "x1", "x10", "area"]
# Evaluates `plot`, and returns the labels and coordinates that it passes to `text`.
_RECORD_TEXT = """function(plot) {
  record <- new.env()
  suppressMessages(trace("text.default", where = asNamespace("graphics"), print = FALSE,
    tracer = bquote(assign("rows", rbind(.(record)$rows, data.frame(x, y, labels)), .(record)))))
  on.exit(suppressMessages(untrace("text.default", where = asNamespace("graphics"))))
  force(plot)
  list(x = record$rows$x, y = record$rows$y, labels = paste(record$rows$labels, collapse = " "))
}"""


def draw_frame(random):
    n, p = random.choice([15, 40, 300]), random.randint(4, 9)
    x = random.standard_normal((n, p)) @ (np.eye(p) + random.rand(p, p)) + random.randint(0, 9, p)
    frame = pd.DataFrame(x, columns=random.choice(_NAMES, p, replace=False).tolist())
    return frame.assign(y=x @ random.standard_normal(p) / 4 + random.standard_normal(n))


def format_r_bool(value):
    return str(bool(value)).upper()


def create_axes():
    return matplotlib.figure.Figure().add_subplot()


def read_labels(ax):
    x, y = np.transpose([text.get_position() for text in ax.texts])
    return {"x": x, "y": y, "labels": " ".join(text.get_text() for text in ax.texts)}


def generate_rss_path(random):
    frame, method = draw_frame(random), str(random.choice(["forward", "backward"]))
    intercept, nvmax = bool(random.rand() < 0.7), int(random.randint(2, 9))
    names = random.permutation(frame.columns[:-1]).tolist()
    forced = (
        {"force_in": names[0], "force_out": names[1]} if intercept and random.rand() < 0.5 else {}
    )
    r_forced = "".join(f', {key.replace("_", ".")} = "{name}"' for key, name in forced.items())
    options = {"nvmax": nvmax, "method": method, "intercept": intercept, **forced}
    return Problem(
        inputs={"d": frame},
        r=f"""fit <- leaps::regsubsets(as.matrix(d[-ncol(d)]), d$y, nvmax = {nvmax},
          method = "{method}", intercept = {format_r_bool(intercept)}{r_forced})
        list(rss = fit$rss, text = printed(print(fit$rss)))""",
        compute_actual=lambda: {
            "rss": (rss := regsubsets("y ~ .", data=frame, **options).rss),
            "text": str(rss),
        },
    )


def generate_mallows_cp(random):
    frame = draw_frame(random)
    terms = random.choice(frame.columns[:-1], random.randint(1, 4), replace=False)
    formula = f"y ~ {' + '.join(terms)}{random.choice(['', ' - 1'])}"
    return Problem(
        inputs={"d": frame},
        r=f"list(cp = olsrr::ols_mallows_cp(lm({formula}, d), lm(y ~ ., d)))",
        compute_actual=lambda: {
            "cp": rs.ols_mallows_cp(rs.lm(formula, frame), rs.lm("y ~ .", frame))
        },
    )


def generate_subsets_plot(random):
    frame, statistic = draw_frame(random), str(random.choice(["bic", "cp", "adjr2", "rsq", "rss"]))
    nbest, abbrev, min_size = random.randint(1, [4, 6, 4]).tolist()

    def compute_actual():
        fit, ax = regsubsets("y ~ .", data=frame, nbest=nbest), create_axes()
        table = subsets(fit, None, abbrev, min_size, legend=False, statistic=statistic, ax=ax)
        return read_labels(ax) | {"legend": str(table)}

    return Problem(
        inputs={"d": frame},
        r=f"""fit <- leaps::regsubsets(y ~ ., d, nbest = {nbest})
        drawn <- ({_RECORD_TEXT})(table <- car::subsets(fit, abbrev = {abbrev},
          min.size = {min_size}, legend = FALSE, statistic = "{statistic}"))
        c(drawn, legend = printed(print(table)))""",
        compute_actual=compute_actual,
    )


def generate_cp_plot(random):
    frame, nbest = draw_frame(random), int(random.randint(1, 11))
    x, y = frame.iloc[:, :-1], frame["y"]
    return Problem(
        inputs={"d": frame},
        r=f"({_RECORD_TEXT})(faraway::Cpplot(leaps::leaps(d[-ncol(d)], d$y, nbest = {nbest})))",
        compute_actual=lambda: read_labels(Cpplot(leaps(x, y, nbest=nbest), ax=create_axes())),
    )


def generate_segment_trace(random):
    frame, validation = draw_frame(random), str(random.choice(["CV", "LOO"]))

    def compute_actual():
        with contextlib.redirect_stdout(io.StringIO()) as output:
            plsr("y ~ .", 2, data=frame, validation=validation, trace=True)
        return {"text": output.getvalue().removesuffix("\n"), "next": rs.runif(1)}

    return Problem(
        inputs={"d": frame},
        r=f"""list(text = printed(fit <- pls::plsr(y ~ ., 2, data = d, validation = "{validation}",
          trace = TRUE)), `next` = runif(1))""",
        compute_actual=compute_actual,
    )


def generate_princomp(random):
    frame, cor = draw_frame(random), bool(random.rand() < 0.5)
    cutoff, form = (
        random.choice([0, 0.1, 0.3]),
        random.choice(["frame", "matrix", "formula", "covmat"]),
    )
    x = frame.to_numpy() if form == "matrix" else frame
    newdata, arguments, r_arguments = x[:2] + 1, {"x": x}, "x"
    if form == "formula":
        x = frame.assign(y=frame["y"].mask(frame.index == 5))
        arguments = {"x": "~ .", "data": x, "na_action": "na.exclude"}
        r_arguments = "~ ., x, na.action = na.exclude"
    elif form == "covmat":
        arguments["covmat"] = {"cov": x.cov(), "center": x.median(), "n_obs": len(x)}
        r_arguments = "x, covmat = list(cov = cov(x), center = sapply(x, median), n.obs = nrow(x))"

    def compute_actual():
        fit = rs.princomp(cor=cor, **arguments)
        return {name: getattr(fit, name) for name in ("sdev", "center", "scale", "loadings")} | {
            "scores": fit.scores[:7],
            "new": fit.predict(newdata),
            "text": str(fit).partition("Standard deviations:")[2],
            "summary": fit.summary(loadings=True, cutoff=cutoff).text(),
            "loadings_text": str(rs.loadings(fit)),
        }

    return Problem(
        inputs={"x": x, "new": newdata},
        r=f"""fit <- princomp({r_arguments}, cor = {format_r_bool(cor)})
        list(sdev = fit$sdev, center = fit$center, scale = fit$scale,
          loadings = unclass(fit$loadings), scores = fit$scores[1:7, ], new = predict(fit, new),
          text = sub("(?s)^.*?Standard deviations:", "", printed(print(fit)), perl = TRUE),
          summary = printed(print(summary(fit, loadings = TRUE, cutoff = {cutoff}))),
          loadings_text = printed(print(fit$loadings)))""",
        compute_actual=compute_actual,
    )


GENERATORS = {
    "rss_path": generate_rss_path,
    "mallows_cp": generate_mallows_cp,
    "subsets_plot": generate_subsets_plot,
    "cp_plot": generate_cp_plot,
    "segment_trace": generate_segment_trace,
    "princomp": generate_princomp,
}
