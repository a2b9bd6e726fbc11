"""Rows of a CSV file as text: from numbers, or from a table's lines that need no escaping."""

from cpython.unicode cimport PyUnicode_DecodeASCII, PyUnicode_DecodeUTF8
from libc.string cimport memcpy

from .decimals cimport LONGEST_DECIMAL, read_decimal, write_decimal
from .delimited cimport ends_cell, ends_line, skip_padding

import numpy as np


def number_rows(const double[:, :] X not None, bytes marks not None):
    """Each row with the digits of `repr`. `marks` holds the delimiter and the decimal mark."""
    cdef char delimiter, mark
    delimiter, mark = marks
    cdef bytearray room = bytearray((X.shape[1] + 1) * (LONGEST_DECIMAL + 1))
    cdef char* first = room
    cdef char* at
    cdef Py_ssize_t row, column
    rows = []
    for row in range(X.shape[0]):
        at = first
        for column in range(X.shape[1]):
            at = write_decimal(X[row, column], mark, at)
            at[0] = delimiter
            at += 1
        rows.append(PyUnicode_DecodeASCII(first, max(at - first - 1, 0), NULL))
    return rows


cdef struct Dialect:
    char delimiter, quote, mark  # of the table
    char separator  # of the CSV rows


cdef inline bint is_plain(char character, char closer, char separator) noexcept nogil:
    return (
        <unsigned char> character >= c" "
        and character != closer
        and character != separator
        and character != c'"'
    )


cdef inline bint may_be_formula(const char* start, const char* end, char mark) noexcept nogil:
    cdef double number
    if start[0] == c"-" or start[0] == c"+":
        return read_decimal(start, mark, &number) != end
    return start[0] == c"=" or start[0] == c"@"


cdef inline const char* copy_cell(Dialect dialect, const char* at, char** out) noexcept nogil:
    """The end of the cell, or NULL if it needs a closer look."""
    cdef bint quoted = at[0] == dialect.quote
    cdef char closer = dialect.quote if quoted else dialect.delimiter
    cdef const char* start = skip_padding(at + quoted, 0)
    at = start
    while is_plain(at[0], closer, dialect.separator):
        at += 1
    cdef const char* end = at
    while end > start and (end - 1)[0] == c" ":
        end -= 1
    if (quoted and at[0] != closer) or may_be_formula(start, end, dialect.mark):
        return NULL
    memcpy(out[0], start, end - start)
    out[0] += end - start
    return at + quoted if ends_cell(at[<int> quoted], dialect.delimiter) else NULL


cdef Py_ssize_t copy_row(
    Dialect dialect, const char* at, Py_ssize_t cells, char* first
) noexcept nogil:
    """The row's length, which is no more than its line's, or -1."""
    cdef char* out = first
    while True:
        at = copy_cell(dialect, skip_padding(at, dialect.delimiter), &out)
        cells -= 1
        if at == NULL or (cells > 0 and ends_line(at[0])):
            return -1
        if cells <= 0:
            return out - first
        out[0] = dialect.separator
        out += 1
        at += 1


def plain_rows(
    bytes text not None, const Py_ssize_t[:] starts not None, Py_ssize_t cells, bytes marks not None
):
    """So many cells of the UTF-8 line at each offset; None if one needs quotes or is a formula.

    `marks` holds the table's delimiter, quote and decimal mark, and the delimiter to write.
    """
    cdef Dialect dialect
    dialect.delimiter, dialect.quote, dialect.mark, dialect.separator = marks
    cdef char[::1] room = np.empty(len(text) + 1, np.int8)  # only touched pages take memory
    cdef Py_ssize_t row, length
    rows = []
    for row in range(starts.shape[0]):
        if not 0 <= starts[row] <= len(text):
            raise ValueError("a line starts outside the text")
        length = copy_row(dialect, <const char*> text + starts[row], cells, &room[0])
        rows.append(None if length < 0 else PyUnicode_DecodeUTF8(&room[0], length, NULL))
    return rows
