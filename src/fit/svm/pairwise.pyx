"""Probabilities from pairs of classes.

Each pair gets the sigmoid of least cross entropy on held-out decision values (Platt, 1999). With
r_ij the chance of class i against j, a row's probabilities then minimise ΣΣ (r_ji p_i − r_ij p_j)²
subject to Σ p = 1 (Wu, Lin and Weng, 2004), which is one linear system.
"""

from libc.math cimport fabs, log, sqrt

from ...kernels.probability cimport Derivatives, Side, Sigmoid, probability_kernels
from ...runtime.arena cimport Arena, close_arena, new_arena, take_doubles
from ...runtime.pool cimport run_tasks, workers_for
from ...runtime.status cimport CANCELLED, NO_MEMORY, OK

cdef enum:
    NEWTON_STEPS = 100
    ROWS_IN_TASK = 64

cdef double FAINT_SLOPE = 1e-6  # for each standard deviation of the values


cdef Derivatives derivatives_at(const Side* sides, double centre, Sigmoid sigmoid) noexcept nogil:
    cdef Derivatives total
    total.gradient[0] = total.gradient[1] = 0
    total.curvature[0] = total.curvature[1] = total.curvature[2] = 0
    probability_kernels().add_derivatives(&sides[0], centre, sigmoid, &total)
    probability_kernels().add_derivatives(&sides[1], centre, sigmoid, &total)
    return total


cdef inline double rate(const Derivatives* at, Sigmoid step) noexcept nogil:
    return at.gradient[0] * step.slope + at.gradient[1] * step.offset


cdef Sigmoid newton_step(const Derivatives* at) noexcept nogil:
    cdef double a = at.curvature[0], b = at.curvature[1], c = at.curvature[2]
    cdef double determinant = a * c - b * b
    if not determinant > 1e-14 * a * c:
        return Sigmoid(0, 0)
    return Sigmoid(
        (b * at.gradient[1] - c * at.gradient[0]) / determinant,
        (b * at.gradient[0] - a * at.gradient[1]) / determinant,
    )


cdef Sigmoid descend(const Side* sides, double centre, Sigmoid best, double weight) noexcept nogil:
    cdef Derivatives at = derivatives_at(sides, centre, best)
    cdef Sigmoid step = newton_step(&at), trial
    cdef double fall = -rate(&at, step), length = 1
    for _ in range(NEWTON_STEPS):
        trial = Sigmoid(best.slope + length * step.slope, best.offset + length * step.offset)
        if fall <= 1e-12 * weight:
            return trial
        at = derivatives_at(sides, centre, trial)
        # The loss is convex, so its rate along the step shows an overshoot without a logarithm.
        if rate(&at, step) > 0.1 * fall:
            length /= 2
            continue
        best, step, length = trial, newton_step(&at), 1
        fall = -rate(&at, step)
    return best


cdef Sigmoid fit_sigmoid(Side* sides, Py_ssize_t classes) noexcept nogil:
    cdef double totals[2]
    cdef double centre = 0
    cdef Py_ssize_t side, row
    for side in range(2):
        totals[side] = 0
        for row in range(sides[side].count):
            totals[side] += sides[side].weights[row]
            centre += sides[side].weights[row] * sides[side].values[row]
    cdef double weight = totals[0] + totals[1]
    centre /= weight
    # Platt's targets stop short of certainty by one imagined mistake of each class, which its pairs
    # share. Where weights average less than a row, as when they sum to 1, it shrinks with them.
    cdef double unit = min(1.0, weight / (sides[0].count + sides[1].count)) / (classes - 1)
    sides[0].target = (totals[0] + unit) / (totals[0] + 2 * unit)
    sides[1].target = unit / (totals[1] + 2 * unit)
    cdef double prior = (totals[0] * sides[0].target + totals[1] * sides[1].target) / weight
    cdef Sigmoid flat = Sigmoid(0, log((1 - prior) / prior))
    cdef Sigmoid best = descend(sides, centre, flat, weight)
    cdef Derivatives at
    if not best.slope < 0:
        # Held-out values that say nothing must not turn the machine's ranking upside down.
        at, best = derivatives_at(sides, centre, flat), flat
        best.slope = -FAINT_SLOPE / max(sqrt(at.curvature[0] / at.curvature[2]), 1e-3)
    return Sigmoid(best.slope, best.offset - best.slope * centre)


cdef struct SigmoidJob:
    const HeldOut* held
    double* slopes
    double* offsets


cdef inline Side side_of(const HeldOut* held, Py_ssize_t own, Py_ssize_t other) noexcept nogil:
    cdef Py_ssize_t first = held.starts[own], rows = held.starts[held.classes]
    return Side(
        held.values + other * rows + first, held.weights + first, held.starts[own + 1] - first, 0
    )


cdef void fit_pair(void* context, Py_ssize_t pair, int worker) noexcept nogil:
    cdef SigmoidJob* job = <SigmoidJob*> context
    cdef Py_ssize_t i = 0, j = pair + 1
    while j >= job.held.classes:
        i += 1
        j -= job.held.classes - i - 1
    cdef Side sides[2]
    sides[0], sides[1] = side_of(job.held, i, j), side_of(job.held, j, i)
    cdef Sigmoid sigmoid = fit_sigmoid(sides, job.held.classes)
    job.slopes[pair], job.offsets[pair] = sigmoid.slope, sigmoid.offset


cdef Status fit_sigmoids(
    Control* control, const HeldOut* held, double* slopes, double* offsets
) noexcept nogil:
    cdef SigmoidJob job = SigmoidJob(held, slopes, offsets)
    cdef Py_ssize_t pairs = held.classes * (held.classes - 1) // 2
    cdef int workers = workers_for(control, pairs, 60.0 * held.classes * held.starts[held.classes])
    return OK if run_tasks(control, workers, fit_pair, &job, pairs) else CANCELLED


cdef struct CouplingJob:
    const Coupling* coupling
    Py_ssize_t rows
    double* spare
    Py_ssize_t spare_size


cdef void couple_block(void* context, Py_ssize_t block, int worker) noexcept nogil:
    cdef CouplingJob* job = <CouplingJob*> context
    cdef Py_ssize_t first = block * ROWS_IN_TASK, end = min(first + ROWS_IN_TASK, job.rows)
    probability_kernels().couple(job.coupling, first, end, job.spare + worker * job.spare_size)


cdef Status couple_rows(Control* control, const Coupling* job, Py_ssize_t rows) noexcept nogil:
    cdef Py_ssize_t k = job.classes, blocks = (rows + ROWS_IN_TASK - 1) // ROWS_IN_TASK
    cdef int workers = workers_for(control, blocks, rows * k * k * (4 + k / 20.0))
    cdef Py_ssize_t size = probability_kernels().lanes * k * (k + 1)
    cdef Arena arena = new_arena()
    cdef CouplingJob task = CouplingJob(job, rows, take_doubles(&arena, workers * size), size)
    cdef Status status = NO_MEMORY
    if not arena.failed:
        status = OK if run_tasks(control, workers, couple_block, &task, blocks) else CANCELLED
    close_arena(&arena)
    return status


cdef void score_row(const double* values, Py_ssize_t classes, double* out) noexcept nogil:
    cdef Py_ssize_t i, j, pair, votes
    cdef double total
    for i in range(classes):
        total, votes, pair = 0, 0, i - 1
        for j in range(i):
            total -= values[pair]
            votes += values[pair] < 0
            pair += classes - j - 2
        for j in range(pair + 1, pair + classes - i):
            total += values[j]
            votes += values[j] >= 0
        out[i] = votes + total / (3 * (fabs(total) + 1))
