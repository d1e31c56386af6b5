"""Cross-validated measures against lambda, gamma and alpha."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
lazy from matplotlib.colors import LinearSegmentedColormap

from pyglmnet_port.plotting.axes import compute_log_lambda_axis, draw_count_axis
from pyrstats import plotting
from pyrstats.typing import Axes
from pyrstats.validation import validate_bool

_ALPHA = "\N{GREEK SMALL LETTER ALPHA}"
_RAINBOW = ("#FF9900", "#19E500", "#00A5FF", "#AD00FF", "#FF0000")


class CvCurves(NamedTuple):
    lambdas: np.ndarray
    gammas: list[float]  # empty unless the fit is relaxed
    means: np.ndarray  # gammas x lambdas
    standard_errors: np.ndarray


def plot_cv(
    curves: CvCurves,
    selected_lambdas: np.ndarray,
    nonzero_counts: np.ndarray,
    sign_lambda: int,
    se_bands: bool,
    ax: Axes | None,
) -> Axes:
    """Draw `curves` against log lambda, with a vertical line at each of `selected_lambdas`."""
    x, xlab = compute_log_lambda_axis(curves.lambdas, sign_lambda)
    se_bands, ax = validate_bool("se_bands", se_bands), plotting.get_axes(ax)
    if curves.gammas:
        _draw_gamma_curves(ax, x, curves, se_bands)
    else:
        _draw_points(ax, x, curves.means[-1], curves.standard_errors[-1] if se_bands else None)
    _draw_vertical_lines(ax, compute_log_lambda_axis(selected_lambdas, sign_lambda)[0])
    finite_mask = np.isfinite(x)
    draw_count_axis(ax, x[finite_mask], nonzero_counts[finite_mask], at_points=True)
    return plotting.label_axes(ax, xlab=xlab)


def plot_alpha_curves(
    alphas: np.ndarray,
    curves: Sequence[tuple[np.ndarray, np.ndarray]],
    best: tuple[int, int],
    sign_lambda: int,
    legendpos: str | None,
    ax: Axes | None,
) -> Axes:
    """Draw the (lambdas, means) of each alpha, and mark the (alpha, lambda) indices `best`."""
    x_axes = [compute_log_lambda_axis(lambdas, sign_lambda) for lambdas, _ in curves]
    ax, colors = plotting.get_axes(ax), _make_rainbow_colors(len(curves))
    lines = [
        ax.plot(x, means, color=color)[0]
        for (x, _), (_, means), color in zip(x_axes, curves, colors, strict=True)
    ]
    alpha_index, lambda_index = best
    ax.plot(x_axes[alpha_index][0][lambda_index], curves[alpha_index][1][lambda_index], "ko")
    plotting.draw_legend(ax, legendpos, lines, [f"{_ALPHA} = {alpha:.3g}" for alpha in alphas])
    return plotting.label_axes(ax, xlab=x_axes[0][1])


def plot_alpha_minima(
    alphas: np.ndarray, means: np.ndarray, errors: np.ndarray, best_index: int, ax: Axes | None
) -> Axes:
    """Draw the best measure of each alpha, with a vertical line at `alphas[best_index]`."""
    ax = plotting.get_axes(ax)
    _draw_points(ax, alphas, means, errors)
    _draw_vertical_lines(ax, alphas[[best_index]])
    return plotting.label_axes(ax, xlab=_ALPHA)


def _draw_points(ax: Axes, x: np.ndarray, means: np.ndarray, errors: np.ndarray | None) -> None:
    bars: dict[str, Any] = {"ecolor": "darkgrey", "elinewidth": 0.8, "capsize": 2.5}
    ax.errorbar(x, means, errors, color="red", ls="none", **bars, **plotting.convert_marker(20))


def _draw_vertical_lines(ax: Axes, coordinates: np.ndarray) -> None:
    for x in coordinates[np.isfinite(coordinates)]:
        ax.axvline(x, color="black", linestyle=":", linewidth=1)


def _draw_gamma_curves(ax: Axes, x: np.ndarray, curves: CvCurves, se_bands: bool) -> None:
    for k, color in enumerate(_make_rainbow_colors(len(curves.gammas))):
        mean, error = curves.means[k], curves.standard_errors[k]
        if se_bands:
            ax.fill_between(x, mean - error, mean + error, color="#FBF0DC", zorder=0)
        ax.plot(x, mean, color=color, linewidth=1.8, label=f"{curves.gammas[k]:.2f}")
    title = "\N{GREEK SMALL LETTER GAMMA}"
    ax.legend(title=title, loc="center left", bbox_to_anchor=(1, 0.5), frameon=False, reverse=True)


def _make_rainbow_colors(count: int) -> np.ndarray:
    return LinearSegmentedColormap.from_list("rainbow", _RAINBOW)(np.linspace(0, 1, count))
