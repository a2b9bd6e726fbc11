"""Horner's rule and the hinge loss, on contiguous float64 arrays."""

cimport polysep._core.fit.polynomial.formulas as formulas

from ..kernels.polynomial cimport Points
from ..runtime.status cimport Status
from .bridge cimport Call, doubles_of


cdef Py_ssize_t terms_of(coef) except -1:
    if not len(coef):
        raise ValueError("coef is empty: a polynomial needs at least its constant term")
    return len(coef)


def horner(coef, x, out, int threads):
    cdef Py_ssize_t terms = terms_of(coef), count = x.size
    cdef const double* coefficients = doubles_of(coef, terms)
    cdef const double* source = doubles_of(x, count)
    cdef double* target = doubles_of(out, count, True)
    cdef Call call = Call(threads)
    cdef Status status
    with nogil:
        status = formulas.horner(coefficients, terms, source, count, target, &call.control)
    call.finish(status)


def mean_hinge(coef, x, y, z, double margin, out, int threads):
    cdef Py_ssize_t terms = terms_of(coef), count = len(x)
    cdef const double* coefficients = doubles_of(coef, terms)
    cdef Points points = Points(
        count, terms, 0, doubles_of(x, count), doubles_of(y, count), doubles_of(z, count)
    )
    cdef double* target = doubles_of(out, terms + 1, True)
    cdef Call call = Call(threads)
    cdef Status status
    with nogil:
        status = formulas.mean_hinge(&points, coefficients, margin, target, &call.control)
    return call.finish(status)
