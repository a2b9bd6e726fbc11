from libc.math cimport sqrt

from ...kernels.function cimport LINEAR
from ...runtime.arena cimport Arena, close_arena, new_arena, take_doubles, take_indices
from ...runtime.matrix cimport Matrix
from ...runtime.status cimport ITERATION_LIMIT, NO_MEMORY, OK, STALLED, UNSUPPORTED, has_result
from ...solvers.coordinate.coordinate cimport solve_coordinate
from ...solvers.decomposition.checked cimport certify_afresh, solve_by_decomposition
from ...solvers.linalg cimport dot
from ...solvers.points cimport Subset, weigh_points
from .choice cimport coordinate_patience, second_solver
from .factor cimport solve_with_factor
from .features cimport feature_count, solve_with_features
from .svm_types cimport COORDINATE, INTERIOR, SMO


cdef Status find_weights(Attempt* attempt, Arena* arena) noexcept nogil:
    """w from the multipliers, for the linear kernel. The bias moves back from the centre."""
    cdef const Points* source = attempt.source
    cdef const Dual* dual = attempt.dual
    cdef Py_ssize_t* rows = take_indices(arena, dual.size)
    cdef double* weights = take_doubles(arena, dual.size)
    cdef Py_ssize_t count = 0, i
    if arena.failed:
        return NO_MEMORY
    for i in range(dual.size):
        rows[count] = attempt.source_rows[dual.row[i]] if attempt.source_rows else dual.row[i]
        weights[count] = dual.beta[i]
        count += dual.beta[i] != 0
    cdef Status status = weigh_points(
        Subset(source, rows, count), weights, attempt.coef, attempt.control
    )
    cdef double shift = 0
    if source.centre != NULL:
        shift = dot(attempt.coef, source.centre, source.matrix.columns)
    attempt.certificate.bias[0] -= shift
    attempt.certificate.bias[1] -= shift
    return status


cdef Status accept(Attempt* attempt, Status claimed) noexcept nogil:
    """Judges multipliers that have been through the float64 check."""
    cdef Arena arena = new_arena()
    cdef Status status = OK if attempt.coef == NULL else find_weights(attempt, &arena)
    close_arena(&arena)
    if status != OK:
        return status
    if attempt.certificate.violation <= attempt.limits.tol:
        return OK
    return ITERATION_LIMIT if claimed == ITERATION_LIMIT else STALLED


cdef Limits what_is_left(const Attempt* attempt) noexcept nogil:
    cdef Limits limits = attempt.limits
    if limits.max_iter >= 0:
        limits.max_iter = max(limits.max_iter - attempt.certificate.iterations, 0)
    return limits


cdef Status run_smo(Attempt* attempt, int64_t patience, bint quick) noexcept nogil:
    """STALLED if its patience runs out."""
    cdef Limits limits = what_is_left(attempt)
    cdef bint impatient = not 0 <= limits.max_iter <= patience
    cdef Space space = attempt.space[0]
    space.has_quick &= quick
    if impatient:
        limits.max_iter = patience
    if attempt.is_tiny:
        limits.tol = min(limits.tol, max(1e-7 * limits.tol, 1e-10))
    cdef Status status = solve_by_decomposition(
        &space, attempt.dual, &limits, attempt.certificate, attempt.control
    )
    attempt.solver = SMO
    if not has_result(status):
        return status
    return accept(attempt, STALLED if impatient else status)


cdef Status run_interior(Attempt* attempt) noexcept nogil:
    cdef Limits limits = what_is_left(attempt)
    return solve_with_features(
        &attempt.settings.kernel,
        attempt.space.exact.matrix,
        attempt.dual,
        &limits,
        attempt.coef,
        attempt.certificate,
        attempt.control,
    )


cdef Status check_afresh(Attempt* attempt, Status claimed) noexcept nogil:
    cdef Status checked = certify_afresh(
        &attempt.space.exact, attempt.dual, attempt.certificate, attempt.control
    )
    return accept(attempt, claimed) if checked == OK else checked


cdef Status run_rescue(Attempt* attempt, double rank) noexcept nogil:
    """The interior-point method, on the kernel's features or its factor if either is this short."""
    cdef const Matrix* X = attempt.space.exact.matrix
    cdef Py_ssize_t features = feature_count(&attempt.settings.kernel, X.columns)
    cdef Limits limits = what_is_left(attempt)
    cdef Status status
    if 0 <= features <= rank:
        status = run_interior(attempt)
    else:
        limits.memory = min(limits.memory, 8 * rank * (attempt.dual.size + 6 * rank))
        status = solve_with_factor(
            &attempt.space.exact, attempt.dual, &limits, attempt.certificate, attempt.control
        )
        if has_result(status):  # the factor only guided the search
            status = check_afresh(attempt, status)
    if status != UNSUPPORTED:
        attempt.solver = INTERIOR
    return status


cdef Status run_smo_and_rescue(Attempt* attempt) noexcept nogil:
    """SMO's cost cannot be foreseen, and the rescue's grows with the square of a rank. So they take
    turns, each allowed about the work that the other has had."""
    cdef int64_t size = attempt.dual.size, patience = 20 * size + (200 if attempt.is_tiny else 4000)
    cdef int64_t most = max(1000 * size, 30_000_000 if size > 1000 else 3_000_000)
    cdef Status status
    cdef int turn = 0
    if attempt.settings.solver == SMO:
        patience *= 16
    while True:
        status = run_smo(attempt, patience, turn < 2)
        if status != STALLED:
            return status
        status = run_rescue(attempt, sqrt(750.0 * patience / size))
        if status != UNSUPPORTED:
            return status
        if patience >= most:
            return STALLED
        patience, turn = 3 * patience, turn + 1


cdef Status run_external(Attempt* attempt, bint* is_certified) noexcept nogil:
    cdef const SvmSettings* settings = attempt.settings
    cdef Certificate* certificate = attempt.certificate
    cdef Status status = settings.external(
        settings.external_context, attempt.dual, attempt.limits.tol, certificate, is_certified
    )
    if is_certified[0] or not has_result(status):
        return status
    return check_afresh(attempt, status)


cdef Status run_coordinate(Attempt* attempt) noexcept nogil:
    cdef const Matrix* X = attempt.space.exact.matrix
    cdef Limits limits = what_is_left(attempt)
    if attempt.settings.kernel.kind != LINEAR:
        return UNSUPPORTED
    cdef double patience = coordinate_patience(attempt.settings, X, attempt.dual.size)
    return solve_coordinate(
        X, attempt.dual, &limits, patience, attempt.coef, attempt.certificate, attempt.control
    )


cdef Status solve_dual(Attempt* attempt) noexcept nogil:
    cdef const SvmSettings* settings = attempt.settings
    cdef bint is_certified = False
    cdef SolverKind planned = attempt.solver
    cdef Status status
    if attempt.trial_steps > 0:
        status = run_smo(attempt, attempt.trial_steps, False)
        if status != STALLED:
            return status
        attempt.solver, attempt.trial_steps, attempt.certificate.iterations = planned, 0, 0
    if attempt.solver == INTERIOR:
        return run_interior(attempt)
    if attempt.solver == SMO:
        return run_smo_and_rescue(attempt)
    if attempt.solver == COORDINATE:
        status = run_coordinate(attempt)
    else:
        status = run_external(attempt, &is_certified)
    if status != STALLED or is_certified:
        return status
    attempt.solver = second_solver(settings, attempt.space.exact.matrix, attempt.dual.size)
    return solve_dual(attempt)
