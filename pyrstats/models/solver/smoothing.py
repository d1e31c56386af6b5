"""The smoothers for profile intervals and for the trend line of the diagnostic plots."""

import numpy as np

from pyrstats.runtime import limit_blas


@limit_blas
def interpolate_cubic_spline(x: np.ndarray, y: np.ndarray, new_x: np.ndarray) -> np.ndarray:
    """Interpolate at `new_x`, for increasing `x` (Forsythe, Malcolm and Moler 1977, section 4.4).

    At each end the third derivative is that of the cubic through the last four points.
    """
    n, step = len(x), np.diff(x)
    slope = np.diff(y) / step
    system, right_side = np.zeros((n, n)), np.zeros(n)
    for i in range(1, n - 1):
        system[i, i - 1 : i + 2] = step[i - 1], 2 * (step[i - 1] + step[i]), step[i]
        right_side[i] = 6 * (slope[i] - slope[i - 1])
    system[0, :2] = system[-1, -2:] = -1, 1
    if n > 3:
        third_derivative = 6 * np.diff(np.diff(slope) / (x[2:] - x[:-2])) / (x[3:] - x[:-3])
        right_side[[0, -1]] = third_derivative[[0, -1]] * step[[0, -1]]
    second_derivative = np.linalg.solve(system, right_side) if n > 2 else right_side
    left = (np.searchsorted(x, new_x) - 1).clip(0, n - 2)
    from_left, to_right = new_x - x[left], x[left + 1] - new_x
    cubic = second_derivative[left] * (step[left] + to_right)
    cubic += second_derivative[left + 1] * (step[left] + from_left)
    return y[left] + slope[left] * from_left - from_left * to_right * cubic / (6 * step[left])


@limit_blas
def fit_lowess(
    x: np.ndarray, y: np.ndarray, iterations: int = 3, fraction: float = 2 / 3
) -> tuple[np.ndarray, np.ndarray]:
    """Fit robust local lines to a `fraction` of the points (Cleveland 1979), sorted by `x`.

    The lines are fitted at points about 1% of the range apart, and interpolated linearly.
    """
    order = np.argsort(x, kind="stable")
    x, y = x[order], y[order]
    anchors = _select_anchors(x, 0.01 * (x[-1] - x[0]))
    span = min(len(x), max(2, int(fraction * len(x) + 1e-7)))
    robustness = np.ones_like(x)
    for _ in range(iterations + 1):
        anchor_values = [_fit_local_line(x, y, robustness, anchor, span) for anchor in anchors]
        fitted = np.interp(x, x[anchors], anchor_values)
        absolute_residuals = np.abs(y - fitted)
        cutoff = 6 * np.median(absolute_residuals)
        if cutoff <= max(1e-7 * absolute_residuals.mean(), 1e-13 * np.abs(y).max()):
            break
        robustness = _compute_kernel_weights(absolute_residuals / cutoff, 2)
    return x, fitted


def _select_anchors(x: np.ndarray, delta: float) -> list[int]:
    anchors = [0]
    while x[anchors[-1]] < x[-1]:
        ties_end, delta_end = np.searchsorted(
            x, x[anchors[-1]] + np.array([0, delta]), side="right"
        )
        anchors.append(int(max(ties_end, delta_end - 1)))
    return anchors


def _compute_kernel_weights(distance: np.ndarray, power: int) -> np.ndarray:
    weight = np.where(distance <= 0.999, (1 - distance.clip(max=1) ** power) ** power, 0.0)
    return np.where(distance <= 0.001, 1.0, weight)


def _fit_local_line(
    x: np.ndarray, y: np.ndarray, robustness: np.ndarray, index: int, span: int
) -> float:
    offset = x - x[index]
    distance = np.abs(offset)
    radius = np.partition(distance, span - 1)[span - 1]
    weight = robustness * (
        _compute_kernel_weights(distance / radius, 3) if radius > 0 else distance == 0
    )
    if weight.sum() <= 0:
        return y[index]
    weight /= weight.sum()
    center = weight @ offset
    variance = weight @ (offset - center) ** 2
    if np.sqrt(variance) > 0.001 * (x[-1] - x[0]):
        weight *= 1 - center * (offset - center) / variance
    return float(weight @ y)
