from .control cimport Control


# `worker` is below the count that workers_for() gave, and indexes per-thread scratch memory.
ctypedef void (*Task)(void* context, Py_ssize_t index, int worker) noexcept nogil

# How many threads `count` tasks deserve, if together they take about `cycles` CPU cycles.
cdef int workers_for(const Control* control, Py_ssize_t count, double cycles) noexcept nogil

# Runs task(context, 0 .. count - 1) and returns true, or false if it was cancelled part way.
# While the pool is busy, as in a nested call, the caller runs every task itself. So that the thread
# count never changes a result, size tasks by the data alone and combine their parts in order.
cdef bint run_tasks(
    Control* control, int workers, Task task, void* context, Py_ssize_t count
) noexcept nogil
