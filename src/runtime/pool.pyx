"""One small pool of native threads, started on first use and forgotten at a fork.

The caller works too, and waits only for threads that have joined its job. So a thread that is slow
to wake, or that no longer exists, costs nothing.
"""

from libc.stdint cimport int64_t
from libc.string cimport memset

from .control cimport should_stop
from .platform cimport (
    NO_THREAD,
    acquire_lock,
    clock_seconds,
    free_lock,
    new_lock,
    offer_core,
    release_lock,
    shared_add,
    shared_load,
    shared_swap,
    short_sleep,
    spin_pause,
    start_thread,
)

import os


cdef enum:
    MAX_WORKERS = 256
    CYCLES_PER_WORKER = 40000

# Solvers post jobs in quick succession, and waking a sleeping thread takes longer than many do.
cdef double SPIN_SECONDS = 5e-4
# After this, a waiting thread makes way: the one that it waits for may be queued on the same core.
cdef double GREEDY_SECONDS = 1e-5


cdef struct Sleeper:
    void* alarm
    int64_t asleep


cdef struct Pool:
    int64_t busy
    int64_t open_job  # the running job's number times MAX_WORKERS, plus its helpers; or 0
    int64_t jobs_posted
    int64_t joined
    int64_t next_index
    Task task
    void* context
    Py_ssize_t count
    Control* control
    int helpers
    Sleeper sleepers[MAX_WORKERS]


cdef Pool pool


cdef void work(int worker) noexcept nogil:
    cdef int64_t index = shared_add(&pool.next_index, 1)
    while index < pool.count and not should_stop(pool.control):
        pool.task(pool.context, index, worker)
        index = shared_add(&pool.next_index, 1)


cdef inline bint spin_since(double began) noexcept nogil:
    """Waits for a moment. False once it is time to sleep instead."""
    cdef double waited = clock_seconds() - began
    if waited < GREEDY_SECONDS:
        spin_pause()
    elif waited < SPIN_SECONDS:
        offer_core()
    return waited < SPIN_SECONDS


cdef inline bint is_wanted(int worker, int64_t job, int64_t finished) noexcept nogil:
    return job != finished and worker <= job % MAX_WORKERS


cdef int64_t await_job(int worker, int64_t finished) noexcept nogil:
    cdef Sleeper* sleeper = &pool.sleepers[worker]
    cdef double began = clock_seconds()
    cdef int64_t job = shared_load(&pool.open_job)
    while not is_wanted(worker, job, finished):
        if not spin_since(began):
            shared_swap(&sleeper.asleep, 1)
            job = shared_load(&pool.open_job)
            # Whoever clears the flag decides: if the poster did, it also rings the alarm.
            if not (is_wanted(worker, job, finished) and shared_swap(&sleeper.asleep, 0)):
                acquire_lock(sleeper.alarm, True)
            began = clock_seconds()
        job = shared_load(&pool.open_job)
    return job


cdef void serve(void* number) noexcept nogil:
    cdef int worker = <int> <size_t> number
    cdef int64_t job = 0
    while True:
        job = await_job(worker, job)
        shared_add(&pool.joined, 1)
        if shared_load(&pool.open_job) == job:
            work(worker)
        shared_add(&pool.joined, -1)


cdef void start_helpers(int wanted) noexcept nogil:
    cdef Sleeper* sleeper
    while pool.helpers < wanted:
        sleeper = &pool.sleepers[pool.helpers + 1]
        sleeper.alarm = new_lock()
        if sleeper.alarm == NULL:
            return
        acquire_lock(sleeper.alarm, True)
        if start_thread(serve, <void*> <size_t> (pool.helpers + 1)) == NO_THREAD:
            free_lock(sleeper.alarm)
            return
        pool.helpers += 1


cdef void share_job(int helpers) noexcept nogil:
    cdef int worker
    start_helpers(helpers)
    pool.next_index = 0
    pool.jobs_posted += 1
    shared_swap(&pool.open_job, pool.jobs_posted * MAX_WORKERS + helpers)
    for worker in range(1, min(helpers, pool.helpers) + 1):
        if shared_swap(&pool.sleepers[worker].asleep, 0):
            release_lock(pool.sleepers[worker].alarm)
    work(0)
    shared_swap(&pool.open_job, 0)

    cdef double began = clock_seconds()
    while shared_load(&pool.joined):
        if not spin_since(began):
            should_stop(pool.control)
            short_sleep()


cdef int workers_for(const Control* control, Py_ssize_t count, double cycles) noexcept nogil:
    cdef double deserved = min(<double> count, cycles / <double> CYCLES_PER_WORKER)
    return <int> max(1.0, min(deserved, <double> min(control.threads, <int> MAX_WORKERS)))


cdef bint run_tasks(
    Control* control, int workers, Task task, void* context, Py_ssize_t count
) noexcept nogil:
    cdef Py_ssize_t index
    if workers > 1 and count > 1 and not shared_swap(&pool.busy, 1):
        pool.task, pool.context, pool.count, pool.control = task, context, count, control
        share_job(workers - 1)
        shared_swap(&pool.busy, 0)
    else:
        for index in range(count):
            if index and should_stop(control):
                break
            task(context, index, 0)
    return not shared_load(&control.cancelled)


def _forget_threads():
    memset(&pool, 0, sizeof(pool))


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_threads)
