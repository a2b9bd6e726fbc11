import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import RepeatedStratifiedKFold, cross_val_score

from polysep import PolynomialBoundary


def read(data_dir, name, **options):
    return pd.read_csv(data_dir / "curves" / name, **options)


@pytest.fixture(scope="module")
def nhanes(data_dir):
    women, men = (
        read(data_dir, f"nhanes_adult_{sex}_bmx_2020.csv", comment="#")[["BMXWT", "BMXHT"]]
        for sex in ("female", "male")
    )
    return np.vstack([women, men]), np.repeat(["woman", "man"], [len(women), len(men)])


@pytest.mark.parametrize("settings", [{}, {"margin": 0}, {"solver": "gd"}])
def test_every_admission_is_right_in_raw_units(data_dir, settings):
    table = read(data_dir, "ex2data1.txt").to_numpy()
    model = PolynomialBoundary(**settings).fit(table[:, :2], table[:, 2])
    assert model.score(table[:, :2], table[:, 2]) == 1
    assert model.decision_function(table[:, :2]).all()


@pytest.mark.parametrize(("course", "accuracy"), [("mat", 0.85), ("por", 0.92)])
def test_first_grades_and_absences(data_dir, rng, course, accuracy):
    table = read(data_dir, f"student-{course}.csv", sep=";")
    X, passed = table[["G1", "absences"]].to_numpy(), (table["G3"] >= 10).to_numpy()
    folds = RepeatedStratifiedKFold(n_repeats=3, random_state=0)
    assert cross_val_score(PolynomialBoundary(), X, passed, cv=folds).mean() > accuracy - 0.01
    model, rows = PolynomialBoundary().fit(X, passed), rng.permutation(len(X))
    assert not model.above_
    assert abs(model.coef_).max() < 1000
    assert_array_equal(model.coef_, PolynomialBoundary().fit(X[rows], passed[rows]).coef_)


def test_it_keeps_up_with_logistic_regression_on_the_same_terms(data_dir, nhanes):
    ads = read(data_dir, "Social_Network_Ads.csv")
    for X, labels in nhanes, (ads[["Age", "EstimatedSalary"]].to_numpy(), ads["Purchased"]):
        x, y = ((X - X.mean(axis=0)) / X.std(axis=0)).T
        terms = np.column_stack([x, x**2, y])
        rival = LogisticRegression(alpha=1e-6).fit(terms, labels).score(terms, labels)
        assert PolynomialBoundary().fit(X, labels).score(X, labels) > rival - 0.01


def test_publishing_heights_and_weights(nhanes):
    X, sex = nhanes
    model = PolynomialBoundary("auto").fit(X, sex)
    assert model.above_ == "man"
    assert model.degree_ <= 3
    kilograms = [60, 80, 100, 160]
    lower, upper = model.confidence_band(X, sex, kilograms, n_resamples=50)
    assert ((lower < model.boundary(kilograms)) & (model.boundary(kilograms) < upper)).all()
    assert (upper - lower)[1] < 1 < (upper - lower)[3]
    found = model.shift_to_recall(X, sex, 0.95, "man").predict(X[sex == "man"]) == "man"
    assert 0.95 <= found.mean() < 0.951
