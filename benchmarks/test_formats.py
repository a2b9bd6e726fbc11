"""Reading LIBSVM's data files, and saving and loading models."""

import itertools
import pickle

import numpy as np
import pytest
from sklearn.datasets import load_svmlight_file
from sklearn.svm import SVC

import polysep


def race_readers(race, job, path, target=4):
    def check(ours, theirs):
        assert (ours[0] != theirs[0]).nnz == 0
        assert np.array_equal(ours[1], theirs[1])

    peers = {"scikit-learn": lambda: load_svmlight_file(path)}
    race(f"read_libsvm, {job}", lambda: polysep.read_libsvm(path), peers, target, check)


@pytest.mark.parametrize(
    "name", ["heart_scale", "a9a", "letter.scale", "cocoa_small_train.dat", "news20.bz2"]
)
def test_public_files(race, data_dir, name):
    race_readers(race, name, data_dir / "libsvm" / name)


def test_full_precision_numbers(race, tmp_path):
    rows = np.random.default_rng(0).normal(size=(10_000, 20)).tolist()
    lines = ("1 " + " ".join(f"{k}:{value!r}" for k, value in enumerate(row, 1)) for row in rows)
    (tmp_path / "rows").write_text("\n".join(lines))
    race_readers(race, "10,000 × 20 with 17 digits", tmp_path / "rows")


def test_save_and_load(race, data_dir, tmp_path):
    """Pickle has no checksum and no validation, so the aim is only to stay near it."""
    X, y = polysep.read_libsvm(data_dir / "libsvm/letter.scale")
    X = X.toarray()
    ours, theirs = polysep.SVC(C=10).fit(X, y), SVC(C=10).fit(X, y)
    paths = (tmp_path / str(number) for number in itertools.count())

    def save():
        polysep.save(ours, path := next(paths))
        return path

    def dump():
        (path := next(paths)).write_bytes(pickle.dumps(theirs))
        return path

    def same_label(ours, theirs):
        assert ours == theirs

    def loads(path):
        return polysep.load(path).predict(X[:1])

    def unpickles(path):
        return pickle.loads(path.read_bytes()).predict(X[:1])

    def check(saved, dumped):
        same_label(loads(saved), unpickles(dumped))

    saved, dumped = race("save, letter", save, {"pickle": dump}, 1 / 3, check)
    peers = {"pickle": lambda: unpickles(dumped["pickle"])}
    race("load and predict a row, letter", lambda: loads(saved), peers, 1 / 3, same_label)
