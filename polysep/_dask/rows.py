"""Checked rows, as a partition holds them and as they travel from it."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from polysep._checks import is_sparse

ID_BITS = 40  # a row's id is its partition's number, then this many bits for its place there
_BLOCK_CELLS = 1 << 16


class Rows(NamedTuple):
    ids: np.ndarray
    table: Any
    y: np.ndarray  # labels, class numbers or targets
    weight: np.ndarray  # all above zero

    @property
    def signs(self) -> np.ndarray:
        """Of two classes. An SVM solver's decision values are positive for class 0."""
        return 1.0 - 2.0 * self.y

    def take(self, chosen: np.ndarray | slice) -> Rows:
        return Rows(*(field[chosen] for field in self))

    def blocks(self, width: int) -> Iterator[Rows]:
        """Runs of rows so short that this many numbers for each stay in cache."""
        step = max(_BLOCK_CELLS // width, 2048)
        return (self.take(slice(first, first + step)) for first in range(0, len(self.ids), step))

    def random(self, seed: int) -> np.random.Generator:
        """Draws that repeat when a lost task runs again."""
        return np.random.default_rng([seed, int(self.ids[0])])


def _stack(arrays: Sequence[Any]) -> Any:
    if not any(map(is_sparse, arrays)):
        return np.concatenate(arrays)
    from scipy.sparse import vstack

    return vstack(arrays, format="csr")


def join(parts: Sequence[Rows]) -> Rows:
    return Rows(*map(_stack, zip(*parts, strict=True)))


def rows_to_send(rows: float, columns: int) -> int:
    """How many rows a sample may hold: a share that falls as the data grow, and at most 32 MB."""
    least = min(20 * columns, 5000) + 100
    return int(max(least, min((rows * rows * columns) ** (1 / 3), 2**22 / (columns + 3))))
