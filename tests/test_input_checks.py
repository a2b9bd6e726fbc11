import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.model_selection import StratifiedKFold

from polysep._checks import check_table, check_targets, check_weights
from polysep._folds import stratified_folds
from polysep._labels import check_classes, encode_labels

LAYOUTS = [np.copy, np.asfortranarray, lambda X: X[::-1, ::2], lambda X: X[1:, 1:], np.transpose]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_cell_is_scanned_in_place(layout, dtype):
    X = layout(np.full((7, 5), np.finfo(dtype).max, dtype))
    assert check_table(X) is X
    for row, column in np.ndindex(X.shape):
        X[row, column], word = (np.nan, "NaN") if row % 2 else (-np.inf, "infinity")
        with pytest.raises(ValueError, match=f"{word} at row {row}, column {column}$"):
            check_table(X)
        X[row, column] = 0


@pytest.mark.parametrize(
    "X",
    [
        [[1, 0], [2, 1]],
        np.array([[1, 0], [2, 1]], ">f8"),
        np.frombuffer(b"-" + np.array([1.0, 0, 2, 1]).tobytes(), offset=1).reshape(2, 2),
        np.ma.array([[1, 0], [2, 1]]),
        pd.DataFrame({"a": pd.array([1, 2], "Int64"), "b": [False, True]}),
    ],
)
def test_other_forms_become_native_floats(X):
    table = check_table(X)
    assert (type(table), table.dtype, table.flags.aligned) == (np.ndarray, np.float64, True)
    assert table.tolist() == [[1, 0], [2, 1]]


@pytest.mark.parametrize(
    ("X", "message"),
    [
        ([1, 2], "Reshape your data"),
        ([[1, 2], [3]], "same length"),
        ([[1, None]], "NaN at row 0, column 1"),
        ([[1j]], "Complex"),
        (np.empty((0, 2)), "0 sample"),
        (np.ma.array([[1, 2]], mask=[[0, 1]]), "NaN at row 0, column 1"),
        (pd.DataFrame({"age": [1, 2], "sex": ["f", "m"]}), r"row 0, column 1 \('sex'\).*'f'"),
        (pd.DataFrame({"day": pd.to_datetime(["2020-01-01"])}), "numbers"),
        *[
            (pd.DataFrame({"a": 0.5, "b": pd.array([1, None] * n, "Int64")}), "NaN at row 1, col")
            for n in (1, 2000)
        ],
        (sparse.csr_array([[0, 0], [0, np.inf]]), "infinity at row 1, column 1"),
    ],
)
def test_bad_tables_name_the_cause(X, message):
    with pytest.raises(ValueError, match=message):
        check_table(X, sparse=True)


@pytest.mark.parametrize("index", [np.int32, np.int64])
def test_sparse_rows_are_put_in_order_on_a_copy(index):
    X = sparse.csr_array(([1.0, 2, 3, 4], [2, 0, 2, 1], [0, 3, 4]), shape=(2, 10**9))
    X.indices, X.indptr = X.indices.astype(index), X.indptr.astype(index)
    X.has_canonical_format = True
    table = check_table(X, sparse=True)
    assert (table.data.tolist(), table.indices.tolist()) == ([2, 4, 4], [0, 2, 1])
    assert (X.data.tolist(), X.indices.tolist()) == ([1, 2, 3, 4], [2, 0, 2, 1])
    assert check_table(table, sparse=True) is table


@pytest.mark.parametrize("form", ["csr", "csc"])
@pytest.mark.parametrize(
    ("part", "values"),
    [
        ("indices", [0, 1, 3]),
        ("indices", [-1, 1, 2]),
        ("indices", [0, 1, 2**32]),
        ("indptr", [0, 9, 2, 3]),
        ("indptr", [0, 1, 2, 9]),
        ("indptr", [0, 3]),
        ("data", [1.0]),
    ],
)
def test_malformed_sparse_is_refused(form, part, values):
    X = sparse.csr_array(np.eye(3)).asformat(form)
    X.indices, X.indptr = X.indices.astype(np.int64), X.indptr.astype(np.int64)
    setattr(X, part, np.array(values))
    with pytest.raises(ValueError, match="malformed"):
        check_table(X, sparse=True)


@given(
    st.lists(st.integers(-5, 5), min_size=1)
    | st.lists(st.text("abé", max_size=5), min_size=1)
    | st.lists(st.sampled_from([0.0, -0.0, 3.0]), min_size=1)
    | st.permutations(range(300)),
    st.sampled_from([np.array, pd.Series, lambda y: np.array(y * 2, object)[::2]]),
)
def test_labels_are_encoded_as_numpy_would(values, form):
    y = form(list(values))
    for found, wanted in zip(encode_labels(y, len(y)), np.unique(y, False, True), strict=True):
        assert_array_equal(found, wanted)


@pytest.mark.parametrize(
    ("y", "message"),
    [
        ([0, 1], "3 rows but 2"),
        ([1, 1, 1], "1 class"),
        ([0, 1, np.nan], "NaN.*row 2"),
        ([0, 1, np.inf], "infinity at row 2"),
        (["a", None, "b"], "missing label at row 1"),
        (["a", np.nan, "b"], "missing label at row 1"),
        (pd.Series(["a", pd.NA, "b"], dtype="string"), "missing label at row 1"),
        (np.array(["a", 1, "b"], object), "all numbers or all text"),
        ([0.5, 1.5, 2.5], "continuous"),
        (np.eye(3), "1d array"),
    ],
)
def test_bad_labels_name_the_cause(y, message):
    with pytest.raises(ValueError, match=message):
        check_classes(y, 3)


def test_bad_targets_and_weights_name_the_cause():
    with pytest.raises(ValueError, match="y contains NaN at row 1"):
        check_targets([0, np.nan], 2)
    with pytest.raises(ValueError, match="too large"):
        check_weights([1e308, 1e308], 2)
    for weight, message in (([1, -1], "Negative.*row 1"), ([0, 0], "zero"), ([1], "shape")):
        with pytest.raises(ValueError, match=message):
            check_weights(weight, 2)


@given(st.integers(0, 1000), st.integers(2, 7))
def test_folds(seed, count):
    codes = np.random.default_rng(seed).integers(4, size=100)
    plain, mixed = stratified_folds(codes, count, None), stratified_folds(codes, count, seed)
    for fold, (_, test) in enumerate(StratifiedKFold(count).split(codes, codes)):
        assert_array_equal(np.flatnonzero(plain == fold), test)
    assert all(np.ptp(np.bincount(mixed[codes == code])) <= 1 for code in range(4))
    assert (mixed != stratified_folds(codes, count, seed + 1)).any()
