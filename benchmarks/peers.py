"""The other SVM libraries behind one interface, each with a 2,000 MB cache."""

import functools

import numpy as np
import scipy.sparse
import sklearn.svm
from libsvm import svmutil
from sklearn.metrics.pairwise import pairwise_kernels

try:
    import sklearnex.svm
except ImportError:  # built for x86 only
    sklearnex = None

CACHE = 2000


def makers(name, **params):
    """A maker of this estimator for scikit-learn, and for intelex if it has one."""
    modules = {"intelex": sklearnex and sklearnex.svm, "scikit-learn": sklearn.svm}
    return {
        peer: functools.partial(getattr(module, name), cache_size=CACHE, **params)
        for peer, module in modules.items()
        if hasattr(module, name)
    }


def _fit(make, X, y, weight):
    return make().fit(X, y, sample_weight=weight)


def fits(name, X, y, weight=None, **params):
    """Calls, which can be pickled, that fit each peer."""
    return {
        peer: functools.partial(_fit, make, X, y, weight)
        for peer, make in makers(name, **params).items()
    }


def timed_and_capped(calls, X, y):
    """On large problems only the peer that usually wins is worth running to its end."""
    if X.shape[0] < 8000 or "intelex" not in calls:
        return calls, {}
    many_classes = 2 < len(np.unique(y)) < 50 and X.shape[1] < 100
    favourite = "scikit-learn" if many_classes else "intelex"
    return {favourite: calls[favourite]}, {k: call for k, call in calls.items() if k != favourite}


def fit_libsvm(X, y, C, gamma):
    """An RBF C-SVC by LIBSVM's own package. Its model holds pointers, so nothing is returned."""
    table = scipy.sparse.csr_matrix(X) if scipy.sparse.issparse(X) else X
    svmutil.svm_train(np.asarray(y, float), table, f"-q -m {CACHE} -c {C} -g {gamma}")


def dense(matrix):
    return matrix.toarray() if scipy.sparse.issparse(matrix) else np.asarray(matrix)


def quadratic_form(beta, vectors, kernel, **params):
    """βᵀKβ by scikit-learn, in float64."""
    total = 0.0
    for first in range(0, len(beta), 1000):
        rows = slice(first, first + 1000)
        block = pairwise_kernels(vectors[rows], vectors, kernel, filter_params=True, **params)
        total += beta[rows] @ block @ beta
    return total


def svc_objective(model, X, y, gamma):
    """The RBF dual objective from the multipliers alone, summed over pairs of classes."""
    multipliers, vectors = dense(model.dual_coef_), X[model.support_].astype(np.float64)
    vectors = dense(vectors) if X.shape[1] < 1000 else vectors
    own = np.searchsorted(model.classes_, y[model.support_])
    total = np.abs(multipliers).sum()
    for i, j in zip(*np.triu_indices(len(model.classes_), 1), strict=True):
        beta = np.where(own == i, multipliers[j - 1], np.where(own == j, multipliers[i], 0))
        used = np.flatnonzero(beta)
        total -= quadratic_form(beta[used], vectors[used], "rbf", gamma=gamma) / 2
    return total
