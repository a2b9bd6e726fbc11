/* What differs between compilers and operating systems: atomics, the clock, CPU features. */
#ifndef POLYSEP_PLATFORM_H
#define POLYSEP_PLATFORM_H

#include <stddef.h>
#include <stdint.h>

#ifdef _WIN32
#define WIN32_LEAN_AND_MEAN
#define NOMINMAX
#include <windows.h>

static inline int64_t shared_load(int64_t *at) { return InterlockedOr64(at, 0); }
static inline int64_t shared_swap(int64_t *at, int64_t to) { return InterlockedExchange64(at, to); }
static inline int64_t shared_add(int64_t *at, int64_t by) { return InterlockedExchangeAdd64(at, by); }
static inline void spin_pause(void) { YieldProcessor(); }
static inline void offer_core(void) { SwitchToThread(); }
static inline void short_sleep(void) { SwitchToThread(); } /* Sleep(1) can take 16 ms */

static inline double clock_seconds(void) {
    LARGE_INTEGER ticks, rate;
    QueryPerformanceCounter(&ticks);
    QueryPerformanceFrequency(&rate);
    return (double)ticks.QuadPart / (double)rate.QuadPart;
}

#else
#include <sched.h>
#include <sys/mman.h>
#include <time.h>

static inline int64_t shared_load(int64_t *at) { return __atomic_load_n(at, __ATOMIC_SEQ_CST); }

static inline int64_t shared_swap(int64_t *at, int64_t to) {
    return __atomic_exchange_n(at, to, __ATOMIC_SEQ_CST);
}

static inline int64_t shared_add(int64_t *at, int64_t by) {
    return __atomic_fetch_add(at, by, __ATOMIC_SEQ_CST);
}

static inline void spin_pause(void) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

static inline void offer_core(void) { sched_yield(); }

static inline void short_sleep(void) {
    struct timespec span = {0, 50000};
    nanosleep(&span, NULL);
}

static inline double clock_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}
#endif

static inline void prefer_huge_pages(void *start, size_t bytes) {
#ifdef MADV_HUGEPAGE
    size_t skipped = (4096 - (uintptr_t)start % 4096) % 4096;
    madvise((char *)start + skipped, bytes - skipped, MADV_HUGEPAGE);
#else
    (void)start, (void)bytes;
#endif
}

/* Under AddressSanitizer, any use of these bytes before they are freed is reported. */
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#define forbid_bytes(start, bytes) ASAN_POISON_MEMORY_REGION(start, bytes)
#else
#define forbid_bytes(start, bytes) ((void)0)
#endif

/* The widest kernels that were built and can run: 0 baseline, 1 AVX2, 2 AVX-512. */
#if defined(WIDE_KERNELS_BUILT) && defined(__x86_64__)
typedef struct { unsigned a, b, c, d; } cpu_words;

/* Under clang-cl, <cpuid.h> clashes with <intrin.h>, and __builtin_cpu_supports does not link. */
static inline cpu_words ask_cpu(unsigned leaf) {
    cpu_words out;
    __asm__("cpuid" : "=a"(out.a), "=b"(out.b), "=c"(out.c), "=d"(out.d) : "a"(leaf), "c"(0));
    return out;
}

static inline int has_all(unsigned bits, unsigned wanted) { return (bits & wanted) == wanted; }

static inline int cpu_level(void) {
    const unsigned fma_osxsave_avx = 1u << 12 | 1u << 27 | 1u << 28, avx2 = 1u << 5;
    const unsigned avx512_f_dq_bw_vl = 1u << 16 | 1u << 17 | 1u << 30 | 1u << 31;
    const unsigned avx_registers = 0x06, avx512_registers = 0xe6;
    unsigned saved, unused; /* which registers the system saves */
    if (ask_cpu(0).a < 7 || !has_all(ask_cpu(1).c, fma_osxsave_avx)) return 0;
    __asm__ volatile("xgetbv" : "=a"(saved), "=d"(unused) : "c"(0));
    if (!has_all(saved, avx_registers) || !has_all(ask_cpu(7).b, avx2)) return 0;
    return 1 + (has_all(saved, avx512_registers) && has_all(ask_cpu(7).b, avx512_f_dq_bw_vl));
}
#else
static inline int cpu_level(void) { return 0; }
#endif

#endif
