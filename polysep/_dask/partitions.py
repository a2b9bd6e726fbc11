"""Lines up X, y and the weights by partition, and runs a pass over them as one Dask graph."""

from __future__ import annotations

import contextlib
import itertools
import zlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

import dask
import dask.array as da
import numpy as np

from polysep._checks import (
    check_column,
    check_table,
    check_targets,
    check_weights,
    is_dask,
    is_sparse,
)
from polysep._dask.parcel import Parcel
from polysep._dask.rows import ID_BITS, Rows
from polysep._labels import encode_labels

Result = TypeVar("Result")
_FAN_IN = 8


class Reader(NamedTuple):
    """How a partition becomes checked rows."""

    targets: bool = False  # whether y holds numbers to predict, not labels
    sparse: bool = False
    classes: list[Any] | None = None  # once they are known, labels become places in this list
    factors: Any = (1.0,)  # multiply the weights: of each class, or of all rows

    def read(self, number: int, X: Any, y: Any, weight: Any) -> Rows:
        table = check_table(X, sparse=self.sparse)
        count = table.shape[0]
        y = check_targets(y, count) if self.targets else check_column(y, count)
        if weight is None or (np.shape(weight) == (count,) and not np.asarray(weight).any()):
            weight = np.full(count, float(weight is None))
        else:
            weight = check_weights(weight, count)
        if self.classes is None:
            weight = weight * self.factors[0]
        else:
            labels, codes = encode_labels(y, count)
            known = [*self.classes, *labels.tolist()]  # a label past the classes has no weight
            places = np.array([min(known.index(label), 2) for label in labels.tolist()])
            y = places.take(codes)
            weight = weight * np.append(self.factors, 0).take(y)
        return Rows(np.arange(number << ID_BITS, (number << ID_BITS) + count), table, y, weight)


class Partitions:
    """The data stay a graph: each pass reads or computes them again, unless they were persisted."""

    def __init__(self, X: Any, y: Any, weight: Any, reader: Reader, verbose: bool = False) -> None:
        X = whole_rows(X)
        if y is None:
            check_column(y, 0)
        tables = _blocks(X)
        columns = _aligned(X, tables, y, "y"), _aligned(X, tables, weight, "sample_weight")
        self._inputs = list(zip(tables, *columns, strict=True))
        self.reader, self.verbose, self.passes = reader, verbose, 0
        self.count, self.columns = len(tables), X.shape[1]
        self.lengths: list[int] = []
        self._marks: list[int] = []

    def reduce(
        self, task: Callable[[Rows], Result], merge: Callable[[list[Result]], Result]
    ) -> Result:
        """One pass: ``task`` for each partition's rows that have weight, merged in their order."""
        parcel = Parcel(self.reader, task, merge)
        job = dask.delayed(parcel)
        visit, combine = dask.delayed(_visit), dask.delayed(_combine)
        level = [visit(job, number, *inputs) for number, inputs in enumerate(self._inputs)]
        while len(level) > _FAN_IN:
            level = [
                combine(job, *level[at : at + _FAN_IN]) for at in range(0, len(level), _FAN_IN)
            ]
        report = _combine(parcel, *dask.compute(*level))  # here, to spare one worker the whole
        self.passes += 1
        if self.verbose:
            print(f"[polysep] pass {self.passes} over {self.count} partitions", flush=True)
        if report.error:
            raise report.error
        self._check_unchanged(report)
        if not report.results:
            cause = "every sample_weight is zero" if any(self.lengths) else "X has 0 sample(s)"
            raise ValueError(f"{cause}, so no row is left")
        return report.results[0].contents[0]

    def _check_unchanged(self, report: _Report) -> None:
        if self._marks and self._marks != report.marks:
            number = np.flatnonzero(np.not_equal(self._marks, report.marks))[0]
            raise ValueError(
                f"Partition {number} of X changed between two passes. A fit needs the same rows in "
                "the same order each time: seed what generates them, or persist() or store them."
            )
        self.lengths, self._marks = report.lengths, report.marks

    def row_numbers(self, ids: np.ndarray) -> np.ndarray:
        """The places in the whole of X."""
        starts = np.cumsum([0, *self.lengths])
        return starts[ids >> ID_BITS] + (ids & ((1 << ID_BITS) - 1))


def whole_rows(X: Any) -> Any:
    """X, with all the columns of a row in one partition."""
    if not is_frame(X) and not isinstance(X, da.Array):
        raise TypeError(f"X must be a Dask array or data frame; got {type(X).__name__}")
    if X.ndim != 2 or not X.shape[1]:
        check_table(np.empty([1, 0] if X.ndim == 2 else [1] * X.ndim))
    if is_frame(X):
        return X
    if np.isnan(X.shape[1]):
        raise ValueError("the number of columns of X is unknown: call X.compute_chunk_sizes()")
    return X.rechunk({1: -1})


def is_frame(values: Any) -> bool:
    return hasattr(type(values), "map_partitions")


@contextlib.contextmanager
def naming_partition(number: int) -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError) as error:
        kind = TypeError if isinstance(error, TypeError) else ValueError
        raise kind(f"In partition {number}, counting rows from its start: {error}") from None


def _blocks(values: Any) -> list[Any]:
    # Optimised apart, X and y would each repeat the work they share, and could be split unlike.
    blocks = values.to_delayed(optimize_graph=False)
    return list(blocks if is_frame(values) else blocks.ravel())


def _known_lengths(values: Any) -> tuple[int, ...] | None:
    return None if is_frame(values) or np.isnan(values.shape[0]) else values.chunks[0]


def _lengths(values: Any, blocks: list[Any]) -> tuple[int, ...]:
    return _known_lengths(values) or dask.compute(*(block.shape[0] for block in blocks))


def _aligned(X: Any, tables: list[Any], values: Any, name: str) -> list[Any]:
    """A column's part for each partition of X."""
    if not is_dask(values):
        if np.ndim(values) == 0:
            return [values] * len(tables)
        lengths = _lengths(X, tables)
        values = (check_column if name == "y" else check_weights)(values, sum(lengths))
        return [dask.delayed(part) for part in np.split(values, np.cumsum(lengths)[:-1])]
    if values.ndim != 1:
        if values.ndim != 2 or values.shape[1] != 1:
            raise ValueError(f"{name} should be a 1d array, not one of {values.ndim} dimensions")
        check_column(np.empty((1, 1)), 1)  # for its warning
        values = values.iloc[:, 0] if is_frame(values) else values[:, 0]
    blocks, known = _blocks(values), (_known_lengths(X), _known_lengths(values))
    if len(blocks) == len(tables) and (known[0] == known[1]):
        return blocks
    lengths, own = _lengths(X, tables), _lengths(values, blocks)
    if sum(lengths) != sum(own):
        raise ValueError(
            f"X and {name} have inconsistent numbers of samples: {sum(lengths)} rows but "
            f"{sum(own)} values"
        )
    return blocks if own == lengths else _split_anew(blocks, own, lengths)


def _split_anew(blocks: list[Any], own: Sequence[int], lengths: Sequence[int]) -> list[Any]:
    starts, ends = np.cumsum([0, *own]), np.cumsum(lengths)
    parts = []
    for start, end in zip(ends - lengths, ends, strict=True):
        first = min(np.searchsorted(starts, start, "right"), len(blocks)) - 1
        last = max(np.searchsorted(starts, end), first + 1)
        wanted = int(start - starts[first]), int(end - starts[first])
        parts.append(dask.delayed(_splice)(*wanted, *blocks[first:last]))
    return parts


def _splice(start: int, end: int, *blocks: Any) -> np.ndarray:
    return np.concatenate(blocks)[start:end]


class _Report(NamedTuple):
    lengths: list[int]
    marks: list[int]
    results: list[Parcel]  # one, or none if no row has weight
    error: Exception | None = None  # as a value, so that the first partition's is the one raised


def _visit(job: Parcel, number: int, X: Any, y: Any, weight: Any) -> _Report:
    reader, task, _ = job.contents
    if not X.shape[0] and not len(y):
        return _Report([0], [0], [])
    try:
        with naming_partition(number):
            if not X.shape[0]:
                check_column(y, 0)
            rows = reader.read(number, X, y, weight)
            mark = _mark(rows.table)
            if not rows.weight.all():
                rows = rows.take(np.flatnonzero(rows.weight))
            return _Report([X.shape[0]], [mark], [Parcel(task(rows))] if len(rows.ids) else [])
    except (ValueError, TypeError) as error:
        return _Report([], [], [], error)


def _mark(table: Any) -> int:
    """A checksum of a few rows, coarse enough to survive another machine's rounding."""
    cells = table.data[:, None] if is_sparse(table) else table
    with np.errstate(over="ignore"):
        few = np.ascontiguousarray(cells[:: len(cells) // 8 + 1, :8], np.float32)
    return zlib.crc32(few.tobytes(), table.shape[0] % 2**32)


def _combine(job: Parcel, *reports: _Report) -> _Report:
    for report in reports:
        if report.error:
            return report
    lengths, marks, results = (
        list(itertools.chain(*field)) for field in list(zip(*reports, strict=True))[:3]
    )
    if len(results) > 1:
        results = [Parcel(job.contents[2]([result.contents[0] for result in results]))]
    return _Report(lengths, marks, results)
