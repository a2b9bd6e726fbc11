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
static inline void short_sleep(void) { Sleep(1); }

static inline double clock_seconds(void) {
    LARGE_INTEGER ticks, rate;
    QueryPerformanceCounter(&ticks);
    QueryPerformanceFrequency(&rate);
    return (double)ticks.QuadPart / (double)rate.QuadPart;
}

#else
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

/* 0 baseline, 1 AVX2, 2 AVX-512. The builtins check CPUID, and XCR0 for the system's support. */
static inline int cpu_level(void) {
#if defined(__x86_64__) && defined(__GNUC__)
    __builtin_cpu_init();
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return 0;
    return 1 + (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
                __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw"));
#else
    return 0;
#endif
}

#endif
