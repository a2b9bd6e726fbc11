from libc.math cimport NAN, isfinite

from ...kernels.polynomial cimport polynomial_kernels, some_points
from ...runtime.arena cimport Arena, close_arena, new_arena, take_doubles
from ...runtime.pool cimport run_tasks, workers_for
from ...runtime.status cimport CANCELLED, DEGENERATE, NO_MEMORY, OK, OVERFLOWED


cdef enum:
    HORNER_CHUNK = 16384
    HINGE_CHUNK = 4096  # still in cache when it is checked


cdef struct HornerJob:
    const double* coef
    Py_ssize_t terms
    const double* x
    Py_ssize_t count
    double* out


cdef void horner_chunk(void* context, Py_ssize_t index, int worker) noexcept nogil:
    cdef HornerJob* job = <HornerJob*> context
    cdef Py_ssize_t first = index * HORNER_CHUNK
    cdef Py_ssize_t count = min(job.count - first, <Py_ssize_t> HORNER_CHUNK)
    polynomial_kernels().horner(job.coef, job.terms, job.x + first, count, job.out + first)


cdef Status horner(
    const double* coef, Py_ssize_t terms, const double* x, Py_ssize_t count, double* out,
    Control* control,
) noexcept nogil:
    cdef HornerJob job = HornerJob(coef, terms, x, count, out)
    cdef Py_ssize_t chunks = (count + HORNER_CHUNK - 1) // HORNER_CHUNK
    cdef int workers = workers_for(control, chunks, count * (0.5 + terms / 8.0))
    return OK if run_tasks(control, workers, horner_chunk, &job, chunks) else CANCELLED


cdef struct HingeJob:
    const Points* points
    const double* coef
    double margin
    double* parts


cdef void hinge_chunk(void* context, Py_ssize_t index, int worker) noexcept nogil:
    cdef HingeJob* job = <HingeJob*> context
    cdef Points chunk = some_points(job.points, index * HINGE_CHUNK, HINGE_CHUNK)
    cdef double* sums = job.parts + index * (chunk.terms + 1)
    polynomial_kernels().hinge_sums(&chunk, job.coef, job.margin, sums)
    if not polynomial_kernels().well_formed(&chunk):
        sums[0] = NAN  # otherwise a sum of signs


cdef Status mean_hinge(
    const Points* points, const double* coef, double margin, double* out, Control* control
) noexcept nogil:
    cdef Py_ssize_t chunks = (points.count + HINGE_CHUNK - 1) // HINGE_CHUNK
    cdef Py_ssize_t width = points.terms + 1, chunk, j
    cdef Arena arena = new_arena()
    cdef HingeJob job = HingeJob(points, coef, margin, take_doubles(&arena, chunks * width))
    if arena.failed:
        return NO_MEMORY
    cdef int workers = workers_for(control, chunks, points.count * (1 + width / 4.0))
    cdef Status status = CANCELLED
    if run_tasks(control, workers, hinge_chunk, &job, chunks):
        status = OK
        for j in range(width):
            out[j] = 0
            for chunk in range(chunks):
                out[j] += job.parts[chunk * width + j]
            out[j] /= max(points.count, 1)
            if status == OK and not isfinite(out[j]):
                status = OVERFLOWED if j else DEGENERATE
    close_arena(&arena)
    return status
