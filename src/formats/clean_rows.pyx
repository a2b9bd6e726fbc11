"""The short cut for a long, clean table: one row a line, and plain numbers where they belong.

It explains nothing and forgives nothing: a line with an irregular cell is marked, and left to the
csv module.
"""

from libc.string cimport memchr, memcpy, strchr

from ..bindings.bridge cimport Call, doubles_of, indices_of
from ..runtime.pool cimport run_tasks, workers_for
from ..runtime.status cimport OK
from .decimals cimport read_decimal
from .delimited cimport ends_cell, ends_line, skip_padding

import numpy as np


cdef enum:
    BLOCK = 1 << 18  # bytes for each task

# What to do with a column. From 0 up, a role is the place of its number in a row of X.
cpdef enum:
    SKIP = -1
    NUMBER_LABEL = -2
    TEXT_LABEL = -3


cdef struct Scan:
    const char* text
    const Py_ssize_t* bounds  # block k is text[bounds[k]:bounds[k + 1]], whole lines
    Py_ssize_t* first_rows
    const Py_ssize_t* roles
    Py_ssize_t columns, features, label_size
    char delimiter, quote, mark, line_end
    double* X
    char* labels
    unsigned char* irregular  # for each line


cdef inline const char* read_cell(
    const Scan* scan, const char* at, Py_ssize_t role, Py_ssize_t row
) noexcept nogil:
    """The end of the cell, or NULL if it is irregular."""
    cdef bint quoted = at[0] == scan.quote
    cdef const char* start = at + quoted
    at = start
    if role >= 0:
        at = read_decimal(at, scan.mark, &scan.X[row * scan.features + role])
    elif role == NUMBER_LABEL:
        at = read_decimal(at, scan.mark, <double*> scan.labels + row)
    elif quoted:
        while at[0] != scan.quote and at[0] != c"\t" and not ends_line(at[0]):
            at += 1
    else:
        while not ends_cell(at[0], scan.delimiter):
            at += 1
    if role == TEXT_LABEL:
        if at - start > scan.label_size:
            return NULL
        memcpy(scan.labels + row * scan.label_size, start, at - start)
    if at == NULL or not quoted:
        return at
    return at + 1 if at[0] == scan.quote and ends_cell(at[1], scan.delimiter) else NULL


cdef const char* read_row(const Scan* scan, const char* at, Py_ssize_t row) noexcept nogil:
    """The last character of the row's line, or NULL if it is irregular."""
    cdef char delimiter = scan.delimiter
    cdef Py_ssize_t column
    at = skip_padding(at, delimiter)
    if scan.roles[0] < 0 and (<unsigned char> at[0] < 32 or strchr("#%@`", at[0])):
        return NULL  # it may be a comment
    for column in range(scan.columns):
        at = read_cell(scan, at, scan.roles[column], row)
        if at == NULL:
            return NULL
        if delimiter != c" ":
            at = skip_padding(at, delimiter)
        if not ends_cell(at[0], delimiter) or (ends_line(at[0]) and column + 1 < scan.columns):
            return NULL
        if not ends_line(at[0]):
            at = skip_padding(at + 1, delimiter)
    at += at[0] == c"\r" and at[1] == c"\n"
    return at if ends_line(at[0]) else NULL


cdef void count_block(void* context, Py_ssize_t block, int worker) noexcept nogil:
    cdef Scan* scan = <Scan*> context
    cdef const char* text = scan.text
    cdef char line_end = scan.line_end
    cdef Py_ssize_t at
    cdef unsigned int count = 1
    for at in range(scan.bounds[block], scan.bounds[block + 1] - 1):
        count += text[at] == line_end
    scan.first_rows[block + 1] = count


cdef void read_block(void* context, Py_ssize_t block, int worker) noexcept nogil:
    cdef Scan scan = (<Scan*> context)[0]
    cdef const char* at = scan.text + scan.bounds[block]
    cdef const char* end = scan.text + scan.bounds[block + 1]
    cdef Py_ssize_t row, last = scan.first_rows[block + 1] - 1
    cdef const char* stop
    for row in range(scan.first_rows[block], last + 1):
        stop = read_row(&scan, at, row)
        if stop == NULL or not (stop >= end - 1 if row == last else stop[0] == scan.line_end):
            scan.irregular[row] = True
            stop = end if row == last else <const char*> memchr(at, scan.line_end, end - at)
        at = stop + 1


cdef block_bounds(const char* text, Py_ssize_t start, Py_ssize_t end, char line_end):
    cdef const char* found
    bounds = [start]
    while start + BLOCK < end:
        found = <const char*> memchr(text + start + BLOCK, line_end, end - start - BLOCK)
        if found == NULL or found + 1 == text + end:
            break
        start = found + 1 - text
        bounds.append(start)
    return np.array([*bounds, end], np.intp)


cdef run(Scan* scan, Call call, Py_ssize_t blocks, bint counting):
    cdef int workers = workers_for(&call.control, blocks, blocks * (0.5 if counting else 8) * BLOCK)
    with nogil:
        run_tasks(&call.control, workers, count_block if counting else read_block, scan, blocks)
    call.finish(OK)


def read_clean_rows(
    bytes text not None, Py_ssize_t start, bytes marks not None, roles, label_type, int threads
):
    """For each line from offset `start` on: its row of X, its label and whether it is irregular.

    `marks` holds the delimiter, the quote, the decimal mark and the last character of a line end.
    """
    cdef Scan scan
    cdef Py_ssize_t end = len(text)
    cdef Call call = Call(threads)
    scan.text = text
    scan.delimiter, scan.quote, scan.mark, scan.line_end = marks
    while end > 0 and scan.text[end - 1] != 0 and ends_line(scan.text[end - 1]):
        end -= 1
    if not 0 <= start < end or scan.text[end - 1] == 0:
        return None
    bounds = block_bounds(scan.text, start, end, scan.line_end)
    first_rows = np.zeros_like(bounds)
    scan.bounds = indices_of(bounds, len(bounds))
    scan.first_rows = indices_of(first_rows, len(bounds), True)
    scan.roles, scan.columns = indices_of(roles, len(roles)), len(roles)
    scan.features = max(roles.max() + 1, 0)
    run(&scan, call, len(bounds) - 1, True)

    rows = int(np.cumsum(first_rows, out=first_rows)[len(bounds) - 1])
    if rows * scan.columns > end:  # too short for so many cells: allocate nothing
        return None
    X, labels = np.empty((rows, scan.features)), np.zeros(rows, label_type)
    cdef unsigned char[::1] label_bytes = labels.view(np.uint8)
    irregular = np.zeros(rows, bool)
    cdef unsigned char[::1] flags = irregular.view(np.uint8)
    scan.irregular = &flags[0]
    scan.X = doubles_of(X.reshape(-1), X.size, True)
    scan.labels, scan.label_size = <char*> &label_bytes[0], labels.itemsize
    run(&scan, call, len(bounds) - 1, False)
    return X, labels, irregular
