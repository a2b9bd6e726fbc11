"""The hard cases again, with OSQP and no other solver taking over."""

import pytest
import test_hard_cases

from polysep._svm import problem

CONVEX = [case for case in test_hard_cases.CASES if case["name"] != "sigmoid_indefinite"]


@pytest.mark.parametrize("case", CONVEX, ids=lambda case: case["name"])
def test_hard_case_through_osqp(case, output, monkeypatch):
    fit_svm = problem.fit_svm

    def fit_without_rescue(*data, **settings):
        fitted = fit_svm(*data, **settings)
        assert fitted.status != "ok" or set(fitted.solvers) == {"osqp"}
        return fitted

    monkeypatch.setattr(problem, "fit_svm", fit_without_rescue)
    test_hard_cases.test_hard_case(case | {"params": case["params"] | {"solver": "osqp"}}, output)
