"""Files that polysep 0.1.0 wrote. Every later version must open them: never write them again."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from model_zoo import answers, fitted

import polysep
from polysep._formats.state import ESTIMATORS, public_name

FOLDER = Path(__file__).parents[1] / "version_1"
CASES = json.loads((FOLDER / "answers.json").read_text())


def test_every_estimator_has_a_file():
    assert {public_name(polysep.load(FOLDER / file)) for file in CASES} == set(ESTIMATORS)


@pytest.mark.parametrize("file", CASES)
def test_an_old_file_opens_whole_and_predicts_the_same(file):
    case, model = CASES[file], polysep.load(FOLDER / file)
    rows = pd.DataFrame(case["rows"], columns=case["columns"])
    found = answers(model, rows)
    assert found.keys() == case["answers"].keys()
    for method, expected in case["answers"].items():
        if found[method].dtype.kind == "f":
            np.testing.assert_allclose(found[method], expected, rtol=0, atol=1e-9)
        else:
            assert found[method].tolist() == expected
    if case["recipe"]:
        assert vars(fitted(case["recipe"])[0]).keys() <= vars(model).keys()
