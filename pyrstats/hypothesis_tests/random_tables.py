"""Random contingency tables with fixed margins, by the method of Patefield (1981), AS 159."""

import math
from collections.abc import Callable

import numpy as np

from pyrstats.rng.stream import WORD_SCALE, get_stream, select_implementation

_CELLS_PER_BATCH = 2**20
# A simulated statistic that equals the observed one may differ from it by rounding error.
_TIE_FACTOR = 1 - 64 * np.finfo(float).eps


def simulate_p_value(
    draw_statistics: Callable[[int], np.ndarray], observed: float, replicates: int, size: int
) -> float:
    """Return the Monte Carlo p-value, in batches that bound the memory for samples of `size`."""
    batch_size = max(_CELLS_PER_BATCH // size, 1)
    extreme_count = sum(
        np.count_nonzero(
            draw_statistics(min(batch_size, replicates - start)) >= _TIE_FACTOR * observed
        )
        for start in range(0, replicates, batch_size)
    )
    return float((extreme_count + 1) / (replicates + 1))


def draw_tables(count: int, row_totals: np.ndarray, column_totals: np.ndarray) -> np.ndarray:
    """Draw `count` tables from R's random stream, as R's `r2dtable` does."""
    tables = np.zeros((count, len(row_totals), len(column_totals)), np.int64)
    margins, stream = (row_totals.astype(np.int64), column_totals.astype(np.int64)), get_stream()
    fill_tables = select_implementation(
        _fill_tables, tables.size, _invert_hypergeometric, _log_choose
    )
    with stream.lock:
        words = stream.draw_words(tables[:, 1:, 1:].size)
        stream.push_back(words[fill_tables(tables, *margins, words * WORD_SCALE) :])
    return tables


def _fill_tables(
    tables: np.ndarray, row_totals: np.ndarray, column_totals: np.ndarray, uniforms: np.ndarray
) -> int:
    """Fill `tables` row by row, and return the number of `uniforms` used."""
    used_count = 0
    for table in tables:
        table[-1] = column_totals  # The counts that are not yet assigned to a row.
        for row in range(len(row_totals) - 1):
            draw_count, population = row_totals[row], table[-1].sum()
            for column in range(len(column_totals) - 1):
                if population == 0:
                    break
                successes = table[-1, column]
                cell = _invert_hypergeometric(
                    uniforms[used_count], draw_count, successes, population
                )
                used_count += 1
                table[row, column] = cell
                draw_count, population = draw_count - cell, population - successes
            table[row, -1] = draw_count
            table[-1] -= table[row]
    return used_count


def _invert_hypergeometric(uniform: float, draw_count: int, successes: int, population: int) -> int:
    """Accumulate probabilities outward from the mean, upward first, until they reach `uniform`."""
    failures = population - successes
    upper = lower = int(draw_count * (successes / population) + 0.5)
    total = upper_mass = lower_mass = math.exp(
        _log_choose(successes, upper)
        + _log_choose(failures, draw_count - upper)
        - _log_choose(population, draw_count)
    )
    cell, surplus = upper, failures - draw_count
    while total < uniform and upper_mass + lower_mass > 0:
        upper_mass *= (
            (successes - upper) / (upper + 1) * (draw_count - upper) / (surplus + upper + 1)
        )
        if upper_mass > 0:
            upper += 1
            cell, total = upper, total + upper_mass
        lower_mass *= lower / (successes - lower + 1) * (surplus + lower) / (draw_count - lower + 1)
        if total < uniform and lower_mass > 0:
            lower -= 1
            cell, total = lower, total + lower_mass
    return cell


def _log_choose(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)
