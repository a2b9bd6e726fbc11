# Numbers of about 32 digits, each the sum of two doubles.

from libc.math cimport fma


cdef struct Wide:
    double high
    double low


cdef inline Wide exact_sum(double a, double b) noexcept nogil:
    cdef double high = a + b
    cdef double from_b = high - a
    return Wide(high, (a - (high - from_b)) + (b - from_b))


cdef inline Wide plus(Wide a, Wide b) noexcept nogil:
    cdef Wide total = exact_sum(a.high, b.high)
    return exact_sum(total.high, total.low + (a.low + b.low))


cdef inline Wide times(Wide a, Wide b) noexcept nogil:
    cdef double high = a.high * b.high
    return exact_sum(high, fma(a.high, b.low, fma(a.low, b.high, fma(a.high, b.high, -high))))
