"""Reading LIBSVM's data files."""

import numpy as np
import pytest
from sklearn.datasets import load_svmlight_file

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
