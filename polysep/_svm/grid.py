"""Scores every point of a grid on every fold.

A task is one gamma on one fold, and climbs through the values of C, each fit starting from the
last where that helps. A fold is a weight of zero on its test rows, so all tasks read one table.
"""

from __future__ import annotations

import threading
import time
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np

from polysep._core.bindings.svm import Fitted
from polysep._estimator import clone
from polysep._labels import encode_labels, weigh_classes
from polysep._svm.classifiers import SVC
from polysep._svm.model import dense, predictor_of, take_rows
from polysep._svm.parallel import Share, run_all
from polysep._svm.problem import Problem, resolve_gamma
from polysep._svm.scoring import Scorer
from polysep._svm.shared import SharedMatrix, worth_sharing

_FEW_CELLS = 8192


class Fold:
    def __init__(self, grid: Grid, train: np.ndarray, test: np.ndarray) -> None:
        self.weight = np.bincount(train, minlength=len(grid.y)).astype(np.float64)
        if grid.weight is not None:
            self.weight *= grid.weight
            test = test[grid.weight[test] > 0]
        if not test.size:
            raise ValueError("a fold has no test row with a weight above zero")
        self.test, self.truth = test, grid.y[test]
        self.test_weight = None if grid.weight is None else grid.weight[test]
        self.labels = weigh_classes(*grid.encoded, self.weight, grid.machine.class_weight)
        self.problem = grid.machine._class_problem(grid.table, self.labels, self.weight)


class Grid:
    def __init__(
        self,
        machine: SVC,
        table: Any,
        y: np.ndarray,
        weight: np.ndarray | None,
        splits: list[tuple[np.ndarray, np.ndarray]],
        scorer: Scorer,
    ) -> None:
        self.machine, self.table, self.y, self.weight = machine, table, y, weight
        self.scorer, self.encoded = scorer, encode_labels(y, len(y))
        self.by_votes = scorer.of_hits is not None and not machine.break_ties
        self.folds = [Fold(self, train, test) for train, test in splits]
        self._lock = threading.Lock()  # users' scorers and progress bars run one at a time

    def measure(
        self, Cs: list[float], gammas: list[Any], progress: Callable[[int, int], object] | None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The scores and the seconds of fitting, each Cs × gammas × folds."""
        scores, seconds = np.zeros((2, len(Cs), len(gammas), len(self.folds)))
        shared = self._shared_matrices(max(Cs), gammas)
        done = iter(range(1, scores.size + 1))

        def climb(task: tuple[int, int], share: Share) -> None:
            gamma, fold = gammas[task[0]], self.folds[task[1]]
            problem = self._at_gamma(fold, gamma, share)
            if task[0] in shared:
                problem.X = shared[task[0]].take(problem.settings["kernel"], share["threads"])
                problem.settings["kernel"] = "precomputed", 0, 0.0, 0.0
            rows, last, at_bound = take_rows(problem.X, fold.test), None, 1.0
            for step in sorted(range(len(Cs)), key=Cs.__getitem__):
                problem.settings["C"] = Cs[step]
                # Once no multiplier is at its bound, a larger C changes nothing.
                if last is None or at_bound or not self.by_votes:
                    began = time.perf_counter()
                    last = problem.solve(_start(last, at_bound))
                    seconds[step, *task] = time.perf_counter() - began
                    at_bound = _share_at_bound(self.table, problem, last)
                    score = self._score(fold, problem, last, rows, gamma)
                scores[step, *task] = score
                if progress:
                    with self._lock:
                        progress(next(done), scores.size)

        tasks = list(np.ndindex(scores.shape[1:]))[::-1]  # large gammas are the slowest
        run_all(climb, tasks, self.folds[0].problem, len(self.folds if shared else tasks))
        return scores, seconds

    def _shared_matrices(self, largest_C: float, gammas: list[Any]) -> dict[int, SharedMatrix]:
        """By the gamma's place. One given by name differs from fold to fold, so it has none."""
        bound = largest_C * max(np.max(fold.labels.weight) for fold in self.folds)
        if not (self.by_votes and worth_sharing(self.folds[0].problem, bound)):
            return {}
        numbers = (place for place, gamma in enumerate(gammas) if not isinstance(gamma, str))
        return {place: SharedMatrix(self.table, len(self.folds)) for place in numbers}

    def _at_gamma(self, fold: Fold, gamma: Any, share: Share) -> Problem:
        name, degree, _, coef0 = fold.problem.settings["kernel"]
        kernel = name, degree, resolve_gamma(gamma, self.table, fold.weight, 1), coef0
        return fold.problem.changed(fold.problem.weight, kernel=kernel, **share)

    def _score(self, fold: Fold, problem: Problem, fitted: Fitted, rows: Any, gamma: Any) -> float:
        threads = problem.settings["threads"]
        if self.by_votes and self.scorer.of_hits:
            predicted = fold.labels.classes[predictor_of(fitted, problem).vote(rows, threads)]
            return self.scorer.of_hits(predicted == fold.truth, fold.truth, fold.test_weight)
        model = clone(self.machine).set_params(C=problem.settings["C"], gamma=gamma, n_jobs=threads)
        if callable(model.kernel):
            model.kernel = "precomputed"
        model._finish_classes(problem.X, problem, fitted, fold.labels, fold.weight)
        with self._lock:
            return self.scorer.of_model(model, rows, fold.truth, fold.test_weight)


def _share_at_bound(table: Any, problem: Problem, fitted: Fitted) -> float:
    """Of the support vectors; 0 if those at the bound are twins whose multipliers cancel."""
    assert problem.weight is not None
    bounds = problem.settings["C"] * problem.weight[fitted.support]
    held = np.flatnonzero(np.abs(fitted.dual_coef).max(axis=0) >= bounds * (1 - 1e-9))
    if len(fitted.dual_coef) == 1 and len(held) * table.shape[1] <= _FEW_CELLS:
        net: defaultdict[bytes, float] = defaultdict(float)
        for row, beta in zip(
            dense(table[fitted.support[held]]), fitted.dual_coef[0, held], strict=True
        ):
            net[row.tobytes()] += beta
        if not any(net.values()):
            return 0.0
    return len(held) / len(bounds)


def _start(last: Fitted | None, at_bound: float) -> tuple[np.ndarray, np.ndarray] | None:
    """A start is scaled up to the new C, which misleads if many multipliers were free."""
    return None if last is None or 0 < at_bound < 0.85 else (last.support, last.dual_coef)
