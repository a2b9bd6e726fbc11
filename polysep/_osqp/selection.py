"""Chooses the working set of the next round."""

import numpy as np

from polysep._osqp.dual import Dual
from polysep._osqp.kernels import KernelRows

_USUAL_SIZE = 160
_QUICK_SIZE = 400  # past this, factorising costs more than the rounds that it saves
_SPARE = 16  # the fewest places left for violators when all free multipliers are taken


def largest(values: np.ndarray, count: int) -> np.ndarray:
    """The places of the `count` largest values, in no order."""
    if count >= len(values):
        return np.arange(len(values))
    return np.argpartition(-values, count)[:count]


class Selection:
    def __init__(self, kernel: KernelRows, dual: Dual) -> None:
        self.kernel, self.dual = kernel, dual
        self.least_size = _USUAL_SIZE
        self.halved_to, self.visits_since = np.inf, 0
        self.random = np.random.default_rng(0)

    def widen(self) -> bool:
        """Asks for larger sets from now on, and says whether there are any."""
        possible = self.least_size < min(self.kernel.largest_block, len(self.dual.beta))
        if possible:
            self.least_size = self.least_size * 3 // 2
        return possible

    def choose(self, slope: np.ndarray, tol: float) -> np.ndarray:
        """Violators in each direction and group, then free multipliers, then those nearly free."""
        dual = self.dual
        rising = np.where(dual.beta < dual.high, slope, -np.inf)
        falling = np.where(dual.beta > dual.low, -slope, -np.inf)
        pressure, is_free = np.maximum(rising, falling), dual.is_free(dual.beta)
        free = int(is_free.sum())
        waiting = int((pressure[~is_free] > tol / 2).sum())
        if 2 * free > self.least_size:
            self._widen_if_slow(pressure.max(), free)
        size = self._size(free, waiting)
        if size >= len(slope):
            return np.arange(len(slope))
        takes_all_free = size >= free + _SPARE
        quota = (size - free if takes_all_free else size // 2) // (2 * len(dual.groups))
        rank = pressure + is_free * 2 * np.abs(slope).max()
        for group in dual.groups:
            for push in (rising, falling):
                able = np.flatnonzero(group & (push > -np.inf) & ~(is_free & takes_all_free))
                rank[able[self._varied(push[able], quota)]] = np.inf
        return np.sort(largest(rank, size))

    def _widen_if_slow(self, error: float, free: int) -> None:
        """Sets much smaller than the free set do well only on a well-conditioned kernel."""
        self.visits_since += self.least_size
        if error <= self.halved_to / 2:
            self.halved_to, self.visits_since = error, 0
        elif self.visits_since > 8 * free:
            self.widen()
            self.visits_since = 0

    def _size(self, free: int, waiting: int) -> int:
        if self.kernel.lifted:
            # A hard margin, or the proof that there is none, rests on few rows.
            wanted = 3 * (free if self.dual.may_be_unbounded else free + waiting)
        else:
            # While most of the work is to move multipliers between bounds, small sets are faster.
            wanted = free + waiting + _SPARE if waiting < free < _QUICK_SIZE else 0
        return min(max(wanted, self.least_size), self.kernel.largest_set)

    def _varied(self, push: np.ndarray, count: int) -> np.ndarray:
        """The worst violator and a draw of others: the very worst tend to be nearly one point."""
        discount = self.random.random(len(push)) ** 8
        is_drawn = (push > 0) & (push < push.max(initial=0))
        return largest(np.where(is_drawn, push * discount, push), count)
