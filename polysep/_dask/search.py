"""SVCCV on a cluster: either its grid is spread over the workers, or the rows are."""

import itertools
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from polysep._checks import check_column, check_weights, is_dask
from polysep._core.bindings.svm import Fitted
from polysep._dask.inputs import Reader, is_frame, whole_rows
from polysep._dask.parcel import Parcel
from polysep._dask.partitions import Partitions
from polysep._dask.survey import take_survey
from polysep._dask.svc import check_machine
from polysep._estimator import clone
from polysep._svm.classifiers import SVC
from polysep._svm.grid import Grid, Split, weigh_fold
from polysep._svm.problem import WITH_MODEL, Problem, resolve_gamma
from polysep._svm.scoring import Scorer

type Progress = Callable[[int, int], object] | None
_FITS_AT_ONCE = 4  # so that the workers have a pass to run while a working set is being solved


class SpreadGrid(Grid):
    """Each worker holds a copy of a table that is in memory. A task is one gamma on one fold."""

    def __init__(self, client: Any, *arguments: Any) -> None:
        super().__init__(*arguments)
        if not hasattr(client, "scatter"):
            raise TypeError(f"client must be a distributed.Client; got {client!r}")
        self.client = client

    def measure(
        self, Cs: list[float], gammas: list[Any], splits: list[Split], progress: Progress
    ) -> tuple[np.ndarray, np.ndarray]:
        from distributed import as_completed

        machine = clone(self.machine).set_params(n_jobs=self.machine.n_jobs or 1)
        data = Parcel((machine, self.table, self.y, self.weight, self.scorer, splits))
        parcel = self.client.scatter(data, broadcast=True, hash=False)
        tasks = {
            self.client.submit(_climb, parcel, Cs, gammas[place], fold, pure=False): (place, fold)
            for place, fold in np.ndindex(len(gammas), len(splits))
        }
        scores, seconds = np.empty((2, len(Cs), len(gammas), len(splits)))
        whole = self.pose(self.machine, self.weight)[1]
        try:
            for done, future in enumerate(as_completed(tasks), 1):
                scores[:, *tasks[future]], seconds[:, *tasks[future]], misses = future.result()
                for fitted in misses:
                    whole.complain(fitted)
                if progress:
                    progress(done * len(Cs), scores.size)
        finally:
            self.client.cancel(list(tasks))
        return scores, seconds


class _QuietGrid(Grid):
    """Keeps the fits that missed ``tol``, since a worker's warning would not reach the user."""

    misses: list[Fitted]

    def solve(self, problem: Problem, start: Any) -> Fitted:
        fitted = problem.attempt(start)
        if fitted.status not in WITH_MODEL:
            problem.complain(fitted)
        if fitted.status != "ok":
            self.misses.append(fitted)
        return fitted


def _climb(
    parcel: Parcel, Cs: list[float], gamma: Any, fold: int
) -> tuple[np.ndarray, np.ndarray, list[Fitted]]:
    *arguments, splits = parcel.content
    grid = _QuietGrid(*arguments)
    grid.misses = []
    scores, seconds = grid.measure(Cs, [gamma], [splits[fold]], None)
    return scores.ravel(), seconds.ravel(), grid.misses


class PartitionedGrid:
    """Every fit runs over the partitions. Labels and weights are gathered, to deal the folds."""

    def __init__(self, machine: SVC, X: Any, y: Any, weight: Any, scorer: Scorer) -> None:
        check_machine(machine)
        X = whole_rows(X)
        if is_frame(X):
            X = X.to_dask_array(lengths=True)
        elif np.isnan(X.shape[0]):
            X = X.copy().compute_chunk_sizes()
        y, weight = (column.compute() if is_dask(column) else column for column in (y, weight))
        self.machine, self.table, self.scorer = machine, X, scorer
        self.y, self.weight = check_column(y, len(X)), check_weights(weight, len(X))

    def scale_gamma(self) -> float:
        parts = Partitions(self.table, self.y, self.weight, Reader(sparse=True))
        survey = take_survey(parts, self.machine.class_weight, width=1, moments=True, most=1)
        return resolve_gamma("scale", survey.spread, survey.spread_weight, 1)

    def measure(
        self, Cs: list[float], gammas: list[Any], splits: list[Split], progress: Progress
    ) -> tuple[np.ndarray, np.ndarray]:
        points = list(itertools.product(Cs, gammas, splits))
        results = []
        pool = ThreadPoolExecutor(_FITS_AT_ONCE)
        try:
            for result in pool.map(self._try, *zip(*points, strict=True)):
                results.append(result)
                if progress:
                    progress(len(results), len(points))
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
        scores, seconds = np.transpose(results).reshape(2, len(Cs), len(gammas), len(splits))
        return scores, seconds

    def _try(self, C: float, gamma: Any, split: Split) -> tuple[float, float]:
        weight, test = weigh_fold(split, self.weight, len(self.y))
        model, began = clone(self.machine).set_params(C=C, gamma=gamma), time.perf_counter()
        model.fit(self.table, self.y, weight)
        seconds, test = time.perf_counter() - began, np.sort(test)
        test_weight = None if self.weight is None else self.weight[test]
        return self.scorer.of_model(model, self.table[test], self.y[test], test_weight), seconds
