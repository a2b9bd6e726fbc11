"""The other formulations, probabilities and the search, against scikit-learn and intelex."""

import warnings

import numpy as np
import peers
import pytest
from datasets import load
from sklearn.calibration import CalibratedClassifierCV
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV

import polysep


def dual_objective(name, model, y, gamma):
    """Recomputed from the multipliers, and signed so that more is better."""
    beta, vectors = np.ravel(model.dual_coef_), model.support_vectors_
    norm = peers.quadratic_form(beta, vectors, "rbf", gamma=gamma)
    if name == "NuSVC":  # undo the rescaling, which differs between solutions
        return -norm / np.abs(beta).sum() ** 2
    gain = 0 if name == "OneClassSVM" else beta @ y[model.support_]
    return gain - (name == "SVR") * 0.1 * np.abs(beta).sum() - norm / 2


@pytest.mark.parametrize(
    ("name", "data", "params"),
    [
        ("SVR", "cal.housing", {}),
        ("SVR", "cpu.small", {}),
        ("NuSVR", "cpu.small", {}),
        ("NuSVC", "phoneme", {"nu": 0.4}),
        ("NuSVC", "magic04", {"nu": 0.4}),
        ("OneClassSVM", "phoneme", {}),
        ("OneClassSVM", "HTRU_2", {"nu": 0.1}),
    ],
)
def test_formulation(race, name, data, params):
    X, y = load(data)
    gamma = 1 / X.shape[1]
    params = params | {"gamma": gamma}

    def check(ours, theirs):
        found, wanted = (dual_objective(name, model, y, gamma) for model in (ours, theirs))
        assert found >= wanted - 1e-4 * abs(wanted)
        return f"objective {found:.6g} against {wanted:.6g}"

    timed, capped = peers.timed_and_capped(peers.fits(name, X, y, **params), X, y)
    race(
        f"{name} fit, {data}",
        lambda: getattr(polysep, name)(**params).fit(X, y),
        timed,
        5,
        check,
        "SVR, the ν forms and one class",
        capped=capped,
    )


@pytest.mark.parametrize("data", ["heart_scale", "phoneme", "splice", "pendigits"])
def test_probabilities(race, data):
    X, y = load(data, rows=8000)
    held = np.arange(len(y)) % 4 == 0
    train = X[~held], y[~held]

    def check(ours, theirs):
        found, wanted = (log_loss(y[held], m.predict_proba(X[held])) for m in (ours, theirs))
        assert found <= wanted * 1.02  # the folds differ, which moves a small set's loss this much
        return f"log loss {found:.4f} against {wanted:.4f}"

    race(
        f"Fit with probabilities, {data}",
        lambda: polysep.SVC(probability=True).fit(*train),
        {
            peer: lambda make=make: CalibratedClassifierCV(make(), ensemble=False).fit(*train)
            for peer, make in peers.makers("SVC").items()
        },
        10,
        check,
        "Fit with probabilities",
    )


@pytest.mark.parametrize("data", ["phoneme", "splice"])
def test_search(race, data):
    X, y = load(data)
    grid = {"C": 4.0 ** np.arange(-1, 5), "gamma": 4.0 ** np.arange(-3, 3) / X.shape[1]}

    def ours():
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The best point lies on the edge")
            return polysep.SVCCV(grid["C"], grid["gamma"]).fit(X, y)

    def check(ours, theirs):
        found, wanted = (search.cv_results_["mean_test_score"] for search in (ours, theirs))
        assert np.abs(found - wanted).max() <= 0.002
        return f"best score {ours.best_score_:.4f} against {theirs.best_score_:.4f}"

    race(
        f"6 × 6 grid, 5 folds, {data}",
        ours,
        {
            peer: lambda make=make: GridSearchCV(make(), grid, n_jobs=2).fit(X, y)
            for peer, make in peers.makers("SVC").items()
        },
        20,
        check,
        "Grid search",
    )
