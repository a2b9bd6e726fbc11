"""LIBSVM's data files: a label and then index:value pairs on each line."""

import bz2
import contextlib
import gzip
import io
import json
import os
import zlib
from collections.abc import Iterator
from typing import Any, Literal, TextIO

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from polysep._atomic import FilePath
from polysep._core.formats.sparse_text import RowParser
from polysep._parameters import check_integer

# Models keep a dense number per column, so one damaged index could otherwise cost gigabytes.
MAX_UNANNOUNCED_INDEX = 100_000_000
MAX_FEATURES = 2**31 - 1
MAX_LINE = 2**28
_BLOCK = 2**17


@contextlib.contextmanager
def reading_text(path: FilePath) -> Iterator[TextIO]:
    """A plain, gzip or bzip2 text file. A fault found in it is a ValueError that names the file."""
    name = os.fspath(path)
    with open(name, "rb") as file:
        source: Any = file
        if file.peek().startswith(b"\x1f\x8b"):
            source = gzip.GzipFile(fileobj=file)
        elif file.peek().startswith(b"BZh"):
            source = bz2.BZ2File(file)
        try:
            encoding = json.detect_encoding(source.peek(4)[:4])
            with io.TextIOWrapper(source, encoding, errors="replace") as text:
                yield text
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from None
        except (EOFError, OSError, zlib.error) as error:
            if getattr(error, "errno", None):  # the system's fault, not the file's
                raise
            raise ValueError(f"{name}: the compressed data is cut or damaged ({error})") from None


def parse_rows(text: TextIO, parser: RowParser) -> bool:
    """Feed the rest of the text to the parser. Returns whether its last line had a line end."""
    ended = True
    while block := text.read(_BLOCK):
        rest = text.readline(MAX_LINE)
        if len(rest) == MAX_LINE:
            line = parser.line + block.count("\n")
            raise ValueError(f"line {line} is longer than {MAX_LINE:,} characters")
        ended = (rest or block).endswith("\n")
        parser.feed(block + (rest if ended else rest + "\n"))
    return ended


def index_limit(n_features: int | None, default: int = MAX_UNANNOUNCED_INDEX) -> int:
    """The highest index to accept from a file."""
    if n_features is None:
        return default
    return check_integer("n_features", n_features, 1, MAX_FEATURES)


def check_zero_based(zero_based: object) -> None:
    if zero_based not in (True, False, "auto"):
        raise ValueError(f"zero_based must be True, False or 'auto'; got {zero_based!r}")


def parsed_table(
    parser: RowParser, n_features: int | None, zero_based: bool | Literal["auto"]
) -> tuple[csr_matrix, NDArray[np.float64]]:
    """The parser's entries as a matrix, and its leading numbers."""
    leading, values, indices, starts = parser.arrays()
    has_zero = not indices.all()
    if has_zero and not zero_based:
        raise ValueError("an index is 0, but indices were expected to start at 1")
    if not (has_zero if zero_based == "auto" else zero_based):
        indices -= 1
    width = int(indices.max(initial=-1)) + 1
    if n_features is not None and width > n_features:
        raise ValueError(
            f"counted from 0, its indices need {width} columns; n_features is {n_features}"
        )
    shape = len(starts) - 1, n_features or width
    return csr_matrix((values, indices, starts), shape=shape), leading


def read_libsvm(
    path: FilePath, n_features: int | None = None, *, zero_based: bool | Literal["auto"] = "auto"
) -> tuple[csr_matrix, NDArray[np.float64]]:
    """Read a LIBSVM data file, plain or compressed with gzip or bzip2, as ``(X, y)``.

    ``X`` is a CSR matrix that is as wide as the highest index, or has ``n_features`` columns: give
    the training file's width when reading a test file. Indices start at 1, unless ``zero_based``
    is true, or is "auto" and the file holds an index 0.
    """
    check_zero_based(zero_based)
    parser = RowParser(1, "the label", index_limit(n_features))
    with reading_text(path) as text:
        parse_rows(text, parser)
        X, y = parsed_table(parser, n_features, zero_based)
        if not len(y):
            raise ValueError("the file has no rows")
    return X, y
