"""The first pass: what the classes weigh, and a sample whose rows stand for all the others."""

import functools
import math
from typing import Any, NamedTuple

import numpy as np

from polysep._checks import is_sparse
from polysep._dask.partitions import Partitions
from polysep._dask.rows import Rows, join, rows_to_send
from polysep._labels import Labels, encode_labels, weigh_classes

_MOST_LABELS = 100  # in a partition, counting those that class_weight removes


class Stratum(NamedTuple):
    """The rows of one class in one partition."""

    rows: int
    sample: Rows  # its weights add up to the stratum's
    counts: np.ndarray  # how many rows each stands for
    moments: tuple[float, float]  # the mean and standard deviation of all cells, if asked for


class Survey(NamedTuple):
    rows: int  # that have weight
    sample: Rows
    counts: np.ndarray
    labels: Labels | None  # for the rows of `spread`
    # Two weighted rows for each stratum, whose cells have the mean and variance of its own.
    spread: np.ndarray
    spread_weight: np.ndarray

    @property
    def own_weight(self) -> np.ndarray:
        return self.sample.weight / self.counts


def take_survey(
    parts: Partitions,
    class_weight: Any = None,
    *,
    width: int,
    extremes: bool = False,
    moments: bool = False,
    most: float = math.inf,
) -> Survey:
    """Also teaches ``parts`` the classes. ``width`` is the number of unknowns in the model.

    With ``extremes``, the sample has the least and greatest of each column.
    """
    plan = _Plan(parts.count, width, most, parts.reader.targets, extremes, moments)
    strata = parts.reduce(functools.partial(_stratify, plan), _chain)
    sample = join([stratum.sample for stratum in strata])
    counts = np.concatenate([stratum.counts for stratum in strata])
    mean, deviation = np.array([stratum.moments for stratum in strata]).T
    spread = np.column_stack([mean - deviation, mean + deviation]).reshape(-1, 1)
    spread = np.broadcast_to(spread, (len(spread), parts.columns))
    halves = np.repeat([stratum.sample.weight.sum() / 2 for stratum in strata], 2)
    rows = np.array([stratum.rows for stratum in strata])
    if plan.targets:
        return Survey(int(rows.sum()), sample, counts, None, spread, halves)

    labels = _weigh(strata, halves, class_weight)
    assert labels.weight is not None
    parts.reader = parts.reader._replace(
        classes=labels.classes.tolist(), factors=labels.class_weight
    )
    sizes = [len(stratum.counts) for stratum in strata]
    codes, factors = (np.repeat(x[::2], sizes) for x in (labels.codes, labels.weight / halves))
    sample = sample._replace(y=codes, weight=sample.weight * factors)
    kept = np.flatnonzero(factors)
    present = int(rows[labels.weight[::2] > 0].sum())
    return Survey(present, sample.take(kept), counts[kept], labels, spread, halves)


def _weigh(strata: list[Stratum], halves: np.ndarray, class_weight: Any) -> Labels:
    """The labels of two rows for each stratum, which weigh half of it each."""
    names = np.concatenate([stratum.sample.y[:1] for stratum in strata]).repeat(2)
    labels = weigh_classes(*encode_labels(names, len(names)), halves, class_weight)
    if len(labels.classes) > 2:
        raise _too_many_classes(len(labels.classes))
    return labels


def _too_many_classes(count: int) -> ValueError:
    return ValueError(
        f"Only binary classification is supported on Dask collections, and y has {count} classes"
    )


class _Plan(NamedTuple):
    partitions: int
    width: int
    most: float
    targets: bool
    extremes: bool
    moments: bool


def _chain(lists: list[list[Stratum]]) -> list[Stratum]:
    return [stratum for strata in lists for stratum in strata]


def _stratify(plan: _Plan, rows: Rows) -> list[Stratum]:
    size = len(rows.ids)
    wanted = min(rows_to_send(size * plan.partitions, plan.width), plan.most) / plan.partitions
    if plan.targets:
        return [_draw(plan, rows, math.ceil(wanted))]
    classes, codes = encode_labels(rows.y, size)
    if len(classes) > _MOST_LABELS:
        raise _too_many_classes(len(classes))
    strata = []
    for code in range(len(classes)):
        members = np.flatnonzero(codes == code)
        share = max(len(members) / size, 0.5 / len(classes))
        strata.append(_draw(plan, rows.take(members), math.ceil(wanted * share)))
    return strata


def _draw(plan: _Plan, rows: Rows, wanted: int) -> Stratum:
    """Systematic sampling: rows lie end to end, each as long as its weight, under an even comb."""
    ends = np.cumsum(rows.weight)
    if not math.isfinite(ends[-1]):
        raise ValueError("the sum of sample_weight is out of float64's range")
    teeth = (np.arange(wanted) + rows.random(0).random(wanted)) * (ends[-1] / wanted)
    drawn = np.minimum(np.searchsorted(ends, teeth), len(ends) - 1)
    added = _extremes(rows, plan.targets) if plan.extremes else drawn[:0]
    chosen, place = np.unique(np.concatenate([drawn, added]), return_inverse=True)
    shares = np.concatenate([np.full(wanted, ends[-1] / wanted), rows.weight[added]])
    weight = np.bincount(place, shares) * (ends[-1] / shares.sum())
    sample = rows.take(chosen)
    moments = _moments(rows.table, rows.weight / ends[-1]) if plan.moments else (0.0, 0.0)
    return Stratum(len(ends), sample._replace(weight=weight), weight / sample.weight, moments)


def _extremes(rows: Rows, with_targets: bool) -> np.ndarray:
    columns = [*rows.table.T, rows.y] if with_targets else rows.table.T
    return np.unique([(column.argmin(), column.argmax()) for column in columns])


def _moments(table: Any, share: np.ndarray) -> tuple[float, float]:
    columns = table.shape[1]
    if is_sparse(table):
        stored = np.diff(table.indptr)
        cells, shares = table.data, np.repeat(share, stored) / columns
        mean = cells @ shares
        zeros = share @ (columns - stored) / columns
        return mean, math.sqrt((cells - mean) ** 2 @ shares + zeros * mean * mean)
    origin = float(table[0, 0])  # so that a constant table has no variance at all
    cells = np.subtract(table, origin, dtype=np.float64)
    shift = (share @ cells).mean()
    cells -= shift
    return origin + shift, math.sqrt(np.einsum("ij,ij->i", cells, cells) @ share / columns)
