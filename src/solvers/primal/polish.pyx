"""An active-set method that finishes what the interior point began.

The rows with free multipliers join a face, which sheds those that depend on others. One Newton step
then lands on the face's optimum. If the interior point sorted every row rightly, that is the
answer; otherwise the worst row joins, and so on. w moves by its own steps and is never rebuilt from
the multipliers, whose sum may cancel most of its digits.
"""

from libc.math cimport fabs, isfinite, sqrt

from ...runtime.arena cimport Arena, close_arena, new_arena, take_indices
from ...runtime.control cimport should_stop
from ...runtime.status cimport CANCELLED, INFEASIBLE, NO_MEMORY, OK, STALLED
from ..dual cimport group_of
from ..interior.sweep cimport Rows, all_rows, list_shortfalls, store_rows
from .balance cimport balance_rows
from .face cimport Face, admit, new_face, snap_members, step_to_optimum


cdef enum:
    MOST_ROUNDS = 30


cdef struct Work:
    const Primal* primal
    Face face
    double* shortfall
    Py_ssize_t* index  # room to list every row
    double negligible  # a shortfall that counts as zero
    double total  # of the multipliers
    Py_ssize_t steps_left


cdef inline double violation(const Work* work, Py_ssize_t row, double shortfall) noexcept nogil:
    """Negative for a row that is safely on its side."""
    cdef double multiplier = work.face.multipliers[row]
    # Arithmetic in place of branches, which the rows' order would defeat.
    cdef double sign = (multiplier == 0) - <int> (multiplier == fabs(work.primal.cost[row]))
    return sign * shortfall if sign != 0 else fabs(shortfall)


cdef void set_negligible(Work* work) noexcept nogil:
    cdef double size = 0, tolerance = work.primal.tol
    cdef Py_ssize_t j
    for j in range(work.face.problem.columns):
        size += work.face.w[j] * work.face.w[j] * work.primal.squares[j]
    size = sqrt(size)
    work.negligible = max(min(0.1 * tolerance, 1e-9 * size), 1e-14 * size, 1e-8 * tolerance)


cdef Status admit_free_rows(Work* work) noexcept nogil:
    cdef const double* multipliers = work.face.multipliers
    cdef const double* cost = work.primal.cost
    cdef Py_ssize_t row
    for row in range(work.face.problem.rows):
        if is_free(multipliers[row], cost[row]):
            if not admit(&work.face, row, work.negligible):
                return INFEASIBLE
            if should_stop(work.face.control):
                return CANCELLED
    return OK


cdef bint anchor_groups(Work* work) noexcept nogil:
    """A bias needs a member to fix it. Where none is free, the row nearest its hinge serves."""
    cdef Rows rows = all_rows(work.face.problem)
    cdef Py_ssize_t row, nearest
    cdef int group
    for group in range(work.primal.groups):
        if work.face.group_size[group] > 0:
            continue
        if not list_shortfalls(&work.primal.sweeper, &rows, work.face.w, work.shortfall):
            return False
        nearest = -1
        for row in range(rows.count):
            if group_of(work.primal.dual, row) == group:
                if nearest < 0 or fabs(work.shortfall[row]) < fabs(work.shortfall[nearest]):
                    nearest = row
        if nearest >= 0:
            admit(&work.face, nearest, work.negligible)
    return True


cdef Status sum_support(Work* work) noexcept nogil:
    cdef const double* multipliers = work.face.multipliers
    cdef Py_ssize_t row, count = 0
    cdef double total = 0
    for row in range(work.face.problem.rows):
        work.index[count] = row
        count += multipliers[row] > 0
        total += multipliers[row]
    work.total = total
    cdef Rows support = Rows(work.index, count, NULL)
    return balance_rows(work.primal, &support, work.face.balance)


cdef bint settle(Work* work) noexcept nogil:
    while not step_to_optimum(&work.face):
        work.steps_left -= 1
        if should_stop(work.face.control):
            return False
    return True


cdef bint is_member(const Face* face, Py_ssize_t row) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(face.basis.count):
        if face.members[i].row == row:
            return True
    return False


cdef Py_ssize_t find_worst(const Work* work, const Rows* rows) noexcept nogil:
    """The row outside the face that most needs to join it, or -1."""
    cdef double worst = work.negligible, amount
    cdef Py_ssize_t i, row, found = -1
    for i in range(rows.count):
        row = rows.index[i] if rows.index else i
        amount = violation(work, row, work.shortfall[i])
        if amount > worst and not is_member(&work.face, row):
            worst, found = amount, row
    return found


cdef Rows list_candidates(Work* work, Py_ssize_t worst) noexcept nogil:
    """The members, and the rows that violate most or could soon."""
    cdef double top = violation(work, worst, work.shortfall[worst]), reach = 16 * top
    cdef Py_ssize_t i, row, count = 0, most = 8 * work.face.problem.columns + 400
    for _ in range(12):
        count = 0
        for row in range(work.face.problem.rows):
            work.index[count] = row
            count += violation(work, row, work.shortfall[row]) >= top - reach
        if count <= most:
            break
        reach *= 0.5
    for i in range(work.face.basis.count):
        work.index[count + i] = work.face.members[i].row
    return Rows(work.index, count + work.face.basis.count, NULL)


cdef Status pivot_among(Work* work, const Rows* candidates) noexcept nogil:
    cdef Py_ssize_t row, previous = -1
    while work.steps_left > 0:
        if not list_shortfalls(&work.primal.sweeper, candidates, work.face.w, work.shortfall):
            return CANCELLED
        row = find_worst(work, candidates)
        if row < 0:
            return OK
        if row == previous:
            break
        if not admit(&work.face, row, 0):
            return INFEASIBLE
        if not settle(work) or should_stop(work.face.control):
            return CANCELLED
        previous = row
        work.steps_left -= 1
    return STALLED


cdef Status pivot(Work* work, Py_ssize_t worst) noexcept nogil:
    cdef Arena arena = new_arena()
    cdef Rows candidates = list_candidates(work, worst)
    cdef Status status = CANCELLED
    if store_rows(&work.primal.sweeper, &candidates, &arena):
        status = pivot_among(work, &candidates)
    close_arena(&arena)
    return status


cdef Status improve(Work* work) noexcept nogil:
    cdef Rows rows = all_rows(work.face.problem)
    cdef Status summed, status = OK
    cdef Py_ssize_t worst
    cdef int rounds = 0
    while True:
        # The second step refines the first.
        if not (settle(work) and settle(work)):
            return CANCELLED
        set_negligible(work)
        snap_members(&work.face, work.total, work.negligible)
        if not list_shortfalls(&work.primal.sweeper, &rows, work.face.w, work.shortfall):
            return CANCELLED
        worst = find_worst(work, &rows)
        if worst < 0:
            return OK if isfinite(work.negligible) else STALLED
        if status == STALLED or rounds == MOST_ROUNDS:
            return STALLED
        status = pivot(work, worst)
        # Long steps leave their rounding in the balance.
        summed = sum_support(work) if status == OK or status == STALLED else status
        if summed != OK:
            return summed
        rounds += 1


cdef Status polish(Primal* primal) noexcept nogil:
    cdef Arena arena = new_arena()
    cdef Py_ssize_t rows = primal.problem.rows, columns = primal.problem.columns
    cdef Status status = NO_MEMORY
    cdef Work work
    work.primal, work.shortfall, work.steps_left = primal, primal.shortfall, 2000 + 20 * columns
    work.face = new_face(&primal.sweeper, primal.groups, &primal.point, &arena)
    work.index = take_indices(&arena, rows + columns + 1)
    if not arena.failed:
        set_negligible(&work)
        status = admit_free_rows(&work)
    if status == OK:
        status = sum_support(&work) if anchor_groups(&work) else CANCELLED
    if status == OK:
        status = improve(&work)
    close_arena(&arena)
    return status
