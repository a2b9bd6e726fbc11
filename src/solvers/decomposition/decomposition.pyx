"""Solves the dual in dual.pxd a few hundred variables at a time.

A round picks a working set of the worst violators, solves it by SMO, and updates every residual
with one product of kernel tiles and the moves. Once many variables look settled at a bound, the
others are solved on their own as a smaller level, by the same method; the settled ones catch up in
one product when that level returns, and are let back in if they then violate.
"""

from libc.math cimport isfinite, sqrt
from libc.string cimport memcpy

from ...kernels.function cimport PRECOMPUTED
from ...runtime.arena cimport Arena, close_arena, new_arena, take_doubles
from ...runtime.control cimport report, should_stop
from ...runtime.status cimport CANCELLED, ITERATION_LIMIT, NO_MEMORY, OK, OVERFLOWED, STALLED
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
from .level cimport copy_down, copy_up
from .selection cimport Selection, fill_working_set, new_selection, split_settled, survey
from .smo cimport Goal, solve_block


cdef enum:
    MOST_WORKING = 1024
    DIRECT_SIZE = 1536

# The share of its first violation at which a working set, and a smaller level, is left.
cdef double BLOCK_REDUCTION = 0.3
cdef double LEVEL_REDUCTION = 0.03


cdef struct Solver:
    Plan* plan
    KernelRows rows
    Control* control
    Py_ssize_t direct_size  # a level this small is one working set
    Py_ssize_t least_working
    Py_ssize_t most_working


cdef Status run_smo(
    Solver* solver, Level* block, double tol, double reduction, bint alone
) noexcept nogil:
    cdef Plan* plan = solver.plan
    cdef int64_t allowed = plan.most_steps - plan.steps
    cdef Goal goal = Goal(plan.split, tol, reduction, allowed)
    cdef Status status = solve_block(&solver.rows, block, &goal, alone)
    plan.steps += allowed - goal.steps_left
    return STALLED if status == OK and goal.steps_left == allowed else status


cdef Status solve_working_set(Solver* solver, Selection* selection, double tol) noexcept nogil:
    cdef Level* working = &selection.working
    cdef Py_ssize_t moved = 0, i
    cdef Status status = offer_cache(&solver.rows, selection.level)
    fill_working_set(selection)
    if status == OK:
        status = run_smo(solver, working, 0.8 * tol, BLOCK_REDUCTION, False)
    if status != OK:
        return status
    for i in range(working.size):
        selection.level.beta[working.origin[i]] = working.beta[i]
        moved += working.beta[i] != working.before[i]
    selection.wanted = min(max(4 * moved, solver.least_working), solver.most_working)
    return apply_moves(&solver.rows, working, selection.level)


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


cdef Status solve_unsettled(
    Solver* solver, Selection* selection, double tol, Arena* arena
) noexcept nogil:
    """STALLED if too few variables are settled, or if the others do not move."""
    cdef double enough = LEVEL_REDUCTION * selection.violation
    cdef int64_t steps = solver.plan.steps
    cdef Level active, settled
    if not split_settled(selection, &active, &settled, arena):
        return NO_MEMORY if arena.failed else STALLED
    copy_down(selection.level, &active)
    copy_down(selection.level, &settled)
    if cache_is_stale(&solver.rows.cache):
        drop_cache(&solver.rows)  # shorter rows will go further
    cdef Status status = solve_level(
        solver, &active, tol if enough < 2 * tol else enough, selection.wanted
    )
    if status > STALLED:
        return status
    status = apply_moves(&solver.rows, &active, &settled)
    copy_up(&active, selection.level)
    copy_up(&settled, selection.level)
    return STALLED if status == OK and solver.plan.steps == steps else status


cdef Status advance(Solver* solver, Selection* selection, double tol) noexcept nogil:
    cdef Arena arena = new_arena()
    cdef Status status = STALLED
    if selection.level.size <= solver.direct_size:
        return solve_whole(solver, selection.level, tol)
    if solver.plan.shrinking:
        status = solve_unsettled(solver, selection, tol, &arena)
        close_arena(&arena)
    return solve_working_set(solver, selection, tol) if status == STALLED else status


cdef Status run_rounds(Solver* solver, Selection* selection, double tol) noexcept nogil:
    cdef Status status = OK
    while status == OK:
        survey(selection)
        report(solver.control, "smo", solver.plan.steps, selection.violation)
        if not isfinite(selection.violation):
            return OVERFLOWED
        if selection.violation <= tol:
            return OK
        if solver.plan.steps >= solver.plan.most_steps:
            return ITERATION_LIMIT
        if should_stop(solver.control):
            return CANCELLED
        status = advance(solver, selection, tol)
    return status


cdef Status solve_level(Solver* solver, Level* level, double tol, Py_ssize_t wanted) noexcept nogil:
    cdef Arena arena = new_arena()
    cdef Selection selection = new_selection(
        level, solver.plan.split, wanted, solver.most_working, &arena
    )
    cdef Status status = NO_MEMORY if arena.failed else run_rounds(solver, &selection, tol)
    if solver.rows.cache.owner == level:
        drop_cache(&solver.rows)
    close_arena(&arena)
    return status


cdef void choose_sizes(Solver* solver, Py_ssize_t variables) noexcept nogil:
    cdef Py_ssize_t least = 512, most = MOST_WORKING, direct = DIRECT_SIZE
    if solver.plan.points.kernel.kind == PRECOMPUTED:  # each value of a block is a cache miss
        least, most = 96, 256
    elif worth_batching(solver.plan.points):  # every row of a block is paid for, used or not
        least = min(max(variables // 48, 80), 256)
        most, direct = 5 * least // 2, 384
    cdef Py_ssize_t affordable = max(<Py_ssize_t> sqrt(min(solver.plan.memory, 1e9) / 12), 64)
    solver.least_working, solver.most_working = min(least, affordable), min(most, affordable)
    solver.direct_size = min(direct, affordable)


cdef Status decompose(Plan* plan, Level* top, Control* control) noexcept nogil:
    cdef Arena arena = new_arena()
    cdef Solver solver
    solver.plan, solver.control = plan, control
    choose_sizes(&solver, top.size)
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
