"""Mehrotra's predictor-corrector for  min ½ wᵀDw + qᵀw + Σ c_k max(0, r_k − a_kᵀw).

Eliminating each row's multiplier and slacks leaves the normal equations (D + AᵀΘA) Δw = g, one
small matrix for each iteration. A row's barrier is weighted by its cost, up to a cap, so a row
of weight two takes the same path as two copies of it. Every iterate is feasible in the primal.
"""

from libc.math cimport INFINITY, fabs, isfinite, sqrt
from libc.string cimport memcpy, memset

from ...kernels.algebra cimport Strip, algebra
from ...kernels.interior cimport (
    REST,
    SHARE,
    SHARE_STEP,
    STATE_COLUMNS,
    Reach,
    Standing,
    State,
    interior,
)
from ...runtime.arena cimport Arena, close_arena, new_arena, take_doubles
from ...runtime.control cimport report, should_stop
from ...runtime.status cimport (
    CANCELLED,
    DIVERGED,
    ITERATION_LIMIT,
    NO_MEMORY,
    OK,
    OVERFLOWED,
    STALLED,
    has_result,
)
from ..hinge_sum cimport PANEL
from ..linalg cimport cholesky, solve_cholesky
from .frame cimport (
    Frame,
    add_curvature,
    add_step,
    convert_gradient,
    new_frame,
    noise_in_shortfall,
    whiten,
)
from .sweep cimport MAXIMA, Panel, Visit, add_weighted_rows, find_shortfalls, store_rows, sweep


cdef enum:
    MOST_ITERATIONS = 400
    MOST_FRAMES = 4
    HEAD = 8  # totals before the vectors: the maxima, and a Standing or the rest of a Reach

cdef double ROUGH_ERROR = 0.1
cdef double HIDDEN_ERROR = 1e-4  # of the objective; the noise is a generous bound
cdef double LEAST_PACE = 0.07  # of a warm start's recent steps
cdef double BARRIER_RANGE = 32  # beyond it, light rows would block steps that they cannot steer
cdef double DAMPING = 4e-15  # of the normal matrix's diagonal, for directions that rounding hides


cdef struct Path:
    const Sweeper* sweeper
    const Part* part
    Rows rows
    Py_ssize_t columns
    double* states
    double* w
    Frame frame
    double* step  # in the frame, as are the three below
    double* gradient  # the predictor's right-hand side
    double* drag  # the damping, in units of imbalance
    double* normal  # HEAD totals, the matrix, and two sums of rows
    double* pulls  # HEAD totals and two sums of rows
    double* multipliers
    double cap  # on the weight of a row's barrier
    double barrier  # the sum of those weights
    double padding  # of the slacks, until the first pass has set them
    double unit  # of shortfall: that padding
    double primal_step
    double dual_step
    double mu
    double bend  # the weight of the corrector's second-order term
    double objective
    double imbalance  # the largest relative item of Dw + q − Σ multiplier·a


cdef inline State state_of(const Path* path, const Panel* panel) noexcept nogil:
    cdef double* values = path.states + panel.first * STATE_COLUMNS
    return State(values, PANEL, panel.length, panel.cost, path.cap)


cdef inline double* find_changes(const Path* path, const Panel* panel) noexcept nogil:
    memset(panel.scratch, 0, panel.length * sizeof(double))
    algebra().add_combination(panel.scratch, 1, path.step, panel.columns, panel.length)
    return panel.scratch


cdef void visit_to_gauge(void* context, const Panel* panel, double* totals) noexcept nogil:
    cdef const Path* path = <const Path*> context
    cdef double barrier = 0, size = 0, dearest = 0, cheapest = INFINITY
    cdef Py_ssize_t i
    find_shortfalls(panel, path.w, panel.scratch)
    for i in range(panel.count):
        barrier += min(panel.cost[i], path.cap)
        size += panel.cost[i] * fabs(panel.scratch[i])
        dearest = max(dearest, panel.cost[i])
        cheapest = min(cheapest, panel.cost[i] if panel.cost[i] > 0 else INFINITY)
    totals[0], totals[1] = max(totals[0], dearest), max(totals[1], 1 / cheapest)
    totals[MAXIMA] += barrier
    totals[MAXIMA + 1] += size


cdef void visit_to_weigh(void* context, const Panel* panel, double* totals) noexcept nogil:
    cdef const Path* path = <const Path*> context
    cdef State state = state_of(path, panel)
    cdef Py_ssize_t row = 0, columns = path.columns, band
    if path.padding > 0:
        find_shortfalls(panel, path.w, panel.scratch)
        interior().start(state, panel.scratch, path.padding)
    else:
        interior().advance(state, path.primal_step, path.dual_step)
    interior().weigh(
        state, panel.columns, panel.threshold, panel.scratch, <Standing*> (totals + MAXIMA)
    )
    while row < columns + 2:
        band = min(4, columns + 2 - row)
        algebra().add_products(
            totals + HEAD + row * columns,
            columns,
            1,
            Strip(panel.scratch + row * PANEL, band, PANEL),
            Strip(panel.columns.values, min(row + band, columns), PANEL),
            panel.length,
        )
        row += band


cdef void visit_to_predict(void* context, const Panel* panel, double* totals) noexcept nogil:
    cdef const Path* path = <const Path*> context
    cdef double* weights = panel.scratch + PANEL
    interior().predict(state_of(path, panel), find_changes(path, panel), weights, <Reach*> totals)
    add_weighted_rows(totals + HEAD, panel, weights, 2)


cdef void visit_to_correct(void* context, const Panel* panel, double* totals) noexcept nogil:
    cdef const Path* path = <const Path*> context
    interior().correct(
        state_of(path, panel), find_changes(path, panel), path.mu, path.bend, <Reach*> totals
    )


cdef inline bint costs_nothing(const Path* path) noexcept nogil:
    """Then w is optimal as it stands, and every multiplier is zero."""
    return path.objective == 0 and path.part.floor == 0


cdef void visit_to_round(void* context, const Panel* panel, double* totals) noexcept nogil:
    """A share that the predictor would more than halve is on its way to zero, at any scale."""
    cdef const Path* path = <const Path*> context
    cdef const double* state = state_of(path, panel).values
    cdef double share, rest, step, kept = not costs_nothing(path)
    cdef Py_ssize_t i, row
    for i in range(panel.count):
        share, rest = state[SHARE * PANEL + i], state[REST * PANEL + i]
        step = state[SHARE_STEP * PANEL + i]
        share = (step > -0.5 * share) * min(share + step + (step >= 0.5 * rest), 1.0)
        row = panel.first + i if path.rows.index == NULL else path.rows.index[panel.first + i]
        path.multipliers[row] = kept * share * panel.cost[i]


cdef inline bint visit(
    Path* path, Visit job, double cycles, double* totals, Py_ssize_t size
) noexcept nogil:
    return sweep(path.sweeper, &path.rows, job, path, cycles, totals, size)


cdef bint choose_start(Path* path, bint warm) noexcept nogil:
    cdef const Part* part = path.part
    cdef double* totals = path.pulls
    cdef double spread, pull
    cdef Py_ssize_t j
    path.cap = INFINITY
    for _ in range(2):
        if not visit(path, visit_to_gauge, 8, totals, HEAD):
            return False
        path.cap = BARRIER_RANGE / totals[1] if totals[1] > 0 else 1
        if totals[0] <= path.cap:
            break
    path.barrier = totals[MAXIMA] if totals[MAXIMA] > 0 else 1
    path.padding = (0.7 if warm else 1) * totals[MAXIMA + 1] / path.barrier
    if path.padding == 0:
        # With every r zero, only the curvature says how large aᵀw may grow.
        for j in range(path.columns):
            if part.curvature[j] > 0:
                spread = sqrt(part.squares[j])
                pull = 0.01 * path.barrier * spread + fabs(part.slope[j])
                path.padding += spread * pull / part.curvature[j]
    if path.padding == 0:
        path.padding = 1
    path.unit = path.padding
    return True


cdef bint linearise(Path* path) noexcept nogil:
    """Takes the pending step, and builds the normal equations where it lands."""
    cdef const Part* part = path.part
    cdef Py_ssize_t j, columns = path.columns
    cdef double* matrix = path.normal + HEAD
    cdef const double* pull = matrix + columns * columns
    cdef const double* balance = pull + columns
    cdef const Standing* standing = <const Standing*> (path.normal + MAXIMA)
    cdef double* slope = path.gradient
    cdef double scale, beyond_noise, cycles = 14 + columns * (1.5 + columns / 12.0)
    cdef Py_ssize_t size = HEAD + (columns + 2) * columns
    if not visit(path, visit_to_weigh, cycles, path.normal, size):
        return False
    path.padding = path.primal_step = path.dual_step = path.imbalance = 0
    path.objective = part.constant + standing.loss
    for j in range(columns):
        path.step[j] = part.curvature[j] * path.w[j] + part.slope[j]
        path.objective += 0.5 * (path.step[j] + part.slope[j]) * path.w[j]
    convert_gradient(&path.frame, path.step, slope)
    add_curvature(&path.frame, part.curvature, standing.share / path.unit, matrix)
    for j in range(columns):
        scale = standing.share * sqrt(path.frame.squares[j]) + fabs(slope[j]) + fabs(balance[j])
        if path.frame.changes == 0:
            scale = max(scale + fabs(part.slope[j]), sqrt(part.curvature[j] * standing.gap))
        scale = max(scale, 1e-300)
        beyond_noise = fabs(balance[j] - slope[j]) - standing.share * path.frame.noise[j]
        path.imbalance = max(path.imbalance, beyond_noise / scale)
        path.gradient[j] = pull[j] + (balance[j] - slope[j])
        path.drag[j] = DAMPING * matrix[j * (columns + 1)] / scale
        matrix[j * (columns + 1)] *= 1 + DAMPING
    return cholesky(matrix, columns, columns, 0.25 * DAMPING, path.sweeper.control) >= 0


cdef double solve_predictor(Path* path) noexcept nogil:
    """Returns the imbalance that the damping leaves in this step."""
    cdef Py_ssize_t j, columns = path.columns
    cdef double left = 0
    memcpy(path.step, path.gradient, columns * sizeof(double))
    solve_cholesky(path.normal + HEAD, columns, columns, path.step)
    for j in range(columns):
        left = max(left, path.drag[j] * fabs(path.step[j]))
    return left


cdef bint predict(Path* path, double tolerance, bint may_whiten) noexcept nogil:
    """First changes coordinates if the step needs a direction that rounding hides in these."""
    if not linearise(path):
        return False
    cdef bint hidden = solve_predictor(path) > max(0.01 * path.imbalance, 0.1 * tolerance)
    if hidden and may_whiten and path.imbalance < 1e-3:
        if not whiten(&path.frame, path.sweeper, &path.rows, path.normal + HEAD):
            return False
        return predict(path, tolerance, False)
    return visit(path, visit_to_predict, 8 + path.columns, path.pulls, HEAD + 2 * path.columns)


cdef bint correct(Path* path, double gap, bint in_step) noexcept nogil:
    """Aims at a μ that suits the predictor's progress, and chooses the step's length."""
    cdef Py_ssize_t j, columns = path.columns
    cdef Reach* reach = <Reach*> path.pulls
    cdef const double* pulls = path.pulls + HEAD
    cdef double primal = 1 / max(reach.primal, 1.0), dual = 1 / max(reach.dual, 1.0)
    cdef double cross = (dual - primal) * reach.linear + primal * dual * reach.quadratic
    cdef double left = min(max(1 - primal + cross / gap, 1e-3), 1.0)  # of the gap
    path.mu = left * left * left * gap / (2 * path.barrier)
    path.bend = min(1.0, 2 * sqrt(primal * dual))
    for j in range(columns):
        path.step[j] = path.gradient[j] + path.mu * pulls[j] + path.bend * pulls[columns + j]
    solve_cholesky(path.normal + HEAD, columns, columns, path.step)
    if not visit(path, visit_to_correct, 6 + columns, path.pulls, HEAD):
        return False
    cdef double caution = max(0.99, 1 - left)
    path.primal_step = caution / max(reach.primal, caution)
    path.dual_step = caution / max(reach.dual, caution)
    if in_step:
        path.primal_step = path.dual_step = min(path.primal_step, path.dual_step)
    return True


cdef bint is_finite(const double* values, Py_ssize_t count) noexcept nogil:
    return isfinite(algebra().dot(values, values, count))


cdef bint is_lost_in_rounding(const Path* path, double size) noexcept nogil:
    """Whether w is so large that an imbalance which passed as noise could hide a better answer."""
    cdef const Standing* standing = <const Standing*> (path.normal + MAXIMA)
    return standing.share * noise_in_shortfall(&path.frame, path.w) > HIDDEN_ERROR * size


cdef Status iterate(Path* path, Goal goal, Optimum* out, Outcome* outcome) noexcept nogil:
    cdef const Standing* standing = <const Standing*> (path.normal + MAXIMA)
    cdef double first_gap = 0, pace = 0.5, size, error
    cdef bint may_whiten
    cdef int iteration
    for iteration in range(MOST_ITERATIONS + 1):
        may_whiten = iteration > 0 and path.rows.stored != NULL and path.frame.changes < MOST_FRAMES
        if not predict(path, goal.tolerance, may_whiten) or should_stop(path.sweeper.control):
            return CANCELLED
        if not (isfinite(standing.gap + path.objective) and is_finite(path.step, path.columns)):
            return DIVERGED if iteration else OVERFLOWED
        first_gap = first_gap if iteration else standing.gap
        out.objective, outcome.undecided = path.objective, (<Reach*> path.pulls).undecided
        if path.objective < path.part.floor or path.objective < -1e30 * first_gap - 1e30:
            return DIVERGED
        # An objective that tends to zero is measured against the terms that cancel in it.
        size = 1e-6 * (standing.threshold + standing.share * path.unit)
        size = max(fabs(path.objective), size, 1e-24 * first_gap, 1e-300)
        error = max(standing.gap / size, 0.1 * path.imbalance)
        report(path.sweeper.control, "interior point", out.iterations, error)
        if error <= goal.tolerance or costs_nothing(path):
            return STALLED if is_lost_in_rounding(path, size) else OK
        if max(error, path.imbalance) <= ROUGH_ERROR and outcome.undecided < goal.rough_rows:
            outcome.rough = True
            return OK
        if out.iterations == goal.last_iteration:
            return ITERATION_LIMIT
        if standing.gap < 1e-6 * goal.tolerance * size or iteration == MOST_ITERATIONS:
            break
        # Steps of two lengths are quicker, but with curvature they leave an imbalance.
        if not correct(path, standing.gap, standing.gap < size * min(1e-4, 0.1 * path.imbalance)):
            return CANCELLED
        pace += 0.25 * (path.dual_step - pace)
        if goal.warm and pace < LEAST_PACE and path.imbalance > 1e-3:
            return DIVERGED
        add_step(&path.frame, path.w, path.primal_step, path.step)
        out.iterations += 1
    return STALLED


cdef Status follow_path(
    const Sweeper* sweeper, const Part* part, Goal goal, Optimum* out, Outcome* outcome
) noexcept nogil:
    cdef Arena arena = new_arena()
    cdef Py_ssize_t columns = sweeper.problem.columns
    cdef Status status = CANCELLED
    cdef Path path
    path.sweeper, path.part, path.rows, path.columns = sweeper, part, part.rows, columns
    path.w, path.multipliers, outcome.rough = out.w, out.multipliers, False
    path.states = take_doubles(&arena, (part.rows.count + PANEL) * STATE_COLUMNS)
    path.step = take_doubles(&arena, columns)
    path.gradient = take_doubles(&arena, columns)
    path.drag = take_doubles(&arena, columns)
    path.frame = new_frame(columns, part.squares, &arena)
    path.normal = take_doubles(&arena, path_totals(columns))
    path.pulls = take_doubles(&arena, HEAD + 2 * columns)
    if path.rows.stored == NULL and not store_rows(sweeper, &path.rows, &arena):
        status = CANCELLED
    elif arena.failed:
        status = NO_MEMORY
    elif choose_start(&path, goal.warm):
        status = iterate(&path, goal, out, outcome)
    if has_result(status) and out.multipliers != NULL and not outcome.rough:
        if not visit(&path, visit_to_round, 6, path.pulls, 0):
            status = CANCELLED
    close_arena(&arena)
    return status
