from ..fit.polynomial.model cimport Polynomial
from ..fit.polynomial.source cimport Source
from .bridge cimport Call


# Lends a fit the rows that are held elsewhere. source.pyx fills it in.
cdef class Lender:
    cdef Source source
    cdef Call call  # which receives what the source raises


cdef Polynomial borrow_curve(curve, bint writable) except *
