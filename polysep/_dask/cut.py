"""The height at which a curve makes the fewest errors, found without sorting all the rows.

Each pass counts the rows' heights in bins, and the next divides only the bins that could hold a
better cut than the best edge. The in-memory search then chooses among the edges.
"""

import functools
from typing import NamedTuple

import numpy as np

from polysep._core.bindings.source import cut_values
from polysep._dask.partitions import Partitions
from polysep._dask.rows import Rows, rows_to_send
from polysep._dask.survey import Survey
from polysep._polynomial.curve import Curve, evaluate

_MOST_BINS = 1 << 15


class Bins(NamedTuple):
    """Those that hold a row, from the lowest up. Heights are counted in grains."""

    numbers: np.ndarray
    low: np.ndarray
    high: np.ndarray
    weights: np.ndarray  # of the upper class, then of the lower


def find_cut(
    parts: Partitions, survey: Survey, curve: Curve, side: int, grain: float, overhang: float
) -> float:
    count = min(rows_to_send(survey.rows, 8), _MOST_BINS)
    heights = np.sort(_heights(curve, grain, survey.sample))
    edges = np.unique(heights[:: len(heights) // count + 1])
    tie = survey.sample.weight.sum() / survey.rows / 1000  # wider than the search's own
    while True:
        task = functools.partial(_count, curve, grain, side > 0, edges)
        bins = parts.reduce(task, _merge)
        errors = np.append(0, np.cumsum(bins.weights[0] - bins.weights[1]))  # at each edge
        is_open = errors[:-1] - bins.weights[1] <= errors.min() + tie
        wide = np.flatnonzero(is_open & (bins.low < bins.high))
        if not wide.size:
            break
        pieces = max(count // len(wide), 4)
        finer = np.linspace(bins.low[wide], bins.high[wide], pieces).ravel()
        edges = np.union1d(edges, finer)
    values = np.concatenate([bins.low, bins.high]) * grain
    weights = side * np.concatenate([bins.weights[0], -bins.weights[1]])
    return cut_values(values, weights, survey.rows, side, grain, overhang)


def _heights(curve: Curve, grain: float, rows: Rows) -> np.ndarray:
    return np.floor(evaluate(curve, rows.table, 1) / grain + 0.5)


def _count(curve: Curve, grain: float, above: int, edges: np.ndarray, rows: Rows) -> Bins:
    heights = _heights(curve, grain, rows)
    weights = rows.weight * np.array([rows.y == above, rows.y != above])
    return _merge([Bins(np.searchsorted(edges, heights, "right"), heights, heights, weights)])


def _merge(parts: list[Bins]) -> Bins:
    numbers, low, high, weights = (np.concatenate(x, axis=-1) for x in zip(*parts, strict=True))
    size = numbers.max() + 1
    least, greatest = np.full(size, np.inf), np.full(size, -np.inf)
    np.minimum.at(least, numbers, low)
    np.maximum.at(greatest, numbers, high)
    totals = np.array([np.bincount(numbers, weight, size) for weight in weights])
    filled = np.flatnonzero(least <= greatest)
    return Bins(filled, least[filled], greatest[filled], totals[:, filled])
