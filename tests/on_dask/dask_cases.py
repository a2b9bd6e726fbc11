"""Data for the Dask tests, and what it means for two fits to agree."""

import dask.array as da
import numpy as np
from optimality import assert_optimal

import polysep

MODELS = {
    "boundary": polysep.PolynomialBoundary,
    "regression": lambda **options: polysep.PolynomialRegression(3, **options),
    "linear": lambda **options: polysep.SVC(kernel="linear", **options),
    "rbf": lambda **options: polysep.SVC(tol=1e-5, **options),
}


def points(rows=3000, columns=2, noise=0.5, seed=0):
    """X, and a noisy height over a parabola, whose sign is the class."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, columns))
    return X, X[:, -1] - 0.5 * X[:, 0] ** 2 + 0.3 * X[:, 0] + noise * rng.normal(size=rows)


def targets(kind, height):
    return height if kind == "regression" else np.where(height > 0, "up", "down")


def split(*arrays, lengths=None):
    lengths = lengths or len(arrays[0]) // 4 + 1
    return [da.from_array(array, chunks=(lengths, *array.shape[1:])) for array in arrays]


def assert_same(ours, theirs, X, y, weight=1.0):
    """`ours` was fitted to partitions, and `theirs` in memory."""
    if isinstance(ours, polysep.SVC):
        np.testing.assert_allclose(ours._gamma, theirs._gamma, rtol=1e-12)
        np.testing.assert_allclose(ours.dual_objective_, theirs.dual_objective_, rtol=1e-6)
        np.testing.assert_allclose(
            ours.decision_function(X), theirs.decision_function(X), atol=20 * ours.tol
        )
        assert ours.shape_fit_ == X.shape
        assert ours.kkt_violation_ <= ours.tol
        assert_certified(ours, X, y, weight)
        return
    np.testing.assert_allclose(ours.coef_, theirs.coef_, rtol=1e-5, atol=1e-6)
    np.testing.assert_allclose(ours.loss_, theirs.loss_, rtol=1e-6, atol=1e-9)
    np.testing.assert_array_equal(ours.range_, theirs.range_)
    if isinstance(ours, polysep.PolynomialBoundary):
        assert (ours.above_, ours.margin_is_capped_) == (theirs.above_, theirs.margin_is_capped_)
        np.testing.assert_allclose(ours.margin_, theirs.margin_, rtol=1e-5)


def assert_certified(model, X, y, weight):
    """From the attributes and all the rows: the KKT conditions, the support, and the gap."""
    sign = np.where(y == model.classes_[1], 1.0, -1.0)
    weight = weight * model.class_weight_[(sign > 0).astype(int)] * np.isin(y, model.classes_)
    np.testing.assert_array_equal(model.support_vectors_, X[model.support_])
    gamma, model.gamma = model.gamma, model._gamma
    assert_optimal(model, X, y, weight)
    model.gamma = gamma
    if np.inf > model.C:
        loss = weight @ (1 - sign * model.decision_function(X)).clip(0)
        gap = model.C * loss + 2 / model.margin_**2 - model.dual_objective_
        np.testing.assert_allclose(model.duality_gap_, gap, atol=1e-9 * model.dual_objective_)
