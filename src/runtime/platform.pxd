from libc.stdint cimport int64_t


cdef extern from "platform.h" nogil:
    # Sequentially consistent; swap and add return the old value.
    int64_t shared_load(int64_t* at)
    int64_t shared_swap(int64_t* at, int64_t to)
    int64_t shared_add(int64_t* at, int64_t by)

    void spin_pause()
    void offer_core()
    void short_sleep()
    double clock_seconds()
    void prefer_huge_pages(void* start, size_t size)
    void forbid_bytes(void* start, size_t size)
    int cpu_level()


# CPython's own threads, which need no GIL.
cdef extern from "pythread.h" nogil:
    unsigned long this_thread "PyThread_get_thread_ident" ()
    const size_t NO_THREAD "PYTHREAD_INVALID_THREAD_ID"
    size_t start_thread "PyThread_start_new_thread" (void (*run)(void*) noexcept nogil, void* data)
    void* new_lock "PyThread_allocate_lock" ()
    void free_lock "PyThread_free_lock" (void* lock)
    int acquire_lock "PyThread_acquire_lock" (void* lock, bint wait)
    void release_lock "PyThread_release_lock" (void* lock)
