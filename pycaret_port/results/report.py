"""The printed text of a trained model."""

import re
from typing import Any

import numpy as np

from pycaret_port.cross_validation.resamples import Resample
from pycaret_port.cross_validation.tuning import Tuning
from pycaret_port.fitting import grids
from pycaret_port.fitting.control import TrainControl
from pycaret_port.results.preprocessing import PreProcess
from pyrstats.formatting import format_number, format_numbers, format_table_lines
from pyrstats.formula.data.columns import format_label
from pyrstats.runtime import settings
from pyrstats.validation import validate_bool

_MAX_PRINTED_SIZES = 6
_RULE_DESCRIPTIONS = {"oneSE": " the one SE rule", "tolerance": " a tolerance rule"}


def format_data_lines(
    row_count: int, predictor_count: int, labels: list[Any] | None, control: TrainControl
) -> list[str]:
    counts = [row_count, predictor_count, len(labels or ())]
    samples, predictors, classes = format_numbers(np.array(counts))
    # R compares the padded count as text, so a padded count gets no plural s.
    plural = "s" if predictors > "1" else ""
    final_rows = control.indexFinal
    final_note = "" if final_rows is None else f", {len(final_rows)} used for final model"
    lines = [f"{samples} samples{final_note}", f"{predictors} predictor{plural}"]
    if labels is not None:
        quoted = ", ".join(f"'{format_label(label)}'" for label in labels)
        lines.append(f"{classes} classes: {quoted} ")
    return lines


def format_resampling_lines(
    scaling: PreProcess | None, control: TrainControl, resamples: list[Resample]
) -> list[str]:
    steps = "" if scaling is None else ", ".join(scaling.format_steps())
    lines = [f"Pre-processing: {steps} " if steps else "No pre-processing"]
    lines.append(f"Resampling: {control.describe_resampling(len(resamples))} ")
    if resamples:
        sizes = [
            str(len(resample.get_training_rows())) for resample in resamples[:_MAX_PRINTED_SIZES]
        ]
        ellipsis = ["..."] if len(resamples) >= _MAX_PRINTED_SIZES else []
        lines.append(f"Summary of sample sizes: {', '.join(sizes + ellipsis)} ")
    return lines


def format_result_lines(
    tuning: Tuning, digits: int, select_column: bool, show_sd: bool
) -> list[str]:
    show_sd = validate_bool("showSD", show_sd) and tuning.resample_metrics is not None
    row_count = grids.count_candidates(tuning.grid)
    scope = " across tuning parameters" if row_count > 1 else ""
    note = " (values below are 'mean (sd)')" if show_sd else ""
    columns = {k: format_numbers(v, digits) for k, v in tuning.grid.items() if (v != v[0]).any()}
    for name in tuning.metric_names:
        missing = "NA" if tuning.resample_metrics is None else "NaN"
        columns[name] = format_numbers(tuning.results[name], digits, na=missing)
        if show_sd:
            deviations = format_numbers(tuning.results[f"{name}SD"], digits)
            pairs = zip(columns[name], deviations, strict=True)
            columns[name] = [f"{mean} ({deviation})" for mean, deviation in pairs]
    if validate_bool("selectCol", select_column) and row_count > 1:
        columns["Selected"] = ["*" if row == tuning.best_index else "" for row in range(row_count)]
    cells = list(columns.values())
    table = format_table_lines(cells, [""] * row_count, list(columns), right=False, print_gap=2)
    return [f"Resampling results{scope}{note}:", "", *table, ""]


def format_selection_lines(tuning: Tuning, control: TrainControl, digits: int) -> list[str]:
    sentences = [
        f"Tuning parameter '{name}' was held constant at a value of {format_number(values[0])}"
        for name, values in tuning.grid.items()
        if name != "parameter" and (values == values[0]).all()
    ]
    lines = [_wrap_text("\n".join(sentences))] if sentences else []
    if grids.count_candidates(tuning.grid) == 1:
        return lines
    reason = f"the {'largest' if tuning.maximize else 'smallest'} value"
    if control.selectionFunction != "best":
        reason = _RULE_DESCRIPTIONS.get(str(control.selectionFunction), " a custom selection rule")
    values = [f"{k} = {format_number(v[0], digits)}" for k, v in tuning.best_candidate.items()]
    noun, verb = ("value", "was") if len(values) == 1 else ("values", "were")
    return [
        *lines,
        _wrap_text(f"{tuning.metric} was used to select the optimal model using {reason}."),
        _wrap_text(f"The final {noun} used for the model {verb} {' and '.join(values)}."),
    ]


def _wrap_text(text: str) -> str:
    """Wrap `text` as caret does: before the second to last space within the console width."""
    lines = []
    while len(text) > settings.width:
        space_indices = [match.start() for match in re.finditer(r"\s", text[: settings.width])]
        if len(space_indices) < 2 or not space_indices[-2]:
            break
        lines.append(text[: space_indices[-2]])
        text = text[space_indices[-2] :]
    return "\n".join([*lines, text])
