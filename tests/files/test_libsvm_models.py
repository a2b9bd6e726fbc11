import json
import pickle
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from libsvm import svm, svmutil
from model_zoo import FOUR, NEW, SVMS, TARGET, TWO, X, answers, as_array, fitted
from scipy.sparse import csr_matrix
from sklearn.datasets import dump_svmlight_file

import polysep
from polysep import read_libsvm, read_libsvm_model, write_libsvm_model

SMALL = """\
svm_type c_svc
kernel_type rbf
gamma 0.5
nr_class 3
total_sv 3
rho 0.1 0.2 0.3
label 5 9 2
probA -1 -2 -3
probB 0 0.1 0.2
nr_sv 1 1 1
SV
1 1 1:1
-1 1 2:1
-1 -1 1:-1 3:2
"""


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model"


def libsvm_predict(path, rows, probability=False, precomputed=False):
    """Labels, and decision values or probabilities, from LIBSVM itself."""
    # svmutil.svm_predict overruns its buffer on a nu_svc model with more than two classes.
    model = svmutil.svm_load_model(str(path))
    count = model.get_nr_class()
    values = np.zeros((len(as_array(rows)), count if probability else count * (count - 1) // 2))
    predict = svm.libsvm.svm_predict_probability if probability else svm.libsvm.svm_predict_values
    labels = []
    for row, out in zip(as_array(rows).tolist(), values, strict=True):
        nodes, _ = svm.gen_svm_nodearray([1] * precomputed + row, isKernel=precomputed)
        labels.append(predict(model, nodes, np.ctypeslib.as_ctypes(out)))
    return np.array(labels), values


@pytest.mark.parametrize(
    ("name", "data"), [("heart", "libsvm/heart_scale"), ("iris", "models/iris.svmdata")]
)
def test_published_predictions(data_dir, name, data):
    model = read_libsvm_model(data_dir / f"models/{name}.svmmodel")
    rows, _ = read_libsvm(data_dir / data)
    header, *lines = (data_dir / f"models/{name}.out").read_text().splitlines()
    order, expected = np.argsort([int(word) for word in header.split()[1:]]), np.loadtxt(lines)
    assert np.array_equal(model.predict(rows), expected[:, 0])
    np.testing.assert_allclose(model.predict_proba(rows), expected[:, 1:][:, order], atol=1e-6)


@pytest.mark.parametrize(
    "name", ["heart_no_probs.svmmodel", "heart_one_class.svmmodel", "test_motion2.pkl.model"]
)
def test_other_public_models(data_dir, name):
    file, (rows, _) = data_dir / "models" / name, read_libsvm(data_dir / "libsvm/heart_scale")
    np.testing.assert_allclose(read_libsvm_model(file).predict(rows), libsvm_predict(file, rows)[0])


@pytest.mark.parametrize(
    ("options", "y", "kind"),
    [
        ("-s 0 -t 1 -r 1 -c 30", np.array([7, -2, 30, 1])[FOUR], "SVC"),
        ("-s 0 -t 0 -b 1", np.array([7, -2, 30, 1])[FOUR], "SVC"),
        ("-s 0 -t 2 -b 1", 2 * TWO - 1, "SVC"),
        ("-s 1 -t 3 -g 0.05", 1 - TWO, "NuSVC"),
        ("-s 2 -b 1", TWO, "OneClassSVM"),
        ("-s 3 -b 1", TARGET, "SVR"),
        ("-s 4 -t 0", TARGET, "NuSVR"),
    ],
)
def test_models_that_libsvm_trains(path, options, y, kind):
    svmutil.svm_save_model(str(path), svmutil.svm_train(y.tolist(), X.tolist(), options + " -q"))
    model = read_libsvm_model(path)
    assert isinstance(model, getattr(polysep, kind))
    likeliest = hasattr(model, "predict_proba")
    labels, values = libsvm_predict(path, NEW, likeliest)
    np.testing.assert_allclose(model.predict(NEW), labels)
    if likeliest:
        np.testing.assert_allclose(model.predict_proba(NEW)[:, model.tie_order_], values)

    write_libsvm_model(model, path)
    assert all(
        map(np.allclose, libsvm_predict(path, NEW, likeliest), (labels, values), strict=True)
    )
    polysep.save(model, path)
    for copy in (polysep.load(path), pickle.loads(pickle.dumps(model))):
        np.testing.assert_equal(answers(copy, NEW), answers(model, NEW))
    refitted, fresh = model.fit(X, y), getattr(polysep, kind)(**model.get_params()).fit(X, y)
    np.testing.assert_equal(answers(refitted, NEW), answers(fresh, NEW))


@pytest.mark.parametrize("labels", ["5 9 2", "9 2 5", "2 9 5"])
@pytest.mark.parametrize("rho", ["-1 1 -1", "0 0 0"])
def test_ties_go_by_the_files_order(path, labels, rho):
    header = f"svm_type c_svc\nkernel_type linear\nnr_class 3\ntotal_sv 3\nrho {rho}\n"
    path.write_text(f"{header}label {labels}\nnr_sv 1 1 1\nSV\n" + "0 0 1:1\n" * 3)
    assert read_libsvm_model(path).predict([[1.0]]) == libsvm_predict(path, [[1.0]])[0]


def test_rows_may_be_narrower_or_wider_than_the_vectors(path):
    path.write_text(SMALL)
    model = read_libsvm_model(path)
    for rows in (NEW, csr_matrix(NEW), csr_matrix(NEW[:, :2])):
        expected = libsvm_predict(path, rows, probability=True)[1]
        np.testing.assert_allclose(model.predict_proba(rows)[:, model.tie_order_], expected)
    with pytest.raises(ValueError, match="expecting 3 features"):
        model.predict(NEW[:, :2])


@pytest.mark.parametrize("name", [name for name in SVMS if name != "break ties"])
def test_libsvm_predicts_the_same_from_a_written_model(path, name):
    model, rows = fitted(name)
    written = write_libsvm_model(model, path)
    assert sorted(written) == sorted(map(str, path.parent.iterdir()))
    table, expected = as_array(rows), answers(model, rows)
    if isinstance(model, polysep.Standardized):
        _, low, high = np.loadtxt(f"{path}.range", skiprows=2).T
        table = -1 + 2 * (table - low) / (high - low)
    likeliest = "predict_proba" in expected
    labels, values = libsvm_predict(path, table, likeliest, name == "precomputed")
    np.testing.assert_allclose(read_libsvm_model(path).predict(table), labels, atol=1e-9)
    if f"{path}.labels" in written:
        names = json.loads(Path(f"{path}.labels").read_text("utf-8"))
        assert [names[f"{label:.0f}"] for label in labels] == expected["predict"].tolist()
    else:
        np.testing.assert_allclose(labels, expected["predict"], atol=1e-7)
    if likeliest:  # LIBSVM stops its coupling early
        np.testing.assert_allclose(values, expected["predict_proba"], atol=5e-3)


@pytest.mark.skipif(not shutil.which("svm-scale"), reason="needs LIBSVM's programs")
def test_libsvms_programs_take_the_range_file(path):
    model, rows = fitted("scaled")
    write_libsvm_model(model, path)
    dump_svmlight_file(rows, np.zeros(len(rows)), f"{path}.raw", zero_based=False)
    commands = "svm-scale -r model.range model.raw > in && svm-predict -q -b 1 in model out"
    subprocess.run(commands, shell=True, cwd=path.parent, check=True)
    places = np.loadtxt(path.with_name("out"), skiprows=1)[:, 0].astype(int)
    assert np.array_equal(model.classes_[places], model.predict(rows))


def test_what_the_format_cannot_hold_is_said(path):
    with pytest.warns(UserWarning, match="break_ties"):
        write_libsvm_model(fitted("break ties")[0], path)
    with pytest.raises(ValueError, match="only SVMs"):
        write_libsvm_model(fitted("boundary")[0], path)


def test_no_file_is_replaced_unless_all_can_be(path):
    path.write_text("old")
    path.with_suffix(".labels").mkdir()
    with pytest.raises(OSError, match="labels"):
        write_libsvm_model(fitted("scaled")[0], path)
    assert path.read_text() == "old"
    assert len(list(path.parent.iterdir())) == 2


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("nr_class 3", "nr_class 2000000000", "rho has 3 values"),
        ("nr_class 3", "nr_class 1e30", "nr_class must hold integers"),
        ("total_sv 3", "total_sv 2000000000", "but 3 support vectors follow"),
        ("nr_sv 1 1 1", "nr_sv 1 1 2", "adds up to 4"),
        ("nr_sv 1 1 1", "nr_sv 3 1 -1", "nr_sv must hold integers"),
        ("3:2", "99999999:2", "line 14: the index"),
        ("-1 1 2:1", "-1 2:1", "line 13: expected a finite number as a coefficient"),
        ("label 5 9 2", "label 5 9 5", "given twice"),
        ("gamma 0.5\n", "", "no gamma"),
        ("gamma 0.5", "gamma nan", "finite"),
        ("probB 0 0.1 0.2\n", "", "no probB"),
        ("rbf", "precomputed", "0:ROW_NUMBER"),
        ("c_svc", "svc", "not one of"),
        ("svm_type", "solver_type", "no field 'solver_type'"),
    ],
)
def test_a_fault_is_named(path, old, new, message):
    path.write_text(SMALL.replace(old, new))
    with pytest.raises(ValueError, match=message):
        read_libsvm_model(path)


def test_every_cut_is_refused(path):
    for length in range(len(SMALL)):
        path.write_text(SMALL[:length])
        with pytest.raises(ValueError, match="model: "):
            read_libsvm_model(path)


def test_a_mutated_file_is_refused_or_gives_a_working_model(path, rng):
    accepted = 0
    for _ in range(1000):
        letters = list(SMALL)
        for at in rng.integers(0, len(letters), rng.integers(1, 3)):
            letters[at] = rng.choice([*"0123 :.-e\n\0", "", "9999", "9" * 12])
        path.unlink(missing_ok=True)  # file systems flush a file that is written over
        path.write_text("".join(letters))
        try:
            model = read_libsvm_model(path)
        except ValueError:
            continue
        np.testing.assert_allclose(model.predict_proba(csr_matrix(NEW[:3])).sum(axis=1), 1)
        accepted += 1
    assert accepted > 10
