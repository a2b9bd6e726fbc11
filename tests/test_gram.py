import numpy as np
import pytest
import scipy.sparse

from polysep import gram

pytestmark = pytest.mark.kernels
KERNELS = ("linear", "poly", "rbf", "sigmoid")
TOLERANCE = {np.float64: 1e-12, np.float32: 2e-5}
WORD_FREQUENCIES = 3 / np.arange(1, 901)


def naive(X, Y, kernel, gamma, degree=3, coef0=0.0):
    X, Y = np.asarray(X, np.longdouble), np.asarray(Y, np.longdouble)
    if kernel == "rbf":
        return np.exp(-gamma * ((X[:, None] - Y[None]) ** 2).sum(axis=2)).astype(float)
    products = (X @ Y.T).astype(float)
    if kernel == "linear":
        return products
    inner = gamma * products + coef0
    return inner**degree if kernel == "poly" else np.tanh(inner)


def assert_matches(result, expected):
    scale = max(np.abs(expected).max(initial=0), 1)
    np.testing.assert_allclose(result, expected, rtol=0, atol=TOLERANCE[result.dtype.type] * scale)


@pytest.mark.parametrize("dtype", TOLERANCE)
@pytest.mark.parametrize("kernel", KERNELS)
def test_every_tail_length(rng, kernel, dtype):
    for count in [*range(70), 255, 257, 300]:
        columns = 1 + count % 11
        X = rng.normal(size=(count % 14, columns)).astype(dtype)
        Y = rng.normal(size=(count, columns)).astype(dtype)
        result = gram(X, Y, kernel=kernel, gamma=0.3, degree=count % 6, coef0=0.5)
        assert result.dtype == dtype
        assert_matches(result, naive(X, Y, kernel, 0.3, count % 6, 0.5))


@pytest.mark.parametrize("dtype", TOLERANCE)
@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("shape", [(331, 7), (131, 129), (53, 700)])
def test_a_table_with_itself_is_symmetric(rng, kernel, dtype, shape):
    X = rng.normal(size=shape).astype(dtype)
    result = gram(X, kernel=kernel)
    assert_matches(result, naive(X, X, kernel, 1 / shape[1]))
    np.testing.assert_array_equal(result, result.T)


def test_few_rows_against_many(rng):
    X, Y = rng.normal(size=(9, 20)), rng.normal(size=(5001, 20))
    assert_matches(gram(X, Y), naive(X, Y, "rbf", 0.05))


@pytest.mark.parametrize("dtype", TOLERANCE)
def test_strided_and_read_only_tables(rng, dtype):
    X = rng.normal(size=(60, 18)).astype(dtype)
    X.flags.writeable = False
    for left, right in [(X[::-2, ::3], X.T[:6].T), (np.asfortranarray(X), X[:1])]:
        assert_matches(gram(left, right, gamma=0.1), naive(left, right, "rbf", 0.1))


@pytest.mark.parametrize(
    ("dtype", "offset"), [(np.float64, 1.7e9), (np.float64, 1e15), (np.float32, 1e5)]
)
@pytest.mark.parametrize("shifted", [slice(None), slice(20), slice(1)])
def test_rbf_with_a_large_offset(rng, dtype, offset, shifted):
    X = rng.normal(size=(40, 5))
    X[shifted, 0] += offset
    X = X.astype(dtype)
    assert_matches(gram(X, X.copy(), gamma=0.2), naive(X, X, "rbf", 0.2))


@pytest.mark.parametrize("dtype", TOLERANCE)
def test_rbf_at_the_ends_of_gamma_and_of_the_number_range(rng, dtype):
    X = rng.normal(size=(9, 3)).astype(dtype)
    np.testing.assert_array_equal(gram(X, X.copy(), gamma=1e300), np.eye(9))
    np.testing.assert_array_equal(gram(X, gamma=0), np.ones((9, 9)))
    huge = X * (np.finfo(dtype).max / 10)
    np.testing.assert_array_equal(gram(huge, huge.copy()), np.eye(9))
    np.testing.assert_array_equal(gram(huge, X), np.zeros((9, 9)))


def test_small_values_keep_their_digits():
    x = np.geomspace(1e-12, 26, 500)[:, None]
    np.testing.assert_allclose(gram(x, [[0.0]], gamma=1), np.exp(-(x**2)), rtol=1e-12)
    np.testing.assert_allclose(gram(x, [[-1.0]], kernel="sigmoid"), -np.tanh(x), rtol=1e-14)


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize(
    ("columns", "density"), [(8, 0.3), (90, 0.1), (900, 0.01), (900, WORD_FREQUENCIES)]
)
@pytest.mark.parametrize("offset", [0, 1e9])
def test_sparse_tables(rng, kernel, columns, density, offset):
    X, Y = (
        rng.normal(size=(rows, columns)) * (rng.random((rows, columns)) < density)
        for rows in (29, 75)
    )
    if kernel == "rbf":
        X[:, 3] += offset
        Y[:, 3] += offset
    expected = naive(X, Y, kernel, 0.1)
    csr = scipy.sparse.csr_array
    for left, right in [(csr(X), csr(Y)), (X, csr(Y)), (csr(X), Y)]:
        assert_matches(gram(left, right, kernel=kernel, gamma=0.1), expected)


def test_out_may_be_strided_or_an_input(rng):
    X = rng.normal(size=(30, 30))
    expected = naive(X, X, "rbf", 1 / 30)
    for out in (np.empty((30, 30)), np.empty((30, 60))[:, ::2], X):
        assert gram(X, out=out) is out
        assert_matches(out, expected)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"Y": np.ones((2, 4))}, "3 columns, but Y has 4"),
        ({"Y": [[1, 2, np.nan]]}, "Y contains NaN"),
        ({"kernel": "precomputed"}, "kernel must be one of"),
        ({"gamma": -1}, "gamma must be"),
        ({"degree": 1.5}, "degree must be"),
        ({"out": np.empty((2, 3))}, r"shape \(2, 2\)"),
        ({"out": np.empty((2, 2), np.float32)}, "float64"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        gram(np.ones((2, 3)), **arguments)


def test_the_width_of_a_sparse_table_costs_nothing(rng):
    X = scipy.sparse.csr_array(rng.normal(size=(50, 200)) * (rng.random((50, 200)) < 0.1))
    spread = scipy.sparse.csr_array((X.data, X.indices * 10**7, X.indptr), shape=(50, 2**31 - 1))
    expected = naive(X.toarray(), X[:9].toarray(), "rbf", 0.05)
    assert_matches(gram(spread, spread[:9], gamma=0.05), expected)
