"""Most rows of a hinge sum are plainly right or plainly wrong, and need no interior point.

A sample, itself solved this way, gives a guess, and the guess gives a band of doubtful rows. The
problem over the band is a lower bound on the whole, and exact if its optimum leaves every outside
row on its side. Rows that cross join the band, which also widens, until none crosses or it holds
every row. A band that fails badly still points downhill, so the guess moves that way instead.
"""

from libc.math cimport INFINITY, cbrt, fabs, sqrt
from libc.string cimport memcpy, memset

from ...runtime.arena cimport Arena, close_arena, new_arena, take_doubles
from ...runtime.status cimport (
    CANCELLED,
    DIVERGED,
    ITERATION_LIMIT,
    NO_MEMORY,
    OK,
    STALLED,
    has_result,
)
from ..hinge_sum cimport PANEL
from .band cimport Band, Crossings, check_outside, gather_band, set_width, survey_rows
from .line cimport search_line
from .path cimport Goal, Outcome, Part, follow_path, path_totals
from .pools cimport solve_pooled
from .sweep cimport MAXIMA, Sweeper, all_rows, measure_columns, new_sweeper, sampled_row


cdef enum:
    SPOT_CHECK = 8  # a rough answer is first tried on one row in this many
    MANY_TIES = 2000  # rows on their hinges; a band holds fewer as quickly as pools do
    MOST_MOVES = 6  # of the guess

cdef double WIDEST_BAND = 0.6  # share of the rows, beyond which a band saves too little


cdef struct Sample:
    const HingeSum* source
    double stretch


cdef struct Level:
    Sweeper sweeper
    Part whole
    Goal goal
    Optimum* out
    Outcome outcome  # of the last solve


cdef void fill_sample(
    const void* context, const Py_ssize_t* rows, Py_ssize_t count, double* panel
) noexcept nogil:
    cdef const Sample* sample = <const Sample*> context
    cdef Py_ssize_t chosen[PANEL]
    cdef Py_ssize_t i
    for i in range(count):
        chosen[i] = sampled_row(rows[i], sample.stretch)
    sample.source.fill(sample.source.context, chosen, count, panel)


cdef inline Py_ssize_t sample_size(double rows, double columns) noexcept nogil:
    """Balances the sample's cost against the band's, which a better guess makes narrower."""
    return <Py_ssize_t> min(rows / 4, cbrt(100 * rows * rows * columns))


cdef inline double half_width(double rows, double columns) noexcept nogil:
    """How many rows a sample's error can take across their hinge, each way."""
    return 1.3 * rows * sqrt(columns / max(sample_size(rows, columns), 1)) + 20


cdef Status guess_from_sample(Level* level, double* undecided_share) noexcept nogil:
    cdef const HingeSum* problem = level.sweeper.problem
    cdef Py_ssize_t j, columns = problem.columns, rows = sample_size(problem.rows, columns)
    cdef Sample sample = Sample(problem, <double> problem.rows / rows)
    cdef HingeSum smaller = HingeSum(rows, columns, fill_sample, &sample, NULL, NULL)
    cdef Optimum out = Optimum(level.out.w, NULL, 0, level.out.iterations)
    cdef Arena arena = new_arena()
    cdef double* terms = take_doubles(&arena, 2 * columns)
    cdef Level below = level[0]
    if arena.failed:
        return NO_MEMORY
    for j in range(columns):
        terms[j] = level.whole.curvature[j] / sample.stretch
        terms[columns + j] = level.whole.slope[j] / sample.stretch
    below.sweeper.problem, below.whole.rows, below.out = &smaller, all_rows(&smaller), &out
    below.whole.curvature, below.whole.slope = terms, terms + columns
    below.goal.rough_rows = columns + 0.5 * sqrt(<double> rows * columns)
    cdef Status status = solve_level(&below)
    level.out.iterations = out.iterations
    undecided_share[0] = below.outcome.undecided / rows
    close_arena(&arena)
    return status


cdef Status judge_band(Level* level, Band* band, Status status, bint* done) noexcept nogil:
    """DIVERGED if so many rows crossed that the band's answer is worse than the guess."""
    cdef double tolerated = 0.1 * level.goal.rough_rows
    cdef Optimum* out = level.out
    cdef Crossings crossed
    cdef Status checked
    if level.outcome.rough and tolerated >= SPOT_CHECK:
        checked = check_outside(band, out.w, SPOT_CHECK, &crossed)
        done[0] = checked == OK and crossed.rows <= tolerated
        if done[0] or checked != OK:
            return checked
    checked = check_outside(band, out.w, 1, &crossed)
    if checked != OK:
        return checked
    out.objective += crossed.cost
    if status == ITERATION_LIMIT or crossed.cost <= level.goal.tolerance * fabs(out.objective):
        done[0] = True
    elif crossed.rows <= tolerated:
        done[0] = level.outcome.rough = True
    return status if done[0] or crossed.rows <= band.part.rows.count else DIVERGED


cdef Status solve_band(Level* level, Band* band, Py_ssize_t size, bint* done) noexcept nogil:
    cdef Arena arena = new_arena()
    cdef Goal goal = level.goal
    cdef Status status = gather_band(band, size, &arena)
    goal.warm = True
    if status == OK:
        status = follow_path(&level.sweeper, &band.part, goal, level.out, &level.outcome)
        # With no wrong row outside it, the band is not at fault: the start is.
        if status == DIVERGED and band.part.slope == level.whole.slope:
            goal.warm = False
            memset(level.out.w, 0, level.sweeper.problem.columns * sizeof(double))
            status = follow_path(&level.sweeper, &band.part, goal, level.out, &level.outcome)
    close_arena(&arena)
    if status == OK or status == ITERATION_LIMIT:
        status = judge_band(level, band, status, done)
    done[0] |= status == CANCELLED or status == NO_MEMORY
    return status


cdef Status widen_band(
    Level* level, Band* band, double* wanted, bint may_move, bint* done
) noexcept nogil:
    """Unless it is done: OK if out.w has become a better guess, and DIVERGED if it is too wide."""
    cdef Py_ssize_t size
    cdef Status status
    while True:
        size = set_width(band, wanted[0])
        if max(size, wanted[0]) > WIDEST_BAND * level.whole.rows.count:
            return DIVERGED
        status = solve_band(level, band, size, done)
        if status == DIVERGED and may_move and not done[0]:
            status = search_line(&level.sweeper, &level.whole, band.guess, level.out.w)
            done[0] = status == CANCELLED or status == NO_MEMORY
            if status == OK:
                wanted[0] *= 1.3
                return OK
        if done[0]:
            return status
        if status != OK:
            memcpy(level.out.w, band.guess, level.sweeper.problem.columns * sizeof(double))
        wanted[0] = max(wanted[0], 0.5 * size) * (1.2 if status == OK else 2.5)


cdef Status solve_bands(Level* level, double wanted, bint* done) noexcept nogil:
    cdef Arena arena = new_arena()
    cdef Band band
    cdef Status status = OK
    cdef int moves = 0
    while status == OK and not done[0]:
        status = survey_rows(
            &band, &level.sweeper, &level.whole, level.out.w, level.out.multipliers, &arena
        )
        done[0] = status != OK
        if status == OK:
            status = widen_band(level, &band, &wanted, moves < MOST_MOVES, done)
        close_arena(&arena)
        moves += 1
    return status


cdef Status solve_whole(Level* level) noexcept nogil:
    cdef Status status
    if level.goal.warm:
        status = follow_path(&level.sweeper, &level.whole, level.goal, level.out, &level.outcome)
        if status != DIVERGED and status != STALLED:
            return status
    level.goal.warm = False
    memset(level.out.w, 0, level.sweeper.problem.columns * sizeof(double))
    return follow_path(&level.sweeper, &level.whole, level.goal, level.out, &level.outcome)


cdef Status solve_from_guess(Level* level, Status guessed, double wanted) noexcept nogil:
    cdef bint done = False
    cdef Status status
    if guessed == CANCELLED or guessed == NO_MEMORY:
        return guessed
    if has_result(guessed):
        status = solve_bands(level, wanted, &done)
        if done:
            return status
    level.goal.warm = False
    return solve_whole(level)


cdef Status solve_level(Level* level) noexcept nogil:
    cdef Py_ssize_t rows = level.whole.rows.count, columns = level.sweeper.problem.columns
    cdef Py_ssize_t sampled = sample_size(rows, columns)
    cdef double wanted = half_width(rows, columns), share = 0
    if 2 * wanted > WIDEST_BAND * rows:
        return solve_whole(level)
    cdef Status status = OK if level.goal.warm else guess_from_sample(level, &share)
    cdef double undecided = share * rows
    if status == OK and level.out.multipliers == NULL and undecided > max(sampled, MANY_TIES):
        status = solve_pooled(&level.sweeper, &level.whole, level.goal, sampled // 2, level.out)
        if status != DIVERGED:
            level.outcome = Outcome(undecided, False)
            return status
        status = OK
    return solve_from_guess(level, status, max(wanted, 1.5 * undecided))


cdef Status solve_in_stages(Level* level) noexcept nogil:
    """Where iterations cost more than passes, a rough answer narrows the band for the exact one."""
    cdef double rows = level.whole.rows.count, columns = level.sweeper.problem.columns
    cdef double band = min(2 * half_width(rows, columns), rows)
    cdef double iterations_cost = band * (240 + columns * columns), pass_cost = rows * (3 + columns)
    if band < 16 * columns + 200 or iterations_cost < 1.5 * pass_cost:
        return solve_level(level)
    level.goal.rough_rows = columns + 0.08 * band
    cdef Status status = solve_level(level)
    if status != OK or not level.outcome.rough:
        return status
    level.goal.rough_rows = 0
    return solve_from_guess(level, status, 1.5 * level.outcome.undecided + 2 * columns + 20)


cdef Status minimise_by_screening(
    const HingeSum* problem, Effort effort, Optimum* out, Control* control
) noexcept nogil:
    cdef Arena arena = new_arena()
    cdef Py_ssize_t j, columns = problem.columns
    cdef double* terms = take_doubles(&arena, 2 * columns)
    cdef double* squares = take_doubles(&arena, MAXIMA + columns)
    cdef Status status = NO_MEMORY
    cdef Level level
    level.sweeper = new_sweeper(problem, path_totals(columns), &arena, control)
    level.whole = Part(all_rows(problem), terms, terms + columns, 0, 0, squares)
    level.goal = Goal(effort.tolerance, 0, -1, effort.warm)
    level.out = out
    if effort.max_iter >= 0:
        level.goal.last_iteration = out.iterations + effort.max_iter
    if not arena.failed:
        for j in range(columns):
            terms[j] = 0 if problem.curvature == NULL else problem.curvature[j]
            terms[columns + j] = 0 if problem.slope == NULL else problem.slope[j]
            if terms[columns + j] != 0:
                level.whole.floor = -INFINITY
        status = CANCELLED
        if measure_columns(&level.sweeper, squares):
            status = solve_in_stages(&level)
    close_arena(&arena)
    return status
