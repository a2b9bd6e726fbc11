"""Solves the dual in dual.pxd a few hundred variables at a time.

A round picks a working set of the worst violators, solves it by SMO, and updates every residual
with one product of kernel tiles and the moves. Once many variables look settled at a bound, the
others are solved on their own as a smaller level, by the same method; the settled ones catch up in
one product when that level returns, and are let back in if they then violate.
"""

from libc.math cimport INFINITY, isfinite, sqrt
from libc.string cimport memcpy, memset

from ..kernels.function cimport PRECOMPUTED
from ..kernels.scans cimport SCAN_UNIT, Buckets, scan_kernels
from ..kernels.tiles cimport round_up
from ..runtime.arena cimport Arena, close_arena, new_arena, take_doubles, take_zeroed
from ..runtime.control cimport report, should_stop
from ..runtime.status cimport CANCELLED, ITERATION_LIMIT, NO_MEMORY, OK, OVERFLOWED, STALLED
from .dual cimport can_fall, can_rise
from .kernel_rows cimport (
    KernelRows,
    apply_moves,
    cache_is_stale,
    close_kernel_rows,
    drop_cache,
    new_kernel_rows,
    offer_cache,
    rounding_of_moves,
    worth_batching,
    worth_keeping,
)
from .level cimport copy_down, copy_up, new_level
from .smo cimport Goal, solve_block


cdef enum:
    SAMPLE = 256
    MOST_WORKING = 1024
    DIRECT_SIZE = 1536

# Each of these was measured, and its optimum is broad.
cdef double KEPT_SHARE = 0.6  # of a working set, for the last one's free variables
cdef double BLOCK_REDUCTION = 0.3  # of the violation, at which a working set is left
cdef double LEVEL_REDUCTION = 0.03  # and at which a smaller level is
cdef double BAND = 0.2  # of the violation, around the bias, in which variables are unsettled
cdef double SHRINK_BELOW = 0.65  # the share of unsettled variables


cdef struct Solver:
    Plan* plan
    KernelRows rows
    Control* control
    Py_ssize_t direct_size  # a level this small is one working set
    Py_ssize_t least_working
    Py_ssize_t most_working


cdef struct Survey:
    Buckets buckets[2][2]  # by group, then rising and falling
    double highest[2]  # of the residuals that can rise
    double lowest[2]  # of those that can fall
    double violation


cdef struct Round:
    Level* level
    Level working
    Py_ssize_t wanted  # variables in the next working set
    char* chosen
    Survey survey


cdef inline int group_of(const Solver* solver, double bound) noexcept nogil:
    return solver.plan.split and bound < 0


cdef double largest(const Buckets* buckets) noexcept nogil:
    cdef double most = -INFINITY
    cdef Py_ssize_t k
    for k in range(buckets.count):
        most = max(most, (<double*> buckets.best)[k])
    return most


cdef void take_survey(const Solver* solver, Round* state, Py_ssize_t places) noexcept nogil:
    """Finds the violation, and a candidate for each of so many places in the working set."""
    cdef Survey* survey = &state.survey
    cdef Level* level = state.level
    cdef int groups = 1 + solver.plan.split, group
    cdef Py_ssize_t count = max(places // (2 * groups) // 8 * 8, 8)
    survey.violation = 0
    for group in range(groups):
        survey.buckets[group][0].count = survey.buckets[group][1].count = count
        scan_kernels(False).fill_buckets(
            level.residual,
            level.beta,
            level.bound,
            level.size,
            1 - 2 * group if solver.plan.split else 0,
            survey.buckets[group],
        )
        survey.highest[group] = largest(&survey.buckets[group][0])
        survey.lowest[group] = -largest(&survey.buckets[group][1])
        survey.violation = max(survey.violation, survey.highest[group] - survey.lowest[group])


cdef inline bint is_free(const Level* level, Py_ssize_t i) noexcept nogil:
    return level.beta[i] != 0 and level.beta[i] != level.bound[i]


cdef Py_ssize_t keep_free(Round* state) noexcept nogil:
    """Keeps the newest free variables of the last working set, which damps zigzags between sets."""
    cdef Level* working = &state.working
    cdef Py_ssize_t count = 0, i
    for i in range(working.size):
        working.origin[count] = working.origin[i]
        count += is_free(state.level, working.origin[i])
    cdef Py_ssize_t kept = min(count, <Py_ssize_t> (state.wanted * KEPT_SHARE))
    for i in range(kept):
        working.origin[i] = working.origin[count - kept + i]
    working.size = kept
    return kept


cdef void add_violators(const Solver* solver, Round* state) noexcept nogil:
    cdef const Survey* survey = &state.survey
    cdef const Buckets* buckets
    cdef Level* working = &state.working
    cdef Py_ssize_t k, i
    cdef double least
    cdef int group, side
    for k in range(working.size):
        state.chosen[working.origin[k]] = True
    for k in range(survey.buckets[0][0].count):
        for group in range(1 + solver.plan.split):
            for side in range(2):
                buckets = &survey.buckets[group][side]
                least = -survey.highest[group] if side else survey.lowest[group]
                i = <Py_ssize_t> (<double*> buckets.where)[k] + k
                if (<double*> buckets.best)[k] > least and not state.chosen[i]:
                    state.chosen[i], working.origin[working.size] = True, i
                    working.size += 1
    for k in range(working.size):
        state.chosen[working.origin[k]] = False


cdef Status run_smo(
    Solver* solver, Level* block, double tol, double reduction, bint alone
) noexcept nogil:
    cdef Plan* plan = solver.plan
    cdef int64_t allowed = plan.most_steps - plan.steps
    cdef Goal goal = Goal(plan.split, tol, reduction, allowed)
    cdef Status status = solve_block(&solver.rows, block, &goal, alone)
    plan.steps += allowed - goal.steps_left
    return STALLED if status == OK and goal.steps_left == allowed else status


cdef Status solve_working_set(Solver* solver, Round* state, double tol) noexcept nogil:
    cdef Level* working = &state.working
    cdef Py_ssize_t moved = 0, i
    cdef Status status = offer_cache(&solver.rows, state.level)
    add_violators(solver, state)
    copy_down(state.level, working)
    if status == OK:
        status = run_smo(solver, working, 0.8 * tol, BLOCK_REDUCTION, False)
    if status != OK:
        return status
    for i in range(working.size):
        state.level.beta[working.origin[i]] = working.beta[i]
        moved += working.beta[i] != working.before[i]
    state.wanted = min(max(4 * moved, solver.least_working), solver.most_working)
    return apply_moves(&solver.rows, working, state.level)


cdef Status solve_whole(Solver* solver, Level* level, double tol) noexcept nogil:
    """SMO on a copy, since a level's `before` belongs to its parent."""
    cdef Arena arena = new_arena()
    cdef Level block = level[0]
    cdef Status status = NO_MEMORY
    block.before = take_doubles(&arena, level.size)
    if not arena.failed:
        memcpy(block.before, level.beta, level.size * sizeof(double))
        status = run_smo(solver, &block, 0.98 * tol, 1e-4 if solver.plan.single else 1e-12, True)
        level.drift = block.drift
    close_arena(&arena)
    return status


cdef struct Band:
    double rise_above[2]
    double fall_below[2]


cdef inline bint is_unsettled(
    const Solver* solver, const Level* level, const Band* band, Py_ssize_t i
) noexcept nogil:
    cdef int group = group_of(solver, level.bound[i])
    return (
        can_rise(level.beta[i], level.bound[i]) & (level.residual[i] > band.rise_above[group])
    ) | (can_fall(level.beta[i], level.bound[i]) & (level.residual[i] < band.fall_below[group]))


cdef Band find_band(const Solver* solver, const Round* state) noexcept nogil:
    """A variable at a bound is settled if it is well clear of the bias, on its own side."""
    cdef const Level* working = &state.working
    cdef const Survey* survey = &state.survey
    cdef double total, count, bias
    cdef Band band
    cdef Py_ssize_t k, i
    cdef int group
    memset(&band, 0, sizeof(band))
    for group in range(1 + solver.plan.split):
        total, count = 0.5 * (survey.highest[group] + survey.lowest[group]), 1
        for k in range(working.size):
            i = working.origin[k]
            if group_of(solver, state.level.bound[i]) == group:
                total, count = total + state.level.residual[i], count + 1
        bias = total / count
        band.rise_above[group] = bias - BAND * survey.violation
        band.fall_below[group] = bias + BAND * survey.violation
    return band


cdef bint worth_shrinking(
    const Solver* solver, const Level* level, const Band* band
) noexcept nogil:
    cdef Py_ssize_t unsettled = 0, k
    for k in range(SAMPLE):
        unsettled += is_unsettled(solver, level, band, k * level.size // SAMPLE)
    return unsettled <= SHRINK_BELOW * SAMPLE


cdef Status solve_unsettled(
    Solver* solver, Round* state, const Band* band, double tol, Arena* arena
) noexcept nogil:
    cdef Level* level = state.level
    cdef Py_ssize_t count = 0, i
    for i in range(level.size):
        state.chosen[i] = is_unsettled(solver, level, band, i)
        count += state.chosen[i]
    cdef Level active = new_level(count, arena), settled = new_level(level.size - count, arena)
    cdef Level* side
    if arena.failed:
        return NO_MEMORY
    active.size = settled.size = 0
    for i in range(level.size):
        side = &active if state.chosen[i] else &settled
        side.origin[side.size] = i
        side.size += 1
    memset(state.chosen, 0, level.size)
    if not 2 <= count <= 0.9 * level.size:  # the sample misled
        return STALLED
    copy_down(level, &active)
    copy_down(level, &settled)
    if cache_is_stale(&solver.rows.cache):
        drop_cache(&solver.rows)  # shorter rows will go further

    cdef int64_t steps = solver.plan.steps
    cdef Status status = solve_level(solver, &active, tol, state.wanted)
    if status > STALLED:
        return status
    status = apply_moves(&solver.rows, &active, &settled)
    copy_up(&active, level)
    copy_up(&settled, level)
    return STALLED if status == OK and solver.plan.steps == steps else status


cdef Status advance(Solver* solver, Round* state, double tol) noexcept nogil:
    cdef Arena arena = new_arena()
    cdef Status status = STALLED
    cdef Band band
    cdef double enough = LEVEL_REDUCTION * state.survey.violation
    if state.level.size <= solver.direct_size:
        return solve_whole(solver, state.level, tol)
    if solver.plan.shrinking:
        band = find_band(solver, state)
        if worth_shrinking(solver, state.level, &band):
            status = solve_unsettled(
                solver, state, &band, tol if enough < 2 * tol else enough, &arena
            )
            close_arena(&arena)
    return solve_working_set(solver, state, tol) if status == STALLED else status


cdef Status run_rounds(Solver* solver, Round* state, double tol) noexcept nogil:
    cdef Status status = OK
    while status == OK:
        take_survey(solver, state, state.wanted - keep_free(state))
        report(solver.control, "smo", solver.plan.steps, state.survey.violation)
        if not isfinite(state.survey.violation):
            return OVERFLOWED
        if state.survey.violation <= tol:
            return OK
        if solver.plan.steps >= solver.plan.most_steps:
            return ITERATION_LIMIT
        if should_stop(solver.control):
            return CANCELLED
        status = advance(solver, state, tol)
    return status


cdef Status solve_level(Solver* solver, Level* level, double tol, Py_ssize_t wanted) noexcept nogil:
    cdef Arena arena = new_arena()
    cdef Py_ssize_t span = round_up(solver.most_working // 2, SCAN_UNIT), k
    cdef double* room = take_doubles(&arena, 8 * span)
    cdef Status status = NO_MEMORY
    cdef Round state
    state.level, state.wanted = level, wanted
    state.working = new_level(solver.most_working, &arena)
    state.working.size = 0
    state.chosen = <char*> take_zeroed(&arena, level.size, 1)
    if not arena.failed:
        for k in range(4):
            state.survey.buckets[k // 2][k % 2] = Buckets(
                0, room + 2 * k * span, room + (2 * k + 1) * span
            )
        status = run_rounds(solver, &state, tol)
    if solver.rows.cache.owner == level:
        drop_cache(&solver.rows)
    close_arena(&arena)
    return status


cdef void choose_sizes(Solver* solver) noexcept nogil:
    cdef Py_ssize_t least = 512, most = MOST_WORKING, direct = DIRECT_SIZE
    if solver.plan.points.kernel.kind == PRECOMPUTED:  # each value of a block is a cache miss
        least, most = 128, 256
    elif worth_batching(solver.plan.points):  # every row of a block is paid for, used or not
        least, most, direct = 192, 512, 384
    cdef Py_ssize_t affordable = max(<Py_ssize_t> sqrt(min(solver.plan.memory, 1e9) / 12), 64)
    solver.least_working, solver.most_working = min(least, affordable), min(most, affordable)
    solver.direct_size = min(direct, affordable)


cdef Status decompose(Plan* plan, Level* top, Control* control) noexcept nogil:
    cdef Arena arena = new_arena()
    cdef Solver solver
    solver.plan, solver.control = plan, control
    choose_sizes(&solver)
    solver.rows = new_kernel_rows(
        plan.points,
        plan.single,
        min(max(solver.most_working, solver.direct_size), top.size),
        plan.memory,
        &arena,
        control,
    )
    cdef Status status = NO_MEMORY if arena.failed else apply_moves(&solver.rows, top, top)
    if status == OK:
        status = solve_level(&solver, top, plan.tol, solver.least_working)
    top.drift += rounding_of_moves(&solver.rows, top, True)
    close_kernel_rows(&solver.rows)
    close_arena(&arena)
    return status


cdef double memory_wanted(const Points* points, Py_ssize_t size) noexcept nogil:
    cdef double block = min(size + 64, <Py_ssize_t> DIRECT_SIZE)
    cdef double kept = min(size, 2000 + size // 8) if worth_keeping(points) else 0
    return 12 * block * block + 4 * kept * size
