from libc.math cimport fabs, frexp, ldexp

from ...kernels.polynomial cimport polynomial_kernels
from ...runtime.control cimport should_stop
from ...runtime.status cimport CANCELLED, OK
from .wide cimport Wide, plus


cdef enum:
    BLOCK = 512
    ROWS_PER_POLL = 128 * BLOCK


cdef double reciprocal_power(double size) noexcept nogil:
    """The power of two that takes a size into [½, 1), as far as float64 has one."""
    cdef int exponent
    frexp(size, &exponent)
    return ldexp(1, -max(exponent, -1000))


cdef struct Peak:
    double height
    double x


cdef void raise_peak(
    const double* x, const double* emphasis, Py_ssize_t count, const double* nodes,
    const double* scales, Py_ssize_t factors, Peak* peak,
) noexcept nogil:
    cdef double[BLOCK] product
    cdef double low = 0, high = 0
    cdef Py_ssize_t i, k
    for i in range(count):
        product[i] = 1 if emphasis == NULL else emphasis[i]
    for k in range(factors):
        polynomial_kernels().multiply(product, x, nodes[k], scales[k], count, product)
    polynomial_kernels().widen(product, count, &low, &high)
    high = max(high, -low)
    if high >= peak.height:
        for i in range(count):
            if fabs(product[i]) == high and (high > peak.height or x[i] < peak.x):
                peak[0] = Peak(high, x[i])


cdef Status spread_nodes(
    const Sample* sample, const double* emphasis, Polynomial* polynomial, Control* control
) noexcept nogil:
    cdef Py_ssize_t column, k, first
    cdef double* nodes
    cdef double* scales
    cdef Peak peak
    for column in range(sample.columns):
        nodes = polynomial.nodes + column * polynomial.degree
        scales = polynomial.scales + column * polynomial.degree
        for k in range(polynomial.degree):
            scales[k] = reciprocal_power(sample.high[column] - sample.low[column])
            if k < 2 and emphasis == NULL:
                nodes[k] = sample.high[column] if k else sample.low[column]
                continue
            peak, first = Peak(0, sample.low[column]), 0
            while first < sample.stride:
                if first % ROWS_PER_POLL == 0 and should_stop(control):
                    return CANCELLED
                raise_peak(
                    sample.x + column * sample.stride + first,
                    emphasis + first if emphasis else NULL,
                    min(sample.stride - first, <Py_ssize_t> BLOCK), nodes, scales, k, &peak,
                )
                first += BLOCK
            nodes[k] = peak.x
            if k:
                scales[k - 1] *= reciprocal_power(peak.height)
    return OK


cdef Mapping exact_mapping(const Sample* sample, Py_ssize_t column) noexcept nogil:
    cdef double low = sample.low[column], high = sample.high[column]
    return Mapping(min(max(0.0, low), high), reciprocal_power(high - low))


cdef Mapping unit_mapping(const Sample* sample, Py_ssize_t column) noexcept nogil:
    cdef double low = sample.low[column], high = sample.high[column]
    if 0 <= low and high <= 1:
        return Mapping(0, 1)
    return Mapping(low, 1 / (high - low) if high > low else 1)


cdef void repeat_nodes(const Sample* sample, Polynomial* polynomial) noexcept nogil:
    cdef Py_ssize_t column, at
    cdef Mapping mapping
    for column in range(sample.columns):
        mapping = unit_mapping(sample, column)
        for at in range(column * polynomial.degree, (column + 1) * polynomial.degree):
            polynomial.nodes[at], polynomial.scales[at] = mapping.node, mapping.scale


cdef void unmap(Polynomial* polynomial, Mapping mapping) noexcept nogil:
    cdef Py_ssize_t j
    for j in range(polynomial.terms):
        polynomial.coef[j] /= mapping.scale
        polynomial.remainders[j] /= mapping.scale
    cdef Wide constant = plus(
        Wide(polynomial.coef[0], polynomial.remainders[0]), Wide(mapping.node, 0)
    )
    polynomial.coef[0], polynomial.remainders[0] = constant.high, constant.low
