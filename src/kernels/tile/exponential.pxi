# The exponential, on `count` vectors at a time so that their long chains of FMAs overlap.

cdef inline real exponent_bias() noexcept nogil:
    return 127 if REAL_BYTES == 4 else 1023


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
        slope[v] = splat(
            <real> (0.0013381302537320797 if REAL_BYTES == 4 else 4.4549605981865186e-10)
        )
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
