"""What an SVM needs to predict, apart from the estimator that holds it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from polysep._checks import check_table, is_sparse
from polysep._standardized import Standardized
from polysep._svm.model import finite_attribute
from polysep._svm.predictors import pair_numbers
from polysep._svm.search import SVCCV

LEAST_CHANCE = 1e-7  # of a class within its pair
LEAST_SHARE = 1e-15  # of a class among all
COUPLING_TOLERANCE = 0.005  # where LIBSVM's iteration stops, times the number of classes


@dataclass(frozen=True)
class Machine:
    """Laid out as LIBSVM lays out a model.

    Pairs of classes (i, j), i < j, come in row order. A pair's value is its intercept plus the
    weighted kernel values of both classes' vectors, and a positive one speaks for i. Class i's
    vectors have their weights in row j - 1 of ``dual_coef``, and class j's in row i. A model
    without classes has one row and one value.
    """

    formulation: str
    columns: int
    kernel: str
    degree: int
    gamma: float
    coef0: float
    vectors: Any  # dense or CSR; None for a precomputed kernel, which uses `support`
    support: np.ndarray
    n_support: np.ndarray
    dual_coef: np.ndarray
    intercept: np.ndarray
    coef: np.ndarray | None = None  # a linear kernel's weights, a row for each pair
    classes: np.ndarray | None = None
    rank: np.ndarray | None = None  # of classes with equal votes, the lowest rank wins
    break_ties: bool = False
    one_against_rest: bool = False  # the shape of the decision function
    platt: np.ndarray | None = None  # (pairs, 2): P(i | i or j) = 1 / (1 + exp(A value + B))
    coupling_steps: int = 0  # LIBSVM's iteration, for at most so many steps; 0 solves exactly
    mean: np.ndarray | None = None
    scale: np.ndarray | None = None

    @property
    def starts(self) -> np.ndarray:
        """Where each class's vectors start, and where the last ones end."""
        return np.concatenate([[0], np.cumsum(self.n_support)])

    @property
    def slot_pairs(self) -> np.ndarray:
        """For each class and each row of ``dual_coef``, the pair that the weights belong to."""
        count = len(self.n_support)
        if count == 1:
            return np.zeros((1, 1), np.intp)
        return pair_numbers(count)[~np.eye(count, dtype=bool)].reshape(count, -1)


def pair_signs(classes: int) -> np.ndarray:
    """+1 at (i, j) where a positive value of their pair speaks for i, -1 where for j."""
    order = np.arange(classes, dtype=np.float64)
    return np.sign(order - order[:, None])


def machine_of(model: Any) -> Machine:
    """The machine inside a checked SVM, search or standardised model."""
    if isinstance(model, Standardized):
        return replace(machine_of(model.estimator_), mean=model.mean_, scale=model.scale_)
    if isinstance(model, SVCCV):
        return machine_of(model.best_estimator_)
    state = model.__getstate__()
    counts, vectors, coef = np.asarray(state["n_support_"]), state["support_vectors_"], model._coef
    kernel, degree, gamma, coef0 = model._kernel
    if coef is None and kernel == "linear" and not is_sparse(vectors):
        coef = model.coef_
    sign = -1 if len(counts) == 2 else 1  # scikit-learn turns the sign of two classes around
    machine = Machine(
        model._formulation,
        model.n_features_in_,
        kernel,
        degree,
        gamma,
        coef0,
        vectors=check_table(vectors, sparse=True, min_rows=0) if np.shape(vectors)[1] else None,
        support=np.asarray(state["support_"]),
        n_support=counts,
        dual_coef=sign * finite_attribute(state, "dual_coef_"),
        intercept=sign * finite_attribute(state, "intercept_"),
        coef=None if coef is None else sign * coef,
    )
    if len(counts) == 1:
        return machine
    classes, platt = np.asarray(model.classes_), np.column_stack(model._sigmoids())
    return replace(
        machine,
        classes=classes,
        rank=np.argsort(state.get("tie_order_", np.arange(len(classes)))),
        break_ties=bool(model.break_ties) and len(classes) > 2,
        one_against_rest=model.decision_function_shape != "ovo" and len(classes) > 2,
        platt=platt if len(platt) and hasattr(model, "predict_proba") else None,
        coupling_steps=state.get("coupling_steps_", 0),
    )


def reordered(machine: Machine, order: np.ndarray) -> Machine:
    """The same classifier, whose class c is the given one's class ``order[c]``."""
    assert machine.classes is not None and machine.rank is not None
    count, starts = len(order), machine.starts
    first, second = (order[side] for side in np.triu_indices(count, 1))
    pairs, signs = pair_numbers(count)[first, second], np.sign(second - first)
    rows = np.concatenate([np.arange(starts[own], starts[own + 1]) for own in order])
    weights = []
    for place, own in enumerate(order):
        others = np.delete(order, place)
        turned = (np.arange(count - 1) >= place) != (others > own)
        block = machine.dual_coef[others - (others > own), starts[own] : starts[own + 1]]
        weights.append(np.where(turned[:, None], -block, block))
    platt = machine.platt
    return replace(
        machine,
        vectors=None if machine.vectors is None else machine.vectors[rows],
        support=machine.support[rows],
        n_support=machine.n_support[order],
        dual_coef=np.hstack(weights),
        intercept=machine.intercept[pairs] * signs,
        coef=None if machine.coef is None else machine.coef[pairs] * signs[:, None],
        classes=machine.classes[order],
        rank=machine.rank[order],
        platt=None if platt is None else platt[pairs] * np.c_[np.ones(len(pairs)), signs],
    )
