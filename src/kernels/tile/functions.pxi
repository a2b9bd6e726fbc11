# The second pass over a tile: the kernel function, fused with whatever uses its values.

cdef enum:
    TOGETHER = 4  # vectors of one row, where there are not ROWS rows to interleave


cdef struct Function:
    KernelKind kind
    int degree
    real factor
    real offset  # coef0, or for an exponential the lowest argument


cdef Function function_of(const Kernel* kernel, Form form) noexcept nogil:
    cdef double largest = FLT_MAX if REAL_BYTES == 4 else DBL_MAX
    cdef double halves = 1 if form == DIFFERENCES else 2
    cdef Function function = Function(kernel.kind, kernel.degree, kernel.gamma, kernel.coef0)
    if kernel.kind == RBF:
        function.factor = <real> min(kernel.gamma * M_LOG2E * halves, largest)
        function.offset = <real> max(-exponent_bias() / function.factor, -largest)
    return function


cdef inline void apply_function(
    const Function* function, KernelKind kind, bint capped, vec* t, int count
) noexcept nogil:
    cdef vec scale[<int> ROWS]
    cdef vec slope[<int> ROWS]
    cdef vec base[<int> ROWS]
    cdef vec less_one
    cdef int v, bits = function.degree
    if kind == RBF:
        for v in range(count):
            t[v] = vmax(t[v], splat(function.offset))  # also replaces the NaN of an overflow
            if capped:
                t[v] = vmin(t[v], splat(0))
        split_exponential(t, function.factor, scale, slope, count)
        for v in range(count):
            t[v] = scale[v] * (slope[v] * t[v] + splat(1))
    elif kind == SIGMOID:
        for v in range(count):
            base[v] = t[v] * splat(function.factor) + splat(function.offset)
            t[v] = vmin(vabs(base[v]), splat(25))
        split_exponential(t, <real> (-2 * M_LOG2E), scale, slope, count)
        for v in range(count):
            less_one = scale[v] * (slope[v] * t[v]) + (scale[v] - splat(1))
            t[v] = less_one / (less_one + splat(2))
            t[v] = pick_greater(base[v], splat(0), -t[v], t[v])
    elif kind == POLY:
        for v in range(count):
            base[v] = t[v] * splat(function.factor) + splat(function.offset)
            t[v] = base[v] if bits & 1 else splat(1)
        while bits > 1:
            bits >>= 1
            for v in range(count):
                base[v] *= base[v]
                if bits & 1:
                    t[v] *= base[v]


cdef inline void apply_to_row(
    const Function* function, KernelKind kind, bint capped, const real* raw, vec* t, int count
) noexcept nogil:
    cdef int v
    for v in range(count):
        t[v] = load(raw + v * LANES)
    apply_function(function, kind, capped, t, count)


cdef inline void store_row(
    Function function, KernelKind kind, const real* raw, real* out, Py_ssize_t lanes
) noexcept nogil:
    cdef vec t[<int> TOGETHER]
    cdef Py_ssize_t at = 0
    cdef int v
    while at + TOGETHER * LANES <= lanes:
        apply_to_row(&function, kind, True, raw + at, t, TOGETHER)
        for v in range(TOGETHER):
            store(out + at + v * LANES, t[v])
        at += TOGETHER * LANES
    while at < lanes:  # the caller's array ends where its values do
        apply_to_row(&function, kind, True, raw + at, t, 1)
        store_some(out + at, t[0], lanes - at)
        at += LANES


cdef void store_values(
    const Function* function, const real* raw, real* out, Py_ssize_t lanes
) noexcept nogil:
    if function.kind == RBF:
        store_row(function[0], RBF, raw, out, lanes)
    elif function.kind == POLY:
        store_row(function[0], POLY, raw, out, lanes)
    elif function.kind == SIGMOID:
        store_row(function[0], SIGMOID, raw, out, lanes)
    else:
        store_row(function[0], LINEAR, raw, out, lanes)


cdef struct Sums:
    const real* raw
    Py_ssize_t stride
    Py_ssize_t lanes
    const real* weights
    double* out
    const double* row_weights
    real* mirror


cdef inline void sum_rows(
    Function function, KernelKind kind, Sums sums, int rows, int width, bint mirrored
) noexcept nogil:
    """Takes rows × width vectors at a time. Each row is summed in one order, whatever the shape."""
    cdef vec t[<int> ROWS]
    cdef vec total[<int> ROWS]
    cdef vec column
    cdef Py_ssize_t at
    cdef int r, v
    for r in range(rows):
        total[r] = splat(0)
    for at from 0 <= at < sums.lanes by width * LANES:
        for r in range(rows):
            for v in range(width):
                t[r * width + v] = load(sums.raw + r * sums.stride + at + v * LANES)
        apply_function(&function, kind, False, t, rows * width)
        for v in range(width):
            for r in range(rows):
                total[r] += t[r * width + v] * load(sums.weights + at + v * LANES)
            if mirrored:
                column = load(sums.mirror + at + v * LANES)
                for r in range(rows):
                    column += t[r * width + v] * splat(<real> sums.row_weights[r])
                store(sums.mirror + at + v * LANES, column)
    for r in range(rows):
        sums.out[r] += lane_sum(total[r])


cdef inline void sum_tile(
    const Function* function, KernelKind kind, Sums sums, Py_ssize_t rows
) noexcept nogil:
    cdef Py_ssize_t _
    if rows == ROWS and sums.mirror == NULL:
        sum_rows(function[0], kind, sums, ROWS, 1, False)
    elif rows == ROWS:
        sum_rows(function[0], kind, sums, ROWS, 1, True)
    for _ in range(rows % ROWS):
        if sums.lanes % (TOGETHER * LANES) == 0 and sums.mirror == NULL:
            sum_rows(function[0], kind, sums, 1, TOGETHER, False)
        else:
            sum_rows(function[0], kind, sums, 1, 2, sums.mirror != NULL)
        sums.raw, sums.out = sums.raw + sums.stride, sums.out + 1
        sums.row_weights += sums.mirror != NULL


cdef void sum_values(const Function* function, const Sums* sums, Py_ssize_t rows) noexcept nogil:
    if function.kind == RBF:
        sum_tile(function, RBF, sums[0], rows)
    elif function.kind == POLY:
        sum_tile(function, POLY, sums[0], rows)
    elif function.kind == SIGMOID:
        sum_tile(function, SIGMOID, sums[0], rows)
    else:
        sum_tile(function, LINEAR, sums[0], rows)
