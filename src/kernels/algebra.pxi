from polysep._core.kernels.algebra cimport Algebra, Strip
from polysep._core.kernels.dispatch cimport ALGEBRA, register_table
from polysep._core.kernels.lanes cimport LANES, lane_sum, load, prefetch, splat, store, vec


# Twelve sums and their operands fill sixteen registers.
cdef enum:
    TALL = 4
    WIDE = 3

cdef enum:
    ROWS_AHEAD = 16


cdef double dot(const double* a, const double* b, Py_ssize_t length) noexcept nogil:
    cdef vec sums[4]
    cdef Py_ssize_t k, at = 0
    cdef double total
    for k in range(4):
        sums[k] = splat(0)
    while at + 4 * LANES <= length:
        for k in range(4):
            sums[k] += load(a + at + k * LANES) * load(b + at + k * LANES)
        at += 4 * LANES
    while at + LANES <= length:
        sums[0] += load(a + at) * load(b + at)
        at += LANES
    total = lane_sum((sums[0] + sums[1]) + (sums[2] + sums[3]))
    for k in range(at, length):
        total += a[k] * b[k]
    return total


cdef void add_scaled(
    double* target, double scale, const double* source, Py_ssize_t length
) noexcept nogil:
    cdef Py_ssize_t k, at = 0
    while at + LANES <= length:
        store(target + at, load(target + at) + splat(scale) * load(source + at))
        at += LANES
    for k in range(at, length):
        target[k] += scale * source[k]


cdef inline void combine_run(
    double* target, double scale, const double* weights, Strip vectors, Py_ssize_t at, int run
) noexcept nogil:
    cdef vec sums[8]
    cdef vec weight
    cdef Py_ssize_t j, k
    for k in range(run):
        sums[k] = splat(0)
    for j in range(vectors.count):
        weight = splat(weights[j])
        for k in range(run):
            sums[k] += weight * load(vectors.values + j * vectors.stride + at + k * LANES)
    for k in range(run):
        store(target + at + k * LANES, load(target + at + k * LANES) + splat(scale) * sums[k])


cdef void add_combination(
    double* target, double scale, const double* weights, Strip vectors, Py_ssize_t length
) noexcept nogil:
    cdef Py_ssize_t j, k, at = 0
    cdef double total
    while at + 8 * LANES <= length:
        combine_run(target, scale, weights, vectors, at, 8)
        at += 8 * LANES
    if at + 4 * LANES <= length:
        combine_run(target, scale, weights, vectors, at, 4)
        at += 4 * LANES
    while at + LANES <= length:
        combine_run(target, scale, weights, vectors, at, 1)
        at += LANES
    for k in range(at, length):
        total = 0
        for j in range(vectors.count):
            total += weights[j] * vectors.values[j * vectors.stride + k]
        target[k] += scale * total


cdef inline void product_tile(
    double* target, Py_ssize_t stride, double scale, Strip left, Strip right, Py_ssize_t length
) noexcept nogil:
    """Both counts are constants here, so the sums stay in registers."""
    cdef vec sums[TALL][WIDE]
    cdef vec across[WIDE]
    cdef vec down
    cdef Py_ssize_t i, j, at = 0
    for i in range(left.count):
        for j in range(right.count):
            sums[i][j] = splat(0)
    while at < length:
        for j in range(right.count):
            across[j] = load(right.values + j * right.stride + at)
        for i in range(left.count):
            down = load(left.values + i * left.stride + at)
            for j in range(right.count):
                sums[i][j] += down * across[j]
        at += LANES
    for i in range(left.count):
        for j in range(right.count):
            target[i * stride + j] += scale * lane_sum(sums[i][j])


cdef inline Strip part(Strip whole, Py_ssize_t first, Py_ssize_t count) noexcept nogil:
    return Strip(whole.values + first * whole.stride, count, whole.stride)


cdef inline void product_band(
    double* target, Py_ssize_t stride, double scale, Strip left, Strip right, Py_ssize_t length
) noexcept nogil:
    cdef Py_ssize_t j = 0
    while j + WIDE <= right.count:
        product_tile(target + j, stride, scale, left, part(right, j, WIDE), length)
        j += WIDE
    if j + 2 == right.count:
        product_tile(target + j, stride, scale, left, part(right, j, 2), length)
    elif j < right.count:
        product_tile(target + j, stride, scale, left, part(right, j, 1), length)


cdef void add_products(
    double* target, Py_ssize_t stride, double scale, Strip left, Strip right, Py_ssize_t length
) noexcept nogil:
    cdef Py_ssize_t j, k, i = 0
    cdef Py_ssize_t whole = length - length % LANES
    while i + TALL <= left.count:
        product_band(target + i * stride, stride, scale, part(left, i, TALL), right, whole)
        i += TALL
    if i + 2 <= left.count:
        product_band(target + i * stride, stride, scale, part(left, i, 2), right, whole)
        i += 2
    if i < left.count:
        product_band(target + i * stride, stride, scale, part(left, i, 1), right, whole)
    for k in range(whole, length):
        for i in range(left.count):
            for j in range(right.count):
                target[i * stride + j] += (
                    scale * left.values[i * left.stride + k] * right.values[j * right.stride + k]
                )


cdef void transpose(
    double* target, Py_ssize_t stride, const double** rows, Py_ssize_t count, Py_ssize_t length
) noexcept nogil:
    cdef const double* sources[LANES]
    cdef double items[LANES]
    cdef Py_ssize_t j, k, at = 0
    while at + LANES <= count:
        for k in range(LANES):
            sources[k] = rows[at + k]
            prefetch(rows[min(at + k + ROWS_AHEAD, count - 1)])
            prefetch(rows[min(at + k + ROWS_AHEAD, count - 1)] + length - 1)
        for j in range(length):
            for k in range(LANES):
                items[k] = sources[k][j]
            store(target + j * stride + at, load(items))
        at += LANES
    for k in range(at, count):
        for j in range(length):
            target[j * stride + k] = rows[k][j]


cdef void shift_and_scale(
    double* values, double centre, const double* factors, Py_ssize_t length
) noexcept nogil:
    cdef Py_ssize_t k, at = 0
    while at + LANES <= length:
        store(values + at, (load(values + at) - splat(centre)) * load(factors + at))
        at += LANES
    for k in range(at, length):
        values[k] = (values[k] - centre) * factors[k]


cdef void rotate(
    double* a, double* b, double cosine, double sine, Py_ssize_t length
) noexcept nogil:
    cdef Py_ssize_t k, at = 0
    cdef vec first, second
    while at + LANES <= length:
        first, second = load(a + at), load(b + at)
        store(a + at, splat(cosine) * first + splat(sine) * second)
        store(b + at, splat(cosine) * second - splat(sine) * first)
        at += LANES
    for k in range(at, length):
        a[k], b[k] = cosine * a[k] + sine * b[k], cosine * b[k] - sine * a[k]


cdef Algebra table = Algebra(
    dot, add_scaled, add_combination, add_products, transpose, shift_and_scale, rotate
)
register_table(ALGEBRA, &table)
