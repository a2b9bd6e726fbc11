"""Bad arguments and hopeless problems end in a status, silently."""

import numpy as np
import pytest
import version_one as v1
from scipy import sparse
from version_one import Kernel, Model, Status, api, changed, matrix

FAMILIES = ["boundary", "svm"]
X = np.random.default_rng(0).normal(size=(40, 2))
y = np.arange(40) % 2.0


@pytest.fixture(autouse=True)
def silence(capfd):
    yield
    assert capfd.readouterr() == ("", "")


def spoilt(array, value):
    array = array.copy()
    array.flat[-1] = value
    return array


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        ((None, y), "NULL_ARGUMENT"),
        ((X, None), "NULL_ARGUMENT"),
        ((changed(matrix(X), values=None), y), "NULL_ARGUMENT"),
        ((changed(matrix(X), format=v1.CSR), y), "NULL_ARGUMENT"),
        ((changed(matrix(X), format=9), y), "BAD_SETTING"),
        ((X[:0], y), "BAD_SHAPE"),
        ((X[:, :0], y), "BAD_SHAPE"),
        ((changed(matrix(X), rows=-1), y), "BAD_SHAPE"),
        ((changed(matrix(X), rows=2**62), y), "BAD_SHAPE"),
        ((spoilt(X, np.nan), y), "NOT_FINITE"),
        ((np.asfortranarray(spoilt(X, -np.inf), np.float32), y), "NOT_FINITE"),
        ((sparse.csr_array(spoilt(X, np.inf)), y), "NOT_FINITE"),
        ((changed(matrix(sparse.csr_array(X)), columns=1), y), "BAD_SHAPE"),
        ((X, spoilt(y, np.nan)), "NOT_FINITE"),
        ((X, 0 * y), "BAD_LABELS"),
        ((X, spoilt(y, 0.5)), "BAD_LABELS"),
        ((X, y, y), "BAD_LABELS"),
        ((X, y, 0 * y), "BAD_WEIGHTS"),
        ((X, y, spoilt(y + 1, -1)), "BAD_WEIGHTS"),
        ((X, y, spoilt(y + 1, np.nan)), "BAD_WEIGHTS"),
    ],
)
def test_bad_data(family, arguments, status):
    assert Model(family, *arguments).status == Status[status]


BAD_SETTINGS = {
    "boundary": {
        "degree": [-1, 51],
        "solver": [2],
        "above": [-2, 2],
        "margin": [-0.5, np.nan, np.inf],
        "learning_rate": [0, np.nan],
        "max_iter": [0],
    },
    "svm": {
        "formulation": [-1, 5],
        "solver": [-1, 4],
        "kind": [-1, 5],
        "degree": [-1],
        "gamma": [-2, np.nan, np.inf],
        "coef0": [np.nan],
        "C": [0, np.nan],
        "nu": [0, 1.5, np.nan],
        "epsilon": [-1, np.nan],
        "tol": [0, np.nan],
        "cache_size": [0, np.inf],
        "max_iter": [-2],
    },
}


@pytest.mark.parametrize("family", FAMILIES)
def test_bad_settings(family):
    for name, values in BAD_SETTINGS[family].items():
        for value in values:
            assert Model(family, X, y, **{name: value}).status == Status.BAD_SETTING, (name, value)


@pytest.mark.parametrize(
    ("family", "data", "settings", "status"),
    [
        ("boundary", (X[:, :1], y), {}, "BAD_SHAPE"),
        ("boundary", (X, spoilt(y, 2)), {}, "BAD_LABELS"),
        ("boundary", (sparse.csr_array(X), y), {}, "UNSUPPORTED"),
        ("svm", (X, y), {"kind": 4}, "BAD_SHAPE"),
        ("svm", (X, y), {"solver": 3}, "UNSUPPORTED"),
        ("svm", (X, y), {"kind": 0, "C": np.inf}, "NOT_SEPARABLE"),
        ("svm", (X, y, 1 + 9 * y), {"formulation": 1, "nu": 0.9}, "INFEASIBLE"),
        ("svm", (1e200 * X, y), {}, "OVERFLOWED"),
        ("svm", (X, y), {"max_iter": 1, "solver": 1}, "ITERATION_LIMIT"),
        ("svm", (X, spoilt(y, np.inf)), {"formulation": 2}, "NOT_FINITE"),
        ("svm", (X, None), {"formulation": 4}, "OK"),
    ],
)
def test_outcomes(family, data, settings, status):
    assert Model(family, *data, **settings).status == Status[status]


@pytest.mark.parametrize("family", FAMILIES)
def test_prediction(family):
    model, out = Model(family, X, y), np.empty(40)
    predict = model.function("predict")
    assert model.predict(X[:0])[0] == Status.OK
    assert model.predict(X[:, :1])[0] == Status.BAD_SHAPE
    assert model.predict(spoilt(X, np.nan))[0] == Status.NOT_FINITE
    assert predict(None, matrix(X), out, None, None) == Status.NULL_ARGUMENT
    assert predict(model.handle, None, out, None, None) == Status.NULL_ARGUMENT
    assert predict(model.handle, matrix(X), None, None, None) == Status.NULL_ARGUMENT
    assert model.function("fit")(matrix(X), y, None, None, None, None) == Status.NULL_ARGUMENT
    assert not model.function("summary")(None)


def test_formulas():
    coef, x, z, out = np.ones(3), X[:, 0].copy(), 2 * y - 1, np.empty((40, 40))
    assert api.horner(coef, 0, x, 40, out, None) == Status.BAD_SHAPE
    assert api.horner(coef, 3, x, -1, out, None) == Status.BAD_SHAPE
    assert api.horner(coef, 3, x, 40, None, None) == Status.NULL_ARGUMENT
    assert api.horner(spoilt(coef, np.nan), 3, x, 40, out, None) == Status.NOT_FINITE
    assert api.hinge(coef, 3, x, x, y, 40, 0, out, None, None) == Status.BAD_LABELS
    assert api.hinge(coef, 3, x, spoilt(x, np.nan), z, 40, 0, out, None, None) == Status.NOT_FINITE
    assert api.hinge(coef, 3, x, x, z, 40, np.nan, out, None, None) == Status.BAD_SETTING
    rbf = Kernel(2, 3, 1, 0)
    assert api.gram(None, matrix(X), None, out, 0, None) == Status.NULL_ARGUMENT
    assert api.gram(rbf, matrix(X), None, None, 0, None) == Status.NULL_ARGUMENT
    assert api.gram(rbf, matrix(X), None, out, v1.CSR, None) == Status.BAD_SETTING
    assert api.gram(Kernel(4, 3, 1, 0), matrix(X), None, out, 0, None) == Status.BAD_SETTING
    assert api.gram(rbf, matrix(X), matrix(X[:, :1]), out, 0, None) == Status.BAD_SHAPE
    assert api.gram(rbf, matrix(X), matrix(spoilt(X, np.inf)), out, 0, None) == Status.NOT_FINITE
