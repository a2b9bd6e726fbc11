"""Linear fits on sparse data against LinearSVC, which penalises the bias and may stop early."""

import numpy as np
import pytest
from datasets import load
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.svm import LinearSVC

import polysep

pytestmark = pytest.mark.filterwarnings("ignore:Liblinear failed to converge")


def generated_text(rows, columns, words=60):
    """Tf-idf of documents whose words follow Zipf's law, labelled by a noisy linear rule."""
    rng = np.random.default_rng(0)
    document = np.repeat(np.arange(rows), rng.geometric(1 / words, rows))
    word = (columns ** rng.random(len(document))).astype(int) - 1
    counts = sparse.csr_matrix((np.ones(len(word)), (document, word)), (rows, columns))
    X = TfidfTransformer().fit_transform(counts)
    return X, np.where(X @ rng.normal(size=columns) + rng.normal(size=rows) / 3 > 0.3, 1, -1)


def race_linear(race, name, X, y, C, group):
    def objective(model):
        w = sparse.csr_matrix(model.coef_).toarray()[0]
        margins = np.where(y == y.max(), 1, -1) * (X @ w + model.intercept_[0])
        return w @ w / 2 + C * np.maximum(0, 1 - margins).sum()

    def check(ours, theirs):
        assert objective(ours) <= objective(theirs) * (1 + 1e-3)
        return f"objective {objective(ours):.6g} against {objective(theirs):.6g}"

    race(
        f"Linear fit, {name}, C={C:g}",
        lambda: polysep.SVC(kernel="linear", C=C).fit(X, y),
        {"LinearSVC": lambda: LinearSVC(loss="hinge", C=C, random_state=0).fit(X, y)},
        2,
        check,
        group,
    )


@pytest.mark.parametrize("C", [1, 0.1, 10])
@pytest.mark.parametrize("name", ["a9a", "w8a", "news20", "cocoa_small"])
def test_public_data(race, name, C):
    race_linear(race, name, *load(name), C, "Linear fit, sparse")


@pytest.mark.parametrize("C", [1, 10])
@pytest.mark.parametrize(("rows", "columns"), [(500, 5_000), (10_000, 2**18), (100_000, 30_000)])
def test_generated_text(race, rows, columns, C):
    name = f"text {rows:,} x {columns:,}"
    race_linear(race, name, *generated_text(rows, columns), C, "Linear fit, generated text")
