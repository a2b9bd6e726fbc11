"""Minimises ½ wᵀDw + qᵀw + Σ c max(0, r − aᵀw) over partitions, in a few passes.

Each pass sums up the rows around a guess (see sieve.py), and the summary gives two small problems:

- The *bound* takes each cell as one row at its mean. It is never above the true problem, so its
  optimum is the true one if no cell's rows are on both sides of their hinges there.
- The *estimate* lets each sampled row stand for those it was drawn from, and corrects q so that the
  slope at the guess is exact. Its optimum is the next guess, as in a step of Newton's method.

When the sample finds no fault with the bound's optimum, one more pass checks it on every row.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from polysep._core.bindings.hinge_sum import minimise
from polysep._dask.partitions import Partitions
from polysep._dask.rows import Rows, rows_to_send
from polysep._dask.sieve import (
    BINS,
    MOST_CUTS,
    Former,
    Hinges,
    Sieve,
    Summary,
    distance_bins,
    join_hinges,
    look_up,
    merge_summaries,
)
from polysep._dask.survey import Survey
from polysep._svm.problem import WITH_MODEL

MOST_ROUNDS = 40
_EASY_ROUNDS = 2  # after these, the samples grow
_GROWTH, _MOST_GROWTH = 1.5, 4


class Solution(NamedTuple):
    status: str
    w: np.ndarray
    objective: float


class Candidate(NamedTuple):
    solution: Solution  # of the bound
    sieve: Sieve
    summary: Summary
    is_last: bool


class HingeSum:
    def __init__(
        self,
        parts: Partitions,
        survey: Survey,
        form: Former,
        curvature: np.ndarray,
        slope: np.ndarray,
        tolerance: float,
        threads: int,
        extra: tuple[Hinges, ...] = (),  # rows that no partition holds
    ) -> None:
        self.parts, self.survey, self.form, self.extra = parts, survey, form, extra
        self.curvature, self.slope = curvature, slope
        self.tolerance, self.threads, self.iterations = tolerance, threads, 0

    def solve(self) -> Solution:
        for solution, sieve, summary, _ in self.candidates():
            if solution.status not in WITH_MODEL:
                return solution
            is_wrong = summary.cells.means().shortfalls(solution.w) > 0
            check = _Check(sieve, summary.cells.keys, is_wrong, solution.w)
            missed = self.parts.reduce(check.missed_loss, math.fsum)
            solution = solution._replace(objective=solution.objective + missed)
            if missed <= self._allowance(solution):
                return solution
        return solution._replace(status="stalled")

    def candidates(self) -> Iterator[Candidate]:
        """Optima of the bound that may be the true one, until the caller accepts one."""
        counts = self.survey.counts
        sample = self.form(self.survey.sample._replace(weight=self.survey.own_weight))
        squares = np.square(sample.lines[:-1]) @ counts / counts.sum()
        metric = 1 / np.where(squares > 0, squares, 1e-30)
        guesses = [self._minimise([sample._replace(cost=sample.cost * counts)], self.slope).w]
        for number in range(MOST_ROUNDS):
            sieve = self._sieve(sample, counts, guesses, metric, number)
            summary = self.parts.reduce(sieve.summarise, merge_summaries)
            sample, counts = summary.sample, summary.counts
            rows = [sample, summary.cells.means()]
            bound = self._minimise(rows, self.slope)
            is_last = number == MOST_ROUNDS - 1 or bound.status not in WITH_MODEL
            if is_last or _likely_miss(summary, guesses[0], bound.w) <= self._allowance(bound):
                yield Candidate(bound, sieve, summary, is_last)
            if is_last:
                return
            best = min(guesses, key=lambda w: self._objective(rows, w))
            estimate = self._estimate(summary, guesses[0])
            guess = estimate.w if estimate.status in WITH_MODEL else bound.w
            if best is not guesses[0]:  # the last step overshot
                guess = (guess + best) / 2
            older = [w for w in guesses if w is not best]
            guesses = [guess, best, *([bound.w] if number else []), *older][:MOST_CUTS]

    def _allowance(self, solution: Solution) -> float:
        return self.tolerance * abs(solution.objective)

    def _sieve(
        self,
        sample: Hinges,
        counts: np.ndarray,
        guesses: list[np.ndarray],
        metric: np.ndarray,
        number: int,
    ) -> Sieve:
        """A row's chance falls with the number of rows nearer their hinges, as the sample tells."""
        growth = min(_GROWTH ** max(number + 1 - _EASY_ROUNDS, 0), _MOST_GROWTH)
        sure = rows_to_send(self.survey.rows, len(metric)) * growth / 2
        mean_cost = sample.cost @ counts / counts.sum()
        bins = distance_bins(sample.lines, sample.shortfalls(guesses[0]), metric)
        ranks = np.bincount(bins, counts * np.maximum(sample.cost / mean_cost, 1), BINS).cumsum()
        near = int(np.searchsorted(ranks, min(2 * sure, ranks[-1])))
        shape = int(np.clip(math.log2(sure) - 4, 4, 12)), len(metric)
        planes = np.random.default_rng(number).normal(size=shape) * np.sqrt(metric)
        chances = sure / np.maximum(ranks, sure)
        return Sieve(
            self.form, np.array(guesses), metric, mean_cost, chances, near, planes, number + 1
        )

    def _estimate(self, summary: Summary, guess: np.ndarray) -> Solution:
        sample, counts, cells = summary
        stood_for = sample.cost * (counts - 1) * (sample.shortfalls(guess) > 0)
        error = sample.lines[:-1] @ stood_for - cells.sums.lines[:-1] @ cells.are_wrong()
        return self._minimise([sample._replace(cost=sample.cost * counts)], self.slope + error)

    def _minimise(self, rows: list[Hinges], slope: np.ndarray) -> Solution:
        lines, cost, _ = join_hinges([*rows, *self.extra])
        status, w, _, objective, iterations = minimise(
            lines[:-1].T,
            np.ascontiguousarray(lines[-1]),
            cost,
            curvature=self.curvature,
            slope=slope,
            tolerance=self.tolerance,
            threads=self.threads,
        )
        self.iterations += iterations
        return Solution(status, w if status in WITH_MODEL else np.zeros_like(w), objective)

    def _objective(self, rows: list[Hinges], w: np.ndarray) -> float:
        loss = sum(part.cost @ part.shortfalls(w).clip(0) for part in (*rows, *self.extra))
        return loss + (self.curvature * w / 2 + self.slope) @ w


def _likely_miss(summary: Summary, guess: np.ndarray, w: np.ndarray) -> float:
    """The loss at w that the cells hide, going by the rows that were sampled from among theirs."""
    sample, counts, _ = summary
    shortfalls = sample.shortfalls(w)
    crossed = (shortfalls > 0) != (sample.shortfalls(guess) > 0)
    return (sample.cost * (counts - 1)) @ (abs(shortfalls) * crossed)


class _Check(NamedTuple):
    sieve: Sieve
    keys: np.ndarray
    is_wrong: np.ndarray  # each cell's mean, at w
    w: np.ndarray

    def missed_loss(self, rows: Rows) -> float:
        """The true loss at w, less the bound's."""
        missed = 0.0
        for _, hinges, _, sampled, keys in self.sieve.sort(rows):
            shortfalls = hinges.shortfalls(self.w)
            crossed = ((shortfalls > 0) != look_up(self.keys, self.is_wrong, keys)) & ~sampled
            missed += hinges.cost[crossed] @ abs(shortfalls[crossed])
        return missed
