"""Generated tables for the sweeps, which need no files."""

import numpy as np
import pandas as pd
import scipy.sparse
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.preprocessing import normalize


def generate(rows, columns=10, noise=0.3, classes=2, share=None):
    """Rows, labels and a target, from a smooth function of three directions."""
    rng = np.random.default_rng(rows + columns)
    X = rng.normal(size=(rows, columns))
    a, b, c = np.einsum("ij,jk->ki", X, rng.normal(size=(columns, 3)) / np.sqrt(columns))
    target = a + 0.5 * np.sin(2 * b) + 0.3 * a * c + noise * rng.normal(size=rows)
    cuts = [1 - share] if share else np.arange(1, classes) / classes
    return X, np.digitize(target, np.quantile(target, cuts)), target


def embeddings(rows, columns=384, classes=20):
    """Unit rows in float32, with overlapping classes and a few strong directions."""
    rng = np.random.default_rng(rows + columns)
    labels = rng.integers(classes, size=rows)
    hidden = 0.3 * rng.normal(size=(classes, columns))[labels] + rng.normal(size=(rows, columns))
    X = hidden / np.sqrt(np.arange(1, columns + 1)) @ rng.normal(size=(columns, columns))
    return normalize(X).astype(np.float32), labels


TABLES = {
    "float64": lambda X: X,
    "float32": lambda X: X.astype(np.float32),
    "Fortran order": np.asfortranarray,
    "data frame, text labels": lambda X: pd.DataFrame(X).add_prefix("column "),
    "CSR": lambda X: scipy.sparse.csr_matrix(X * (np.abs(X) > 1)),
    "weighted": lambda X: X,
}
FORMS = [*TABLES, "precomputed"]


def in_form(form, X, y, kernel):
    """The table, y, the weights and the kernel, as a user with this form of input passes them."""
    if form == "precomputed":
        return pairwise_kernels(X, metric=kernel), y, None, "precomputed"
    if "text" in form and y.dtype.kind == "i":
        y = pd.Series(y).map("class {}".format)
    return TABLES[form](X), y, 0.2 + np.abs(X[:, 0]) if form == "weighted" else None, kernel
