"""The estimators inside scikit-learn's tools."""

import inspect
import pickle
import subprocess
import sys

import pandas as pd
import pytest
import sklearn
import sklearn.svm
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import exceptions
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import AdaBoostClassifier, BaggingClassifier, StackingClassifier
from sklearn.feature_selection import RFE
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks

import polysep
from polysep import SVC, SVCCV, SVR, NuSVC, NuSVR, OneClassSVM

# Their data make nu=0.5 infeasible, so they run at a smaller nu below.
NEED_SMALL_NU = {
    "check_sample_weight_equivalence_on_dense_data",
    "check_sample_weight_equivalence_on_sparse_data",
    "check_class_weight_classifiers",
}


@pytest.mark.filterwarnings("ignore:.*(does not inherit from|edge of the grid|Skipping check)")
@pytest.mark.parametrize(
    "model",
    [SVC(), NuSVC(), SVR(), NuSVR(), OneClassSVM(), SVC(kernel="linear"), SVCCV([1, 4], [0.5], 2)],
    ids=repr,
)
def test_check_estimator(model):
    results = estimator_checks.check_estimator(model, on_fail=None)
    failed = {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}
    excused = NEED_SMALL_NU if isinstance(model, NuSVC) else set()
    assert {name: error for name, error in failed.items() if name not in excused} == {}
    assert all("nu is infeasible" in str(error) for error in failed.values())
    estimator_checks.check_dataframe_column_names_consistency(type(model).__name__, model)


@pytest.mark.parametrize("check", sorted(NEED_SMALL_NU - {"check_class_weight_classifiers"}))
def test_weight_checks_at_a_feasible_nu(check):
    getattr(estimator_checks, check)("NuSVC", NuSVC(nu=0.1))


def test_every_argument_and_default_is_shared(kind):
    theirs = getattr(sklearn.svm, kind.__name__)().get_params()
    ours = kind().get_params()
    assert [name for name in theirs if ours[name] != theirs[name]] in ([], ["probability"])
    assert not hasattr(kind(**theirs), "predict_proba")
    assert "sample_weight" in inspect.signature(kind().fit).parameters


def test_pipeline_in_a_grid_search(kind, sample):
    X, y = sample(kind)
    name = kind.__name__

    def search(model):
        grid = {f"{name.lower()}__gamma": [0.05, 0.5]}
        scoring = (lambda model, X, y: model.score_samples(X).mean()) if "One" in name else None
        pipeline = make_pipeline(StandardScaler(), model(tol=1e-6))
        return GridSearchCV(pipeline, grid, cv=3, scoring=scoring).fit(X, y).cv_results_

    wanted = search(getattr(sklearn.svm, name))["mean_test_score"]
    assert_allclose(search(kind)["mean_test_score"], wanted, atol=1e-4)


@pytest.mark.parametrize(
    "wrap",
    [
        lambda svc: CalibratedClassifierCV(svc(tol=1e-6), ensemble=False),
        lambda svc: OneVsRestClassifier(svc(tol=1e-6)),
        lambda svc: BaggingClassifier(svc(tol=1e-6, gamma=0.2), 3, random_state=0),
        lambda svc: AdaBoostClassifier(svc(C=90, tol=1e-6, gamma=0.2), n_estimators=2),
        lambda svc: StackingClassifier([("svc", svc(tol=1e-6))], cv=2),
        lambda svc: RFE(svc(kernel="linear", tol=1e-6)),
    ],
)
def test_meta_estimators(wrap, sample):
    X, y = sample()
    ours, theirs = (wrap(svc).fit(X, y) for svc in (SVC, sklearn.svm.SVC))
    assert_array_equal(ours.predict(X), theirs.predict(X))


def test_precomputed_kernel_is_split_both_ways(sample):
    X, y = sample()
    wanted = cross_val_score(SVC(kernel="linear"), X, y)
    assert_allclose(cross_val_score(SVC(kernel="precomputed"), X @ X.T, y), wanted)


def test_pickle_and_clone(kind, sample, output):
    X, y = sample(kind)
    model = kind(gamma=0.3).fit(X, y)
    wanted = output(model, X)
    for protocol in (1, pickle.HIGHEST_PROTOCOL):
        assert_array_equal(output(pickle.loads(pickle.dumps(model, protocol)), X), wanted)
    assert repr(clone(model)) == f"{kind.__name__}(gamma=0.3)"
    assert not hasattr(clone(model), "support_")


def test_metadata_routing(sample, rng):
    X, y = sample()
    weight = rng.integers(1, 9, len(y))
    with pytest.raises(RuntimeError, match="enable_metadata_routing"):
        SVC().set_fit_request(sample_weight=True)
    with sklearn.config_context(enable_metadata_routing=True):
        with pytest.raises(exceptions.UnsetMetadataPassedError):
            GridSearchCV(SVC(), {"C": [1]}).fit(X, y, sample_weight=weight)
        model = SVC().set_fit_request(sample_weight="mass").set_score_request(sample_weight=False)
        search = GridSearchCV(model, {"C": [1]}).fit(X, y, mass=weight)
    assert_array_equal(search.decision_function(X), SVC().fit(X, y, weight).decision_function(X))


def test_feature_names(sample):
    X, y = sample()
    frame = pd.DataFrame(X, columns=list("abcd"))
    model = SVC().fit(frame, y)
    with pytest.raises(ValueError, match="same order"):
        model.predict(frame[list("badc")])
    with pytest.warns(UserWarning, match="does not have valid feature names"):
        model.predict(X)
    assert not hasattr(model.fit(X, y), "feature_names_in_")


def test_notebook_display(sample):
    for model in (SVC(C=7), SVC(C=7).fit(*sample())):
        assert "SVC(C=7)" in model._repr_mimebundle_()["text/html"]
        assert "SVC" in make_pipeline(StandardScaler(), model)._repr_html_()
    with sklearn.config_context(display="text"):
        assert SVC()._repr_mimebundle_() == {"text/plain": "SVC()"}


def test_errors_and_warnings_belong_to_both_libraries(sample):
    with pytest.raises(exceptions.NotFittedError) as caught:
        SVC().predict([[1.0]])
    assert isinstance(pickle.loads(pickle.dumps(caught.value)), polysep.NotFittedError)
    with pytest.warns(exceptions.ConvergenceWarning, match="max_iter=2") as record:
        assert SVC(max_iter=2).fit(*sample()).fit_status_ == 1
    assert issubclass(record[0].category, polysep.ConvergenceWarning)
    assert record[0].filename == __file__


def test_fitting_imports_nothing_heavy():
    script = """if True:
        import sys, polysep
        X, y = [[i % 7, i % 3] for i in range(30)], ["a", "b"] * 15
        polysep.SVC(probability=True).fit(X, y).score(X, y)
        polysep.SVCCV([1], [1]).fit(X, y).predict(X)
        print({"sklearn", "scipy", "pandas", "osqp", "numpy.ma"} & set(sys.modules))
    """
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
