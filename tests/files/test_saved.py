import copy
import hashlib
import json
import os
import struct

import numpy as np
import pytest
from model_zoo import NEW, RECIPES, TWO, X, answers, fitted
from scipy.sparse import issparse
from sklearn.model_selection import KFold

import polysep
from polysep import load, save


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.polysep"


def assert_identical(found, expected):
    assert type(found) is type(expected)
    if hasattr(expected, "get_params"):
        assert_identical(vars(found), vars(expected))
    elif isinstance(expected, dict):
        assert found.keys() == expected.keys()
        for key in expected:
            assert_identical(found[key], expected[key])
    elif issparse(expected):
        assert_identical(found.toarray(), expected.toarray())
    elif isinstance(expected, np.ndarray) and expected.dtype != object:
        assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
        assert found.tobytes() == expected.tobytes()
    else:
        assert repr(found) == repr(expected)


@pytest.mark.parametrize("name", RECIPES)
def test_a_loaded_model_is_the_saved_one_to_the_bit(path, name):
    model, rows = fitted(name)
    save(model, path)
    loaded = load(path)
    assert_identical(loaded, model)
    assert_identical(answers(loaded, rows), answers(model, rows))


@pytest.mark.parametrize(
    "labels",
    [
        np.array([b"a", b"bc"]),
        np.array([0, 2**64 - 1], np.uint64),
        np.array([1, 2**70], object),
        np.array([0.1, 0.2], np.float32),
        np.array(["2020-01-01", "2021-01-01"], "M8[D]"),
        np.array(["", "\ud800"]),
    ],
)
def test_labels_and_metadata_keep_their_types(path, labels):
    model = polysep.SVC(C=np.float32(2)).fit(X, labels[TWO])
    model.metadata_ = {"$": "array", "range": (-np.inf, 0.1), "by label": {1: [None, True]}}
    save(model, path)
    assert_identical(load(path), model)


def test_a_parameter_that_is_code_is_refused_or_reported(path):
    with pytest.raises(ValueError, match="callable kernel"):
        save(polysep.SVC(kernel=lambda A, B: A @ B.T).fit(X, TWO), path)
    search = polysep.SVCCV([1], [1], cv=KFold(3)).fit(X, TWO)
    with pytest.warns(UserWarning, match="default cv"):
        save(search, path)
    assert_identical(answers(load(path), NEW), answers(search, NEW))


def test_a_failed_save_leaves_the_old_file(path, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    path.write_bytes(b"old")
    with pytest.raises(polysep.NotFittedError):
        save(polysep.SVC(), path)
    with pytest.raises(TypeError, match="estimators"):
        save(path, fitted("rbf")[0])
    monkeypatch.setattr(os, "fsync", interrupt)
    with pytest.raises(KeyboardInterrupt):
        save(fitted("rbf")[0], path)
    assert [file.read_bytes() for file in path.parent.iterdir()] == [b"old"]


def test_every_cut_and_every_changed_byte_is_refused(path):
    save(polysep.SVC().fit([[0], [1]], [0, 1]), path)
    whole = path.read_bytes()
    for at in range(len(whole)):
        for content in (whole[:at], whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]):
            path.unlink()  # file systems flush a file that is written over
            path.write_bytes(content)
            with pytest.raises(ValueError, match="cannot load"):
                load(path)


def split(path):
    """The description and the arrays' bytes, by the documented layout."""
    whole = path.read_bytes()
    magic, version, described, stored = struct.unpack_from("<8sQQQ", whole)
    assert (magic, version, len(whole)) == (b"\x89polysep", 1, 32 + described + stored + 32)
    return json.loads(whole[32 : 32 + described]), whole[32 + described : -32]


def join(path, description, arrays, version=1):
    text = json.dumps(description).encode()
    body = struct.pack("<8sQQQ", b"\x89polysep", version, len(text), len(arrays)) + text + arrays
    path.write_bytes(body + hashlib.sha256(body).digest())


def test_a_newer_format_asks_for_an_upgrade(path):
    save(fitted("rbf")[0], path)
    join(path, *split(path), version=2)
    with pytest.raises(ValueError, match="upgrade"):
        load(path)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda d: d.update(estimator="load"), "the estimator must be one of"),
        (lambda d: d["state"].update(__class__=1), "not a fitted attribute"),
        (lambda d: d["state"]["dual_coef_"].update(shape=[2**40, 2**40]), "more bytes"),
        (lambda d: d["state"]["dual_coef_"].update(dtype="|O"), "unknown type"),
        (lambda d: d["state"]["support_"].update(shape=[2]), "do not fit together"),
        (lambda d: d["state"].pop("intercept_"), "no 'intercept_'"),
        (lambda d: d["kernel"].update(gamma=-1), "gamma"),
    ],
)
def test_an_inconsistent_file_with_a_good_checksum_is_refused(path, change, message):
    save(fitted("rbf")[0], path)
    description, arrays = split(path)
    change(description)
    join(path, description, arrays)
    with pytest.raises(ValueError, match=message):
        load(path)


def places(node):
    for key in list(node) if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from places(node[key])


@pytest.mark.parametrize("name", ["scaled", "linear, sparse", "precomputed", "search", "surface"])
def test_a_mutated_description_is_refused_or_gives_a_working_model(path, rng, name):
    model, rows = fitted(name)
    save(model, path)
    description, arrays = split(path)
    spots = list(places(description))
    values = [None, -1, 0, 1, 3, 2**31, 2**70, 0.5, "x", "<i8", "<f4", [], [[]], {}, True]
    values += [node[key] for node, key in spots if isinstance(node[key], dict) and "$" in node[key]]
    refused = 0
    for _ in range(300):
        node, key = spots[rng.integers(len(spots))]
        kept, node[key] = node[key], copy.deepcopy(values[rng.integers(len(values))])
        join(path, description, arrays)
        node[key] = kept
        try:
            assert len(load(path).predict(rows)) == rows.shape[0]
        except ValueError:
            refused += 1
    assert 50 < refused < 300


@pytest.mark.parametrize(
    ("name", "attribute", "change"),
    [
        ("votes", "dual_coef_", lambda value: value[:, 1:]),
        ("votes", "n_support_", lambda value: value + 1),
        ("votes", "intercept_", lambda value: value * np.nan),
        ("votes", "classes_", lambda value: value * 0),
        ("text", "probA_", lambda value: value[1:]),
        ("text", "feature_names_in_", lambda value: value[1:]),
        ("scaled", "scale_", lambda value: value * 0),
        ("scaled", "estimator_", lambda _: None),
        ("boundary", "nodes_", lambda value: value[:, 1:]),
    ],
)
def test_attributes_that_disagree_are_refused_by_every_writer(path, name, attribute, change):
    model = copy.deepcopy(fitted(name)[0])
    setattr(model, attribute, change(getattr(model, attribute)))
    for write in (save, polysep.write_libsvm_model, lambda model, _: polysep.to_c(model)):
        with pytest.raises(ValueError):
            write(model, path)
    assert not path.exists()


@pytest.mark.filterwarnings("ignore:The best point")
def test_a_grid_may_be_a_range(tmp_path, rng):
    X = rng.normal(size=(30, 2))
    polysep.save(polysep.SVCCV(Cs=range(1, 3), gammas=[1]).fit(X, X[:, 0] > 0), tmp_path / "m")
    assert polysep.load(tmp_path / "m").Cs == [1, 2]
