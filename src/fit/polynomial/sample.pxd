# The training rows, copied column by column so that every later pass runs over vectors.

from ...runtime.arena cimport Arena
from ...runtime.control cimport Control
from ...runtime.matrix cimport Matrix
from ...runtime.status cimport Status
from .source cimport Source


# The caller's data: dense, finite, and with some weight in each class.
cdef struct Data:
    const Matrix* table
    const double* targets  # y, or NULL if it is the table's last column
    const Py_ssize_t* classes  # 0 or 1 for each row; NULL for a regression
    const double* weights  # NULL for ones
    const Source* source  # NULL, or the rows of which these are a sample


# Rows of weight zero are left out. Each array is then filled up to `stride` items, by at least one,
# with weightless copies of the first row.
cdef struct Sample:
    Py_ssize_t rows
    Py_ssize_t columns  # of x
    Py_ssize_t stride
    double* x  # the columns of x, then y, then the weights
    double* y
    double* weights  # negative for class 0; their mean size is at least 1
    bint weighted  # whether any size differs from 1
    double total_weight
    double* low  # the least value in each column of x, and in y
    double* high
    const Source* source


# With classes, and unless the distinct rows are very many, equal rows are merged and all are put in
# an order of their own. Row order, or repeats in place of weights, then change no bit of a fit.
# `limits` receives `low` and then `high`.
cdef Status take_sample(
    const Data* data, double* limits, Sample* sample, Arena* arena, Control* control
) noexcept nogil

# A few rows from all over the sample. False if it is small, or if they might not stand for it: it
# is weighted, has a rare class, or has a y far beyond theirs.
cdef bint take_pilot(
    const Sample* sample, Sample* pilot, Arena* arena, Control* control
) noexcept nogil

# The rows inside a fence, which lists the least value allowed in each column and then the greatest.
# False if they lack a class.
cdef bint take_fenced(
    const Sample* sample, const double* fence, Sample* inside, Arena* arena
) noexcept nogil


# The columns of x, and y.
cdef inline Matrix as_matrix(const Sample* sample) noexcept nogil:
    return Matrix(sample.rows, sample.columns + 1, sample.x, False, 1, sample.stride, NULL, NULL)
