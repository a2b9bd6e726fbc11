"""The public data sets of the benchmarks, by name. A benchmark whose file is absent is skipped."""

import functools
import gzip
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_svmlight_file
from sklearn.feature_extraction.text import TfidfTransformer

FASHION_MNIST = Path("/usr/share/datasets/fashion-mnist")  # Debian's dataset-fashion-mnist


def existing(path):
    if not path.exists():
        pytest.skip(f"{path} is missing")
    return path


def public_file(name):
    if not os.environ.get("POLYSEP_DATA"):
        pytest.skip("POLYSEP_DATA is not set")
    return existing(Path(os.environ["POLYSEP_DATA"], name))


def sparse(name):
    X, y = load_svmlight_file(public_file(f"libsvm/{name}"))
    # scikit-learn's SVMs refuse 64-bit indices.
    X.indices, X.indptr = X.indices.astype(np.int32), X.indptr.astype(np.int32)
    return X, y


def dense(*names):
    tables, labels = zip(*map(sparse, names), strict=True)
    return np.vstack([table.toarray() for table in tables]), np.concatenate(labels)


def table(name, header=None, **options):
    frame = pd.read_csv(public_file(f"tabular/{name}"), header=header, **options)
    return np.ascontiguousarray(frame.iloc[:, :-1], dtype=float), frame.iloc[:, -1].to_numpy()


def arff(name):
    lines = public_file(f"tabular/{name}").read_text().splitlines()
    X, y = table(name, skiprows=lines.index("@data") + 1)
    return X, y.astype(float)


def nhanes():
    """Weight and height, labelled 1 for men."""
    women, men = (
        pd.read_csv(public_file(f"curves/nhanes_adult_{sex}_bmx_2020.csv"), comment="#")
        for sex in ("female", "male")
    )
    X = np.ascontiguousarray(pd.concat([women, men])[["BMXWT", "BMXHT"]])
    return X, np.repeat([0, 1], [len(women), len(men)])


def fashion(part):
    def content(name, header):
        packed = existing(FASHION_MNIST / f"{part}-{name}-ubyte.gz").read_bytes()
        return np.frombuffer(gzip.decompress(packed), np.uint8, offset=header)

    return content("images-idx3", 16).reshape(-1, 784), content("labels-idx1", 8).astype(int)


def images(part="train", rows=None, classes=range(10)):
    pixels, y = fashion(part)
    kept = np.flatnonzero(np.isin(y, classes))[:rows]
    return pixels[kept] / 255, y[kept]


def topics():
    counts, y = sparse("news20.bz2")
    return TfidfTransformer().fit_transform(counts), y


def two_classes(data, is_positive):
    X, y = data
    return X, np.where(is_positive(y), 1, -1)


ALREADY_SCALED = {
    "heart_scale": lambda: dense("heart_scale"),
    "ijcnn1": lambda: dense("ijcnn1.val"),
    "letter": lambda: dense("letter.scale", "letter.scale.t"),
    "letter_am": lambda: two_classes(read("letter"), lambda y: y <= 13),  # A to M against N to Z
    "a9a": lambda: sparse("a9a"),
    "w8a": lambda: sparse("w8a"),
    "cocoa_small": lambda: sparse("cocoa_small_train.dat"),
    "news20": lambda: two_classes(sparse("news20.bz2"), lambda y: y <= 10),
    "news20_topics": topics,
    "fashion": images,
    "fashion_10k": lambda: images(rows=10_000),
    "fashion_pair": lambda: images(classes=(0, 6)),  # T-shirts against shirts, the hardest pair
    "fashion_test": lambda: images("t10k"),
}
UNSCALED = {
    "svmguide1": lambda: dense("svmguide1"),
    "pendigits": lambda: dense("pendigits", "pendigits.t"),
    "splice": lambda: dense("splice.all"),
    "german.numer": lambda: dense("german.numer"),
    "phoneme": lambda: table("phoneme.csv"),
    "magic04": lambda: two_classes(table("magic04.data", header=0), lambda y: y == "g"),
    "HTRU_2": lambda: table("HTRU_2.csv"),
    "Skin": lambda: table("Skin_NonSkin.txt", sep="\t"),
    "nhanes": nhanes,
    "cal.housing": lambda: arff("cal.housing.arff"),
    "cpu.small": lambda: arff("cpu.small.arff"),
}
REGRESSIONS = {"cal.housing", "cpu.small"}


@functools.cache
def read(name):
    return (ALREADY_SCALED | UNSCALED)[name]()


def standardised(values):
    spread = values.std(axis=0)
    return (values - values.mean(axis=0)) / np.where(spread > 0, spread, 1)


def load(name, raw=False, rows=None):
    """X and y: unscaled columns and targets standardised unless `raw`; `rows` draws a sample."""
    X, y = read(name)
    if rows is not None:
        kept = np.random.default_rng(0).permutation(len(y))[:rows]
        X, y = X[kept], y[kept]
    if raw or name in ALREADY_SCALED:
        return X, y
    return standardised(X), standardised(y) if name in REGRESSIONS else y
