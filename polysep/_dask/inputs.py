"""Lines up X, y and the weights by partition, and turns a partition into checked rows."""

import zlib
from collections.abc import Sequence
from typing import Any, NamedTuple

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
from polysep._dask.rows import ID_BITS, Rows
from polysep._labels import encode_labels


class Reader(NamedTuple):
    """How a partition becomes checked rows."""

    targets: bool = False  # whether y holds numbers to predict, not labels
    sparse: bool = False
    classes: list[Any] | None = None  # once they are known, labels become places in this list
    factors: Any = (1.0,)  # multiply the weights: of each class, or of all rows
    fence: np.ndarray | None = None  # rows beyond it are left out

    def read(self, number: int, X: Any, y: Any, weight: Any) -> tuple[Rows, int]:
        """The rows that have weight, and a checksum of the partition."""
        table = check_table(X, sparse=self.sparse)
        count = table.shape[0]
        y = check_targets(y, count) if self.targets else check_column(y, count)
        if weight is None or (np.shape(weight) == (count,) and not np.asarray(weight).any()):
            weight = np.full(count, float(weight is None))
        else:
            weight = check_weights(weight, count)
        checksum = _checksum(table, y, weight)
        if self.classes is None:
            weight = weight * self.factors[0]
        else:
            y = _places(y, self.classes)
            weight = weight * np.append(self.factors, 0).take(y)
        if self.fence is not None:
            weight = weight * is_within(self.fence, table)
        rows = Rows(np.arange(number << ID_BITS, (number << ID_BITS) + count), table, y, weight)
        return rows if weight.all() else rows.take(np.flatnonzero(weight)), checksum


def is_within(fence: np.ndarray, table: np.ndarray) -> np.ndarray:
    """A fence holds the least value that each column may have, then the greatest."""
    return np.all((fence[0] <= table) & (table <= fence[1]), axis=1)


def _places(y: np.ndarray, classes: list[Any]) -> np.ndarray:
    """Each label's place among the classes. Any other label comes just after them."""
    labels, codes = encode_labels(y, len(y))
    places = [classes.index(each) if each in classes else len(classes) for each in labels.tolist()]
    return np.take(places, codes)


def _checksum(table: Any, y: np.ndarray, weight: np.ndarray) -> int:
    """A checksum of a few rows, coarse enough to survive another machine's rounding."""
    cells = table.data if is_sparse(table) else table[:, :: table.shape[1] // 4 + 1]
    few = (values[:: len(values) // 24 + 1].astype("U8") for values in (cells, y, weight))
    return zlib.crc32(b"".join(values.tobytes() for values in few), len(y) % 2**32)


def whole_rows(X: Any) -> Any:
    """X, with all the columns of a row in one partition."""
    if not is_frame(X) and not isinstance(X, da.Array):
        raise TypeError(f"X must be a Dask array or data frame; got {type(X).__name__}")
    if X.ndim != 2 or not X.shape[1]:
        check_table(np.empty([1, 0] if X.ndim == 2 else [1] * X.ndim))  # raises the usual error
    if is_frame(X):
        return X
    if np.isnan(X.shape[1]):
        raise ValueError("the number of columns of X is unknown: call X.compute_chunk_sizes()")
    return X.rechunk({1: -1})


def is_frame(values: Any) -> bool:
    return hasattr(type(values), "map_partitions")


def line_up(X: Any, y: Any, weight: Any) -> list[tuple[Any, Any, Any]]:
    """The three for each partition of X, none of them computed."""
    if y is None:
        check_column(y, 0)  # raises the usual error
    tables = _blocks(X)
    columns = _aligned(X, tables, y, "y"), _aligned(X, tables, weight, "sample_weight")
    return list(zip(tables, *columns, strict=True))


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
