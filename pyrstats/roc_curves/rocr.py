"""ROCR's `prediction` and `performance`, and their results."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pyrstats.results import Result
from pyrstats.results.r_object import RObject
from pyrstats.roc_curves.inputs import convert_scores, encode_labels, select_classes
from pyrstats.roc_curves.measures import MEASURES, Measure, Run
from pyrstats.typing import Axes, MatrixLike, VectorLike
from pyrstats.validation import check_finite, get_shared_index, validate_bool, validate_choice
lazy from pyrstats.roc_curves.performance_plot import draw_performance

_COUNT_NAMES = ("cutoffs", "fp", "tp", "tn", "fn")


def _define_slot(name: str) -> Any:
    """Return a property that lists a copy of the attribute `name` of each run."""
    return property(lambda self: [getattr(run, name).copy() for run in self._runs])


def _stack_runs(columns: dict[str, list[np.ndarray]]) -> pd.DataFrame:
    lengths = [len(values) for values in next(iter(columns.values()))]
    stacked = {name: np.concatenate(runs) for name, runs in columns.items()}
    return pd.DataFrame({"run": np.repeat(np.arange(len(lengths)), lengths), **stacked})


@dataclass(frozen=True, eq=False, repr=False)
class RocrPrediction(Result, kind="pyrstats.RocrPrediction"):
    """Scores and their confusion counts, as ROCR's class `prediction`.

    Every attribute but `levels` is a list with one element per run.

    Attributes
    ----------
    predictions, labels : list
        The scores, and the classes as ordered factors.
    cutoffs : list of ndarray
        Infinity, then the distinct scores in descending order.
    fp, tp, tn, fn, n_pos_pred, n_neg_pred : list of ndarray
        The counts at each cutoff, where a score at or above it predicts the positive class.
    n_pos, n_neg : list of float
        The size of each class.
    levels : list
        The negative class, then the positive class.

    Examples
    --------
    >>> from pyrstats import prediction
    >>> prediction([0.1, 0.4, 0.8], [0, 1, 1]).tp
    [array([0., 1., 2., 2.])]
    """

    _r_object = RObject("prediction", "@predictions @cutoffs @fp @tp @tn @fn")

    predictions: list[np.ndarray]
    positive_masks: list[np.ndarray]
    levels: list[Any]

    cutoffs = _define_slot("cutoffs")
    fp, tp, tn, fn = map(_define_slot, ("fp", "tp", "tn", "fn"))
    n_pos, n_neg = map(_define_slot, ("n_pos", "n_neg"))
    n_pos_pred, n_neg_pred = map(_define_slot, ("n_pos_pred", "n_neg_pred"))

    @cached_property
    def _runs(self) -> list[Run]:
        pairs = zip(self.predictions, self.positive_masks, strict=True)
        return [Run(scores, mask, self.levels) for scores, mask in pairs]

    @property
    def labels(self) -> list[pd.Categorical]:
        """The classes of each run."""
        dtype = pd.CategoricalDtype(self.levels, ordered=True)
        return [pd.Categorical.from_codes(1 * mask, dtype=dtype) for mask in self.positive_masks]

    def tidy(self) -> pd.DataFrame:
        """Return one row per run and cutoff.

        Returns
        -------
        DataFrame
            The run from 0, the cutoff and the confusion counts.

        Examples
        --------
        >>> from pyrstats import prediction
        >>> list(prediction([0.1, 0.4, 0.8], [0, 1, 1]).tidy())
        ['run', 'cutoff', 'fp', 'tp', 'tn', 'fn']
        """
        return _stack_runs({name.removesuffix("s"): getattr(self, name) for name in _COUNT_NAMES})

    def build_tables(self) -> dict[str, pd.DataFrame]:
        sizes = pd.DataFrame({"n_neg": self.n_neg, "n_pos": self.n_pos}, dtype=int)
        return {"A prediction instance": sizes.rename_axis("run")}

    def text(self) -> str:
        lengths = [len(scores) for scores in self.predictions]
        if len(lengths) == 1:
            return f"A prediction instance\n  with {lengths[0]} data points"
        relation = "equal" if len(set(lengths)) == 1 else "different"
        description = f"{len(lengths)} cross validation runs ({relation} lengths)"
        return f"A prediction instance\n  with {description}"


@dataclass(frozen=True, eq=False, repr=False)
class Performance(Result, kind="pyrstats.Performance"):
    """A performance measure or curve, as ROCR's class `performance`.

    Attributes
    ----------
    x_name, y_name, alpha_name : str
        The names of the two measures, and of the parameter of the curve.
    x_values, y_values, alpha_values : list of ndarray
        Their values in each run. A list that does not apply is empty.

    Examples
    --------
    >>> from pyrstats import performance, prediction
    >>> performance(prediction([1, 3, 2, 4], [0, 0, 1, 1]), "auc").y_values
    [array([0.75])]
    """

    _r_object = RObject("performance", "@x.name @y.name @x.values @y.values @alpha.values")

    x_name: str
    y_name: str
    alpha_name: str
    x_values: list[np.ndarray]
    y_values: list[np.ndarray]
    alpha_values: list[np.ndarray]

    def plot(
        self,
        *,
        colorize: bool = False,
        print_cutoffs_at: VectorLike | None = None,
        add: bool = False,
        **options: Any,
    ) -> Axes:
        """Draw the curve of each run.

        Parameters
        ----------
        colorize : bool, default False
            Whether to color the curves by cutoff.
        print_cutoffs_at : vector, optional
            The cutoffs to label on the curves.
        add : bool, default False
            Whether to add to `ax`, or to the current Axes, without changing the titles.
        **options
            `ax`, and R's graphical arguments such as `col`, `lwd` and `main`.

        Returns
        -------
        Axes
            The plot.

        Examples
        --------
        >>> from pyrstats import performance, prediction
        >>> performance(prediction([1, 3, 2, 4], [0, 0, 1, 1]), "tpr", "fpr").plot().get_xlabel()
        'False positive rate'
        """
        colorize, add = validate_bool("colorize", colorize), validate_bool("add", add)
        return draw_performance(self, colorize, print_cutoffs_at, add, options)

    def tidy(self) -> pd.DataFrame:
        """Return one row per run and point.

        Returns
        -------
        DataFrame
            The run from 0, and those of `cutoff`, `x` and `y` that apply.

        Examples
        --------
        >>> from pyrstats import performance, prediction
        >>> performance(prediction([1, 3, 2, 4], [0, 0, 1, 1]), "auc").tidy()
           run     y
        0    0  0.75
        """
        columns = {"cutoff": self.alpha_values, "x": self.x_values, "y": self.y_values}
        return _stack_runs({name: runs for name, runs in columns.items() if runs})

    def build_tables(self) -> dict[str, pd.DataFrame]:
        table = self.tidy()
        if len(table) == len(self.y_values):
            return {self.y_name: table.set_index("run")}
        return {f"{self.x_name} vs. {self.y_name}": table.groupby("run").size().to_frame("points")}

    def text(self) -> str:
        is_curve = len(self.y_values[0]) > 1
        title = f"'{self.y_name}'"
        if is_curve:
            title = f"'{self.x_name}' vs. {title} (alpha: '{self.alpha_name}')"
        lines = ["A performance instance", f"  {title}"]
        if len(self.y_values) > 1:
            lines.append(f"  for {len(self.y_values)} cross validation runs ")
        elif is_curve:
            lines.append(f"  with {len(self.y_values[0])} data points")
        return "\n".join(lines)


def _split_runs(values: Any) -> list[Any]:
    """Return the columns of a table, the elements of a list of vectors, or `values` as one run."""
    if isinstance(values, pd.DataFrame):
        return [column for _, column in values.items()]
    if isinstance(values, list | tuple) and values and np.ndim(values[0]):
        return list(values)
    return list(values.T) if isinstance(values, np.ndarray) and values.ndim == 2 else [values]


def prediction(
    predictions: MatrixLike | Sequence[VectorLike],
    labels: MatrixLike | Sequence[VectorLike],
    label_ordering: Sequence[Any] | None = None,
) -> RocrPrediction:
    """Pair scores with their true classes for `performance`, like ROCR's prediction.

    Parameters
    ----------
    predictions, labels : vector, matrix or list of vectors
        The scores and two classes, without NA. Each column or list element is one run, such as
        a fold of a cross-validation.
    label_ordering : sequence, optional
        The negative class, then the positive class. The default is the order of an ordered factor,
        and otherwise the sort order.

    Returns
    -------
    RocrPrediction
        The confusion counts at each cutoff.

    Examples
    --------
    >>> from pyrstats import prediction
    >>> prediction([0.1, 0.4, 0.8], ["no", "yes", "yes"])
    A prediction instance
      with 3 data points
    """
    score_runs, label_runs = _split_runs(predictions), _split_runs(labels)
    if len(score_runs) != len(label_runs) or not score_runs:
        raise ValueError(
            f"predictions has {len(score_runs)} runs, but labels has {len(label_runs)}"
        )
    scores, masks, levels = [], [], label_ordering
    for run_scores, run_labels in zip(score_runs, label_runs, strict=True):
        get_shared_index(predictions=run_scores, labels=run_labels)
        codes, classes = _encode_two_classes(run_labels)
        name = "the first run" if label_ordering is None else "label_ordering"
        codes, levels = select_classes(name, codes, classes, classes if levels is None else levels)
        scores.append(convert_scores("predictions", run_scores, len(codes)))
        check_finite("predictions", scores[-1], labeled=run_scores)
        masks.append(codes == 1)
    return RocrPrediction(scores, masks, list(levels or ()))


def _encode_two_classes(labels: Any) -> tuple[np.ndarray, list[Any]]:
    dtype = getattr(labels, "dtype", None)
    if isinstance(dtype, pd.CategoricalDtype):
        # ROCR sorts the classes of an unordered factor, regardless of the order of its levels.
        factor = pd.Categorical(labels).remove_unused_categories()
        if not dtype.ordered:
            order = encode_labels("labels", factor.categories.to_numpy())[0].argsort()
            factor = factor.reorder_categories(factor.categories[order])
        labels = factor
    codes, classes = encode_labels("labels", labels)
    check_finite("labels", np.where(codes < 0, np.nan, 0), labeled=labels)
    if len(classes) != 2:
        raise ValueError(f"labels must have 2 classes in each run; got {len(classes)}")
    return codes, classes


@np.errstate(all="ignore")
def performance(
    prediction_obj: RocrPrediction, measure: str, x_measure: str = "cutoff", **options: float
) -> Performance:
    """Compute a performance measure, or a curve of two measures, like ROCR's performance.

    Parameters
    ----------
    prediction_obj : RocrPrediction
        The result of `prediction`.
    measure, x_measure : str
        The measures on the y and x axes: "acc", "err", "fpr", "fall", "tpr", "rec", "sens", "fnr",
        "miss", "tnr", "spec", "ppv", "prec", "npv", "pcfall", "pcmiss", "rpp", "rnp", "phi", "mat",
        "mi", "chisq", "odds", "lift", "f", "sar" or "cost". These take no `x_measure`: "auc",
        "aucpr", "prbe", "rch", "cal", "mxe", "rmse" and "ecost".
    **options
        `fpr_stop` for "auc", `alpha` for "f", `window_size` for "cal", and `cost_fp` and `cost_fn`
        for "cost".

    Returns
    -------
    Performance
        The values in each run.

    Examples
    --------
    >>> from pyrstats import performance, prediction
    >>> performance(prediction([1, 3, 2, 4], [0, 0, 1, 1]), "tpr", "fpr")
    A performance instance
      'False positive rate' vs. 'True positive rate' (alpha: 'Cutoff')
      with 5 data points
    """
    if not isinstance(prediction_obj, RocrPrediction):
        raise TypeError(
            f"prediction_obj must come from prediction(); got {type(prediction_obj).__name__}"
        )
    y = MEASURES[validate_choice("measure", measure, MEASURES)]
    x = MEASURES[validate_choice("x_measure", x_measure, MEASURES)]
    has_x_measure = x is not MEASURES["cutoff"]
    if has_x_measure and (x.x_name or y.x_name):
        raise ValueError(f"measure {measure!r} cannot be combined with x_measure {x_measure!r}")
    if unknown_names := options.keys() - {*x.option_names, *y.option_names}:
        raise TypeError(f"{min(unknown_names)} does not apply to measure {measure!r}")

    def evaluate_runs(item: Measure) -> list[Any]:
        arguments = {name: options[name] for name in item.option_names if name in options}
        return [item.compute(run, **arguments) for run in prediction_obj._runs]

    if y.x_name is not None:
        curves = evaluate_runs(y)
        x_values = [values for values, _ in curves if values is not None]
        return Performance(y.x_name, y.name, "none", x_values, [values for _, values in curves], [])
    cutoffs = prediction_obj.cutoffs
    if not has_x_measure:
        return Performance(x.name, y.name, "none", cutoffs, evaluate_runs(y), [])
    return Performance(x.name, y.name, "Cutoff", evaluate_runs(x), evaluate_runs(y), cutoffs)
