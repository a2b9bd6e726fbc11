import bz2
import gzip
import re
from decimal import Decimal, localcontext

import numpy as np
import pytest
from sklearn.datasets import load_svmlight_file

from polysep import read_libsvm

CLEAN = "+1 1:0.5 3:-2e1\n-1\n2.5 2:.25 3:7.\n"
DENSE = [[0.5, 0, -20], [0, 0, 0], [0, 0.25, 7]]


@pytest.fixture
def read(tmp_path):
    def run(content, *args, **options):
        path = tmp_path / "rows"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_libsvm(path, *args, **options)

    return run


def test_every_public_file_equals_scikit_learns_reading(data_dir):
    paths = sorted((data_dir / "libsvm").iterdir())
    assert paths
    for path in paths:
        (X, y), (expected, labels) = read_libsvm(path), load_svmlight_file(path)
        assert X.shape == expected.shape, path
        assert (expected != X).nnz == 0, path
        assert np.array_equal(y, labels), path


SAVED_FORMS = {
    "clean": CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "blanks": CLEAN.replace(" ", " \t ").replace("\n", " \n\n "),
    "comments": "# größe\n" + CLEAN.replace("\n", "# 9:9\n"),
    "windows comment": ("# größe\n" + CLEAN).encode("cp1252"),
    "query": CLEAN.replace("+1", "+1 qid:4"),
    "from zero": "+1 0:0.5 2:-2e1\n-1\n2.5 1:.25 2:7.\n",
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
}


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_ways_of_saving_give_the_same_table(read, form):
    X, y = read(SAVED_FORMS[form])
    assert X.format == "csr"
    assert X.toarray().tolist() == DENSE
    assert y.tolist() == [1, -1, 2.5]


def test_width_and_first_index_can_be_given(read):
    assert read(CLEAN, n_features=5)[0].toarray().tolist() == [[*row, 0, 0] for row in DENSE]
    assert read(CLEAN, zero_based=True)[0].toarray().tolist() == [[0, *row] for row in DENSE]
    assert read("1 2000000000:1", n_features=2**31 - 1)[0].indices.tolist() == [1999999999]
    for content, options, message in [
        (CLEAN, {"n_features": 2}, "line 1.*above 2"),
        (CLEAN, {"n_features": 0}, "n_features must"),
        ("1 0:1 2:1", {"n_features": 2}, "need 3 columns"),
        ("1 0:1", {"zero_based": False}, "start at 1"),
    ]:
        with pytest.raises(ValueError, match=message):
            read(content, **options)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("cat 1:1", "label, found 'cat'"),
        ("1:1 2:1", "label, found '1:1'"),
        ("1,2 1:1", "label"),
        ("1 2:1 1:1", "must increase"),
        ("1 2:1 2:1", "must increase"),
        ("1 -2:1", "index:value"),
        ("1 2", "index:value"),
        ("1 \0", "index:value"),
        ("1 2000000000:1", "above 100,000,000"),
        ("1 " + "9" * 99 + ":1", "above 100,000,000"),
        *[(f"1 2:{value}", "finite") for value in ("", "nan", "inf", "1e999", "1e", "0,5", ".")],
    ],
)
def test_a_bad_line_is_named(read, line, message):
    with pytest.raises(ValueError, match=f"rows: line 30002: .*{message}"):
        read("1 1:1\n" * 30000 + f"\n{line}\n1 1:1\n")


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress])
def test_damaged_archives_are_refused(read, compress):
    packed = compress(CLEAN.encode())
    for content in (packed[:-5], packed[:15] + b"\xff\xff" + packed[17:]):
        with pytest.raises(ValueError, match="rows: "):
            read(content)


def test_a_file_without_rows_is_refused(read):
    with pytest.raises(ValueError, match="no rows"):
        read("# nothing\n")


def test_a_line_may_be_longer_than_a_block(read):
    X, _ = read("1 1:1\n2 " + " ".join(f"{k}:{k}" for k in range(1, 50001)))
    assert np.array_equal(X[1].toarray()[0], np.arange(1, 50001))


def test_numbers_are_rounded_as_python_rounds_them(read, rng):
    values = rng.integers(0, 2**64, 4000, dtype=np.uint64).view(np.float64)
    values = [*values[np.abs(values) < 1e308].tolist(), *rng.normal(size=4000).tolist()]
    words = [f"{value:.{digits}e}" for value in values for digits in (3, 14, 15, 16, 18, 24)]
    with localcontext(prec=60):
        halfway = [(Decimal(v) + Decimal(np.nextafter(v, 0).item())) / 2 for v in values]
    words += [f"{point:.{digits}e}" for point in halfway for digits in (17, 18, 40)]
    words += [str(2**power + step) for power in range(52, 66) for step in range(-3, 4)]
    words += ["-0", "0e999", "1e-999", "5e-324", "1e23", "0." + "0" * 400 + "1e401", "0" * 30 + "7"]
    _, y = read("\n".join(words))
    assert y.tobytes() == np.array([float(word) for word in words]).tobytes()


def plain_reading(text):
    """The format in a few lines of Python. Raises ValueError where the reader must."""
    number = r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?"
    rows = []
    for words in filter(None, (line.partition("#")[0].split() for line in text.splitlines())):
        if not re.fullmatch(rf"{number}( \d+:{number})*", " ".join(words)):
            raise ValueError
        indices = [int(word.split(":")[0]) for word in words[1:]]
        values = [float(word.split(":")[-1]) for word in words]
        if indices != sorted(set(indices)) or not np.isfinite(values).all():
            raise ValueError
        rows.append((values, indices))
    return rows


def test_mutated_files_are_read_rightly_or_refused(read, rng):
    accepted = 0
    for _ in range(1500):
        letters = list(CLEAN * 2)
        for at in rng.integers(4, len(letters), rng.integers(1, 4)):
            letters[at] = rng.choice([*"0123456789 :.-+eE#\n\r\té", "", "999"])
        try:
            expected = plain_reading("".join(letters))
        except ValueError:
            with pytest.raises(ValueError, match=r"line \d"):
                read("".join(letters))
            continue
        X, y = read("".join(letters), zero_based=True)
        rows = [([y[k], *row.data], list(row.indices)) for k, row in enumerate(X)]
        assert rows == expected
        accepted += 1
    assert accepted > 100
