"""Fixed-rate gradient descent on a hinge loss or a squared error.

A point's share of the hinge gradient changes only when the curve crosses it. So the points are
sifted into nested levels: each keeps those within some radius of the curve, and one sum for all the
others, which stays exact until the curve has moved that far. A step reads the innermost level
alone, and is still the step of the plain formula.
"""

from libc.math cimport INFINITY, fabs, isfinite
from libc.stdint cimport uint16_t
from libc.string cimport memcpy, memset

from ..kernels.polynomial cimport PolynomialKernels, polynomial_kernels, some_points, whole_groups
from ..runtime.arena cimport Arena, close_arena, new_arena, take, take_doubles, take_indices
from ..runtime.control cimport should_stop
from ..runtime.pool cimport run_tasks, workers_for
from ..runtime.status cimport CANCELLED, DIVERGED, NO_MEMORY, OK
from .linalg cimport add_scaled, dot


cdef enum:
    CHUNK = 2048
    MAX_LEVELS = 16
    FEW_POINTS = 16  # a step over fewer is no faster
    WORK_PER_POLL = 1 << 16


cdef double FIRST_RADIUS = 1 / 16.0
cdef double LEAST_RADIUS = 1e-9  # well clear of the rounding in f
cdef double NARROWING = 4  # from one level's radius to the next
cdef double PAYING_STEPS = 4  # a level has to last this long to repay its sifting
cdef double NOWHERE = 1e300  # the y of the weightless points that fill a level's last vector


cdef struct Level:
    Points points
    double* anchor  # θ when the points were sifted
    double* settled  # the sums of all other points, at the anchor
    double radius
    double slack  # the curve may move at least this much further
    double next_radius
    double* spare  # the memory after the points


cdef struct Walk:
    const PolynomialKernels* kernels
    Control* control
    Py_ssize_t terms
    double* theta
    double* sums
    Level* level  # the innermost
    Level levels[MAX_LEVELS]
    # For a pass over the innermost level, by chunks
    bint sifting
    double* parts
    uint16_t* near
    Py_ssize_t* near_counts


# A bound on how far a change of θ moves the curve anywhere, built up term by term.
cdef struct Reach:
    double total
    double most


cdef inline void extend(Reach* reach, double change, bint powers) noexcept nogil:
    # Powers of x decrease, so by Abel's inequality their signs may cancel.
    reach.total += change if powers else fabs(change)
    reach.most = max(reach.most, fabs(reach.total))


cdef inline double slack_left(const Walk* walk) noexcept nogil:
    cdef Reach reach = Reach(0, 0)
    cdef Py_ssize_t j
    for j in range(walk.terms):
        extend(&reach, walk.theta[j] - walk.level.anchor[j], not walk.level.points.stride)
    return walk.level.radius - reach.most


cdef inline double take_step(Walk* walk, double rate) noexcept nogil:
    """Returns its reach."""
    cdef Reach reach = Reach(0, 0)
    cdef const double* settled = walk.level.settled
    cdef bint powers = not walk.level.points.stride
    cdef double slope
    cdef Py_ssize_t j
    for j in range(walk.terms):
        slope = walk.sums[j] + settled[j]
        walk.theta[j] -= rate * slope
        extend(&reach, slope, powers)
    return rate * reach.most


cdef void sum_chunk(void* context, Py_ssize_t index, int worker) noexcept nogil:
    cdef Walk* walk = <Walk*> context
    cdef Points chunk = some_points(&walk.level.points, index * CHUNK, CHUNK)
    cdef double* sums = walk.parts + index * (walk.terms + 1)
    if walk.sifting:
        walk.near_counts[index] = walk.kernels.sift(
            &chunk, walk.theta, walk.level.next_radius, sums, walk.near + index * CHUNK
        )
    else:
        walk.kernels.hinge_sums(&chunk, walk.theta, 0, sums)


cdef inline Py_ssize_t chunks_in(const Points* points) noexcept nogil:
    return (points.count + CHUNK - 1) // CHUNK


cdef bint sum_chunks(Walk* walk, bint sifting, double* sums) noexcept nogil:
    cdef Py_ssize_t chunks = chunks_in(&walk.level.points), width = walk.terms + 1, chunk, j
    cdef double cycles = walk.level.points.count * (width / 2.0 + 2 * sifting)
    walk.sifting = sifting
    if not run_tasks(
        walk.control, workers_for(walk.control, chunks, cycles), sum_chunk, walk, chunks
    ):
        return False
    for j in range(width):
        sums[j] = 0
        for chunk in range(chunks):
            sums[j] += walk.parts[chunk * width + j]
    return True


cdef inline double settled_loss(const Walk* walk) noexcept nogil:
    cdef double loss = walk.level.settled[walk.terms]
    cdef Py_ssize_t j
    for j in range(walk.terms):
        loss += walk.level.settled[j] * (walk.theta[j] - walk.level.anchor[j])
    return loss


cdef inline double current_loss(const Walk* walk) noexcept nogil:
    return fabs(walk.sums[walk.terms] + settled_loss(walk))  # rounding can take 0 either way


cdef void gather(
    const Walk* walk, const double* source, double* target, Py_ssize_t count, double filler
) noexcept nogil:
    cdef Py_ssize_t at = 0, chunk, i
    for chunk in range(chunks_in(&walk.level.points)):
        for i in range(walk.near_counts[chunk]):
            target[at + i] = source[chunk * CHUNK + walk.near[chunk * CHUNK + i]]
        at += walk.near_counts[chunk]
    for i in range(at, count):
        target[i] = filler


cdef inline Py_ssize_t arrays_of(const Points* points) noexcept nogil:
    return points.terms + 1 if points.stride else 3


cdef bint add_level(Walk* walk) noexcept nogil:
    """Sifts the innermost level. If that does not halve it, the next try has a smaller radius."""
    cdef Level* outer = walk.level
    cdef Level* inner = outer + 1
    cdef Py_ssize_t count = 0, lanes = walk.kernels.lanes, j
    if not sum_chunks(walk, True, inner.settled):
        return False
    for j in range(chunks_in(&outer.points)):
        count += walk.near_counts[j]
    count = (count + lanes - 1) // lanes * lanes
    if 2 * count > outer.points.count:
        outer.next_radius /= 2
        return True

    inner.points = Points(
        count, walk.terms, max(count, 1) if outer.points.stride else 0,
        outer.spare + 2 * count, outer.spare, outer.spare + count,
    )
    gather(walk, outer.points.y, inner.points.y, count, NOWHERE)
    gather(walk, outer.points.z, inner.points.z, count, 0)
    for j in range(arrays_of(&outer.points) - 2):
        gather(walk, outer.points.x + j * outer.points.stride, inner.points.x + j * count, count, 0)
    inner.spare = outer.spare + arrays_of(&outer.points) * count

    for j in range(walk.terms):
        inner.settled[j] += outer.settled[j]
    inner.settled[walk.terms] += settled_loss(walk)
    memcpy(inner.anchor, walk.theta, walk.terms * sizeof(double))
    inner.radius = inner.slack = 0.999 * outer.next_radius
    inner.next_radius = outer.next_radius / NARROWING
    outer.slack = -1  # not kept up while the inner level is in use
    walk.level = inner
    return True


cdef inline bint choose_level(Walk* walk, double speed) noexcept nogil:
    """Leaves the levels that have expired, and adds those that will pay. False if cancelled."""
    cdef Level* level
    cdef bint pays
    cdef double needed
    while True:
        level = walk.level
        pays = (
            level.points.count > FEW_POINTS
            and level.next_radius > max(PAYING_STEPS * speed, LEAST_RADIUS)
            and level < walk.levels + MAX_LEVELS - 1
        )
        needed = level.next_radius if pays else 0
        if level.slack < needed:
            level.slack = slack_left(walk)
        if level.slack < needed and level != walk.levels:
            walk.level -= 1
        elif not pays:
            return True
        elif not add_level(walk):
            return False


cdef inline void record(Descent* descent, double loss) noexcept nogil:
    descent.loss = loss
    if descent.steps == 0:
        descent.first_loss = loss
    if descent.history != NULL:
        descent.history[descent.steps] = loss


cdef Status walk_down(Walk* walk, double total, Descent* descent) noexcept nogil:
    cdef double rate = descent.rate / total, speed = INFINITY
    cdef Py_ssize_t work = 0
    cdef Level* level
    descent.steps = 0
    while True:
        if not choose_level(walk, speed):
            return CANCELLED
        level = walk.level
        if level.points.count <= CHUNK:
            walk.kernels.hinge_sums(&level.points, walk.theta, 0, walk.sums)
        elif not sum_chunks(walk, False, walk.sums):
            return CANCELLED
        if descent.history != NULL or not 0 < descent.steps < descent.max_steps:
            record(descent, current_loss(walk) / total)
        if descent.steps == descent.max_steps:
            break
        speed = take_step(walk, rate)
        if not 0 < speed < INFINITY:
            record(descent, current_loss(walk) / total)
            break
        level.slack -= speed
        descent.steps += 1

        work += (level.points.count + FEW_POINTS) * walk.terms
        if work > WORK_PER_POLL:
            work = 0
            if should_stop(walk.control):
                return CANCELLED
    return OK if isfinite(descent.loss) else DIVERGED


cdef Status descend_hinge(
    const Points* points, double total, Descent* descent, double* theta, Control* control
) noexcept nogil:
    cdef Py_ssize_t terms = points.terms, width = terms + 1, depth
    cdef Arena arena = new_arena()
    cdef Walk walk
    walk.kernels, walk.control, walk.terms, walk.theta = polynomial_kernels(), control, terms, theta
    walk.sums = take_doubles(&arena, width)
    walk.parts = take_doubles(&arena, chunks_in(points) * width)
    walk.near = <uint16_t*> take(&arena, whole_groups(points.count), sizeof(uint16_t))
    walk.near_counts = take_indices(&arena, chunks_in(points))
    cdef double* vectors = take_doubles(&arena, MAX_LEVELS * 2 * width)
    # Each level is at most half of the one around it.
    cdef double* spare = take_doubles(&arena, arrays_of(points) * points.count)

    cdef Status status = NO_MEMORY
    if not arena.failed:
        memset(theta, 0, terms * sizeof(double))
        memset(vectors, 0, 2 * width * sizeof(double))
        walk.level = walk.levels
        walk.level[0] = Level(points[0], NULL, NULL, INFINITY, INFINITY, FIRST_RADIUS, spare)
        for depth in range(MAX_LEVELS):
            walk.levels[depth].anchor = vectors + 2 * depth * width
            walk.levels[depth].settled = walk.levels[depth].anchor + width
        status = walk_down(&walk, total, descent)
    close_arena(&arena)
    return status


cdef Status slide_down(
    const double* factor, Py_ssize_t terms, Descent* descent, double* theta, double* residual,
    Control* control,
) noexcept nogil:
    cdef Py_ssize_t width = terms + 1, steps_per_poll = 1 + WORK_PER_POLL // (width * width), j
    cdef double moved
    cdef bint moves = True
    memset(theta, 0, terms * sizeof(double))
    descent.steps = 0
    while moves:
        memcpy(residual, factor + terms * width, width * sizeof(double))
        for j in range(terms):
            add_scaled(residual, -theta[j], factor + j * width, j + 1)
        record(descent, dot(residual, residual, width))
        if not isfinite(descent.loss):
            return DIVERGED
        if descent.steps == descent.max_steps:
            break
        moves = False
        for j in range(terms):
            moved = theta[j] + 2 * descent.rate * dot(factor + j * width, residual, j + 1)
            moves |= moved != theta[j]
            theta[j] = moved
        descent.steps += moves
        if descent.steps % steps_per_poll == 0 and should_stop(control):
            return CANCELLED
    return OK


cdef Status descend_squares(
    const double* factor, Py_ssize_t terms, Descent* descent, double* theta, Control* control
) noexcept nogil:
    cdef Arena arena = new_arena()
    cdef double* residual = take_doubles(&arena, terms + 1)
    if arena.failed:
        return NO_MEMORY
    cdef Status status = slide_down(factor, terms, descent, theta, residual, control)
    close_arena(&arena)
    return status
