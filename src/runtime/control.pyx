from libc.math cimport INFINITY

from .platform cimport clock_seconds, shared_load, shared_swap, this_thread


# The watcher may have to wait for the GIL, so it is not called more often than this.
cdef double POLL_SECONDS = 0.04


cdef Control new_control(int threads, Watcher watcher, void* context) noexcept nogil:
    cdef Control control
    control.threads = max(threads, 1)
    control.watcher = watcher
    control.context = context
    control.wants_progress = False
    control.latest = Progress("preparing", 0, INFINITY)
    control.owner = this_thread()
    control.next_poll = clock_seconds() + POLL_SECONDS
    control.cancelled = 0
    return control


cdef inline bint can_watch(Control* control) noexcept nogil:
    return (
        control.watcher != NULL
        and control.owner == this_thread()
        and not shared_load(&control.cancelled)
    )


cdef void watch(Control* control) noexcept nogil:
    if control.watcher(control.context, &control.latest):
        shared_swap(&control.cancelled, 1)
    control.next_poll = clock_seconds() + POLL_SECONDS


cdef bint should_stop(Control* control) noexcept nogil:
    if can_watch(control) and clock_seconds() >= control.next_poll:
        watch(control)
    return shared_load(&control.cancelled) != 0


cdef void report(
    Control* control, const char* stage, int64_t iterations, double error
) noexcept nogil:
    cdef const char* earlier
    if control.wants_progress and can_watch(control):
        earlier, control.latest = control.latest.stage, Progress(stage, iterations, error)
        if stage != earlier or clock_seconds() >= control.next_poll:
            watch(control)
