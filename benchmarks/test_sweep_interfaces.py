"""Seeks slow corners around the estimators: model files, the command line and the C API.

Each estimator and each kernel appears at least once. POLYSEP_FULL_SWEEP=1 runs every pair.
"""

import compileall
import ctypes
import hashlib
import itertools
import os
import pickle
import runpy
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import joblib
import numpy as np
import pytest
import sklearn.svm
from generated import generate
from libsvm import svm as libsvm
from sklearn.datasets import dump_svmlight_file
from sklearn.linear_model import LogisticRegression
from timing import best_run

import polysep

c = SimpleNamespace(**runpy.run_path(Path(__file__).parents[1] / "tests/embedding/version_one.py"))
LARGE = 100_000
BOUNDARY = ("PolynomialBoundary", "")
SOME = [
    ("SVC", "rbf"),
    ("SVC", "linear"),
    ("NuSVC", "poly"),
    ("SVR", "linear"),
    ("NuSVR", "rbf"),
    ("OneClassSVM", "sigmoid"),
    BOUNDARY,
]
EVERY = [*itertools.product(c.FORMULATIONS, c.KERNELS[:4]), BOUNDARY]
LIBSVM_TYPES = ["SVC", "NuSVC", "OneClassSVM", "SVR", "NuSVR"]
SCRIPT = """
import sys, joblib, pandas as pd
from sklearn.linear_model import LogisticRegression
_, path, saved, out = sys.argv
table = pd.read_csv(path)
X = table.iloc[:, :-1].to_numpy()
if out == "-":
    model = LogisticRegression().fit(X, table["y"])
    joblib.dump(model, saved)
    print(model.score(X, table["y"]))
else:
    model = joblib.load(saved)
    table.assign(predicted=model.predict(X), score=model.decision_function(X)).to_csv(out)
"""


class Cell:
    """A model and its data. At 100,000 rows a peer would take minutes to fit an SVM, so the peers'
    models come from the first 3,000, and so do those of ours that predict beside them."""

    def __init__(self, name, kernel, rows):
        self.name, self.kernel, self.rows = name, kernel, rows
        X, labels, target = generate(rows, 10 if kernel else 2)
        X += name == "OneClassSVM"  # around the origin, a linear kernel has nothing to find
        self.X, self.y = X.round(6), target.round(6) if name.endswith("R") else labels * 1.0
        self.few = self.X[:3000], self.y[:3000]
        self.params = {"kernel": kernel, "gamma": 0.1} if kernel else {}
        self.params |= {"nu": 0.8} if name == "NuSVC" else {}  # above the classes' overlap

    def __str__(self):
        return ", ".join(filter(None, [self.name, self.kernel, f"{self.rows:,} rows"]))

    def ours(self):
        return getattr(polysep, self.name)(**self.params)

    def peer(self):
        return (
            getattr(sklearn.svm, self.name)(**self.params) if self.kernel else LogisticRegression()
        )

    def libsvm_options(self):
        kind, kernel = LIBSVM_TYPES.index(self.name), c.KERNELS.index(self.kernel)
        return f"-q -m 2000 -g 0.1 -s {kind} -t {kernel} -n {self.params.get('nu', 0.5)}"

    def assert_alike(self, ours, theirs):
        assert np.shape(ours) == np.shape(theirs)
        # A sigmoid kernel has many optima, and many of 30 rows lie right on a one-class boundary.
        if self.kernel != "sigmoid" and (self.name, self.rows) != ("OneClassSVM", 30):
            slack = 0.15 if not self.kernel or self.rows == 30 else 0.02
            assert np.abs(np.subtract(ours, theirs)).mean() <= slack


def cells(models, large):
    full = os.environ.get("POLYSEP_FULL_SWEEP")
    chosen = [(*model, rows) for rows in (30, 3000) for model in (EVERY if full else models)]
    chosen += [(*model, LARGE) for model in (EVERY if full else large)]
    return pytest.mark.parametrize(("name", "kernel", "rows"), chosen)


@cells(SOME[::3], [SOME[0]])
def test_model_files(race, tmp_path, name, kernel, rows):
    """A pickle has no checksum and is not checked, so the aim is only to stay near it."""
    cell = Cell(name, kernel, rows)
    ours, theirs = cell.ours().fit(cell.X, cell.y), cell.peer().fit(*cell.few)
    if rows == LARGE and kernel:  # as many vectors as a fit to all the rows would have
        theirs.support_, theirs.support_vectors_ = ours.support_, ours.support_vectors_
        theirs.dual_coef_, theirs._dual_coef_ = ours.dual_coef_, ours.dual_coef_.copy()
        theirs._n_support = np.resize(ours.n_support_, 2)
    row = cell.X[:1]
    paths = (tmp_path / str(number) for number in itertools.count())

    def saving(save, model):
        return lambda: (path := next(paths), save(model, path))[0]

    def pickled(model, path):
        path.write_bytes(pickle.dumps(model))

    def check(saved, _):
        content = saved.read_bytes()
        seconds = best_run(lambda: hashlib.sha256(content).digest(), 0.01).seconds
        return f"SHA-256 of the {len(content) / 1e3:,.0f} kB alone takes {seconds * 1e6:,.0f} µs"

    def check_loaded(predicted, _):
        assert predicted == ours.predict(row)

    peers = {"pickle": saving(pickled, theirs), "joblib": saving(joblib.dump, theirs)}
    saved, dumped = race(f"Save {cell}", saving(polysep.save, ours), peers, 1 / 3, check, "Save")
    peers = {
        "pickle": lambda: pickle.loads(dumped["pickle"].read_bytes()).predict(row),
        "joblib": lambda: joblib.load(dumped["joblib"]).predict(row),
    }
    job = f"Load {cell}, and predict a row"
    race(job, lambda: polysep.load(saved).predict(row), peers, 1 / 3, check_loaded, "Load")
    shutil.rmtree(tmp_path)


@cells([SOME[0], SOME[3], BOUNDARY], [SOME[0], BOUNDARY])
def test_command_line(race, tmp_path, name, kernel, rows):
    """LIBSVM's programs are done with a small file before Python has imported NumPy."""
    cell = Cell(name, kernel, rows)
    if kernel and not shutil.which("svm-train"):
        pytest.skip("LIBSVM's programs are not installed")
    compileall.compile_dir(polysep.__path__[0], quiet=1)  # as an installer does
    for file, (X, y) in {"all": (cell.X, cell.y), "few": cell.few}.items():
        if kernel:
            dump_svmlight_file(X, y, str(tmp_path / file), zero_based=False)
        else:
            np.savetxt(tmp_path / file, np.c_[X, y], "%g", ",", header="a,b,y", comments="")

    def program(*start, words=""):
        command = [*start, *words.split()]
        return lambda: subprocess.run(command, cwd=tmp_path, capture_output=True, check=True)

    def ours(words):
        return program(sys.executable, "-m", "polysep", words=words)

    options = " ".join(f"--{key} {value}" for key, value in cell.params.items())
    fit = f"fit --model {name} {options} --cv 0 --out ours"
    if kernel:
        trainer, predictor = "svm-train", "svm-predict"
        train = program(trainer, words=f"{cell.libsvm_options()} few theirs")
        predict = program(predictor, words="all theirs theirs.out")
    else:
        trainer = predictor = "pandas and scikit-learn"
        train = program(sys.executable, "-c", SCRIPT, words="all theirs -")
        predict = program(sys.executable, "-c", SCRIPT, words="all theirs theirs.out")
    floor = best_run(program(sys.executable, "-c", "import numpy"), 0).seconds
    note = f"importing NumPy alone takes {floor * 1e3:.0f} ms"

    def check(*_):
        found = np.genfromtxt(tmp_path / "ours.out", delimiter=",", names=True, max_rows=3000)
        layout = {} if kernel else {"delimiter": ",", "skiprows": 1, "usecols": -2}
        wanted = np.loadtxt(tmp_path / "theirs.out", max_rows=3000, **layout)
        cell.assert_alike(found["predicted"], wanted)
        return note

    if rows == LARGE and kernel:
        ours(f"{fit} few")()
        train()
    else:
        group = f"Command line, {rows:,} rows"
        race(
            f"polysep fit, {cell}", ours(f"{fit} all"), {trainer: train}, 2, lambda *_: note, group
        )
    job, group = f"polysep predict, {cell}", f"Command line, {rows:,} rows"
    race(job, ours("predict ours all --out ours.out"), {predictor: predict}, 2, check, group)


def libsvm_calls(cell):
    """LIBSVM's C functions on rows that are converted beforehand."""
    problem, settings = (
        libsvm.svm_problem(*cell.few[::-1]),
        libsvm.svm_parameter(cell.libsvm_options()),
    )
    libsvm.libsvm.svm_set_print_string_function(settings.print_func)
    rows = [problem.x[row] for row in range(problem.l)]

    def fit():
        model = libsvm.toPyModel(libsvm.libsvm.svm_train(problem, settings))
        model.rows = problem  # which its vectors point into
        return model

    return fit, lambda model: [libsvm.libsvm.svm_predict(model, row) for row in rows]


@cells(SOME, [SOME[1], BOUNDARY])
def test_c_api(race, name, kernel, rows):
    """Beside LIBSVM's library where that is quick, and otherwise beside the estimator.

    LIBSVM predicts one row a call, so its time holds about 2 µs of ctypes for each row.
    """
    cell, control = Cell(name, kernel, rows), c.Control(polysep.cpu_info()["threads"])
    family, settings = "svm" if kernel else "boundary", {}
    if kernel:
        settings = {key: value for key, value in cell.params.items() if key != "kernel"}
        settings |= {"kind": c.KERNELS.index(kernel), "formulation": c.FORMULATIONS.index(name)}
    fit, predict, free = (getattr(c.api, f"{family}_{job}") for job in ("fit", "predict", "free"))
    model = c.Model(family, cell.X, cell.y, None, control, **settings)
    estimator = cell.ours().fit(cell.X, cell.y)
    settings = c.changed(model.function("defaults")(), **settings)
    X, labels, handle = c.matrix(cell.X), np.empty(rows), ctypes.c_void_p()

    def c_fit():
        status = fit(X, cell.y, None, settings, handle, control)
        free(handle)
        return status

    def c_predict():
        assert predict(model.handle, X, labels, None, control) == c.Status.OK
        return labels

    def succeeded(status, _):
        assert status == c.Status.OK

    fits = {"the estimator": lambda: cell.ours().fit(cell.X, cell.y)}
    predictions = {"the estimator": lambda: estimator.predict(cell.X)}
    if kernel and rows < LARGE:
        their_fit, their_predict = libsvm_calls(cell)
        theirs = their_fit()
        peers = {"LIBSVM": their_fit}, {"LIBSVM": lambda: their_predict(theirs)}
        target, variants, alike = 2, (fits, predictions), cell.assert_alike
    else:
        peers, target, variants, alike = (fits, predictions), 0.9, ({}, {}), np.testing.assert_equal
    group = f"C API against {next(iter(peers[0]))}"
    race(f"C fit, {cell}", c_fit, peers[0], target, succeeded, group, variants=variants[0])
    race(f"C predict, {cell}", c_predict, peers[1], target, alike, group, variants=variants[1])
