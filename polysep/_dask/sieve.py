"""Sums up the rows of a hinge sum, Σ c max(0, r − aᵀw), around a guess at w.

A row near its hinge is likely to travel as it is, and the nearest are sure to. The others fall into
cells, and a cell travels as one sum. A cell's rows are on one side of their hinges at the guess and
at earlier guesses, so there the summary has the true loss. The hinge is convex, so elsewhere it has
no more than that.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from polysep._dask.rows import Rows

BINS = 256  # of squared distances, by their float32 exponent
MOST_CUTS = 10
_TIED = 1e-14  # squared distances under this are the solver's rounding

# A cell's key holds its class, its side at each guess from the latest back, and then, for rows near
# the hinge, their sides of some random planes. Those tell apart rows that lie on their hinges.
_WRONG = 2
_PLAIN_CELLS = 4


class Hinges(NamedTuple):
    """Rows by columns. The first item of a is ±1, and tells the classes apart."""

    lines: np.ndarray  # a, then r
    cost: np.ndarray
    ids: np.ndarray

    def take(self, chosen: np.ndarray) -> Hinges:
        return Hinges(self.lines[:, chosen], self.cost[chosen], self.ids[chosen])

    def shortfalls(self, w: np.ndarray) -> np.ndarray:
        return np.append(-w, 1) @ self.lines


type Former = Callable[[Rows], Hinges]


def join_hinges(parts: list[Hinges]) -> Hinges:
    return Hinges(*(np.concatenate(field, axis=-1) for field in zip(*parts, strict=True)))


class Cells(NamedTuple):
    keys: np.ndarray
    sums: Hinges  # the lines are weighted by cost, and the id is that of the first row
    counts: np.ndarray

    def means(self) -> Hinges:
        return self.sums._replace(lines=self.sums.lines / self.sums.cost)

    def are_wrong(self) -> np.ndarray:
        return self.keys & _WRONG > 0


def merge_cells(parts: list[Cells]) -> Cells:
    keys = np.concatenate([part.keys for part in parts])
    order = np.argsort(keys, kind="stable")
    starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    lines, cost, ids = join_hinges([part.sums for part in parts]).take(order)
    counts = np.concatenate([part.counts for part in parts])[order]
    lines, cost, counts = (np.add.reduceat(x, starts, axis=-1) for x in (lines, cost, counts))
    return Cells(keys[order][starts], Hinges(lines, cost, ids[starts]), counts)


def look_up(keys: np.ndarray, values: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """The value for each wanted key, or NaN if a partition has put a row in a new cell."""
    places = np.searchsorted(keys, wanted)
    found = np.append(keys, -1).take(places) == wanted
    return np.where(found, np.append(values, np.nan).take(places), np.nan)


class Summary(NamedTuple):
    sample: Hinges
    counts: np.ndarray  # the inverse of each sampled row's chance
    cells: Cells  # of all the other rows


def merge_summaries(parts: list[Summary]) -> Summary:
    samples, counts, cells = map(list, zip(*parts, strict=True))
    return Summary(join_hinges(samples), np.concatenate(counts), merge_cells(cells))


def distance_bins(lines: np.ndarray, shortfalls: np.ndarray, metric: np.ndarray) -> np.ndarray:
    """A distance is how far w must move for the row to cross its hinge."""
    squares = shortfalls * shortfalls / (metric @ np.square(lines[:-1]))
    return squares.clip(_TIED, 1e30).astype(np.float32).view(np.int32) >> 23


class Sorted(NamedTuple):
    """A block of rows, and where the sieve puts each."""

    rows: Rows
    hinges: Hinges
    chance: np.ndarray
    sampled: np.ndarray
    keys: np.ndarray


class Sieve(NamedTuple):
    form: Former
    guesses: np.ndarray  # one w a row, the latest first
    metric: np.ndarray  # makes the columns' scales alike
    mean_cost: float
    chances: np.ndarray  # for each bin, of a row of at most the mean cost
    near: int  # the last bin that the planes divide
    planes: np.ndarray
    seed: int

    def sort(self, rows: Rows) -> Iterator[Sorted]:
        """The same rows always give the same answer."""
        random = rows.random(self.seed)
        cuts = np.column_stack([-self.guesses, np.ones(len(self.guesses))])
        for block in rows.blocks(cuts.shape[1]):
            hinges = self.form(block)
            shortfalls = cuts @ hinges.lines
            bins = distance_bins(hinges.lines, shortfalls[0], self.metric)
            chance = self.chances.take(bins) * np.maximum(hinges.cost / self.mean_cost, 1)
            sampled = random.random(len(bins)) < chance
            yield Sorted(block, hinges, chance, sampled, self._keys(hinges, shortfalls > 0, bins))

    def _keys(self, hinges: Hinges, is_wrong: np.ndarray, bins: np.ndarray) -> np.ndarray:
        keys = (hinges.lines[0] > 0) + np.int32(_WRONG) * is_wrong[0]
        for age in range(1, len(is_wrong)):
            keys += np.int32(_WRONG << age) * (is_wrong[age] != is_wrong[0])
        near = np.flatnonzero(bins <= self.near)
        bits = _WRONG << MOST_CUTS << np.arange(len(self.planes) + 1)
        keys[near] += bits[0] + bits[1:] @ (self.planes @ hinges.lines[:-1, near] > 0)
        return keys

    def summarise(self, rows: Rows) -> Summary:
        samples, counts, cells = [], [], []
        for _, hinges, chance, sampled, keys in self.sort(rows):
            chosen = np.flatnonzero(sampled)
            samples.append(hinges.take(chosen))
            counts.append(1 / np.minimum(chance[chosen], 1))
            keys[chosen] = -1
            cells += _add_up(hinges, keys)
        return Summary(join_hinges(samples), np.concatenate(counts), merge_cells(cells))


def _add_up(hinges: Hinges, keys: np.ndarray) -> list[Cells]:
    """Nearly all rows are in the few plain cells, which one product sums without a sort."""
    members = keys == np.arange(_PLAIN_CELLS, dtype=keys.dtype)[:, None]
    counts = np.array([np.count_nonzero(cell) for cell in members])
    costs = members * hinges.cost
    sums = Hinges(hinges.lines @ costs.T, costs.sum(axis=1), hinges.ids[members.argmax(axis=1)])
    filled, others = np.flatnonzero(counts), np.flatnonzero(keys >= _PLAIN_CELLS)
    rest = hinges.take(others)
    return [
        Cells(filled, sums.take(filled), counts[filled]),
        Cells(keys[others], rest._replace(lines=rest.lines * rest.cost), np.ones_like(others)),
    ]
