from libc.stdint cimport uint16_t

from ..dispatch cimport POLYNOMIAL, register_table
from ..lanes cimport (
    LANES,
    bits_greater,
    keep_greater,
    lane_max,
    lane_min,
    lane_sum,
    load,
    load_some,
    splat,
    store,
    store_some,
    vabs,
    vec,
    vmax,
    vmin,
)
from ..polynomial cimport GROUP, Points, PolynomialKernels


cdef enum:
    CHAINS = 8  # independent sums, which hide the latency of a multiply-add
    HELD_SUMS = 32  # the sums of this many terms stay in vectors until the end of a pass


cdef inline vec load_part(const double* source, Py_ssize_t count) noexcept nogil:
    return load(source) if count == LANES else load_some(source, count)


cdef inline vec nested(const double* coef, Py_ssize_t terms, vec x) noexcept nogil:
    cdef vec f = splat(coef[terms - 1])
    cdef Py_ssize_t j
    for j in range(terms - 2, -1, -1):
        f = f * x + splat(coef[j])
    return f


cdef void horner(
    const double* coef, Py_ssize_t terms, const double* x, Py_ssize_t count, double* out
) noexcept nogil:
    cdef vec[CHAINS] f, at
    cdef Py_ssize_t i = 0, j, k
    while i + CHAINS * LANES <= count:
        for k in range(CHAINS):
            at[k], f[k] = load(x + i + k * LANES), splat(coef[terms - 1])
        for j in range(terms - 2, -1, -1):
            for k in range(CHAINS):
                f[k] = f[k] * at[k] + splat(coef[j])
        for k in range(CHAINS):
            store(out + i + k * LANES, f[k])
        i += CHAINS * LANES
    while i + LANES <= count:
        store(out + i, nested(coef, terms, load(x + i)))
        i += LANES
    if i < count:
        store_some(out + i, nested(coef, terms, load_some(x + i, count - i)), count - i)


# One pass over points. Callers make `terms`, `powers` and `sifting` constants where they can.
cdef struct Sweep:
    Points points
    const double* coef
    Py_ssize_t terms
    bint powers
    bint sifting
    double width  # the radius when sifting, or else the margin
    double* sums
    uint16_t* near
    Py_ssize_t listed


cdef inline vec given_term(
    const Points* points, Py_ssize_t term, Py_ssize_t i, Py_ssize_t count
) noexcept nogil:
    return load_part(points.x + (term - 1) * points.stride + i, count)


cdef inline vec visit(Sweep* sweep, Py_ssize_t i, Py_ssize_t count, vec* held) noexcept nogil:
    """Adds one vector of points to the terms' sums, and returns their losses."""
    cdef vec zero = splat(0), x = zero, f = splat(sweep.coef[0])
    cdef Py_ssize_t j
    if sweep.powers:
        x = load_part(sweep.points.x + i, count)
        f = nested(sweep.coef, sweep.terms, x)
    else:
        for j in range(1, sweep.terms):
            f = f + splat(sweep.coef[j]) * given_term(&sweep.points, j, i, count)

    cdef vec z = load_part(sweep.points.z + i, count), width = splat(sweep.width)
    cdef vec excess = f - load_part(sweep.points.y + i, count), violation
    cdef unsigned is_near
    if sweep.sifting:
        is_near = ~bits_greater(vabs(excess), width)
        for j in range(count):
            sweep.near[sweep.listed] = <uint16_t> (i + j)
            sweep.listed += (is_near >> j) & 1
        violation = keep_greater(vabs(excess), width, z * excess)
    elif count == LANES:
        violation = width + z * excess
    else:
        violation = keep_greater(vabs(z), zero, width + z * excess)

    cdef vec pull = keep_greater(violation, zero, z), part = pull
    for j in range(sweep.terms):
        if j:
            part = part * x if sweep.powers else pull * given_term(&sweep.points, j, i, count)
        if j < HELD_SUMS:
            held[j] = held[j] + part
        else:
            sweep.sums[j] += lane_sum(part)
    return vmax(zero, violation)


cdef inline Py_ssize_t sweep_terms(Sweep sweep, Py_ssize_t terms, bint powers) noexcept nogil:
    cdef vec[HELD_SUMS] held
    cdef vec loss = splat(0)
    cdef Py_ssize_t i = 0, j
    sweep.terms, sweep.powers = terms, powers
    for j in range(terms):
        if j < HELD_SUMS:
            held[j] = splat(0)
        else:
            sweep.sums[j] = 0
    while i + LANES <= sweep.points.count:
        loss = loss + visit(&sweep, i, LANES, held)
        i += LANES
    if i < sweep.points.count:
        loss = loss + visit(&sweep, i, sweep.points.count - i, held)
    for j in range(min(terms, <Py_ssize_t> HELD_SUMS)):
        sweep.sums[j] = lane_sum(held[j])
    sweep.sums[terms] = lane_sum(loss)
    return sweep.listed


cdef inline Py_ssize_t sweep_points(Sweep sweep) noexcept nogil:
    """A constant number of terms unrolls their loops and keeps their sums in registers."""
    cdef Py_ssize_t terms = sweep.points.terms
    if sweep.points.stride:
        return sweep_terms(sweep, terms, False)
    if terms == 2:
        return sweep_terms(sweep, 2, True)
    if terms == 3:
        return sweep_terms(sweep, 3, True)
    if terms == 4:
        return sweep_terms(sweep, 4, True)
    if terms == 5:
        return sweep_terms(sweep, 5, True)
    if terms == 6:
        return sweep_terms(sweep, 6, True)
    return sweep_terms(sweep, terms, True)


cdef void hinge_sums(
    const Points* points, const double* coef, double margin, double* sums
) noexcept nogil:
    sweep_points(Sweep(points[0], coef, 0, False, False, margin, sums, NULL, 0))


cdef Py_ssize_t sift(
    const Points* points, const double* coef, double radius, double* sums, uint16_t* near
) noexcept nogil:
    return sweep_points(Sweep(points[0], coef, 0, False, True, radius, sums, near, 0))


cdef inline vec flaws(const Points* points, Py_ssize_t i, Py_ssize_t count) noexcept nogil:
    """0 for a sound point. A product with 0 is NaN just where the other factor is not finite."""
    cdef vec zero = splat(0)
    return (
        vabs(vabs(load_part(points.z + i, count)) - splat(1))
        + load_part(points.x + i, count) * zero
        + load_part(points.y + i, count) * zero
    )


cdef bint well_formed(const Points* points) noexcept nogil:
    cdef vec total = splat(0)
    cdef double[LANES] last
    cdef Py_ssize_t i = 0, k
    while i + LANES <= points.count:
        total = total + flaws(points, i, LANES)
        i += LANES
    store(last, flaws(points, i, points.count - i))
    for k in range(points.count - i):
        if last[k] != 0:
            return False
    return lane_sum(total) == 0


cdef void newton(
    const double* coef, const double* nodes, const double* scales, Py_ssize_t degree,
    const double* x, Py_ssize_t count, double* out,
) noexcept nogil:
    cdef vec[GROUP] f
    cdef vec factor
    cdef Py_ssize_t i = 0, j, k
    while i < count:
        for k in range(GROUP // LANES):
            f[k] = splat(coef[degree])
        for j in range(degree - 1, -1, -1):
            for k in range(GROUP // LANES):
                factor = (load(x + i + k * LANES) - splat(nodes[j])) * splat(scales[j])
                f[k] = f[k] * factor + splat(coef[j])
        for k in range(GROUP // LANES):
            store(out + i + k * LANES, f[k])
        i += GROUP


cdef void multiply(
    const double* factor, const double* x, double node, double scale, Py_ssize_t count, double* out
) noexcept nogil:
    cdef Py_ssize_t i = 0
    while i < count:
        store(out + i, load(factor + i) * ((load(x + i) - splat(node)) * splat(scale)))
        i += LANES


cdef inline void combine_vectors(
    const double* coef, Py_ssize_t terms, const double* columns, Py_ssize_t stride,
    Py_ssize_t vectors, double* out,
) noexcept nogil:
    cdef vec[CHAINS] total
    cdef Py_ssize_t j, k
    for k in range(vectors):
        total[k] = splat(0)
    for j in range(terms):
        for k in range(vectors):
            total[k] = total[k] + splat(coef[j]) * load(columns + j * stride + k * LANES)
    for k in range(vectors):
        store(out + k * LANES, total[k])


cdef void combine(
    const double* coef, Py_ssize_t terms, const double* columns, Py_ssize_t count, double* out
) noexcept nogil:
    cdef Py_ssize_t i = 0
    while i + CHAINS * LANES <= count:
        combine_vectors(coef, terms, columns + i, count, CHAINS, out + i)
        i += CHAINS * LANES
    while i < count:
        combine_vectors(coef, terms, columns + i, count, 1, out + i)
        i += LANES


cdef void widen(const double* values, Py_ssize_t count, double* low, double* high) noexcept nogil:
    cdef vec least = splat(low[0]), most = splat(high[0])
    cdef Py_ssize_t i = 0
    while i < count:
        least, most = vmin(least, load(values + i)), vmax(most, load(values + i))
        i += LANES
    low[0], high[0] = lane_min(least), lane_max(most)


cdef PolynomialKernels kernels = PolynomialKernels(
    LANES, horner, hinge_sums, sift, well_formed, newton, multiply, combine, widen
)
register_table(POLYNOMIAL, &kernels)
