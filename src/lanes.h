/* The vector type and the operations on it that C's operators lack.
 *
 * `real` is double, or float under LANES_FLOAT32. `vec` holds LANES of them: a GCC/Clang vector as
 * wide as the target allows, or in the plain form (MSVC, or LANES_PLAIN) a single one.
 */
#ifndef POLYSEP_LANES_H
#define POLYSEP_LANES_H

#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef LANES_FLOAT32
typedef float real;
typedef uint32_t real_bits;
#define REAL_BYTES 4
#define MANTISSA_BITS 23
#define X86_TYPED(name) name##_ps
#define NEON_TYPED(name) name##_f32
#else
typedef double real;
typedef uint64_t real_bits;
#define REAL_BYTES 8
#define MANTISSA_BITS 52
#define X86_TYPED(name) name##_pd
#define NEON_TYPED(name) name##_f64
#endif

#if defined(__AVX512F__) || defined(__aarch64__)
#define REGISTERS 32
#else
#define REGISTERS 16
#endif

#if (defined(__GNUC__) || defined(__clang__)) && !defined(LANES_PLAIN)

/* Kernels specialise a helper by passing it constants, which only works if it is inlined. */
#undef CYTHON_INLINE
#define CYTHON_INLINE inline __attribute__((always_inline))
#define LANE_OP static inline __attribute__((always_inline))

/* Setting LANE_BYTES runs any width on any CPU, through the generic operations. */
#if defined(LANE_BYTES)
#elif defined(__AVX512F__)
#define LANE_BYTES 64
#define X86(name) X86_TYPED(_mm512_##name)
#elif defined(__AVX2__)
#define LANE_BYTES 32
#define X86(name) X86_TYPED(_mm256_##name)
#elif defined(__SSE2__)
#define LANE_BYTES 16
#define X86(name) X86_TYPED(_mm_##name)
#elif defined(__aarch64__)
#define LANE_BYTES 16
#define NEON(name) NEON_TYPED(name)
#include <arm_neon.h>
#else
#define LANE_BYTES 16
#endif
#ifdef X86
#include <immintrin.h>
#endif

#define LANES (LANE_BYTES / REAL_BYTES)
typedef real vec __attribute__((vector_size(LANE_BYTES)));
typedef real loose_vec __attribute__((vector_size(LANE_BYTES), aligned(REAL_BYTES)));
typedef real_bits vec_bits __attribute__((vector_size(LANE_BYTES)));

LANE_OP vec load(const real *from) { return *(const loose_vec *)from; }
LANE_OP void store(real *to, vec v) { *(loose_vec *)to = v; }
LANE_OP vec splat(real x) { return x - (vec){0}; }
LANE_OP real lane(vec v, int index) { return v[index]; }
LANE_OP void prefetch(const void *address) { __builtin_prefetch(address); }
LANE_OP vec power_of_two(vec biased) { return (vec)((vec_bits)biased << MANTISSA_BITS); }

LANE_OP unsigned bits_greater(vec a, vec b) {
#if defined(X86) && LANE_BYTES == 64 && REAL_BYTES == 4
    return _mm512_cmp_ps_mask(a, b, _CMP_GT_OQ);
#elif defined(X86) && LANE_BYTES == 64
    return _mm512_cmp_pd_mask(a, b, _CMP_GT_OQ);
#elif defined(X86)
    return (unsigned)X86(movemask)((vec)(a > b));
#else
    unsigned bits = 0;
    for (int i = 0; i < LANES; i++) bits |= (unsigned)(a[i] > b[i]) << i;
    return bits;
#endif
}

LANE_OP int lowest_bit(unsigned bits) { return __builtin_ctz(bits); }

LANE_OP vec keep_greater(vec a, vec b, vec x) {
#if defined(X86) && LANE_BYTES == 64
    return X86(maskz_mov)(bits_greater(a, b), x);
#else
    return (vec)((vec_bits)(a > b) & (vec_bits)x);
#endif
}

LANE_OP vec pick_greater(vec a, vec b, vec x, vec y) {
#if defined(X86) && LANE_BYTES == 64
    return X86(mask_blend)(bits_greater(a, b), y, x);
#elif defined(X86) && LANE_BYTES == 32
    return X86(blendv)(y, x, X86(cmp)(a, b, _CMP_GT_OQ));
#else
    vec_bits chosen = (vec_bits)(a > b);
    return (vec)((chosen & (vec_bits)x) | (~chosen & (vec_bits)y));
#endif
}

#else /* the plain form */

#define LANE_OP static inline
#define LANES 1
typedef real vec;

LANE_OP vec load(const real *from) { return *from; }
LANE_OP void store(real *to, vec v) { *to = v; }
LANE_OP vec splat(real x) { return x; }
LANE_OP real lane(vec v, int index) { (void)index; return v; }
LANE_OP void prefetch(const void *address) { (void)address; }
LANE_OP vec keep_greater(vec a, vec b, vec x) { return a > b ? x : 0; }
LANE_OP vec pick_greater(vec a, vec b, vec x, vec y) { return a > b ? x : y; }
LANE_OP unsigned bits_greater(vec a, vec b) { return a > b; }
LANE_OP int lowest_bit(unsigned bits) { (void)bits; return 0; }

LANE_OP vec power_of_two(vec biased) {
    real_bits bits;
    memcpy(&bits, &biased, sizeof bits);
    bits <<= MANTISSA_BITS;
    memcpy(&biased, &bits, sizeof bits);
    return biased;
}

#endif

#if defined(X86)
LANE_OP vec vmax(vec a, vec b) { return X86(max)(a, b); }
LANE_OP vec vmin(vec a, vec b) { return X86(min)(a, b); }
#elif defined(NEON)
LANE_OP vec vmax(vec a, vec b) { return NEON(vmaxnmq)(a, b); }
LANE_OP vec vmin(vec a, vec b) { return NEON(vminnmq)(a, b); }
#else
LANE_OP vec vmax(vec a, vec b) { return pick_greater(a, b, a, b); }
LANE_OP vec vmin(vec a, vec b) { return pick_greater(b, a, a, b); }
#endif

LANE_OP vec vabs(vec v) { return vmax(v, -v); }

LANE_OP vec load_some(const real *from, ptrdiff_t count) {
    real part[LANES];
    for (int i = 0; i < LANES; i++) part[i] = i < count ? from[i] : 0;
    return load(part);
}

LANE_OP void store_some(real *to, vec v, ptrdiff_t count) {
    for (int i = 0; i < LANES; i++)
        if (i < count) to[i] = lane(v, i);
}

/* Folds halves together, so that the latency is logarithmic in LANES. */
#if LANES > 1
#define FOLD_STEP(v, combine, half)                                  \
    if (LANES > half) {                                              \
        vec other;                                                   \
        for (int i = 0; i < LANES; i++) other[i] = v[(i ^ half) % LANES]; \
        v = combine(v, other);                                       \
    }
#else
#define FOLD_STEP(v, combine, half)
#endif
#define FOLD(v, combine) \
    FOLD_STEP(v, combine, 8) FOLD_STEP(v, combine, 4) FOLD_STEP(v, combine, 2) FOLD_STEP(v, combine, 1)

LANE_OP vec vadd(vec a, vec b) { return a + b; }
LANE_OP real lane_sum(vec v) { FOLD(v, vadd) return lane(v, 0); }
LANE_OP real lane_max(vec v) { FOLD(v, vmax) return lane(v, 0); }
LANE_OP real lane_min(vec v) { FOLD(v, vmin) return lane(v, 0); }

#endif
