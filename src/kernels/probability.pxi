from libc.math cimport M_LN2, M_LOG2E

from ..dispatch cimport PROBABILITY, register_table
from ..lanes cimport (
    LANES,
    REAL_BYTES,
    keep_greater,
    lane,
    lane_sum,
    load,
    load_some,
    power_of_two,
    real,
    splat,
    store,
    vec,
    vmax,
    vmin,
)
from ..probability cimport Coupling, Derivatives, ProbabilityKernels, Side, Sigmoid

include "tile/exponential.pxi"

cdef double LEAST_IN_PAIR = 1e-7  # LIBSVM's floor
cdef double LEAST = 1e-15  # what rounding in the coupling leaves of a smaller probability


cdef bint add_intercepts(
    double* values, Py_ssize_t rows, const double* intercept, Py_ssize_t pairs
) noexcept nogil:
    cdef Py_ssize_t size = rows * pairs, row, k
    cdef vec poison = splat(0)  # NaN once it has met a value that is not finite
    if pairs == 1:
        for k in range(size):
            values[k] += intercept[0]
    else:
        for row in range(rows):
            for k in range(pairs):
                values[row * pairs + k] += intercept[k]
    for k from 0 <= k <= size - LANES by LANES:
        poison += splat(0) * load(values + k)
    poison += splat(0) * load_some(values + size - size % LANES, size % LANES)
    return lane_sum(poison) == 0


cdef Py_ssize_t most_voted(const double* values, Py_ssize_t classes, double* votes) noexcept nogil:
    """Class i starts with a vote from each earlier class, and loses those that they win."""
    cdef Py_ssize_t best = 0, later, i, j
    cdef double* others
    cdef vec wins, won
    cdef double total
    for i in range(classes):
        votes[i] = i
    for i in range(classes):
        later, others, wins, total = classes - i - 1, votes + i + 1, splat(0), votes[i]
        # From the end, so that each vector is loaded where the last class stored it.
        for j from later - LANES >= j >= 0 by LANES:
            won = keep_greater(load(values + j), splat(0), splat(1))
            wins += won
            store(others + j, load(others + j) - won)
        for j in range(later % LANES):
            total += values[j] > 0
            others[j] -= values[j] > 0
        votes[i], values = total + lane_sum(wins), values + later
        best = i if votes[i] > votes[best] else best
    return best


cdef inline vec logistic(vec z) noexcept nogil:
    """1 / (1 + exp(z))."""
    cdef vec scale, slope
    z = vmin(vmax(z, splat(-700)), splat(700))
    split_exponential(&z, M_LOG2E, &scale, &slope, 1)
    return splat(1) / (splat(1) + scale * (slope * z + splat(1)))


cdef void add_derivatives(
    const Side* side, double centre, Sigmoid sigmoid, Derivatives* total
) noexcept nogil:
    cdef vec sums[5]
    cdef vec value, weight, chance, pull, bend
    cdef Py_ssize_t at = 0
    cdef int i
    for i in range(5):
        sums[i] = splat(0)
    while at < side.count:
        if at + LANES <= side.count:
            value, weight = load(side.values + at), load(side.weights + at)
        else:
            value = load_some(side.values + at, side.count - at)
            weight = load_some(side.weights + at, side.count - at)
        value -= splat(centre)
        chance = logistic(value * splat(sigmoid.slope) + splat(sigmoid.offset))
        pull = weight * (splat(side.target) - chance)
        bend = weight * chance * (splat(1) - chance)
        sums[0] += pull * value
        sums[1] += pull
        sums[2] += bend * value * value
        sums[3] += bend * value
        sums[4] += bend
        at += LANES
    for i in range(2):
        total.gradient[i] += lane_sum(sums[i])
    for i in range(3):
        total.curvature[i] += lane_sum(sums[2 + i])


cdef inline vec pair_chance(
    const Coupling* job, Py_ssize_t pair, Py_ssize_t first, Py_ssize_t rows
) noexcept nogil:
    """The chance of the pair's first class, with a row in each lane."""
    cdef double values[<int> LANES]
    cdef Py_ssize_t row, pairs = job.classes * (job.classes - 1) // 2
    for row in range(LANES):
        values[row] = job.values[(first + min(row, rows - 1)) * pairs + pair]
    cdef vec chance = logistic(load(values) * splat(job.slopes[pair]) + splat(job.offsets[pair]))
    return vmin(vmax(chance, splat(LEAST_IN_PAIR)), splat(1 - LEAST_IN_PAIR))


cdef void fill_system(
    const Coupling* job, Py_ssize_t first, Py_ssize_t rows, vec* system
) noexcept nogil:
    """The upper triangle of Q + 11ᵀ, with a right-hand side of ones as its last column."""
    cdef Py_ssize_t i, j, pair = 0, k = job.classes, width = k + 1
    cdef vec win, loss
    for i in range(k):
        system[i * width + i] = system[i * width + k] = splat(1)
    for i in range(k):
        for j in range(i + 1, k):
            win = pair_chance(job, pair, first, rows)
            loss = splat(1) - win
            system[i * width + i] += loss * loss
            system[j * width + j] += win * win
            system[i * width + j] = splat(1) - win * loss
            pair += 1


cdef void solve_system(vec* system, Py_ssize_t k) noexcept nogil:
    """Symmetric elimination, which leaves the solution in the last column."""
    cdef Py_ssize_t i, j, column, width = k + 1
    cdef vec* pivot
    cdef vec* row
    cdef vec factor
    for i in range(k):
        pivot = system + i * width
        pivot[i] = splat(1) / pivot[i]
        for j in range(i + 1, k):
            row, factor = system + j * width, pivot[j] * pivot[i]
            for column in range(j, width):
                row[column] -= factor * pivot[column]
    for i in range(k - 1, -1, -1):
        row = system + i * width
        for j in range(i + 1, k):
            row[k] -= row[j] * system[j * width + k]
        row[k] *= row[i]


cdef void couple(
    const Coupling* job, Py_ssize_t first, Py_ssize_t end, double* spare
) noexcept nogil:
    cdef vec* system = <vec*> spare
    cdef Py_ssize_t i, row, rows, k = job.classes, width = k + 1
    cdef vec total, share
    while first < end:
        rows = min(end - first, <Py_ssize_t> LANES)
        if k == 2:
            system[k] = pair_chance(job, 0, first, rows)
            system[width + k] = splat(1) - system[k]
        else:
            fill_system(job, first, rows, system)
            solve_system(system, k)
        total = splat(0)
        for i in range(k):
            system[i * width + k] = vmax(system[i * width + k], splat(LEAST))
            total += system[i * width + k]
        for i in range(k):
            share = system[i * width + k] / total
            for row in range(rows):
                job.out[(first + row) * k + i] = lane(share, <int> row)
        first += rows


cdef ProbabilityKernels table = ProbabilityKernels(
    LANES, add_intercepts, most_voted, add_derivatives, couple
)
register_table(PROBABILITY, &table)
