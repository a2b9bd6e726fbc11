"""Scores every point of a grid on every fold.

A task is one gamma on one fold, and climbs through the values of C, each fit starting from the
last. A fold is a weight of zero on its test rows, so all tasks read one table.
"""

import threading
import time
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np

from polysep._checks import dense
from polysep._core.bindings.svm import Fitted
from polysep._estimator import clone
from polysep._labels import Labels, encode_labels, weigh_classes
from polysep._svm.called import CalledMatrix
from polysep._svm.classifiers import SVC
from polysep._svm.model import predictor_of, take_rows
from polysep._svm.parallel import Share, run_all
from polysep._svm.problem import PRECOMPUTED, Problem, resolve_gamma
from polysep._svm.scoring import Scorer
from polysep._svm.shared import SharedMatrix, worth_sharing
from polysep._threads import thread_count

type Split = tuple[np.ndarray, np.ndarray]  # training and test rows
_FEW_CELLS = 8192


class Grid:
    def __init__(
        self, machine: SVC, table: Any, y: np.ndarray, weight: np.ndarray | None, scorer: Scorer
    ) -> None:
        self.machine, self.table, self.y, self.scorer = machine, table, y, scorer
        self.weight, self.encoded = weight, encode_labels(y, len(y))
        self.by_votes = scorer.of_hits is not None and not machine.break_ties
        self.lock = threading.Lock()  # users' scorers and progress bars run one at a time

    def measure(
        self,
        Cs: list[float],
        gammas: list[Any],
        splits: list[Split],
        progress: Callable[[int, int], object] | None,
    ) -> tuple[np.ndarray, np.ndarray]:
        """The scores and the seconds of fitting, each Cs × gammas × folds."""
        scores, seconds = np.empty((2, len(Cs), len(gammas), len(splits)))
        done = iter(range(1, scores.size + 1))
        whole = self.pose(self.machine, self.weight)[1]
        sharing = self.by_votes and worth_sharing(whole, max(Cs))
        matrices = [SharedMatrix(self.table, len(splits)) for _ in gammas]

        def run(task: tuple[int, int], share: Share) -> None:
            gamma, split = gammas[task[0]], splits[task[1]]
            # A gamma given by name differs from fold to fold.
            matrix = matrices[task[0]] if sharing and not isinstance(gamma, str) else None
            climb = Climb(self, gamma, split, share, matrix)
            for step in sorted(range(len(Cs)), key=Cs.__getitem__):
                scores[step, *task], seconds[step, *task] = climb.rise_to(Cs[step])
                if progress:
                    with self.lock:
                        progress(next(done), scores.size)

        tasks = list(np.ndindex(scores.shape[1:]))[::-1]  # large gammas are the slowest
        run_all(run, tasks, whole, len(splits if sharing else tasks))
        return scores, seconds

    def pose(self, machine: SVC, weight: np.ndarray | None) -> tuple[Labels, Problem]:
        labels = weigh_classes(*self.encoded, weight, machine.class_weight)
        return labels, machine._class_problem(self.table, labels, weight)

    def solve(self, problem: Problem, start: tuple[np.ndarray, np.ndarray] | None) -> Fitted:
        return problem.solve(start)

    def scale_gamma(self) -> float:
        return resolve_gamma("scale", self.table, self.weight, thread_count(self.machine.n_jobs))


def weigh_fold(split: Split, weight: np.ndarray | None, rows: int) -> tuple[np.ndarray, np.ndarray]:
    """Each row's weight in training, and the test rows that have any weight."""
    train, test = split
    training = np.bincount(train, minlength=rows).astype(np.float64)
    if weight is not None:
        training *= weight
        test = test[weight[test] > 0]
    if not test.size:
        raise ValueError("a fold has no test row with a weight above zero")
    return training, test


class Climb:
    """One gamma on one fold."""

    def __init__(
        self, grid: Grid, gamma: Any, split: Split, share: Share, matrix: SharedMatrix | None
    ) -> None:
        self.grid = grid
        weight, test = weigh_fold(split, grid.weight, len(grid.y))
        self.machine = clone(grid.machine).set_params(gamma=gamma, n_jobs=share["threads"])
        if callable(self.machine.kernel):
            self.machine.kernel = "precomputed"
        self.labels, self.problem = grid.pose(self.machine, weight)
        self.problem.settings |= share
        if matrix:
            self.problem.X = matrix.take(self.problem.settings["kernel"], share["threads"])
            self.problem.settings["kernel"] = PRECOMPUTED
        self.rows, self.truth = take_rows(self.problem.X, test), grid.y[test]
        self.test_weight = None if grid.weight is None else grid.weight[test]
        self.start: tuple[np.ndarray, np.ndarray] | None = None
        self.final_score: float | None = None

    def rise_to(self, C: float) -> tuple[float, float]:
        """The score at this C, and the seconds that its fit took."""
        if self.final_score is not None:
            return self.final_score, 0.0
        self.problem.settings["C"], began = C, time.perf_counter()
        fitted = self.grid.solve(self.problem, self.start)
        seconds = time.perf_counter() - began
        self.start, score = (fitted.support, fitted.dual_coef), self._score(fitted, C)
        if self.grid.by_votes and _is_final(self.grid.table, self.problem, fitted):
            self.final_score = score
        return score, seconds

    def _score(self, fitted: Fitted, C: float) -> float:
        scorer, problem = self.grid.scorer, self.problem
        if self.grid.by_votes and scorer.of_hits:
            winners = predictor_of(fitted, problem).vote(self.rows, problem.settings["threads"])
            right = self.labels.classes[winners] == self.truth
            return scorer.of_hits(right, self.truth, self.test_weight)
        model = clone(self.machine).set_params(C=C)
        model._finish_classes(problem.X, problem, fitted, self.labels)
        if isinstance(problem.X, CalledMatrix):
            model._callable = problem.X.kernel, problem.X.training
        rows = self.rows.X if isinstance(self.rows, CalledMatrix) else self.rows
        with self.grid.lock:
            return scorer.of_model(model, rows, self.truth, self.test_weight)


def _is_final(table: Any, problem: Problem, fitted: Fitted) -> bool:
    """A larger C changes nothing if no multiplier is at its bound, or only twins that cancel."""
    if fitted.status != "ok" or problem.weight is None:
        return False
    bounds = problem.settings["C"] * problem.weight[fitted.support]
    held = np.flatnonzero(np.abs(fitted.dual_coef).max(axis=0) >= bounds * (1 - 1e-9))
    is_costly = isinstance(table, CalledMatrix) or len(held) * table.shape[1] > _FEW_CELLS
    if len(fitted.dual_coef) > 1 or is_costly:
        return not held.size
    net: defaultdict[bytes, float] = defaultdict(float)
    for row, beta in zip(
        dense(table[fitted.support[held]]), fitted.dual_coef[0, held], strict=True
    ):
        net[row.tobytes()] += beta
    return not any(net.values())
