import numpy as np
import pytest
from sklearn.metrics.pairwise import rbf_kernel

import polysep


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("other", [False, True])
@pytest.mark.parametrize(("rows", "columns"), [(100, 8), (2000, 2), (2000, 32), (2000, 784)])
def test_rbf(race, rows, columns, other, dtype):
    X, Y = np.random.default_rng(0).normal(size=(2, rows, columns)).astype(dtype)
    Y = Y if other else None

    def check(ours, theirs):
        np.testing.assert_allclose(ours, theirs, atol=1e-12 if dtype is np.float64 else 1e-5)

    race(
        f"gram({'X, Y' if other else 'X'}), {rows:,} × {columns}, {dtype.__name__}",
        lambda: polysep.gram(X, Y),
        {"rbf_kernel": lambda: rbf_kernel(X, Y)},
        5 if columns <= 32 else 1.2,
        check,
        "gram",
    )
