"""LIBSVM's data files: a label and then index:value pairs on each line."""

import bz2
import contextlib
import gzip
import io
import json
import os
import zlib
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TextIO

import numpy as np
from numpy.typing import NDArray

from polysep._atomic import FilePath
from polysep._core.formats.sparse_text import RowParser
from polysep._parameters import check_integer

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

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


class Entries(NamedTuple):
    """What the lines of a file hold: the parts of a CSR matrix, and the numbers before them."""

    leading: NDArray[np.float64]
    values: NDArray[np.float64]
    indices: NDArray[np.int32]
    starts: NDArray[np.int64]
    columns: int
    first_index: int

    @property
    def rows(self) -> int:
        return len(self.starts) - 1

    def sparse(self) -> csr_matrix:
        from scipy.sparse import csr_matrix

        return csr_matrix((self.values, self.indices, self.starts), (self.rows, self.columns))

    def table(self, least_columns: int = 0) -> Any:
        """Dense if a third is filled, which spares importing SciPy, and otherwise sparse."""
        columns = max(self.columns, least_columns)
        if 3 * len(self.values) < self.rows * columns:
            return self._replace(columns=columns).sparse()
        cells = np.zeros(self.rows * columns)
        row_starts = np.repeat(np.arange(self.rows) * columns, np.diff(self.starts))
        cells[row_starts + self.indices] = self.values
        return cells.reshape(self.rows, columns)


def parsed_entries(
    parser: RowParser, n_features: int | None, zero_based: bool | Literal["auto"]
) -> Entries:
    leading, values, indices, starts = parser.arrays()
    has_zero = not indices.all()
    if has_zero and not zero_based:
        raise ValueError("an index is 0, but indices were expected to start at 1")
    first_index = 0 if (has_zero if zero_based == "auto" else zero_based) else 1
    indices -= first_index
    width = int(indices.max(initial=-1)) + 1
    if n_features is not None and width > n_features:
        raise ValueError(
            f"counted from 0, its indices need {width} columns; n_features is {n_features}"
        )
    return Entries(leading, values, indices, starts, n_features or width, first_index)


def read_entries(
    path: FilePath, n_features: int | None, zero_based: bool | Literal["auto"]
) -> Entries:
    check_zero_based(zero_based)
    parser = RowParser(1, "the label", index_limit(n_features))
    with reading_text(path) as text:
        parse_rows(text, parser)
        entries = parsed_entries(parser, n_features, zero_based)
        if not entries.rows:
            raise ValueError("the file has no rows")
    return entries


def read_libsvm(
    path: FilePath, n_features: int | None = None, *, zero_based: bool | Literal["auto"] = "auto"
) -> tuple[csr_matrix, NDArray[np.float64]]:
    """Read a LIBSVM data file, plain or compressed with gzip or bzip2, as ``(X, y)``.

    ``X`` is a CSR matrix that is as wide as the highest index, or has ``n_features`` columns: give
    the training file's width when reading a test file. Indices start at 1, unless ``zero_based``
    is true, or is "auto" and the file holds an index 0.
    """
    entries = read_entries(path, n_features, zero_based)
    return entries.sparse(), entries.leading
