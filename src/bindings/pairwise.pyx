"""Scores and probabilities of classes from the decision values of their pairs."""

from ..fit.svm.pairwise cimport HeldOut, couple_rows, fit_sigmoids, score_row
from ..kernels.probability cimport Coupling
from ..runtime.status cimport Status
from .bridge cimport Call, doubles_of, indices_of

import numpy as np


def rest_scores(values, Py_ssize_t classes):
    """One score for each class, from rows × pairs of decision values."""
    cdef Py_ssize_t row, rows = len(values), pairs = classes * (classes - 1) // 2
    scores = np.empty((rows, classes))
    cdef const double* source = doubles_of(values, rows * pairs)
    cdef double* target = doubles_of(scores, rows * classes, True)
    with nogil:
        for row in range(rows):
            score_row(source + row * pairs, classes, target + row * classes)
    return scores


def couple(values, slopes, offsets, Py_ssize_t classes, int threads):
    """Each class's probability, from rows × pairs of decision values and each pair's sigmoid."""
    cdef Py_ssize_t rows = len(values), pairs = classes * (classes - 1) // 2
    cdef Call call = Call(threads)
    cdef Status status
    out = np.empty((rows, classes))
    cdef Coupling job = Coupling(
        classes,
        doubles_of(slopes, pairs),
        doubles_of(offsets, pairs),
        doubles_of(values, rows * pairs),
        doubles_of(out, rows * classes, True),
    )
    with nogil:
        status = couple_rows(&call.control, &job, rows)
    call.finish(status)
    return out


def sigmoids(values, counts, weights, int threads):
    """Each pair's slope and offset. `values` is as in HeldOut, and `counts` are class sizes."""
    cdef Py_ssize_t classes = len(counts), rows = len(weights)
    cdef Py_ssize_t pairs = classes * (classes - 1) // 2
    starts = np.concatenate(([0], counts)).cumsum(dtype=np.intp)
    if min(counts) < 1 or starts[classes] != rows:
        raise ValueError(f"classes of sizes {counts} do not make {rows} rows")
    cdef HeldOut held = HeldOut(
        classes,
        indices_of(starts, classes + 1),
        doubles_of(values, classes * rows),
        doubles_of(weights, rows),
    )
    slopes, offsets = np.empty(pairs), np.empty(pairs)
    cdef double* slope = doubles_of(slopes, pairs, True)
    cdef double* offset = doubles_of(offsets, pairs, True)
    cdef Call call = Call(threads)
    cdef Status status
    with nogil:
        status = fit_sigmoids(&call.control, &held, slope, offset)
    call.finish(status)
    return slopes, offsets
