# What a caller grants one computation: threads, and a callback that watches it and can cancel it.

from libc.stdint cimport int64_t


cdef struct Progress:
    const char* stage
    int64_t iterations
    double error


# Returns true to cancel. Only ever called on the thread that started the computation.
ctypedef bint (*Watcher)(void* context, const Progress* progress) noexcept nogil


cdef struct Control:
    int threads
    Watcher watcher  # may be NULL
    void* context
    bint wants_progress  # then a new stage is told at once, not at the next poll
    Progress latest
    unsigned long owner
    double next_poll
    int64_t cancelled


cdef Control new_control(int threads, Watcher watcher, void* context) noexcept nogil

# Costs a clock reading. Any thread may ask, and long loops must, every few milliseconds.
cdef bint should_stop(Control* control) noexcept nogil

cdef void report(
    Control* control, const char* stage, int64_t iterations, double error
) noexcept nogil
