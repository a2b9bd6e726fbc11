"""Checks of a fitted two-class SVC that use nothing of polysep but the model's attributes."""

import numpy as np
from scipy import sparse
from sklearn.metrics.pairwise import pairwise_kernels


def dense(matrix):
    return matrix.toarray() if sparse.issparse(matrix) else np.asarray(matrix)


def assert_optimal(model, X, y, weight=1.0):
    """Feasible, clean and within tol of the KKT conditions. Gamma must be a number if it counts."""
    beta = np.zeros(len(y))
    beta[model.support_] = dense(model.dual_coef_)[0]
    sign = np.where(y == model.classes_[1], 1.0, -1.0)
    alpha, limit = sign * beta, model.C * weight
    assert (alpha[model.support_] > 0).all()
    assert (alpha <= limit).all()
    assert abs(beta.sum()) <= 1e-12 * alpha.sum()

    X = X.astype(np.float64)
    parameters = {"gamma": model.gamma, "degree": model.degree, "coef0": model.coef0}
    K = pairwise_kernels(X, X[model.support_], model.kernel, filter_params=True, **parameters)
    product = K @ beta[model.support_]
    residual = sign - product
    can_rise = np.where(sign > 0, alpha < limit, alpha > 0)
    can_fall = np.where(sign > 0, alpha > 0, alpha < limit)
    highest, lowest = residual[can_rise].max(), residual[can_fall].min()
    assert highest - lowest <= model.tol + 1e-10
    assert highest - model.tol - 1e-10 <= model.intercept_[0] <= lowest + model.tol + 1e-10
    # At a huge C, half a unit in the last place of each kernel value shows in the objective.
    sizes = alpha[model.support_]
    rounding = np.finfo(float).eps / 4 * sizes @ np.abs(K[model.support_]) @ sizes
    objective = alpha.sum() - beta @ product / 2
    np.testing.assert_allclose(model.dual_objective_, objective, rtol=1e-7, atol=rounding)


def assert_agrees_with_libsvm(ours, theirs, X, y):
    """Fits both estimators, of any kind, and compares their decisions or predicted targets."""
    ours.fit(X, y), theirs.fit(dense(X), y)
    method = "decision_function" if hasattr(theirs, "decision_function") else "predict"
    expected = getattr(theirs, method)(dense(X))
    np.testing.assert_allclose(getattr(ours, method)(X), expected, atol=2e-3)
