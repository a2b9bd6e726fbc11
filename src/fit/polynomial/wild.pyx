from libc.math cimport INFINITY, fabs, sqrt


cdef enum:
    PROBES = 63  # rows that estimate a column's quartiles


cdef double FENCE = 20  # interquartile ranges from the quartiles
cdef double TELLING_PULL = 0.05  # of the total weight
cdef double WILD = 3  # standard deviations
cdef double SQUEEZED = 1e-2  # the least that the other rows' standard deviation is left at


cdef struct Span:
    double low
    double high


cdef Span middle_half(const double* values, Py_ssize_t rows) noexcept nogil:
    """Roughly the quartiles, or values further out if those are equal."""
    cdef double[PROBES] ordered
    cdef Py_ssize_t count = min(rows, <Py_ssize_t> PROBES), i, at
    cdef double value
    for i in range(count):
        value, at = values[i * rows // count], i
        while at and ordered[at - 1] > value:
            ordered[at] = ordered[at - 1]
            at -= 1
        ordered[at] = value
    at = count // 4
    while at and ordered[at] == ordered[count - 1 - at]:
        at -= 1
    return Span(ordered[at], ordered[count - 1 - at])


cdef bint fence_off_wild_values(const Sample* sample, double* fence) noexcept nogil:
    cdef Py_ssize_t width = sample.columns + 1, column, row
    cdef const double* values
    cdef double pull = 0, spread, beyond
    cdef Span middle
    for column in range(width):
        values = sample.x + column * sample.stride
        middle = middle_half(values, sample.rows)
        spread = middle.high - middle.low if middle.high > middle.low else INFINITY
        fence[column] = middle.low - FENCE * spread
        fence[width + column] = middle.high + FENCE * spread
        if fence[column] <= sample.low[column] and sample.high[column] <= fence[width + column]:
            continue
        for row in range(sample.rows):
            beyond = max(middle.low - values[row], values[row] - middle.high)
            if beyond > FENCE * spread:
                pull += fabs(sample.weights[row]) * beyond / spread
    return pull > TELLING_PULL * sample.total_weight


cdef void stretch_for_wild_values(const Sample* sample, Mapping* u) noexcept nogil:
    cdef double total = 0, mean = 0, squares = 0, value, weight, step
    cdef Span seen = Span(INFINITY, -INFINITY)
    cdef Py_ssize_t row
    for row in range(sample.rows):
        value, weight = (sample.y[row] - u.node) * u.scale, fabs(sample.weights[row])
        if fabs(value) > WILD or weight == 0:
            continue
        seen = Span(min(seen.low, value), max(seen.high, value))
        if seen.high - seen.low > 30 * SQUEEZED:  # ordinary data leave here, after a few rows
            return
        total, step = total + weight, value - mean
        mean += step * weight / total
        squares += weight * step * (value - mean)
    if seen.high > seen.low and squares < SQUEEZED * SQUEEZED * total:
        u[0] = Mapping(u.node + mean / u.scale, u.scale * SQUEEZED / sqrt(squares / total))
