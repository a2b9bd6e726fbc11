# The second pass over a tile: the kernel function, on several vectors at a time so that their
# long chains of FMAs overlap.

cdef enum:
    TOGETHER = 4


cdef enum Fate:
    KEPT
    SUMMED
    SUMMED_BOTH_WAYS


cdef struct Pass:
    KernelKind kind
    int degree
    real factor
    real offset  # coef0, or for an exponential the lowest argument
    real* raw
    real* out
    const real* weights
    real row_weight


cdef inline real exponent_bias() noexcept nogil:
    return 127 if REAL_BYTES == 4 else 1023


cdef Pass new_pass(const Panels* panels, const Tile* tile, const Sink* sink) noexcept nogil:
    cdef const Kernel* kernel = &panels.kernel
    cdef double largest = FLT_MAX if REAL_BYTES == 4 else DBL_MAX
    cdef double halves = 1 if panels.form == DIFFERENCES else 2
    cdef Pass each = Pass(kernel.kind, kernel.degree, 0, 0, tile.values, NULL, NULL, 0)
    if sink.use == SUM:
        each.weights = <const real*> sink.weights + tile.first
    if kernel.kind == RBF:
        each.factor = <real> min(kernel.gamma * M_LOG2E * halves, largest)
        each.offset = <real> max(-exponent_bias() / each.factor, -largest)
    else:
        each.factor, each.offset = <real> kernel.gamma, <real> kernel.coef0
    return each


cdef inline void horner_step(vec* value, const vec* t, int count, double term) noexcept nogil:
    cdef int v
    for v in range(count):
        value[v] = value[v] * t[v] + splat(<real> term)


cdef inline void split_exponential(
    vec* t, real factor, vec* scale, vec* slope, int count
) noexcept nogil:
    """2^(factor·t) = scale · (1 + slope · t), for the t that this leaves. The lowest t gives 0."""
    # Adding this rounds to a whole number, and leaves the biased exponent in the lowest bits.
    cdef vec shift = splat(<real> (1.5 * 2.0 ** (23 if REAL_BYTES == 4 else 52)) + exponent_bias())
    cdef vec shifted
    cdef int v
    for v in range(count):
        shifted = t[v] * splat(factor) + shift
        t[v] = t[v] * splat(factor) - (shifted - shift)
        scale[v] = power_of_two(shifted)
        slope[v] = splat(<real> (0.0013381302537320797 if REAL_BYTES == 4 else 4.4549605981865186e-10))
    # Chebyshev fits of (2^t − 1) / t on [−½, ½].
    if REAL_BYTES == 4:
        horner_step(slope, t, count, 0.009666368515385448)
        horner_step(slope, t, count, 0.05550381013796457)
        horner_step(slope, t, count, 0.2402234903802036)
    else:
        horner_step(slope, t, count, 7.072585949269223e-09)
        horner_step(slope, t, count, 1.0178062445845774e-07)
        horner_step(slope, t, count, 1.321544258792169e-06)
        horner_step(slope, t, count, 1.525273382983612e-05)
        horner_step(slope, t, count, 0.0001540353044173605)
        horner_step(slope, t, count, 0.0013333558146416936)
        horner_step(slope, t, count, 0.009618129107606888)
        horner_step(slope, t, count, 0.0555041086648216)
        horner_step(slope, t, count, 0.24022650695910097)
    horner_step(slope, t, count, M_LN2)


cdef inline void apply_function(
    const Pass* each, KernelKind kind, bint capped, vec* t, int count
) noexcept nogil:
    cdef vec scale[<int> TOGETHER]
    cdef vec slope[<int> TOGETHER]
    cdef vec base[<int> TOGETHER]
    cdef vec less_one
    cdef int v, bits = each.degree
    if kind == RBF:
        for v in range(count):
            t[v] = vmax(t[v], splat(each.offset))  # also replaces the NaN of an overflow
            if capped:
                t[v] = vmin(t[v], splat(0))
        split_exponential(t, each.factor, scale, slope, count)
        for v in range(count):
            t[v] = scale[v] * (slope[v] * t[v] + splat(1))
    elif kind == SIGMOID:
        for v in range(count):
            base[v] = t[v] * splat(each.factor) + splat(each.offset)
            t[v] = vmin(vabs(base[v]), splat(25))
        split_exponential(t, <real> (-2 * M_LOG2E), scale, slope, count)
        for v in range(count):
            less_one = scale[v] * (slope[v] * t[v]) + (scale[v] - splat(1))
            t[v] = less_one / (less_one + splat(2))
            t[v] = pick_greater(base[v], splat(0), -t[v], t[v])
    elif kind == POLY:
        for v in range(count):
            base[v] = t[v] * splat(each.factor) + splat(each.offset)
            t[v] = base[v] if bits & 1 else splat(1)
        while bits > 1:
            bits >>= 1
            for v in range(count):
                base[v] *= base[v]
                if bits & 1:
                    t[v] *= base[v]


cdef inline void finish_vectors(
    const Pass* each, KernelKind kind, Fate fate, Py_ssize_t at, int count, vec* total
) noexcept nogil:
    cdef vec t[<int> TOGETHER]
    cdef real* out
    cdef int v
    for v in range(count):
        t[v] = load(each.raw + at + v * LANES)
    apply_function(each, kind, fate == KEPT, t, count)
    for v in range(count):
        out = each.out + at + v * LANES
        if fate == KEPT:
            store(out, t[v])
        else:
            total[v % 2] += t[v] * load(each.weights + at + v * LANES)
        if fate == SUMMED_BOTH_WAYS:
            store(out, load(out) + t[v] * splat(each.row_weight))


cdef inline real finish_kind(
    Pass each, KernelKind kind, Fate fate, Py_ssize_t lanes
) noexcept nogil:
    cdef vec total[2]
    cdef Py_ssize_t at = 0
    total[0], total[1] = splat(0), splat(0)
    while at + TOGETHER * LANES <= lanes:
        finish_vectors(&each, kind, fate, at, TOGETHER, total)
        at += TOGETHER * LANES
    if fate != KEPT:
        if at < lanes:
            finish_vectors(&each, kind, fate, at, STRIP_VECTORS, total)
        return lane_sum(total[0] + total[1])
    while at < lanes:  # the caller's array ends where its values do
        total[0] = load(each.raw + at)
        apply_function(&each, kind, True, total, 1)
        store_some(each.out + at, total[0], lanes - at)
        at += LANES
    return 0


cdef inline real finish(const Pass* each, Fate fate, Py_ssize_t lanes) noexcept nogil:
    if each.kind == RBF:
        return finish_kind(each[0], RBF, fate, lanes)
    if each.kind == POLY:
        return finish_kind(each[0], POLY, fate, lanes)
    if each.kind == SIGMOID:
        return finish_kind(each[0], SIGMOID, fate, lanes)
    return finish_kind(each[0], LINEAR, fate, lanes)


cdef void store_values(const Pass* each, Py_ssize_t lanes) noexcept nogil:
    finish(each, KEPT, lanes)


cdef real sum_values(const Pass* each, Py_ssize_t lanes) noexcept nogil:
    return finish(each, SUMMED, lanes)


cdef real sum_values_both_ways(const Pass* each, Py_ssize_t lanes) noexcept nogil:
    return finish(each, SUMMED_BOTH_WAYS, lanes)
