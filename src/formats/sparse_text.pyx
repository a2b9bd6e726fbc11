"""Reads and writes lines of the form `number ... index:value index:value ... # comment`.

The leading numbers are a label in LIBSVM's data files, and coefficients in its model files.
"""

from cpython.unicode cimport PyUnicode_AsUTF8AndSize
from libc.stdint cimport int32_t, int64_t
from libc.string cimport strncmp

from .decimals cimport LONGEST_DECIMAL, is_digit, read_decimal, write_decimal

import numpy as np


cdef inline bint is_blank(char character) noexcept nogil:
    return character == c" " or character == c"\t"


cdef inline bint ends_row(char character) noexcept nogil:
    return character == c"\n" or character == c"#"


cdef inline bint ends_word(const char* at) noexcept nogil:
    return at != NULL and (is_blank(at[0]) or ends_row(at[0]))


cdef inline const char* skip_blanks(const char* at) noexcept nogil:
    while is_blank(at[0]):
        at += 1
    return at


cdef inline const char* skip_word(const char* at) noexcept nogil:
    while not ends_word(at):
        at += 1
    return at


cdef str quoted_word(const char* at):
    cdef Py_ssize_t length = skip_word(at) - at
    if length == 0:
        return "the end of the line"
    return repr(at[:min(length, 40)].decode(errors="replace")) + ("..." if length > 40 else "")


cdef class RowParser:
    """Takes a file block by block. Its memory follows the text's length, never a number in it."""

    cdef Py_ssize_t leading
    cdef str leading_name
    cdef int32_t max_index
    cdef readonly Py_ssize_t line
    # What the current block holds.
    cdef double[::1] numbers, values
    cdef int32_t[::1] indices
    cdef int64_t[::1] ends
    cdef Py_ssize_t rows, entries
    # What earlier blocks held.
    cdef tuple kept
    cdef int64_t entries_kept

    def __cinit__(
        self, Py_ssize_t leading, str leading_name, int32_t max_index, Py_ssize_t line=1
    ):
        self.leading, self.leading_name, self.max_index = leading, leading_name, max_index
        self.line = line
        self.kept = bytearray(), bytearray(), bytearray(), bytearray(sizeof(int64_t))
        self.make_room(0)

    cdef make_room(self, Py_ssize_t length):
        # A row or a leading number takes two characters at least, and an entry four.
        self.numbers = np.empty(length // 2 + 1)
        self.ends = np.empty(length // 2 + 1, np.int64)
        self.values = np.empty(length // 4 + 1)
        self.indices = np.empty(length // 4 + 1, np.int32)

    cdef int refuse(self, str reason) except -1:
        raise ValueError(f"line {self.line}: {reason}")

    cdef const char* read_leading(self, const char* at) except NULL:
        cdef Py_ssize_t k
        cdef const char* after
        for k in range(self.leading):
            after = read_decimal(at, c".", &self.numbers[self.rows * self.leading + k])
            if not ends_word(after):
                self.refuse(f"expected a finite number as {self.leading_name}, "
                            f"found {quoted_word(at)}")
            at = skip_blanks(after)
        if at[0] == c"q" and strncmp(at, "qid:", 4) == 0:
            at = skip_blanks(skip_word(at))
        return at

    cdef const char* read_entries(self, const char* at) except NULL:
        cdef int64_t index, previous = -1
        cdef const char* word
        cdef double* values = &self.values[0]
        cdef int32_t* indices = &self.indices[0]
        cdef Py_ssize_t entry = self.entries
        while not ends_row(at[0]):
            word, index = at, 0
            while is_digit(at[0]) and index <= self.max_index:
                index = index * 10 + (at[0] - c"0")
                at += 1
            if index > self.max_index:
                self.refuse(f"the index in {quoted_word(word)} is above {self.max_index:,}; "
                            "if there are that many columns, say so with n_features")
            if at == word or at[0] != c":":
                self.refuse(f"expected index:value, found {quoted_word(word)}")
            if index <= previous:
                self.refuse(f"indices must increase, but {index} comes after {previous}")
            at = read_decimal(at + 1, c".", &values[entry])
            if not ends_word(at):
                self.refuse(f"the value in {quoted_word(word)} is not a finite number")
            indices[entry] = previous = <int32_t> index
            entry += 1
            at = skip_blanks(at)
        self.entries = entry
        return at

    def feed(self, str lines not None):
        """Parse whole lines, each of which ends in a line feed."""
        cdef Py_ssize_t length
        cdef const char* at = PyUnicode_AsUTF8AndSize(lines, &length)
        cdef const char* end = at + length
        if not lines.endswith("\n"):  # every scan relies on it to stop
            raise ValueError("a block must end in a line feed")
        if length // 2 >= self.ends.shape[0]:
            self.make_room(length + length // 8)
        self.rows = self.entries = 0
        while at < end:
            at = skip_blanks(at)
            if not ends_row(at[0]):
                at = self.read_entries(self.read_leading(at))
                self.ends[self.rows] = self.entries_kept + self.entries
                self.rows += 1
            while at[0] != c"\n":
                at += 1
            at += 1
            self.line += 1
        self.keep_block()

    cdef keep_block(self):
        numbers, values, indices, starts = self.kept
        numbers += self.numbers[:self.rows * self.leading]
        values += self.values[:self.entries]
        indices += self.indices[:self.entries]
        starts += self.ends[:self.rows]
        self.entries_kept += self.entries

    def arrays(self):
        """The leading numbers, then the values, indices and row starts of a CSR matrix."""
        types = np.float64, np.float64, np.int32, np.int64
        return tuple(map(np.frombuffer, self.kept, types))


cdef char* write_index(int64_t index, char* out) noexcept nogil:
    if index >= 10:
        out = write_index(index // 10, out)
    out[0] = c"0" + index % 10
    return out + 1


def format_rows(const double[:, :] leading not None, matrix):
    """A line for each row of `leading` and of a checked CSR matrix, with indices from 1."""
    cdef const double[:] values = matrix.data
    cdef const int64_t[:] indices = matrix.indices.astype(np.int64)
    cdef const int64_t[:] starts = matrix.indptr.astype(np.int64)
    if leading.shape[0] != matrix.shape[0] or leading.shape[1] == 0:
        raise ValueError("each row needs its leading numbers")
    cdef Py_ssize_t numbers = leading.size + len(values), row, k
    cdef char[::1] room = np.empty(1 + numbers * 2 * LONGEST_DECIMAL, np.int8)
    cdef char* at = &room[0]
    for row in range(leading.shape[0]):
        for k in range(leading.shape[1]):
            at = write_decimal(leading[row, k], c".", at) + 1
            (at - 1)[0] = c" "
        for k in range(starts[row], starts[row + 1]):
            at = write_index(indices[k] + 1, at)
            at[0] = c":"
            at = write_decimal(values[k], c".", at + 1) + 1
            (at - 1)[0] = c" "
        (at - 1)[0] = c"\n"
    return (&room[0])[:at - &room[0]].decode()
