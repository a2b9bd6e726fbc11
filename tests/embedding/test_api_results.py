"""The C API gives what the Python interface gives, to the bit."""

import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import version_one as v1
from numpy.testing import assert_array_equal
from scipy import sparse
from version_one import Cancel, Control, Kernel, Model, Status, api, matrix

import polysep

LAYOUTS = {
    "rows": np.ascontiguousarray,
    "columns": np.asfortranarray,
    "reversed": lambda X: X[::-1, ::-1].copy()[::-1, ::-1],
    "float32": lambda X: X.astype(np.float32),
    "sparse": sparse.csr_array,
}


def sample(rng, classes=2, rows=150, columns=5):
    codes = rng.permutation(rows) % classes
    X = rng.normal(size=(rows, columns)) + 2 * np.eye(classes, columns)[codes]
    return X * (rng.random(X.shape) < 0.8), 7.0 - 3 * codes


def test_the_header_starts_with_version_one_in_its_order():
    header = Path(polysep.get_include(), "polysep.h").read_text()
    table = header[header.index("typedef struct polysep_api") :]
    pinned = [name for name, _ in v1.Api._fields_[1:]]
    assert re.findall(r"\(\*(\w+)\)\(", table)[: len(pinned)] == pinned
    assert api.version == int(re.search(r"define POLYSEP_API_VERSION (\d+)", header)[1])
    for status in Status:
        assert re.search(rf"POLYSEP_{status.name} = {status.value}\b", header)


def test_the_pxd_has_every_name_of_the_header():
    header, pxd = (
        set(re.findall(r"\bpolysep_\w+|\bPOLYSEP_\w+|(?<=\(\*)\w+", path.read_text()))
        for path in (Path(polysep.get_include(), f"polysep.{end}") for end in ("h", "pxd"))
    )
    assert header - pxd == {"POLYSEP_H"}


def test_each_status_has_its_own_text():
    assert len({api.status_text(status) for status in [*Status, 99]}) == len(Status) + 1


@pytest.mark.parametrize("count", [0, 1, 37, 50_000])
def test_horner_and_hinge(rng, count):
    coef, (x, y), z = rng.normal(size=4), rng.normal(size=(2, count)), rng.choice([-1.0, 1], count)
    out, loss, gradient = np.empty(count), np.empty(1), np.empty(4)
    assert api.horner(coef, 4, x, count, out, Control(3)) == Status.OK
    assert api.hinge(coef, 4, x, y, z, count, 0.5, loss, None, None) == Status.OK
    assert api.hinge(coef, 4, x, y, z, count, 0.5, None, gradient, Control(3)) == Status.OK
    assert_array_equal(out, polysep.horner(coef, x))
    assert loss[0] == polysep.hinge_loss(coef, x, y, z, 0.5)
    assert_array_equal(gradient, polysep.hinge_gradient(coef, x, y, z, 0.5))


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("kind", v1.KERNELS[:4])
def test_gram(rng, kind, layout):
    X, Y = (LAYOUTS[layout](sample(rng, rows=rows)[0]) for rows in (31, 18))
    kernel = Kernel(v1.KERNELS.index(kind), 2, 0.3, 0.5)
    for other in (Y, None):
        expected = polysep.gram(X, other, kernel=kind, degree=2, gamma=0.3, coef0=0.5)
        out = np.empty_like(expected)
        assert api.gram(kernel, matrix(X), matrix(other), out, layout == "float32", None) == 0
        assert_array_equal(out, expected)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    ("settings", "parameters"),
    [
        ({}, {}),
        ({"degree": 3, "margin": 0.25, "above": 0}, {"degree": 3, "margin": 0.25, "above": 4}),
        ({"degree": 0, "margin": 0.25, "above": 1}, {"degree": 0, "margin": 0.25, "above": 7}),
        ({"solver": 1, "max_iter": 500}, {"solver": "gd", "max_iter": 500}),
    ],
)
def test_boundary(rng, settings, parameters, weighted):
    X, y = sample(rng, columns=2 + weighted)
    weights = rng.integers(0, 3, len(y)) * 1.0 if weighted else None
    expected = polysep.PolynomialBoundary(**parameters).fit(X, y, weights)
    model = Model("boundary", X, y, weights, **settings)
    summary, (status, labels, decisions) = model.summary, model.predict(X)
    assert model.status == status == Status.OK
    assert summary.coef[: summary.terms] == expected.coef_.tolist()
    assert (summary.margin, summary.loss) == (expected.margin_, expected.loss_)
    assert summary.classes[summary.above] == expected.above_
    assert summary.iterations == expected.n_iter_
    assert_array_equal(labels, expected.predict(X))
    assert_array_equal(decisions[:, 0], expected.decision_function(X))
    assert api.boundary_curve(model.handle, matrix(X[:, :-1]), labels, None) == Status.OK
    assert_array_equal(labels, expected.boundary(X[:, :-1]))


def assert_same_machine(model, expected, X):
    summary, (status, predictions, decisions) = model.summary, model.predict(X)
    assert model.status == status == Status.OK
    dual_coef = sparse.csr_array(expected.dual_coef_).toarray()
    assert summary.support[: summary.support_count] == expected.support_.tolist()
    assert summary.n_support[: max(summary.class_count, 1)] == expected.n_support_.tolist()
    assert summary.dual_coef[: dual_coef.size] == dual_coef.ravel().tolist()
    assert summary.intercept[: summary.outputs] == expected.intercept_.tolist()
    assert summary.classes[: summary.class_count] == list(getattr(expected, "classes_", []))
    assert summary.kkt_violation == np.max(expected.kkt_violation_)
    assert summary.dual_objective == pytest.approx(np.sum(expected.dual_objective_), rel=1e-14)
    assert_array_equal(predictions, expected.predict(X))
    expected.decision_function_shape = "ovo"
    decide = getattr(expected, "decision_function", expected.predict)
    assert_array_equal(decisions.squeeze(), decide(X))


@pytest.mark.parametrize("kind", v1.KERNELS)
@pytest.mark.parametrize(
    ("name", "classes"), [*((name, 2) for name in v1.FORMULATIONS), ("SVC", 4), ("NuSVC", 3)]
)
def test_each_machine_at_its_defaults(rng, name, classes, kind):
    X, y = sample(rng, classes)
    X = polysep.gram(X) if kind == "precomputed" else X
    gamma = {"gamma": 0.01} if kind == "sigmoid" else {}
    settings = {"formulation": v1.FORMULATIONS.index(name), "kind": v1.KERNELS.index(kind), **gamma}
    expected = getattr(polysep, name)(kernel=kind, **gamma).fit(X, y)
    assert_same_machine(Model("svm", X, y, **settings), expected, X)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_weights_and_layouts(rng, layout):
    X, y = sample(rng, classes=4)
    X, weights = LAYOUTS[layout](X), rng.integers(0, 3, len(y)) * (y != 7) * 1.0
    expected = polysep.SVC(C=3).fit(X, y, weights)
    assert_same_machine(Model("svm", X, y, weights, Control(2), C=3), expected, X)


@pytest.mark.parametrize("solver", v1.SOLVERS[1:])
def test_linear_solvers(rng, solver):
    X, y = sample(rng)
    expected = polysep.SVC(kernel="linear", solver=solver).fit(X, y)
    model = Model("svm", X, y, kind=0, solver=v1.SOLVERS.index(solver))
    assert_same_machine(model, expected, X)
    assert model.summary.coef[:5] == expected.coef_[0].tolist()


@pytest.mark.parametrize("classes", [2, 3])
def test_a_model_outlives_its_data_and_is_shared_by_threads(rng, classes):
    X, y = sample(rng, classes, rows=600)
    model, rows = Model("svm", X, y), X.copy()
    expected = polysep.SVC().fit(X, y).predict(X)
    X[:] = y[:] = np.nan

    def labels_alone(_):
        out = np.empty(len(rows))
        assert api.svm_predict(model.handle, matrix(rows), out, None, Control(2)) == Status.OK
        return out

    with ThreadPoolExecutor(4) as threads:
        assert (np.array(list(threads.map(labels_alone, range(16)))) == expected).all()


@pytest.mark.parametrize(
    ("family", "settings"),
    [("svm", {"C": 1e4, "gamma": 5}), ("boundary", {"solver": 1, "max_iter": 2**60})],
)
def test_the_callback_cancels(rng, family, settings):
    X, y, contexts = rng.normal(size=(40_000, 3)), rng.choice([0.0, 1], 40_000), []
    cancel = Cancel(lambda context: contexts.append(context) or len(contexts) == 2)
    assert Model(family, X, y, None, Control(2, cancel, 77), **settings).status == Status.CANCELLED
    assert contexts == [77, 77]
