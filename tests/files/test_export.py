import ctypes
import json
import shutil
import subprocess

import numpy as np
import onnx
import onnxruntime
import pytest
from model_zoo import AWKWARD, RECIPES, answers, as_array, fitted

import polysep

COMPILER = shutil.which("cc")
STRICT = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Wshadow", "-Werror"]


def run_onnx(model, rows):
    proto = polysep.to_onnx(model)
    onnx.checker.check_model(proto, full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(proto.SerializeToString(), options)
    methods = {
        "predictions": "predict",
        "probabilities": "predict_proba",
        "scores": "decision_function",
    }
    names = [methods[output.name] for output in session.get_outputs()]
    assert names[0] == "predict"
    return dict(zip(names, session.run(None, {"X": as_array(rows)}), strict=True))


def compile_c(model, folder):
    if not COMPILER:
        pytest.skip("no C compiler")
    source, library = folder / "m.c", folder / "m.so"
    source.write_text(polysep.to_c(model, "m"), encoding="ascii")
    subprocess.run(
        [COMPILER, *STRICT, "-shared", "-fPIC", source, "-o", library, "-lm"], check=True
    )
    return ctypes.CDLL(str(library))


def run_c(library, rows, expected):
    """The C functions' answers, in the shapes of the expected ones."""
    text = expected["predict"].dtype.kind in "UO"
    library.m_predict.restype = ctypes.c_char_p if text else ctypes.c_double
    rows = as_array(rows)
    labels = [library.m_predict(row.ctypes) for row in rows]
    found = {"predict": np.array([label.decode() for label in labels] if text else labels)}
    for method, name in (("decision_function", "m_decision"), ("predict_proba", "m_probabilities")):
        assert hasattr(library, name) == (method in expected)
        if method in expected:
            found[method] = np.empty_like(expected[method], order="C")
            for row, out in zip(rows, found[method].reshape(len(rows), -1), strict=True):
                getattr(library, name)(row.ctypes, out.ctypes)
    return found


@pytest.fixture(params=["c", "onnx"])
def check_export(request, tmp_path):
    def check(model, rows, atol=1e-9):
        expected = answers(model, rows)
        if request.param == "onnx":
            found = run_onnx(model, rows)
        else:
            found = run_c(compile_c(model, tmp_path), rows, expected)
        assert found.keys() == expected.keys()
        for method, values in expected.items():
            assert found[method].shape == values.shape
            if values.dtype.kind == "f":
                np.testing.assert_allclose(found[method], values, rtol=0, atol=atol)
            else:
                assert found[method].tolist() == values.tolist()

    return check


@pytest.mark.parametrize("name", RECIPES)
def test_exports_agree_with_the_model(check_export, name):
    # These two take a difference of sums near 1e9, where floats are 1e-7 apart.
    check_export(*fitted(name), 2e-6 if name in ("linear, offset", "boundary, offset") else 1e-9)


@pytest.fixture(scope="module")
def large():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3500, 5))
    y = (X[:, 0] + 2 * rng.normal(size=3500)).round().clip(-1, 1)
    model = polysep.Standardized(polysep.SVC(probability=True)).fit(X[:3000] + 1e7, y[:3000])
    assert len(model.support_) > 2000
    return model, X[3000:] + 1e7


def test_thousands_of_support_vectors(check_export, large):
    check_export(*large)


@pytest.mark.parametrize(
    ("name", "data"), [("heart", "libsvm/heart_scale"), ("iris", "models/iris.svmdata")]
)
def test_libsvm_models_keep_their_probabilities(check_export, data_dir, name, data):
    model = polysep.read_libsvm_model(data_dir / f"models/{name}.svmmodel")
    check_export(model, polysep.read_libsvm(data_dir / data)[0])


def test_libsvm_models_keep_their_ties(check_export, tmp_path):
    header = "svm_type c_svc\nkernel_type linear\nnr_class 3\ntotal_sv 3\nrho 0 0 0\n"
    body = "label 5 9 2\nnr_sv 1 1 1\nSV\n1 -1 1:1\n0 1 2:1\n0 0 1:1\n"
    (tmp_path / "model").write_text(header + body)
    rows = np.array([[a, b] for a in (-1.0, 0, 1) for b in (-1.0, 0, 1)])
    check_export(polysep.read_libsvm_model(tmp_path / "model"), rows)


@pytest.mark.parametrize("count", [0, 1])
def test_onnx_takes_few_rows(count):
    model, rows = fitted("scaled")
    found = run_onnx(model, rows[:count])
    assert found["predict"].tolist() == model.predict(rows)[:count].tolist()


def test_feature_names_stay_text(tmp_path):
    model, _ = fitted("text")
    properties = {entry.key: entry.value for entry in polysep.to_onnx(model).metadata_props}
    assert json.loads(properties["feature_names"]) == AWKWARD.tolist()
    names = (ctypes.c_char_p * 4).in_dll(compile_c(model, tmp_path), "m_feature_names")
    assert [name.decode() for name in names] == AWKWARD.tolist()


@pytest.mark.parametrize("name", ["rbf", "scaled", "boundary"])
def test_c_gives_no_class_to_a_row_with_nan(tmp_path, name):
    model, rows = fitted(name)
    row = np.r_[np.nan, rows[0, 1:]]
    assert compile_c(model, tmp_path).m_class(row.ctypes) == -1


@pytest.mark.parametrize("value", [np.nan, np.inf])
@pytest.mark.parametrize("name", ["rbf", "scaled", "one class", "boundary"])
def test_onnx_refuses_to_label_a_row_that_is_not_finite(name, value):
    model, rows = fitted(name)
    rows = rows.copy()
    rows[5, 1] = value
    with pytest.raises(Exception, match="X must not hold NaN or infinity"):
        run_onnx(model, rows)


@pytest.mark.parametrize("name", ["", "1st", "a-b", "x(){}", "é", "a\n"])
def test_the_c_prefix_must_be_an_identifier(name):
    with pytest.raises(ValueError, match="C identifier"):
        polysep.to_c(fitted("rbf")[0], name)


@pytest.mark.parametrize("export", ["to_c", "to_onnx"])
def test_an_unfitted_model_is_refused(export):
    with pytest.raises(polysep.NotFittedError):
        getattr(polysep, export)(polysep.SVC())
