"""Turns OSQP's answer, which is right to a few digits, into clean and feasible multipliers.

OSQP's own polishing can make an answer worse, and gives up when the free rows are dependent.
"""

import numpy as np

from polysep._core.bindings.block import solve_definite
from polysep._osqp.curvature import EPSILON, Curvature
from polysep._osqp.dual import Dual

_FACTORING_BUDGET = 3e8  # the sum of the cubes of the systems' sizes
_MOST_STEPS = 30


def _snap(dual: Dual, beta: np.ndarray) -> None:
    """Puts on its bound each multiplier that only rounding keeps off it."""
    rounding = 8 * EPSILON * np.abs(beta).max()
    beta[np.abs(beta) <= rounding] = 0
    full = (beta != 0) & (np.abs(dual.bound) - np.abs(beta) <= rounding)
    beta[full] = dual.bound[full]


def restore_sums(dual: Dual, beta: np.ndarray, force: np.ndarray) -> None:
    """Takes each group's excess from its free multipliers, then from the least firmly held."""
    for group in dual.groups:
        excess = (beta - dual.beta)[group].sum()
        limit = dual.low if excess > 0 else dual.high
        free = group & dual.is_free(beta)
        room = np.minimum(np.abs(limit - beta), abs(excess)) * group
        if room[free].sum() > abs(excess):
            beta[free] -= excess * room[free] / room[free].sum()
        elif excess:
            order = np.argsort(np.where(free, -1, force), kind="stable")
            taken = np.clip(abs(excess) - (np.cumsum(room[order]) - room[order]), 0, room[order])
            beta[order] -= np.sign(excess) * taken
    np.clip(beta, dual.low, dual.high, out=beta)
    _snap(dual, beta)


def _newton(K: np.ndarray, slope: np.ndarray, groups: list[np.ndarray], noise: float) -> np.ndarray:
    """The best step that keeps each group's sum. Where K is flat it is long, but finite."""
    basis = np.array([group / np.sqrt(group.sum()) for group in groups if group.any()])

    def project(vectors: np.ndarray) -> np.ndarray:
        return vectors - np.einsum(
            "gi,g...->i...", basis, np.einsum("gi,i...->g...", basis, vectors)
        )

    scale = max(K.diagonal().max(), noise)
    system = project(project(K).T) + scale * np.einsum("gi,gj->ij", basis, basis)
    for ridge in noise * 100.0 ** np.arange(8):
        step = project(slope)
        if solve_definite(np.add(system, ridge * np.eye(len(K)), order="C"), step):
            return project(project(step))
    return np.zeros(len(K))


def polish(curvature: Curvature, dual: Dual, beta: np.ndarray, largest: int) -> None:
    """Solves for the free multipliers. One that meets a bound on the way stays there."""
    budget = _FACTORING_BUDGET
    for _ in range(_MOST_STEPS):
        free = np.flatnonzero(dual.is_free(beta))
        if not 1 < len(free) <= largest or budget < 0:
            return
        budget -= len(free) ** 3
        slope = (dual.target - curvature.times(beta - dual.beta))[free]
        groups = [group[free] for group in dual.groups]
        step = _newton(curvature.among(free), slope, groups, curvature.noise)
        limit = np.where(step > 0, dual.high[free], dual.low[free])
        reach = np.where(step != 0, (limit - beta[free]) / step, np.inf)
        first = reach.argmin()
        moved = beta[free] + min(reach[first], 1) * step
        if reach[first] <= 1:
            moved[first] = limit[first]
        beta[free] = np.clip(moved, dual.low[free], dual.high[free])
        _snap(dual, beta)
        if reach[first] > 1:
            return
