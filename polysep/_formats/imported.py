"""SVMs read from LIBSVM's model files, which predict as LIBSVM does."""

from typing import Any

import numpy as np

from polysep._checks import check_table, is_sparse
from polysep._estimator import available_if
from polysep._formats.machine import COUPLING_TOLERANCE, LEAST_CHANCE, pair_signs
from polysep._parameters import check_integer
from polysep._svm.base import BaseSVM
from polysep._svm.classifiers import SVC, BaseSVC, NuSVC, _wants_probability
from polysep._svm.model import map_decisions
from polysep._svm.one_class import OneClassSVM
from polysep._svm.predictors import AnyPredictor, pair_numbers
from polysep._svm.regressors import SVR, NuSVR
from polysep._threads import thread_count


class Imported(BaseSVM):
    """The file does not say how many columns there are, so rows may be wider than the vectors.

    The predictor has one more column, in which the vectors are zero and a row has the length of
    its extra part. That keeps every distance and every dot product.
    """

    def _finish(self, *arguments: Any) -> None:
        """A refit leaves an ordinary estimator."""
        for name in ("tie_order_", "coupling_steps_"):
            self.__dict__.pop(name, None)
        self.__class__ = type(self).__bases__[-1]
        self._finish(*arguments)

    def _pack(self) -> AnyPredictor:
        if self._kernel[0] == "precomputed":
            return super()._pack()
        return widened(self, type(self).__bases__[-1])._pack()

    def _check_input(self, X: Any) -> Any:
        self._check_fitted()
        table, width = check_table(X, sparse=True), self.n_features_in_
        precomputed = self._kernel[0] == "precomputed"
        if "feature_names_in_" in self.__dict__ or (
            table.shape[1] < width and (precomputed or not is_sparse(table))
        ):
            super()._check_input(X)
        return table[:, :width] if precomputed else folded(table, width)


def widened(svm: BaseSVM, kind: Any) -> BaseSVM:
    """A copy of that kind with one more column, in which the vectors are zero."""
    vectors = svm.__dict__["support_vectors_"]
    vectors = check_table(vectors, sparse=True, name="support_vectors_", min_rows=0)
    wider: BaseSVM = kind()
    wider.__setstate__(svm.__dict__ | {"n_features_in_": svm.n_features_in_ + 1})
    wider.__dict__.update(support_vectors_=folded(vectors, vectors.shape[1]), _packed=None)
    return wider


def folded(table: Any, width: int) -> Any:
    """``width`` columns of the table, then the length of the rest of each row."""
    if not is_sparse(table):
        rest = np.linalg.norm(table[:, width:].astype(np.float64), axis=1)
        return np.column_stack([table[:, :width], rest])
    csr, rows = type(table), table.shape[0]
    extra = table.indices >= width
    row = np.repeat(np.arange(rows), np.diff(table.indptr))
    rest = np.sqrt(np.bincount(row[extra], table.data[extra] ** 2, rows))
    longer = np.flatnonzero(rest)
    values = np.r_[table.data[~extra], rest[longer]]
    places = np.r_[row[~extra], longer], np.r_[table.indices[~extra], np.full(len(longer), width)]
    return csr((values, places), shape=(rows, width + 1))


class ImportedClassifier(Imported, BaseSVC):
    """``tie_order_`` lists the places in ``classes_`` in the file's order, which settles ties."""

    tie_order_: np.ndarray
    coupling_steps_: int

    def _check_state(self) -> None:
        super()._check_state()
        self._order()

    def _order(self) -> np.ndarray:
        order, count = np.asarray(self.tie_order_), self._class_count()
        check_integer("coupling_steps_", self.coupling_steps_, 0, max(100, count))
        if order.dtype.kind != "i" or sorted(order.tolist()) != list(range(count)):
            raise ValueError("tie_order_ must name each place in classes_ once")
        return order

    def _vote(self, table: Any) -> np.ndarray:
        order = self._order()

        def winner(values: np.ndarray, _: slice) -> np.ndarray:
            leads = _leads(values, order)
            votes = np.where(pair_signs(len(order)) < 0, leads >= 0, leads > 0).sum(axis=2)
            return order[votes.argmax(axis=1)]

        threads = thread_count(self.n_jobs)
        return map_decisions(self._predictor(), table, len(order), threads, winner)

    def predict(self, X: Any) -> np.ndarray:
        """The class that ``svm-predict`` gives: with ``-b 1`` if ``probability`` is set."""
        self._check_fitted()
        if not (_wants_probability(self) and len(self.probA_)):
            return super().predict(X)
        order = self._order()
        return self.classes_[order[self.predict_proba(X)[:, order].argmax(axis=1)]]

    @available_if(_wants_probability, "the file holds no probA and probB")
    def predict_proba(self, X: Any) -> np.ndarray:
        """LIBSVM's probability of each class, in the order of ``classes_``."""
        self._check_fitted()
        order, (slopes, offsets) = self._order(), self._sigmoids()
        if not (self.coupling_steps_ and slopes.size):
            return super().predict_proba(X)

        def probabilities(values: np.ndarray, _: slice) -> np.ndarray:
            odds = _leads(values * slopes + offsets, order).clip(-700, 700)
            chances = (1 / (1 + np.exp(odds))).clip(LEAST_CHANCE, 1 - LEAST_CHANCE)
            return _couple(chances, self.coupling_steps_)[:, np.argsort(order)]

        table, threads = self._rows_to_predict(X), thread_count(self.n_jobs)
        return map_decisions(self._predictor(), table, len(order), threads, probabilities)


def _leads(values: np.ndarray, order: np.ndarray) -> np.ndarray:
    """Rows × classes × classes: each pair's value, signed for the first class, in ``order``."""
    places = np.ix_(order, order)
    return values[:, pair_numbers(len(order))[places]] * pair_signs(len(order))[places]


def _couple(chances: np.ndarray, steps: int) -> np.ndarray:
    """Minimise pᵀQp over Σp = 1 by coordinate steps, and stop early just where LIBSVM does."""
    rows, count, _ = chances.shape
    losses, each = chances.transpose(0, 2, 1), np.arange(count)
    chances[:, each, each] = 0
    Q = -chances * losses
    Q[:, each, each] = (losses**2).sum(axis=2)
    p = np.full((rows, count), 1 / count)
    for _ in range(steps):
        slope = np.einsum("rij,rj->ri", Q, p)
        level = (slope * p).sum(axis=1)
        moving = np.abs(slope - level[:, None]).max(axis=1) >= COUPLING_TOLERANCE / count
        if not moving.any():
            break
        for i in each:
            step = moving * (level - slope[:, i]) / Q[:, i, i]
            p[:, i] += step
            level = (level + step * (step * Q[:, i, i] + 2 * slope[:, i])) / (1 + step) ** 2
            slope = (slope + step[:, None] * Q[:, i]) / (1 + step[:, None])
            p /= 1 + step[:, None]
    return p


class ImportedSVC(ImportedClassifier, SVC):
    pass


class ImportedNuSVC(ImportedClassifier, NuSVC):
    pass


class ImportedSVR(Imported, SVR):
    pass


class ImportedNuSVR(Imported, NuSVR):
    pass


class ImportedOneClassSVM(Imported, OneClassSVM):
    pass


IMPORTED: dict[str, Any] = {
    kind._formulation: kind
    for kind in (ImportedSVC, ImportedNuSVC, ImportedSVR, ImportedNuSVR, ImportedOneClassSVM)
}
