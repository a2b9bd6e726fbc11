"""Small inputs that SVM solvers commonly get wrong, with answers from a 130-digit solve."""

import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import polysep

CASES = json.loads(Path(__file__).with_name("hard_cases.json").read_text())
ERRORS = {"ValueError": ValueError, "NotSeparableError": polysep.NotSeparableError}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_hard_case(case, output):
    params = {name: np.inf if value == "inf" else value for name, value in case["params"].items()}
    model, expect = getattr(polysep, case["estimator"])(**params), case["expect"]
    if "raises" in expect:
        with pytest.raises(ERRORS[expect["raises"]]):
            model.fit(case["X"], case["y"], case.get("sample_weight"))
        return
    model.fit(case["X"], case["y"], case.get("sample_weight"))
    assert np.isfinite(output(model, case["X"])).all()
    close = {"rtol": 0, "atol": expect.get("atol")}
    if "classes" in expect:
        assert model.classes_.tolist() == expect["classes"]
    if "dual_objective" in expect:
        assert_allclose(model.dual_objective_, expect["dual_objective"], rtol=1e-3, atol=1e-12)
    if "decision" in expect:
        assert_allclose(output(model, expect["probe"]), expect["decision"], **close)
    if "coef" in expect:
        assert_allclose(model.coef_[0], expect["coef"], **close)
    if "intercept" in expect:
        assert_allclose(model.intercept_[0], expect["intercept"], **close)
    if "intercept_range" in expect:
        low, high = expect["intercept_range"]
        assert low - expect["atol"] <= model.intercept_[0] <= high + expect["atol"]
