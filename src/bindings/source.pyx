"""Both ends of fit/polynomial/source.pxd: the fit's questions, and one partition's answers.

A `block` holds some rows by columns: those of x, then y, then the weights, negative for class 0.
"""

from libc.string cimport memcpy

from ..fit.polynomial.factor cimport Factor, factor_sample
from ..fit.polynomial.model cimport Basis, Polynomial, Term, list_terms
from ..fit.polynomial.nodes cimport Mapping
from ..fit.polynomial.rows cimport FIXED, Rows, fill_rows
from ..fit.polynomial.sample cimport Sample
from ..fit.polynomial.source cimport Source
from ..fit.polynomial.threshold cimport best_cut
from ..kernels.polynomial cimport whole_groups
from ..runtime.arena cimport Arena, close_arena, new_arena, take, take_doubles
from ..runtime.status cimport CANCELLED, NO_MEMORY, OK, Status
from ..solvers.hinge_sum cimport PANEL, HingeSum, Optimum
from .bridge cimport Call, doubles_of
from .polynomial cimport Lender, borrow_curve

import numpy as np

from .bridge import STATUS_NAMES


cdef class RowSource(Lender):
    """A subclass answers with the methods `factor`, `minimise`, `confine` and `cut`."""

    def __cinit__(self):
        self.source = Source(
            context=<void*> self,
            factor=ask_factor,
            minimise=ask_minimum,
            confine=ask_to_confine,
            cut=ask_cut,
        )


cdef Status abandon(void* context, error) noexcept:
    (<RowSource> context).call.error = error
    return CANCELLED


cdef Status ask_factor(
    void* context, double node, double scale, Py_ssize_t width, double* L
) noexcept nogil:
    with gil:
        try:
            factor = (<object> context).factor((node, scale))
            memcpy(L, doubles_of(factor, width * width), width * width * sizeof(double))
        except BaseException as error:
            return abandon(context, error)
    return OK


cdef Status ask_to_confine(void* context, const double* fence, Py_ssize_t width) noexcept nogil:
    with gil:
        try:
            (<object> context).confine(listed(fence, 2 * width).reshape(2, width))
        except BaseException as error:
            return abandon(context, error)
    return OK


cdef Status ask_cut(
    void* context, int side, double grain, double overhang, double* cut
) noexcept nogil:
    with gil:
        try:
            cut[0] = (<object> context).cut(side, grain, overhang)
        except BaseException as error:
            return abandon(context, error)
    return OK


cdef Status ask_minimum(
    void* context, const HingeSum* problem, double tolerance, Optimum* out
) noexcept nogil:
    cdef const Rows* rows = <const Rows*> problem.context
    cdef Py_ssize_t columns = problem.columns
    with gil:
        try:
            status, w, out.objective, iterations = (<object> context).minimise(
                describe(rows),
                write_rows(rows, rows.sample.rows, rows.limits),
                listed(problem.curvature, columns),
                listed(problem.slope, columns),
                tolerance,
            )
            memcpy(out.w, doubles_of(w, columns), columns * sizeof(double))
            out.iterations += iterations
            return <Status> <int> STATUS_NAMES.index(status)
        except BaseException as error:
            return abandon(context, error)


cdef object listed(const double* values, Py_ssize_t count):
    array = np.zeros(count)
    if values != NULL:
        memcpy(doubles_of(array, count, True), values, count * sizeof(double))
    return array


cdef tuple describe(const Rows* rows):
    cdef Py_ssize_t count = rows.basis.count
    terms = [rows.basis.terms[j] for j in range(count)]
    orthonormal = listed(rows.orthonormal, count * count)
    return terms, orthonormal, rows.u, rows.form, rows.side, rows.margin


cdef object write_rows(const Rows* rows, Py_ssize_t first, Py_ssize_t count):
    """By columns: a, then r, then c."""
    cdef Py_ssize_t width = rows.basis.count + (rows.form != FIXED) + 2, done = 0, size, i
    cdef Py_ssize_t[PANEL] chosen
    array = np.empty((width, count))
    cdef double* out = doubles_of(array, width * count, True)
    cdef Arena arena = new_arena()
    cdef double* panel = take_doubles(&arena, width * PANEL)
    if arena.failed:
        raise MemoryError
    with nogil:
        while done < count:
            size = min(count - done, <Py_ssize_t> PANEL)
            for i in range(size):
                chosen[i] = first + done + i
            fill_rows(rows, chosen, size, panel)
            for i in range(width):
                memcpy(out + i * count + done, panel + i * PANEL, size * sizeof(double))
            done += size
    close_arena(&arena)
    return array


def empty_block(Py_ssize_t columns, Py_ssize_t rows):
    """A block for that many rows of a table. The caller fills its first `rows` places."""
    return np.zeros((columns + 1, whole_groups(rows + 1)))


cdef Sample borrow_block(block, Py_ssize_t rows, Py_ssize_t columns) except *:
    cdef Sample sample
    sample.rows, sample.columns, sample.stride = rows, columns, whole_groups(rows + 1)
    sample.x = doubles_of(block, (columns + 2) * sample.stride, True)
    sample.y = sample.x + columns * sample.stride
    sample.weights = sample.y + sample.stride
    sample.weighted, sample.total_weight, sample.source = True, 1, NULL
    block[: columns + 1, rows:] = block[: columns + 1, :1]
    return sample


def hinge_rows(tuple description, block, Py_ssize_t count):
    """The block's rows in the problem that `minimise` was given, as columns: a, r and c."""
    cdef Sample sample = borrow_block(block, count, len(block) - 2)
    cdef Rows rows
    terms, orthonormal, rows.u, rows.form, rows.side, rows.margin = description
    rows.orthonormal = doubles_of(orthonormal, len(terms) ** 2)
    cdef Arena arena = new_arena()
    cdef Basis basis = Basis(len(terms), <Term*> take(&arena, len(terms), sizeof(Term)))
    rows.sample, rows.basis, rows.limits = &sample, &basis, 0
    try:
        if arena.failed:
            raise MemoryError
        for j, term in enumerate(terms):
            basis.terms[<Py_ssize_t> j] = term
        return write_rows(&rows, 0, count)
    finally:
        close_arena(&arena)


def factor_rows(curve, tuple mapping, bint with_classes, block, Py_ssize_t count):
    """The L for which LLᵀ is the weighted sum, not the mean, of the block's aaᵀ."""
    cdef Polynomial polynomial = borrow_curve(curve, False)
    cdef Sample sample = borrow_block(block, count, polynomial.columns)
    cdef Mapping y = Mapping(mapping[0], mapping[1])
    cdef Call call = Call(1)
    cdef Arena arena = new_arena()
    cdef Basis basis = list_terms(&polynomial, &arena)
    cdef Factor factor
    cdef Status status = NO_MEMORY
    if not arena.failed:
        with nogil:
            status = factor_sample(&sample, &basis, y, with_classes, &factor, &arena, &call.control)
    try:
        call.finish(status)
        return listed(factor.L, factor.width * factor.width).reshape(factor.width, factor.width)
    finally:
        close_arena(&arena)


def cut_values(values, weights, double rows, int side, double grain, double overhang):
    """The best cut through values that stand for that many rows."""
    cdef Py_ssize_t count = len(values)
    cdef Call call = Call(1)
    cdef double cut = 0
    cdef Status status = best_cut(
        doubles_of(values, count), doubles_of(weights, count), count, rows, side, grain, overhang,
        &cut, &call.control,
    )
    call.finish(status)
    return cut
