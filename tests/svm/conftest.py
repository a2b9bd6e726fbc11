import numpy as np
import pytest

import polysep


@pytest.fixture(params=["SVC", "NuSVC", "SVR", "NuSVR", "OneClassSVM"])
def kind(request):
    """Each of the five estimators."""
    return getattr(polysep, request.param)


@pytest.fixture(scope="session")
def sample():
    """sample(kind, ...): overlapping classes, or noisy targets for a regressor."""

    def make(kind=polysep.SVC, rows=90, columns=4, classes=3, seed=0):
        rng = np.random.default_rng(seed)
        y = rng.permutation(rows) % classes
        X = rng.normal(size=(rows, columns)) + 2.5 * np.eye(classes, columns)[y]
        X[rng.random(X.shape) < 0.1] = 0
        if kind._estimator_type == "regressor":
            y = np.sin(X[:, 0]) + X[:, -1] / 2 + rng.normal(size=rows) / 5
        return X, y

    return make


@pytest.fixture(scope="session")
def output():
    """output(model, X): the real numbers that a model's predictions come from."""
    return lambda model, X: getattr(model, "decision_function", model.predict)(X)
